import { isKeyed, sourcedBoundOf } from '@faucet/core';
import type { Invocation } from './invocations.ts';
import { usesToken } from './partition/conflicts.ts';

export interface Guarantee {
  /** Stable: programs branch on it. */
  readonly level: 'exactly_once' | 'at_least_once';
  readonly explanation: string;
}

export function commitsBookmarkInSink({ row, source, sink, remembersPartitions }: Invocation): boolean {
  const isWanted = remembersPartitions
    ? !sink.destination?.replaces
    : row.delivery === 'exactly_once' && source.increments !== undefined && !source.increments.isForeign;
  return isWanted && sink.states !== undefined && !isKeyed(sink.writeMode);
}

/** What a row really gets, across crashes and reruns, whatever its config asks for. */
export function guaranteeOf(invocation: Invocation): Guarantee {
  const { row, source, sink } = invocation;
  const once = (explanation: string): Guarantee => ({ level: 'exactly_once', explanation });
  const atLeastOnce = (explanation: string): Guarantee => ({ level: 'at_least_once', explanation });
  if (isKeyed(sink.writeMode)) return once('by key');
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
  if (source.increments === undefined) {
    return sink.destination?.replaces
      ? once('each run replaces all rows')
      : atLeastOnce('a run adds all of its rows or none, and another adds them again');
  }
  if (source.increments.isForeign && !sink.destination?.replaces)
    return atLeastOnce('the source may send again rows from before its bookmark');
  return atLeastOnce(
    sink.destination?.replaces
      ? 'each run replaces the file with its own new rows, so take them before the next'
      : 'a crash between a commit and the save of its bookmark repeats those rows',
  );
}
