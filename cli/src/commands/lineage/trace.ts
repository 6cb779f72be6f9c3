import { type Direction, staleness, trace } from '@faucet/graph';
import { EXIT } from '../../exit-codes.ts';
import type { Session } from '../../session.ts';
import { findTyped, nowOf, openGraph, type QueryFlags } from './events/graph-source.ts';
import { staleLines } from './status.ts';
import { traceLines } from './text/trace-text.ts';
import { printAnswer } from './text/wording.ts';

export interface TraceFlags extends QueryFlags {
  readonly column?: string;
  readonly depth?: number;
  readonly maxAge?: number;
}

export async function traceFrom(
  direction: Direction,
  session: Session,
  name: string,
  flags: TraceFlags,
): Promise<number> {
  const { graph } = await openGraph(session, flags);
  const dataset = findTyped(graph.datasets, name, 'dataset');
  const found = trace(graph, direction, dataset, flags.column, flags.depth);
  const reached = new Set([found.start, ...found.places].map((place) => place.dataset));
  const stale = staleness(graph, { now: nowOf(flags), maxAgeSecs: flags.maxAge }).stale.filter((each) =>
    reached.has(each.dataset),
  );
  printAnswer({ ...found, stale }, flags.json, () => [...traceLines(found), ...staleLines(stale)]);
  return EXIT.ok;
}
