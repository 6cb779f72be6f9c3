import { sinks } from '@faucet/connectors';
import {
  type Configured,
  configure,
  Grid,
  isMirror,
  messageOf,
  NO_METRICS,
  type PlannedRow,
  type Source,
} from '@faucet/core';
import {
  endOfRange,
  preflight,
  prepareInvocation,
  type RowResult,
  RowStates,
  runPlan,
  tablesOf,
} from '@faucet/runtime';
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
  if (isMirror(row)) {
    const mirror = await prepareInvocation(row, session);
    const [fault] = await preflight([mirror], session, {});
    if (fault !== undefined) throw fault;
    for (const { stream, invocation } of await tablesOf(mirror, settings)) {
      session.log.info(`${stream.id}:`);
      const rows = [{ ...invocation.row, sink, state: undefined }];
      const [{ error }] = (await runPlan({ ...plan, rows, deferred: [] }, { ...settings, limit })) as [
        RowResult,
      ];
      if (error !== undefined) throw error;
    }
    return EXIT.ok;
  }
  for await (const source of sourcesOf(plan.name, row, session, signal)) {
    const rows = [{ ...row, source, sink, partition: undefined, state: undefined }];
    const [result] = await runPlan({ ...plan, rows, deferred: [] }, { ...settings, limit });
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
  pipeline: string,
  row: PlannedRow,
  context: Session,
  signal: AbortSignal,
): AsyncGenerator<Configured<Source>> {
  const { partition } = row;
  if (partition === undefined) return yield await fromItsBookmark(pipeline, row, context, signal);
  const grid = new Grid(partition.options);
  for (const each of grid.split(await endOfRange(grid, { context, signal })))
    yield (await partition.bind(each)).source;
}

/** A preview is how an edited query is tried, so a bookmark that a run would refuse only means the first row. */
async function fromItsBookmark(
  pipeline: string,
  row: PlannedRow,
  context: Session,
  signal: AbortSignal,
): Promise<Configured<Source>> {
  const invocation = await prepareInvocation(row, context);
  const { source } = invocation;
  if (source.increments === undefined) return row.source;
  const bookmark = await RowStates.of(pipeline, invocation, context, signal)
    .then((states) => states?.bookmark())
    .catch((thrown: unknown) => void context.log.info(`starting from the first row: ${messageOf(thrown)}`));
  const read: Source['read'] = (streams, readSignal, options) =>
    source.read(streams, readSignal, { ...options, bookmark });
  return { ...row.source, create: async () => ({ ...source, read }) };
}
