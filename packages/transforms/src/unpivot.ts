import {
  ANY,
  ANY_KEY,
  type Batch,
  type Cell,
  type Column,
  computedFrom,
  DecodedCells,
  decidedBy,
  defineTransform,
  type Field,
  findColumn,
  firstPresentRow,
  isMap,
  mergeOrigins,
  type OptionFault,
  type OptionType,
  type Origin,
  option,
  presentColumns,
  TEXT,
  type Transform,
  type Value,
  withNaming,
} from '@faucet/core';
import { batchBudget, rowBytes } from './columns/budget.ts';
import { influencedBy, keepRows } from './columns/columns.ts';
import { commonType, overlay } from './columns/merge.ts';

const options = option.object('', {
  key_name: option.string('The new field that holds the name of each entry.').example('month'),
  value_name: option.string('The new field that holds its value.').example('amount'),
  id_fields: option
    .list('The fields that each new record repeats.', option.string())
    .default([])
    .example(['id']),
  columns: option
    .list('The fields that become records. Left empty, all but `id_fields` do.', option.string())
    .default([])
    .example(['jan', 'feb']),
  from: option
    .string('Instead of `columns`: a field with an object, whose entries become records.')
    .optional()
    .example('totals'),
  drop_nulls: option.boolean('Make no record for a null value.').default(false),
  drop_if_empty: option
    .boolean('Drop a record that gives no records, instead of passing it on as it is.')
    .default(false),
});
type Options = OptionType<typeof options>;

/** For each output row, its input row and its entry. A row that passes through has no key. */
interface Entries {
  readonly rows: number[];
  readonly keys: (string | undefined)[];
  readonly values: Cell[];
}

export const unpivot = defineTransform({
  type: 'unpivot',
  summary: 'Make one record for each of several fields, with its name and its value.',
  restructures: true,
  multiplies: true,
  options,
  check(given): OptionFault[] {
    const faults: OptionFault[] = (['key_name', 'value_name'] as const)
      .filter((key) => given.id_fields.includes(given[key]))
      .map((key) => ({ path: [key], message: 'is also in `id_fields`', hint: 'Choose another name.' }));
    if (given.key_name === given.value_name)
      faults.push({ path: ['value_name'], message: 'must differ from `key_name`' });
    if (given.from !== undefined && given.columns.length > 0)
      faults.push({ path: ['columns'], message: 'cannot be used with `from`' });
    return faults;
  },
  create: (given): Transform => new Unpivot(given),
});

class Unpivot implements Transform {
  readonly expectedFields: readonly string[];
  readonly #ids: ReadonlySet<string>;
  /** Empty when every field but the ids is meant. */
  readonly #listed: readonly string[];
  /** In the order that the run's records first showed them, wherever a batch starts. */
  readonly #seen = new Set<string>();

