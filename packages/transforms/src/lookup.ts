import {
  ANY,
  type Batch,
  type Cell,
  type Column,
  checkColumnCount,
  DecodedCells,
  decidedBy,
  defineTransform,
  didYouMean,
  FaucetError,
  type Field,
  type FieldType,
  findColumn,
  HEAP_BYTES,
  heapBytesOf,
  isNumeric,
  MemoryBudget,
  mergeOrigins,
  Numeral,
  type OptionFault,
  type OptionType,
  option,
  originOf,
  quoted,
  rowError,
  type Transform,
  type TransformInput,
  textOf,
  type Value,
  type ValueMap,
  valueKey,
} from '@faucet/core';
import { influencedBy, putColumn, typeOfConstant } from './columns/columns.ts';
import { commonType } from './columns/merge.ts';
import { fileFaults } from './file-faults.ts';

const options = option.object('', {
  values: option
    .list('The rows to look in.', option.map('', option.value()))
    .optional()
    .essential()
    .example([{ code: 'DE', name: 'Germany' }]),
  jsonl: option
    .string(
      'Instead of `values`: a JSON Lines file of rows, relative to the working directory. It is read into memory once for each run.',
    )
    .optional()
    .example('./countries.jsonl'),
  on: option
    .object('What must be equal, as text or as numbers. The first row that matches wins.', {
      record: option.string('The field of the record.').example('country_code'),
      ref: option.string('The column of the rows.').example('code'),
    })
    .example({ record: 'country_code', ref: 'code' }),
  add: option
    .map(
      'Each field to write, with the column that it is taken from. An existing field is overwritten.',
      option.string(),
      { nonEmpty: true },
    )
    .example({ country: 'name' }),
  on_missing: option
    .choice('For a record that matches no row: write null, write nothing, or fail the run.', [
      'null',
      'keep',
      'error',
    ])
    .default('null'),
});
type Options = OptionType<typeof options>;
type Match = readonly Value[] | undefined;

export const lookup = defineTransform({
  type: 'lookup',
  summary: 'Add fields from the matching row of a small table.',
  options,
  check({ values, jsonl }): OptionFault[] {
    if ((values === undefined) === (jsonl === undefined))
      return [{ path: [], message: 'needs exactly one of `values` and `jsonl`' }];
    return jsonl === undefined ? [] : fileFaults('jsonl', jsonl);
  },
  async create(given): Promise<Transform> {
    const { values, jsonl, on, add } = given;
    const table = new LookupTable(on.ref, [...add.values()], jsonl);
    for (const row of values ?? []) table.add(row);
    const digest =
      jsonl && (await (await import('./lookup/read-rows.ts')).readRows(jsonl, (row) => table.add(row)));
    const { names } = table;
    for (const name of new Set([on.ref, ...add.values()])) {
      if (names.length === 0 || names.includes(name)) continue;
      const problem = `lookup names ${quoted(name)}, which no row of ${jsonl ?? '`values`'} has`;
      const hint = didYouMean(name, names) ?? `Its columns are ${names.map(quoted).join(', ')}.`;
      throw new FaucetError('UNKNOWN_FIELD', problem, { hint });
    }
    return new Lookup(given, table, digest);
  },
});

class Lookup implements Transform {
  readonly expectedFields: readonly string[];
  readonly inputs: readonly TransformInput[];

  constructor(
    readonly options: Options,
    readonly table: LookupTable,
    digest: string | undefined,
  ) {
    const { path, names } = table;
    this.expectedFields = [options.on.record];
    this.inputs =
      path === undefined ? [] : [{ path, digest, fields: names.map((name) => table.field(name)) }];
  }

  apply(batch: Batch): Batch {
    const { on, add, on_missing: onMissing } = this.options;
    const key = findColumn(batch, on.record);
    if (key === undefined && onMissing === 'keep') return batch;
    const matches = this.#matchesOf(batch, key);
    const keys = [...(key?.field.origins ?? []), ...this.table.field(on.ref).origins];
    const outputs = Array.from(add, ([name, column], index) => {
      const { type, origins } = this.table.field(column);
      const field = { name, type, origins: mergeOrigins(origins, decidedBy(keys, 'join')) };
      return this.#output(batch, field, matches, index);
    });
    return outputs.reduce(putColumn, influencedBy(batch, keys, 'join'));
  }

