import { asFaucetError, FaucetError, type Plan, type PlannedRow } from '@faucet/core';
import { prepareInvocation } from '../plan/invocation.ts';
import { Comparison, type VerifyAccess } from './comparison.ts';
import { Findings } from './subject.ts';
import { type Candidate, RowSubjects } from './subjects.ts';

export interface Verdict {
  /** For a table of a mirror, the row that stands for it. */
  readonly row: PlannedRow;
  readonly target: string;
  readonly found: Findings;
}

/**
 * Compares each table of a plan with its source, in turn. `whole` is the same config with all its rows, under another
 * clock. A table that cannot be compared is unverified, and the rest go on.
 */
export async function* verifyPlan(plan: Plan, whole: Plan, access: VerifyAccess): AsyncGenerator<Verdict> {
  for (const row of plan.rows) {
    const invocation = await prepareInvocation(row, access.context, plan.name);
    const { sink } = invocation;
    const candidates = await new RowSubjects(whole, invocation, access)
      .candidates()
      .catch((thrown: unknown): Candidate[] => [{ row, sink, open: () => Promise.reject(thrown) }]);
    for (const candidate of candidates) {
      const found = new Findings();
      try {
        await compare(candidate, found, access);
      } catch (thrown) {
        access.signal.throwIfAborted();
        const { code, message, hint } = asFaucetError(thrown);
        if (code === 'INTERNAL') throw thrown;
        found.unverified.add(hint === undefined ? message : `${message}. ${hint}`);
      }
      yield { row: candidate.row, target: candidate.sink.uri, found };
    }
  }
}

async function compare({ sink, open }: Candidate, found: Findings, access: VerifyAccess): Promise<void> {
  if (sink.readBack === undefined && sink.tables === undefined)
    throw new FaucetError('NOT_SUPPORTED', 'its sink is not a table');
  if (sink.isDrained) throw new FaucetError('NOT_SUPPORTED', 'its sink is drained');
  const subject = await open();
  const table = await sink.readBack!(access.signal);
  if (table === undefined)
    throw new FaucetError('NOT_FOUND', 'the target does not exist', { hint: 'faucet run creates it.' });
  await new Comparison(subject, table, found, access).run();
}
