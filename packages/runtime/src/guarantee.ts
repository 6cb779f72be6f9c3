import { FaucetError, isKeyed, quarantinesRows, quoted, type StateStore, sourcedBoundOf } from '@faucet/core';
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

/** The settings of a row that cannot work together. `limited` is for a run with --limit. */
export function policyConflicts(
  invocation: Invocation,
  store: StateStore | undefined,
  limited = false,
): FaucetError[] {
  const { row, source, sink } = invocation;
  const { increments } = source;
  const wantsOnce = row.delivery === 'exactly_once';
  const inSink = commitsBookmarkInSink(invocation);
  const { drift } = row;
  const quarantines =
    drift?.on_drift === 'quarantine' ||
    (drift?.on_drift === 'evolve' && drift.on_incompatible === 'quarantine');
  const rules: [isBroken: boolean | undefined, message: string, hint: string][] = [
    [
      increments && row.partition !== undefined,
      'a source that keeps a bookmark cannot be partitioned',
      'Backfill with partitions in one config, and follow new rows in another.',
    ],
    [
      increments && sink.writeMode === 'overwrite',
      'overwrite would replace the table with only the newest rows',
      'Take incremental off the source for a full refresh, or use upsert.',
    ],
    [
      increments?.repeatsRows && !isKeyed(sink.writeMode),
      'lookback reads rows again, and this sink would double them',
      'Set write_mode: upsert and key on the sink.',
    ],
    [
      wantsOnce && row.partition && guaranteeOf(invocation).level !== 'exactly_once',
      'exactly_once cannot be given with these partitions and this sink',
      'Add a state store and load a table, use upsert with a key, or write a file for each ${partition.id}.',
    ],
    [
      wantsOnce && !row.partition && !isKeyed(sink.writeMode) && !inSink,
      'exactly_once cannot be given with this source and sink',
      'Set write_mode: upsert and key on the sink, or load an incremental source into a database table.',
    ],
    [
      inSink && store?.isDurable === false,
      'exactly_once needs a state store that lasts',
      'Use the file or postgres store.',
    ],
    [
      wantsOnce && inSink && row.deadLetters !== undefined,
      'exactly_once cannot cover dead letters, which commit apart from the rows',
      'Use upsert with a key, or take dlq off.',
    ],
    [
      quarantines && row.deadLetters === undefined,
      'the drift policy quarantines rows, which needs a dlq',
      'Add pipeline.dlq.',
    ],
    [
      row.quality && quarantinesRows(row.quality) && row.deadLetters === undefined,
      'a quality check quarantines rows, which needs a dlq',
      'Add pipeline.dlq, or set on_failure: abort.',
    ],
    [
      quarantines && wantsOnce,
      'exactly_once cannot be used with a drift policy that quarantines',
      'Choose another policy.',
    ],
    [
      drift?.on_drift === 'evolve' && sink.columns === 'fixed',
      'this sink cannot evolve its columns',
      'Choose another on_drift.',
    ],
    [
      drift?.on_drift === 'evolve' && sink.writeMode === 'overwrite',
      'overwrite cannot be used with on_drift: evolve',
      'Choose another on_drift.',
    ],
    [
      limited && sink.writeMode === 'overwrite',
      '--limit would replace the table with only part of the rows',
      'Try the pipeline with --dry-run or preview.',
    ],
    [
      limited && inSink,
      '--limit saves no bookmark, so the next run would double its rows',
      'Try the pipeline with --dry-run or preview.',
    ],
  ];
  return rules
    .filter(([isBroken]) => isBroken)
    .map(
      ([, message, hint]) => new FaucetError('CONFIG_INVALID', `row ${quoted(row.id)}: ${message}`, { hint }),
    );
}

/** Not a conflict in a config, since `run --state-path` can supply the store. */
export function missingState({ row, source }: Invocation): FaucetError | undefined {
  if (source.increments === undefined || row.state !== undefined) return undefined;
  if (source.increments.runsWithoutState && row.delivery !== 'exactly_once') return undefined;
  return new FaucetError(
    'CONFIG_INVALID',
    `row ${quoted(row.id)} is incremental, but has nowhere to keep its bookmark`,
    {
      hint: 'Add pipeline.state, or run with --state-path.',
    },
  );
}
