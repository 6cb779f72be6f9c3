import {
  type ComponentContext,
  type DeadLetterPolicy,
  type FaucetError,
  PARTITION_TOKENS,
  type Partition,
  type Plan,
  type PlannedRow,
  type Sink,
  type Source,
} from '@faucet/core';
import type { ParentPrivacy } from '../privacy/parent-privacy.ts';
import { SensitiveFields } from '../privacy/sensitive-fields.ts';
import { sinkForEachTable } from './sink-for-each-table.ts';
import { hasCursorTables } from './table-rows.ts';

/** A row with its ends made, and not yet opened. */
export interface Invocation {
  readonly row: PlannedRow;
  /** The `parent_key` of the record that it runs for. */
  readonly parentKey?: string;
  /** Unset if it uses nothing of its parent that is masked or tagged. */
  readonly parentPrivacy?: ParentPrivacy;
  /** What it reads of a partitioned row's range. */
  readonly partition?: Partition;
  /** Its row is partitioned, and has a state store that lasts. */
  readonly remembersPartitions?: boolean;
  /** Whether its state store lasts. Unset if it has none. */
  readonly hasLastingStore?: boolean;
  /** The parent's record that it runs for, if a state remembers that record until its children have succeeded. */
  readonly pending?: { readonly id: string; readonly isCarriedOver: boolean };
  /** For a full refresh: its commit replaces the rows that the sink would add to. */
  readonly replacesTarget?: boolean;
  readonly source: Source;
  readonly sink: Sink;
  readonly deadLetterSink?: Sink;
}

export async function prepareInvocation(
  row: PlannedRow,
  context: ComponentContext,
  pipeline?: string,
): Promise<Invocation> {
  const sink = await row.sink.create(context);
  const { schema } = (row.sink.options ?? {}) as { schema?: unknown };
  const readerId = JSON.stringify([
    pipeline,
    row.id,
    sink.uri,
    sink.dataset.namespace,
    sink.dataset.uri,
    schema,
  ]);
  const source = await row.source.create(Object.assign({}, contextForSource(row, context), { readerId }));
  const isStateless = source.increments?.isForeign && row.state === undefined;
  const hasLastingStore = (await row.state?.create(context))?.isDurable;
  return {
    row,
    hasLastingStore,
    remembersPartitions: row.partition && hasLastingStore,
    source: isStateless ? { ...source, increments: undefined } : withCursors(row, source),
    sink: row.sinkOfTable ? sinkForEachTable(row, sink, context) : sink,
    deadLetterSink: row.deadLetters && (await deadLetterSink(row.deadLetters, context)),
  };
}

/** Only `per_table` says whether a source of tables with no change log is incremental. */
function withCursors(row: PlannedRow, source: Source): Source {
  if (!source.hasTables || source.changeLog) return source;
  const increments = {
    checkpointRows: Infinity,
    repeatsRows: false,
    condition: 'no row commits with a cursor below one that is already there, by more than any lookback',
  };
  return { ...source, increments: hasCursorTables(row) ? increments : undefined };
}

/** A Singer source logs its tap's stderr at debug level, and a tap may print any record there. */
function contextForSource(row: PlannedRow, context: ComponentContext): ComponentContext {
  if (row.source.definition.type !== 'singer' || SensitiveFields.of(row).isEmpty) return context;
  return { ...context, log: { ...context.log, debug: (): void => {} } };
}

/** The policy's sink, made to append whatever its config says. */
export async function deadLetterSink({ sink }: DeadLetterPolicy, context: ComponentContext): Promise<Sink> {
  return sink.definition.create({ ...(sink.options as object), append: true }, context);
}

/** One for each row. That of a row with a parent or partitions only stands in for those that the run will make. */
export function prepareInvocations(plan: Plan, context: ComponentContext): Promise<Invocation[]> {
  return Promise.all(plan.rows.map((row) => prepareInvocation(row, context, plan.name)));
}

/** It runs once for each partition, or for each record of its parent. */
export function isFannedOut({ parent, partition }: PlannedRow): boolean {
  return (parent ?? partition) !== undefined;
}

export function hasTargetForEach({ parent, partition }: PlannedRow): boolean {
  return Boolean(parent?.varies.sink || partition?.tokens.sink.length);
}

/** Its invocations write to one target, which no single commit can replace. */
export function sharesTarget(row: PlannedRow): boolean {
  return isFannedOut(row) && !hasTargetForEach(row);
}

/** Whether an end of a partitioned row has a token for where a partition starts, or for where it ends. */
export function usesToken({ partition }: PlannedRow, end: 'source' | 'sink', side: 'start' | 'end'): boolean {
  return PARTITION_TOKENS[partition!.options.kind][side].some((name) =>
    partition!.tokens[end].includes(name),
  );
}

/** An invocation that waits for its turn. */
export interface Task<Kind extends Invocation = Invocation> {
  readonly invocation: Kind;
  /** Why it fails without reading or writing. */
  readonly refusal?: FaucetError;
  /** It is a partition that an earlier run finished, so it does not run. */
  readonly isFinished?: boolean;
  /** Takes the parent record's values out of a message. */
  conceal?(message: string): string;
}
