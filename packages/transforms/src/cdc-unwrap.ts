import {
  ANY,
  type Batch,
  type Cell,
  type Column,
  computedFrom,
  DecodedCells,
  defineTransform,
  extractedFrom,
  FaucetError,
  findColumn,
  isList,
  isMap,
  mergeOrigins,
  type OptionType,
  option,
  quoted,
  rowError,
  TEXT,
  type Transform,
  takeRows,
  type ValueMap,
  valuesEqual,
} from '@faucet/core';
import { influencedBy, putColumn } from './columns/columns.ts';
import { Spreader } from './columns/spreader.ts';

const TYPE = 'cdc_unwrap';
/** Lists the large values that an update left alone, and that the log therefore lacks. */
const UNCHANGED = '__unchanged_toast__';

const options = option.object('', {
  from: option
    .string(
      "The field that holds the change's record, such as a Kafka source's `value`. If unset, the record is the change.",
    )
    .optional()
    .example('value'),
  op_field: option.string('The field that says what the change is.').default('op'),
  after_field: option.string('The field with the row after the change.').default('after'),
  before_field: option.string('The field with the row, or its key, before the change.').default('before'),
  marker_field: option
    .string("The field that gets `u` or `d`, for the sink's `delete_marker`.")
    .default('__op'),
  delete_ops: option.list('The changes that delete a row.', option.string()).default(['d', 'delete']),
  drop_ops: option
    .list(
      'The changes to leave out. A `truncate` that is not listed fails the run, since the sink would keep the rows.',
      option.string(),
    )
    .default(['ddl']),
  key: option
    .list(
      'The columns of the key. An update that changes one deletes the old row first; if unset, so does one that changes any column of `before`.',
      option.string(),
      { nonEmpty: true },
    )
    .optional()
    .example(['id']),
});
type Options = OptionType<typeof options>;

export const cdcUnwrap = defineTransform({
  type: TYPE,
  summary: 'Turn the records of a change feed into rows to upsert and delete.',
  restructures: true,
  multiplies: true,
  options,
  create(given): Transform {
    const spreader = new Spreader(TYPE, 1);
    return {
      expectedFields: [given.from ?? given.op_field],
      apply: (batch: Batch): Batch => unwrapped(batch, given, spreader),
    };
  },
});

/** One key of the objects in a column, as a column. */
function partOf({ field, cells }: Column, name: string): Column {
  return {
    field: { name, type: ANY, origins: extractedFrom(field.origins, [name]) },
    cells: new DecodedCells(cells.values().map((cell) => (isMap(cell) ? cell.get(name) : undefined))),
  };
}

function unwrapped(batch: Batch, given: Options, spreader: Spreader): Batch {
  const holder = given.from === undefined ? undefined : findColumn(batch, given.from);
  const [op, before, after] = [given.op_field, given.before_field, given.after_field].map((name) =>
    given.from === undefined ? findColumn(batch, name) : holder && partOf(holder, name),
  );
  const changes: { row: number; image: ValueMap; marker: string }[] = [];
  for (let row = 0; row < batch.rowCount; row++) {
    const fail = (column: string, problem: string, hint?: string): never => {
      throw rowError('TRANSFORM_FAILED', { places: batch.places, row, column, problem, hint });
    };
    const [kind, old, now] = [op, before, after].map((column) => column?.cells.at(row));
    // In a topic, a tombstone follows the delete that it stands for.
    if (kind === undefined && holder?.cells.at(row) === null) continue;
    if (typeof kind !== 'string')
      return fail(
        given.op_field,
        `${TYPE} finds no text that names the change`,
        'If the change is inside a field, as in the value of a Kafka record, name that field in from.',
      );
    if (given.drop_ops.includes(kind)) continue;
    // It is no row's fault: as a dead letter it would leave the whole table stale.
    if (kind === 'truncate')
      throw new FaucetError('TRANSFORM_FAILED', `${TYPE} met a truncate, which no row can stand for`, {
        hint: 'Empty the target yourself and add truncate to drop_ops, or mirror the table with changes: log.',
      });
    if (given.delete_ops.includes(kind)) {
      changes.push({
        row,
        marker: 'd',
        image: isMap(old) ? old : fail(given.before_field, 'a delete has no row before it'),
      });
      continue;
    }
    if (!isMap(now))
      return fail(
        given.after_field,
        'the change has no row after it',
        'If it is no change of a row, add it to drop_ops.',
      );
    const { image, missing } = withUnchanged(now, old);
    if (
      isMap(old) &&
      (given.key ?? [...old.keys()]).some(
        (name) => old.has(name) && !valuesEqual(old.get(name)!, image.get(name) ?? null),
      )
    ) {
      if (missing !== undefined)
        fail(
          given.after_field,
          `the key changed, and the log lacks the unchanged value of ${quoted(missing)}`,
          'Set REPLICA IDENTITY FULL on the table, or mirror it with changes: log.',
        );
      changes.push({ row, image: old, marker: 'd' });
    }
    changes.push({ row, image, marker: 'u' });
  }
  const origins = mergeOrigins(...[after, before].map((column) => column?.field.origins ?? []));
  const columns = spreader
    .spread(
      '',
      changes.map(({ image }) => image),
    )
    .map(
      ({ path, cells }): Column => ({
        field: { name: path[0]!, type: ANY, origins: extractedFrom(origins, path) },
        cells,
      }),
    );
  const kept = {
    ...takeRows(
      { ...batch, columns: [] },
      changes.map(({ row }) => row),
    ),
    columns,
  };
  const ofOp = op?.field.origins ?? [];
  const marker = {
    field: { name: given.marker_field, type: TEXT, origins: computedFrom(ofOp) },
    cells: new DecodedCells(changes.map((change) => change.marker)),
  };
  // Alone, the marker would pass for all the fields that there are.
  const result = changes.length === 0 ? kept : putColumn(kept, marker);
  return influencedBy(influencedBy(result, ofOp, 'filter'), origins, 'explode');
}

/** The row with the unchanged values that `before` has, and the name of one that it lacks. */
function withUnchanged(after: ValueMap, before: Cell): { image: ValueMap; missing?: string } {
  const unchanged = after.get(UNCHANGED);
  if (!isList(unchanged)) return { image: after };
  const image = new Map(after);
  image.delete(UNCHANGED);
  const names = unchanged.map(String);
  // A value that is stored apart is never null, so a null here only means that it was not logged.
  for (const name of names)
    if (isMap(before) && (before.get(name) ?? null) !== null) image.set(name, before.get(name)!);
  return { image, missing: names.find((name) => !image.has(name)) };
}