  constructor(readonly options: Options) {
    this.#ids = new Set(options.id_fields);
    this.#listed = options.from === undefined ? [...new Set(options.columns)] : [options.from];
    this.expectedFields = [...new Set([...this.#ids, ...this.#listed])];
  }

  apply(batch: Batch): Batch {
    const { drop_nulls: dropsNulls, drop_if_empty: dropsEmpty } = this.options;
    const sources = this.#sourcesIn(batch);
    const fields = sources.map(({ field }) => field);
    const entries = this.#entriesOf(batch, sources);
    const ids = [...this.#ids].flatMap((name) => findColumn(batch, name) ?? []);
    const origins = fields.flatMap((field) => field.origins);
    let result = influencedBy(keepRows({ ...batch, columns: ids }, entries.rows), origins, 'explode');
    if (dropsNulls || dropsEmpty) result = influencedBy(result, origins, 'filter');
    if (batch.rowCount > 0 && result.rowCount === 0) return result;

    const columns = new Map(result.columns.map((column) => [column.field.name, column]));
    const hasEntries = batch.rowCount === 0 || entries.keys.some((key) => key !== undefined);
    for (const column of [
      ...(hasEntries ? this.#pairOf(fields, entries) : []),
      ...this.#passed(batch, entries),
    ]) {
      const namesake = columns.get(column.field.name);
      columns.set(column.field.name, namesake === undefined ? column : overlay(result, namesake, column));
    }
    const { from, value_name: valueName } = this.options;
    const values = columns.get(valueName);
    if (from !== undefined && values !== undefined)
      result = withNaming(result, { fields: [{ from: [from, ANY_KEY], column: values }] });
    return { ...result, columns: [...columns.values()] };
  }

  #sourcesIn(batch: Batch): Column[] {
    if (this.#listed.length > 0) return this.#listed.flatMap((name) => findColumn(batch, name) ?? []);
    const others = presentColumns(batch).filter(({ field }) => !this.#ids.has(field.name));
    if (batch.rowCount === 0) return others;
    const unseen = others.filter(({ field }) => !this.#seen.has(field.name));
    unseen.sort((one, other) => firstPresentRow(batch, one) - firstPresentRow(batch, other));
    for (const { field } of unseen) this.#seen.add(field.name);
    const byName = new Map(others.map((column) => [column.field.name, column]));
    return [...this.#seen].flatMap((name) => byName.get(name) ?? []);
  }

  #entriesOf(batch: Batch, sources: readonly Column[]): Entries {
    const { from, drop_nulls: dropsNulls, drop_if_empty: dropsEmpty } = this.options;
    const entries: Entries = { rows: [], keys: [], values: [] };
    const budget = batchBudget(batch, 'the records that unpivot makes');
    const bytesInRow = rowBytes(this.#ids.size + 2);
    const add = (row: number, key?: string, value?: Value): void => {
      if (value === null && dropsNulls) return;
      budget.spend(bytesInRow);
      entries.rows.push(row);
      entries.keys.push(key);
      entries.values.push(value);
    };
    for (let row = 0; row < batch.rowCount; row++) {
      for (const { field, cells } of sources) {
        const cell = cells.at(row);
        if (from === undefined && cell !== undefined) add(row, field.name, cell);
        else if (isMap(cell)) for (const [key, value] of cell) add(row, key, value);
      }
      if (entries.rows.at(-1) !== row && !dropsEmpty) add(row);
    }
    return entries;
  }

  #pairOf(sources: readonly Field[], { keys, values }: Entries): Column[] {
    const { from, key_name: keyName, value_name: valueName } = this.options;
    const origins = mergeOrigins(...sources.map((field) => field.origins.map(withoutPath)));
    const types = sources.map(({ type }) => type);
    // An object's keys are data. A field's name is not: the field only decides whether it appears.
    const [keyOrigins, valueOrigins] =
      from === undefined
        ? [decidedBy(origins, 'conditional'), origins]
        : [computedFrom(origins), computedFrom(origins)];
    const type = from === undefined && types.length > 0 ? types.reduce(commonType) : ANY;
    return [
      { field: { name: keyName, type: TEXT, origins: keyOrigins }, cells: new DecodedCells(keys) },
      { field: { name: valueName, type, origins: valueOrigins }, cells: new DecodedCells(values) },
    ];
  }

  /** The other fields of the records that pass through as they are. */
  #passed(batch: Batch, { rows, keys }: Entries): Column[] {
    if (!keys.includes(undefined)) return [];
    return batch.columns.flatMap(({ field, cells }) => {
      if (this.#ids.has(field.name)) return [];
      const kept = rows.map((row, index) => (keys[index] === undefined ? cells.at(row) : undefined));
      return kept.some((cell) => cell !== undefined) ? [{ field, cells: new DecodedCells(kept) }] : [];
    });
  }
}

/** After `flatten`, a field's path is in its name, which becomes a record value. Lineage holds none of those. */
function withoutPath(origin: Origin): Origin {
  return { ...origin, path: [], kind: origin.kind === 'extraction' ? 'transformation' : origin.kind };
}
