import { type ComponentContext, FaucetError, isKeyed, quoted } from '@faucet/core';
import { policyConflicts } from './guarantee.ts';
import { findConflicts, type Invocation } from './invocations.ts';
import { partitionConflict } from './partition/conflicts.ts';
import { deadLetterSink } from './rejection/dead-letters.ts';
import type { RunSettings } from './settings.ts';
import { shardFault } from './shards.ts';

/** All that is wrong with running these, as far as can be told with no network. */
export async function preflight(
  invocations: readonly Invocation[],
  context: ComponentContext,
  { limit, shard, sideFiles = [] }: Pick<RunSettings, 'limit' | 'shard' | 'sideFiles'>,
): Promise<FaucetError[]> {
  const faults = await findConflicts(invocations);
  for (const invocation of invocations) {
    faults.push(
      ...policyConflicts(invocation, await invocation.row.state?.create(context), limit !== undefined),
    );
    const unsafe =
      (await partitionConflict(invocation, invocations, context)) ??
      (shard && (await shardFault(invocation, context)));
    if (unsafe !== undefined) faults.push(unsafe);
    const shared = sideFiles.find((path) => path === invocation.sink.destination?.id);
    if (shared !== undefined) {
      const message = `${shared} is the output of row ${quoted(invocation.row.id)}, and also takes events or metrics`;
      faults.push(new FaucetError('DESTINATION_CONFLICT', message, { hint: 'Give each a file of its own.' }));
    }
    const problem = await deadLetterProblem(invocation, invocations, context);
    if (problem !== undefined)
      faults.push(new FaucetError('CONFIG_INVALID', `row ${quoted(invocation.row.id)}: the dlq ${problem}`));
  }
  return faults;
}

async function deadLetterProblem(
  { row }: Invocation,
  all: readonly Invocation[],
  context: ComponentContext,
): Promise<string | undefined> {
  if (row.deadLetters === undefined) return undefined;
  const sink = await deadLetterSink(row.deadLetters, context);
  if (isKeyed(sink.writeMode) || sink.destination?.replaces) return 'must append';
  if (sink.rowLimit !== undefined) return 'must take every row, so it can have no max_records';
  const id = sink.destination?.id;
  const rival = all.find((other) => id !== undefined && other.sink.destination?.id === id);
  return rival && `is also the sink of row ${quoted(rival.row.id)}`;
}
