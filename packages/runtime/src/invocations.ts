import type { ComponentContext, FaucetError, Partition, Plan, PlannedRow, Sink, Source } from '@faucet/core';
import type { Progress } from './partition/progress.ts';
import { deadLetterSink } from './rejection/dead-letters.ts';

/** A row with its ends made, and not yet opened. */
export interface Invocation {
  readonly row: PlannedRow;
  /** The `parent_key` of the record that it runs for. */
  readonly parentKey?: string;
  /** What it reads of a partitioned row's range, and where the state says how much of that is loaded. */
  readonly partition?: Partition;
  readonly progress?: Progress;
  /** Its row is partitioned, and has a state store that lasts. */
  readonly remembersPartitions?: boolean;
  readonly source: Source;
  readonly sink: Sink;
  readonly deadLetterSink?: Sink;
}

export async function prepareInvocation(row: PlannedRow, context: ComponentContext): Promise<Invocation> {
  const source = await row.source.create(context);
  const isStateless = source.increments?.isForeign && row.state === undefined;
  return {
    row,
    remembersPartitions: row.partition && (await row.state?.create(context))?.isDurable,
    source: isStateless ? { ...source, increments: undefined } : source,
    sink: await row.sink.create(context),
    deadLetterSink: row.deadLetters && (await deadLetterSink(row.deadLetters, context)),
  };
}

/** One for each row. That of a row with a parent or partitions only stands in for those that the run will make. */
export function prepareInvocations(plan: Plan, context: ComponentContext): Promise<Invocation[]> {
  return Promise.all(plan.rows.map((row) => prepareInvocation(row, context)));
}

/** An invocation that waits for its turn. */
export interface Task {
  readonly invocation: Invocation;
  /** Why it fails without reading or writing. */
  readonly refusal?: FaucetError;
  /** It is a partition that an earlier run finished, so it does not run. */
  readonly isFinished?: boolean;
  /** Takes the parent record's values out of a message. */
  conceal?(message: string): string;
}
