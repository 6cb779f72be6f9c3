import {
  type Batch,
  type ComponentContext,
  counted,
  emptyBatch,
  type Field,
  Grid,
  isKeyed,
  type ProbeResult,
  peek,
  probe,
  relationsOf,
} from '@faucet/core';
import { firstRows, personalColumns } from './diagnose-personal.ts';
import { type MirrorTable, problemsOf, tablesOf } from './mirror/tables.ts';
import { Chain } from './plan/chain.ts';
import { commitsBookmarkInSink } from './plan/guarantee.ts';
import type { Invocation } from './plan/invocation.ts';
import { MetadataStamp } from './plan/metadata.ts';
import { endOfRange } from './plan/partition-bound.ts';
import { formsOf } from './plan/table-rows.ts';
import { probeStates } from './state/sink-rights.ts';

export interface Diagnosis extends ProbeResult {
  /** What was probed, such as "source postgres". */
  readonly component: string;
}

const AWAITS_PARENT: ProbeResult = {
  name: 'config',
  status: 'skip',
  message: "it takes values from the parent's records, which only a run has",
};
const REPLACED_BY_EACH: ProbeResult = {
  name: 'destination',
  status: 'warn',
  message: 'every parent record would replace it, so a run with more than one is refused',
  hint: 'Put a field of the parent in its name, or append to it.',
};

/** Checks all that a run of this row needs, and changes nothing. Each component gets a deadline of its own. */
export async function* diagnoseRow(
  invocation: Invocation,
  context: ComponentContext,
  deadline: () => AbortSignal,
): AsyncGenerator<Diagnosis> {
  const { row, source, sink } = invocation;
  if (row.partition !== undefined) {
    const grid = new Grid(row.partition.options);
    const found = await probe('bounds', async () => {
      const { length } = grid.split(await endOfRange(grid, { context, signal: deadline() }));
      return `${counted(length, 'partition')}; the checks below are of the first`;
    });
    yield { component: 'partition', ...found };
  }
  const varies = row.parent?.varies;
  const softened = (result: ProbeResult): ProbeResult =>
    result.code === 'NOT_FOUND' && row.dependsOn.length > 0
      ? { ...result, status: 'warn', hint: 'That is fine if a row that this one depends on makes it.' }
      : result;
  let canDescribe = !source.readsOnce && !varies?.source;
  for await (const result of varies?.source ? [AWAITS_PARENT] : source.probe(deadline())) {
    // What one table lacks does not keep the others from being checked.
    canDescribe &&=
      result.status !== 'fail' ||
      (Boolean(source.hasTables) && !['connection', 'tables'].includes(result.name));
    yield { component: `source ${row.source.definition.type}`, ...softened(result) };
  }
  const steps = new Set(formsOf(row).flatMap(({ transforms }) => transforms));
  for (const [component, relation] of [...steps].flatMap(relationsOf))
    for await (const result of (await relation.create(context)).probe(deadline()))
      yield { component, ...softened(result) };

  if (source.hasTables)
    yield* canDescribe && sink.tables ? diagnoseTables(invocation, context, deadline) : [];
  else yield* diagnoseStream(invocation, canDescribe, context, deadline);
  const bookmarks =
    !varies?.sink && commitsBookmarkInSink(invocation) && (await probeStates(invocation, deadline()));
  // By key, the state store alone gives exactly once too.
  const canDoWithout = isKeyed(sink.writeMode) && invocation.hasLastingStore;
  if (bookmarks && !(canDoWithout && bookmarks.code === 'PERMISSION_DENIED'))
    yield { component: `sink ${row.sink.definition.type}`, ...bookmarks };

  if (row.state !== undefined) {
    const component = `state ${row.state.definition.type}`;
    for await (const result of (await row.state.create(context)).probe(deadline()))
      yield { component, ...result };
  }
  if (row.deadLetters !== undefined) {
    const component = `dlq ${row.deadLetters.sink.definition.type}`;
    for await (const result of invocation.deadLetterSink!.probe(deadline(), []))
      yield { component, ...result };
  }
}

async function* diagnoseStream(
  { row, source, sink }: Invocation,
  canDescribe: boolean,
  context: ComponentContext,
  deadline: () => AbortSignal,
): AsyncGenerator<Diagnosis> {
  const varies = row.parent?.varies;
  let fields: readonly Field[] = [];
  let warnings: string[] = [];
  let [read, stored]: (Batch | undefined)[] = [];
  const applied = await probe('fields', async () => {
    const chain = await Chain.create(row, context, { signal: deadline(), depth: 'fields' });
    for await (const declared of canDescribe ? peek(source, deadline()) : []) {
      read = declared;
      const transformed = new MetadataStamp(row, source).apply(await chain.apply(declared));
      const fault = chain.undeclaredMask();
      if (fault !== undefined) throw fault;
      // Only the rows can say which fields a restructuring step leaves.
      if (row.transforms.some(({ definition }) => definition.restructures) || declared.columns.length === 0)
        break;
      stored = transformed;
      fields = transformed.columns.map(({ field }) => field);
      warnings = chain.missedFields();
      return `${counted(declared.columns.length, 'field')} in, ${fields.length} out`;
    }
    return 'ready; the fields are known only once rows come';
  });
  if (row.transforms.length > 0 || applied.status !== 'ok') yield { component: 'transforms', ...applied };
  for (const message of warnings) yield { component: 'transforms', name: 'fields', status: 'warn', message };
  for (const result of read
    ? personalColumns(row, (await firstRows(source, deadline())) ?? read, stored)
    : [])
    yield { component: `source ${row.source.definition.type}`, ...result };

  const allowsDrift = row.drift !== undefined && row.drift.on_drift !== 'fail';
  if (varies?.sink === false && sink.destination?.replaces)
    yield { component: `sink ${row.sink.definition.type}`, ...REPLACED_BY_EACH };
  for await (const result of varies?.sink ? [AWAITS_PARENT] : sink.probe(deadline(), fields, allowsDrift))
    yield { component: `sink ${row.sink.definition.type}`, ...result };
}

/** A line for each table, and one for each fault of its config or its target. */
async function* diagnoseTables(
  mirror: Invocation,
  context: ComponentContext,
  deadline: () => AbortSignal,
): AsyncGenerator<Diagnosis> {
  let tables: readonly MirrorTable[] = [];
  const found = await probe('tables', async () => {
    tables = await tablesOf(mirror, { context, signal: deadline() });
    return counted(tables.length, 'table');
  });
  yield { component: 'mirror', ...found };
  const { row } = mirror;
  for await (const result of row.sinkOfTable ? [] : mirror.sink.probe(deadline(), []))
    yield { component: `sink ${row.sink.definition.type}`, ...result };
  for (const table of tables) {
    const { sink } = table.invocation;
    // The source's own checks have listed what the table lacks.
    const problems = problemsOf(table).filter((problem) => !table.stream.table.lacks.includes(problem));
    for await (const result of sink.probe(
      deadline(),
      table.declared.columns.map(({ field }) => field),
      true,
    ))
      if (result.status === 'fail' || result.status === 'warn') problems.push(result);
    const component = `table ${table.stream.id}`;
    if (!problems.some(({ status }) => status === 'fail'))
      yield { component, name: 'target', status: 'ok', message: sink.uri };
    problems.push(
      ...personalColumns(table.invocation.row, emptyBatch(table.stream.table.fields), table.declared),
    );
    for (const problem of problems) yield { component, ...problem };
  }
}
