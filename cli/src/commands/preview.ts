import { sinks } from '@faucet/connectors';
import { type Configured, configure, Grid, NO_METRICS, type PlannedRow, type Source } from '@faucet/core';
import { endOfRange, runPlan } from '@faucet/runtime';
import { watchForCancellation } from '../cancellation.ts';
import { EXIT } from '../exit-codes.ts';
import { reportError } from '../output/report-error.ts';
import { type LoadFlags, load, type Session } from '../session.ts';

export async function preview(
  session: Session,
  path: string | undefined,
  flags: LoadFlags & { readonly limit: number },
): Promise<number> {
  const { signal, exitCode } = watchForCancellation();
  const { plan } = await load(path, flags, session);
  const row = plan.rows.find((each) => each.dependsOn.length === 0)!;
  const sink = configure(sinks.find(({ type }) => type === 'stdout')!, undefined);
  const settings = { context: session, metrics: NO_METRICS, observers: [], signal, isPreview: true };
  let limit = flags.limit;
  for await (const source of sourcesOf(row, session, signal)) {
    const rows = [{ ...row, source, sink, partition: undefined }];
    const [result] = await runPlan({ ...plan, rows }, { ...settings, limit });
    if (result!.error !== undefined) {
      reportError(session.log, result!.error);
      return exitCode();
    }
    limit -= result!.counts.written;
    if (limit <= 0) break;
  }
  return EXIT.ok;
}

/** That of each partition in turn, finished or not, since the first ones may have no rows. */
async function* sourcesOf(
  { source, partition }: PlannedRow,
  context: Session,
  signal: AbortSignal,
): AsyncGenerator<Configured<Source>> {
  if (partition === undefined) return yield source;
  const grid = new Grid(partition.options);
  for (const each of grid.split(await endOfRange(grid, { context, signal })))
    yield (await partition.bind(each)).source;
}
