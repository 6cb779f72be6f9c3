import {
  type Batch,
  type Cell,
  type Column,
  DecodedCells,
  decidedBy,
  defineTransform,
  type Field,
  findColumn,
  mergeOrigins,
  type OptionFault,
  type OptionType,
  option,
  relationSourceOption,
  rowError,
  type Transform,
  type TransformInput,
  type Value,
} from '@faucet/core';
import { influencedBy, putColumn } from './columns/columns.ts';
import { commonType } from './columns/merge.ts';
import { fileFaults } from './file-faults.ts';
import type { LookupTable } from './lookup/table.ts';
import { sourceFaults } from './relations/options.ts';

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
  source: relationSourceOption(
    'Instead of `values`: any source that is not incremental, such as a CSV file, a sheet or a table. It is read into memory once for each run, and may have a `dataset` block.',
  )
    .optional()
    .example({ type: 'csv', config: { path: './countries.csv' } }),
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
  check({ values, jsonl, source }): OptionFault[] {
    if ([values, jsonl, source].filter((each) => each !== undefined).length !== 1)
      return [{ path: [], message: 'needs exactly one of `values`, `jsonl` and `source`' }];
    if (source !== undefined) return sourceFaults(source, ['source']);
    return jsonl === undefined ? [] : fileFaults('jsonl', jsonl);
  },
  async create(given, context): Promise<Transform> {
    const { loadTable } = await import('./lookup/load.ts');
    const { table, inputs } = await loadTable(given, context);
    return new Lookup(given, table, inputs);
  },
});

class Lookup implements Transform {
  readonly expectedFields: readonly string[];

  constructor(
    readonly options: Options,
    readonly table: LookupTable,
    readonly inputs: readonly TransformInput[],
  ) {
    this.expectedFields = [options.on.record];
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
            : `lookup finds no match in ${this.table.name}`,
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
