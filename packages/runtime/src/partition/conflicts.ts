import {
  type ComponentContext,
  FaucetError,
  Grid,
  PARTITION_TOKENS,
  type Partition,
  type PlannedRow,
  quoted,
  textOf,
} from '@faucet/core';
import type { Invocation } from '../invocations.ts';

const FIRST_FEW = 3;

/** Whether an end of a partitioned row has a token for where a partition starts, or for where it ends. */
export function usesToken({ partition }: PlannedRow, end: 'source' | 'sink', side: 'start' | 'end'): boolean {
  return PARTITION_TOKENS[partition!.options.kind][side].some((name) =>
    partition!.tokens[end].includes(name),
  );
}

/** The ways in which a partitioned row would lose rows, as far as can be told without its bounds. */
export async function partitionConflict(
  template: Invocation,
  all: readonly Invocation[],
  context: ComponentContext,
): Promise<FaucetError | undefined> {
  const { row, sink, remembersPartitions } = template;
  if (row.partition === undefined || sink.destination === undefined) return undefined;
  const { id } = sink.destination;
  const rival = all.find(
    ({ row: other, sink: { destination } }) =>
      other !== row && destination?.replaces && destination.id === id,
  );
  if (remembersPartitions && rival !== undefined) {
    const message = `row ${quoted(rival.row.id)} would replace ${id} on each run, with the finished partitions of row ${quoted(row.id)} in it`;
    return new FaucetError('DESTINATION_CONFLICT', message, { hint: 'Have both append to it.' });
  }
  const grid = new Grid(row.partition.options);
  return sharedDestination(template, grid.split(grid.end ?? grid.scale.boundary(FIRST_FEW)), context);
}

/** The first two partitions that give the sink's tokens the same values. */
function lookAlikes(row: PlannedRow, partitions: readonly Partition[]): Partition[] {
  const seen = new Map<string, Partition>();
  for (const partition of partitions) {
    const values = row.partition!.tokens.sink.map((name) => textOf(partition.tokens.get(name)!)).join(' ');
    if (seen.has(values)) return [seen.get(values)!, partition];
    seen.set(values, partition);
  }
  return [];
}

/** It takes the partitions of every shard, since no shard hears what another writes. */
export async function sharedDestination(
  { row, sink }: Invocation,
  partitions: readonly Partition[],
  context: ComponentContext,
): Promise<FaucetError | undefined> {
  if (!sink.destination?.replaces) return undefined;
  const taken = new Set<string | undefined>();
  // Making thousands of sinks takes seconds. The first few show whether the tokens are in the name at all.
  for (const partition of new Set([...partitions.slice(0, FIRST_FEW), ...lookAlikes(row, partitions)])) {
    const id = (await (await row.partition!.bind(partition)).sink.create(context)).destination?.id;
    if (taken.has(id)) {
      return new FaucetError(
        'DESTINATION_CONFLICT',
        `the partitions of row ${quoted(row.id)} would replace each other in ${id}`,
        {
          hint: 'Put ${partition.id} in its name, or have them append or upsert to it.',
        },
      );
    }
    taken.add(id);
  }
  return undefined;
}