  #matchesOf({ rowCount, places }: Batch, key: Column | undefined): Match[] {
    const matches = new Array<Match>(rowCount);
    for (let row = 0; row < rowCount; row++) {
      const value = key?.cells.at(row);
      matches[row] = this.table.find(value);
      if (matches[row] !== undefined || this.options.on_missing !== 'error') continue;
      throw rowError('TRANSFORM_FAILED', {
        places,
        row,
        column: this.options.on.record,
        problem:
          value === undefined
            ? 'the record has no such field to look up'
            : `lookup finds no match in ${this.table.path ?? '`values`'}`,
        value,
        hint: 'To go on past such records, set `on_missing` to `null` or `keep`.',
      });
    }
    return matches;
  }

  /** `index` is the field's place in `add`. */
  #output(batch: Batch, field: Field, matches: readonly Match[], index: number): Column {
    const keeps = this.options.on_missing === 'keep';
    const old = keeps ? findColumn(batch, field.name) : undefined;
    const onMiss = (row: number): Cell => (keeps ? old?.cells.at(row) : null);
    const cells = new DecodedCells(
      matches.map((match, row) => (match === undefined ? onMiss(row) : match[index])),
    );
    if (old === undefined) return { field, cells };
    const origins = mergeOrigins(old.field.origins, field.origins);
    return { field: { name: field.name, type: commonType(old.field.type, field.type), origins }, cells };
  }
}

/** The list of a row's values, which has no spare room. */
const ROW_BYTES = 48;

/** A lookup's rows by key, with only the columns that it adds. */
class LookupTable {
  readonly #rows = new Map<string, readonly Value[]>();
  /** The rows whose key is a number, by its value: a numeric(9,1) column spells 7 as 7.0. */
  readonly #byNumber = new Map<string, readonly Value[]>();
  /** Undefined while a column has had only nulls. */
  readonly #types = new Map<string, FieldType | undefined>();
  readonly #budget: MemoryBudget;

  /** `path` is the file that the rows are from. Without one they are constants, and have no origins. */
  constructor(
    private readonly keyColumn: string,
    private readonly columns: readonly string[],
    readonly path: string | undefined,
  ) {
    this.#budget = new MemoryBudget(
      `the lookup table of ${path ?? '`values`'}`,
      "Join so large a table in the source's query, or in the destination.",
    );
  }

  add(row: ValueMap): void {
    const { keyColumn, columns, path } = this;
    for (const [name, value] of row) this.#types.set(name, widened(this.#types.get(name), value));
    checkColumnCount(this.#types.size, path ?? 'the lookup values');
    const key = keyOf(row.get(keyColumn));
    if (key === undefined || this.#rows.has(key)) return;
    const values = columns.map((name) => row.get(name) ?? null);
    const number = row.get(keyColumn);
    const keyBytes = (HEAP_BYTES.member + key.length) * (number instanceof Numeral ? 2 : 1);
    this.#budget.spend(
      values.reduce<number>((sum, value) => sum + HEAP_BYTES.item + heapBytesOf(value), ROW_BYTES + keyBytes),
    );
    this.#rows.set(key, values);
    if (number instanceof Numeral && !this.#byNumber.has(valueKey(number)))
      this.#byNumber.set(valueKey(number), values);
  }

  get names(): string[] {
    return [...this.#types.keys()];
  }

  /** A column that no row has is all null, and comes from nowhere. */
  field(name: string): Field {
    const { path } = this;
    const origins =
      path === undefined || !this.#types.has(name)
        ? []
        : originOf(name).map((origin) => ({ ...origin, dataset: { path } }));
    return { name, type: this.#types.get(name) ?? ANY, origins };
  }

  /** The values of the first row with this key, in the order of `columns`. */
  find(cell: Cell): readonly Value[] | undefined {
    const key = keyOf(cell);
    const found = key === undefined ? undefined : this.#rows.get(key);
    return found ?? (cell instanceof Numeral ? this.#byNumber.get(valueKey(cell)) : undefined);
  }
}

function keyOf(cell: Cell): string | undefined {
  return cell === undefined ? undefined : textOf(cell ?? '');
}

function widened(known: FieldType | undefined, value: Value): FieldType | undefined {
  if (value === null) return known;
  const type = typeOfConstant(value);
  if (known === undefined || known.kind === type.kind) return type;
  return isNumeric(known.kind) && isNumeric(type.kind) ? { kind: 'decimal' } : ANY;
}
