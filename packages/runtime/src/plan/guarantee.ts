import { isKeyed, sourcedBoundOf } from '@faucet/core';
import { type Invocation, usesToken } from './invocation.ts';

export interface Guarantee {
  /** Stable: programs branch on it. */
  readonly level: 'exactly_once' | 'at_least_once';
  readonly explanation: string;
}

/** Whether an earlier run, with any `delivery`, may have committed the row's state in the sink. */
export function mayFindStatesInSink(invocation: Invocation): boolean {
  const { source, sink, remembersPartitions, hasLastingStore } = invocation;
  if (sink.states === undefined || sink.destination?.replaces) return false;
  if (remembersPartitions) return !isKeyed(sink.writeMode);
  // The memory store is the way to ask that every run start from the first row.
  return source.increments !== undefined && !source.increments.isForeign && hasLastingStore !== false;
}

export function commitsBookmarkInSink(invocation: Invocation): boolean {
  return invocation.row.delivery !== 'at_least_once' && mayFindStatesInSink(invocation);
}

/** Whether faucet stores how far the source has read, for the next run. */
export function storesBookmark(invocation: Invocation): boolean {
  const { source, hasLastingStore } = invocation;
  return source.increments !== undefined && (hasLastingStore || commitsBookmarkInSink(invocation));
}

/** Whether a run gets only the rows that earlier ones did not. */
export function readsOnlyNewRows(invocation: Invocation): boolean {
  return storesBookmark(invocation) || invocation.source.increments?.acknowledge !== undefined;
}

/** What a row really gets, across crashes and reruns, whatever its config asks for. */
export function guaranteeOf(invocation: Invocation): Guarantee {
  const guarantee = deliveryOf(invocation);
  const ofSource = readsOnlyNewRows(invocation) ? invocation.source.increments?.condition : undefined;
  const condition = invocation.remembersPartitions
    ? 'no row comes later into a range that was loaded'
    : ofSource;
  if (condition === undefined) return guarantee;
  return { ...guarantee, explanation: `${guarantee.explanation}, provided that ${condition}` };
}

function deliveryOf(invocation: Invocation): Guarantee {
  const { row, source, sink } = invocation;
  const once = (explanation: string): Guarantee => ({ level: 'exactly_once', explanation });
  const atLeastOnce = (explanation: string): Guarantee => ({ level: 'at_least_once', explanation });
  if (isKeyed(sink.writeMode)) return once('by key');
  if (sink.tables && !row.sinkOfTable && !source.changeLog && sink.writeMode === undefined)
    return once(
      `each run replaces the rows of each table${source.increments ? ', or loads them by key' : ''}`,
    );
  if (sink.tables && sink.writeMode === 'append')
    return atLeastOnce('each run adds all the rows of a table again, unless it has incremental');
  if (commitsBookmarkInSink(invocation))
    return once(`${row.partition ? "each partition's state" : 'the bookmark'} commits with the rows`);
  if (!sink.canRollBack) return atLeastOnce("a failed run's rows stay, and the next run writes them again");
  if (row.partition !== undefined && sink.destination?.replaces) {
    return sourcedBoundOf(row.partition.options) && usesToken(row, 'sink', 'end')
      ? atLeastOnce(
          'the output of the last partition is named after its end, so it is written twice if that moves',
        )
      : once('each partition replaces its own rows');
  }
  if (invocation.remembersPartitions)
    return atLeastOnce("a crash between a partition's commit and the save of its state repeats its rows");
  if (!readsOnlyNewRows(invocation)) {
    return sink.destination?.replaces
      ? once('each run replaces all rows')
      : atLeastOnce('a run adds all of its rows or none, and another adds them again');
  }
  if (source.increments!.isForeign)
    return atLeastOnce('the source may send again rows from before its bookmark');
  return atLeastOnce('a crash between a commit and the save of its bookmark repeats those rows');
}
