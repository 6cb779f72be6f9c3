import {
  type ComponentContext,
  FaucetError,
  type Partition,
  type Plan,
  type PlannedRow,
  quoted,
  type Sink,
  type Source,
} from '@faucet/core';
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

/** The ways in which running these would lose data: an input, or one row's output to another's. */
export async function findConflicts(invocations: readonly Invocation[]): Promise<FaucetError[]> {
  const conflicts: FaucetError[] = [];
  const add = (message: string, hint: string): number =>
    conflicts.push(new FaucetError('DESTINATION_CONFLICT', message, { hint }));

  for (const [index, { row, source, sink }] of invocations.entries()) {
    if (sink.destination && (await source.readsUnder?.(sink.destination.id))) {
      add(
        `row ${quoted(row.id)} writes to ${sink.destination.id}, where its next run would read those rows again`,
        "Write somewhere else, or narrow the source's prefix or path.",
      );
    }
    if (!sink.destination?.replaces) continue;
    const { id } = sink.destination;
    if ((await source.reads?.())?.includes(id)) {
      add(
        `${id} is both an input and the output of row ${quoted(row.id)}`,
        'Write somewhere else, where no glob of the source reaches.',
      );
    }
    const rival = invocations.find((other, otherIndex) => {
      if (other.sink.destination?.id !== id) return false;
      return other.sink.destination.replaces ? otherIndex < index : !runsAfter(other.row, row, invocations);
    });
    if (rival !== undefined) {
      const hint = 'Put ${row_id} in its name, or have every row append to it.';
      add(`row ${quoted(row.id)} would replace what row ${quoted(rival.row.id)} writes to ${id}`, hint);
    }
  }
  const [first, second] = invocations.filter(({ source }) => source.readsOnce);
  if (first !== undefined && second !== undefined) {
    add(
      `rows ${quoted(first.row.id)} and ${quoted(second.row.id)} both read stdin`,
      'Save it to a file, and read that.',
    );
  }
  if (first?.row.parent !== undefined)
    add(
      `row ${quoted(first.row.id)} would read stdin for each parent record`,
      'Save it to a file, and read that.',
    );
  return conflicts;
}

export function runsAfter(row: PlannedRow, earlier: PlannedRow, invocations: readonly Invocation[]): boolean {
  const ancestors = new Set(row.dependsOn);
  for (const id of ancestors) {
    for (const next of invocations.find((each) => each.row.id === id)?.row.dependsOn ?? [])
      ancestors.add(next);
  }
  return ancestors.has(earlier.id);
}
