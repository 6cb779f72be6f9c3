import { asFaucetError, FaucetError, type Plan, type PlannedRow } from '@faucet/core';
import type { IdleConnection } from '@faucet/core/components/stored-table.ts';
import { prepareInvocation } from '../plan/invocation.ts';
import { Comparison } from './comparison.ts';
import { Sides, type VerifyAccess } from './sides.ts';
import { Findings } from './subject.ts';
import { type Candidate, RowSubjects } from './subjects.ts';

export interface Verdict {
  /** For a table of a mirror, the row that stands for it. */
  readonly row: PlannedRow;
  readonly target: string;
  readonly found: Findings;
  /** Lineage can name the target without asking its server. */
  readonly isNamedByConfig: boolean;
}

/**
 * Compares each table of a plan with its source, in turn. `whole` is the same config with all its rows, under another
 * clock. A table that cannot be compared is unverified, and the rest go on.
 */
export async function* verifyPlan(plan: Plan, whole: Plan, access: VerifyAccess): AsyncGenerator<Verdict> {
  for (const row of plan.rows) {
    const invocation = await prepareInvocation(row, access.context, plan.name);
    const { sink } = invocation;
    const subjects = new RowSubjects(whole, invocation, access);
    const candidates = await subjects
      .candidates()
      .catch((thrown: unknown): Candidate[] => [{ row, sink, open: () => Promise.reject(thrown) }]);
    yield* verifyTables(candidates, subjects, (sink.tables?.copiesAtOnce ?? 1) > 1, access);
  }
}

/** With `overlaps`, each table's target is read beside the next table's source, so both servers work at once. */
async function* verifyTables(
  candidates: readonly Candidate[],
  subjects: RowSubjects,
  overlaps: boolean,
  access: VerifyAccess,
): AsyncGenerator<Verdict> {
  const idle: IdleConnection[] = [];
  const checks = candidates.map((candidate) => new TableCheck(candidate, idle, access));
  try {
    for (const [index, check] of checks.entries()) {
      if (index === 0 || !overlaps) await check.readSource();
      const reads = [check.readTarget(), overlaps ? checks[index + 1]?.readSource() : undefined];
      // Neither read may still be running when a failure closes the connections.
      await Promise.allSettled(reads);
      await Promise.all(reads);
      yield await check.verdict(() => subjects.closeSnapshot());
    }
  } finally {
    for (const check of checks) check.close();
    await Promise.all([subjects.closeSnapshot(), ...idle.map((each) => each.close())]);
  }
}

/** The steps of one table. One that fails makes the table unverified, and the rest are skipped. */
class TableCheck {
  readonly #found = new Findings();
  #comparison: Comparison | undefined;
  #isNamedByConfig = false;

  constructor(
    private readonly candidate: Candidate,
    private readonly idle: IdleConnection[],
    private readonly access: VerifyAccess,
  ) {}

  readSource(): Promise<void> {
    const { row, sink, open } = this.candidate;
    return this.#step(async () => {
      if (sink.readBack === undefined && sink.tables === undefined)
        throw new FaucetError('NOT_SUPPORTED', 'its sink is not a table');
      if (sink.isDrained) throw new FaucetError('NOT_SUPPORTED', 'its sink is drained');
      const subject = await open();
      const table = await sink.readBack!(this.access.signal, this.idle);
      if (table === undefined)
        throw new FaucetError('NOT_FOUND', 'the target does not exist', { hint: 'faucet run creates it.' });
      this.#isNamedByConfig = table.isAsNamed && sink.dataset.name !== undefined && row.table !== undefined;
      this.#comparison = new Comparison(new Sides(subject, table, this.#found, this.access));
      await this.#comparison.digestSource();
    });
  }

  readTarget(): Promise<void> {
    return this.#step(async () => this.#comparison?.digestTarget());
  }

  async verdict(beforeReading: () => Promise<void>): Promise<Verdict> {
    await this.#step(async () => this.#comparison?.settle(beforeReading));
    this.close();
    return {
      row: this.candidate.row,
      target: this.candidate.sink.uri,
      found: this.#found,
      isNamedByConfig: this.#isNamedByConfig,
    };
  }

  close(): void {
    this.#comparison?.close();
    this.#comparison = undefined;
  }

  async #step(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (thrown) {
      this.close();
      this.access.signal.throwIfAborted();
      const { code, message, hint } = asFaucetError(thrown);
      if (code === 'INTERNAL') throw thrown;
      this.#found.unverified.add(hint === undefined ? message : `${message}. ${hint}`);
    }
  }
}
