import {
  ANY,
  type Batch,
  type Cell,
  type Column,
  computedFrom,
  DecodedCells,
  defineTransform,
  findColumn,
  mergeOrigins,
  type OptionFault,
  type Origin,
  option,
  presentColumns,
  quoted,
  type Transform,
  type Value,
  type ValueMap,
} from '@faucet/core';
import { influencedBy, keepRows, typeAfter } from './columns/columns.ts';
import { Spreader } from './columns/spreader.ts';
import { type Warn, warnOnce } from './columns/warn-once.ts';
import { loadFunction, type UserFunction } from './custom/user-function.ts';
import { fileFaults } from './file-faults.ts';

const TYPE = 'custom';

export const custom = defineTransform({
  type: TYPE,
  summary: 'Run your own JavaScript function on each record.',
  restructures: true,
  multiplies: true,
  identifiedBy: ['options'],
  options: option.object('', {
    module: option
      .string(
        'The JavaScript file, relative to the working directory. Its function gets a record and `options`, may be async, and returns a record, a list of records or null.',
      )
      .example('./transform.mjs'),
    export: option.string('The name under which the module exports the function.').default('default'),
    options: option.value("Any JSON, given as the function's second argument.").default({}),
    lineage: option
      .map(
        'Each field that the function adds, changes or removes from only some records, with the fields that it is made from. Without this, the run has no column lineage.',
        option.list('', option.string()),
      )
      .optional()
      .example({ total: ['price', 'quantity'] }),
    dropped_by: option
      .list(
        'With `lineage`, for a function that drops records: the fields that decide which.',
        option.string(),
      )
      .optional()
      .example(['status']),
    multiplied_by: option
      .list(
        'With `lineage`, for a function that returns several records: the fields that decide how many.',
        option.string(),
      )
      .optional()
      .example(['quantity']),
  }),
  check: (given): OptionFault[] => [
    ...fileFaults('module', given.module),
    ...(['dropped_by', 'multiplied_by'] as const)
      .filter((key) => given[key] !== undefined && given.lineage === undefined)
      .map((key) => ({
        path: [key],
        message: 'needs `lineage`',
        hint: 'If the function sets no field, write `lineage: {}`.',
      })),
  ],
  create: async (given, { log }): Promise<Transform> =>
    new Custom(
      await loadFunction(given.module, given.export, given.options),
      new Tracer(given, warnOnce(log)),
    ),
});

class Custom implements Transform {
  readonly expectedFields: readonly string[];
  readonly #spreader = new Spreader(TYPE, 1);

  constructor(
    readonly userFunction: UserFunction,
    readonly tracer: Tracer,
  ) {
    this.expectedFields = tracer.inputNames;
  }

  async apply(batch: Batch): Promise<Batch> {
    // Without rows to call the function on, only the fields that it declares are known.
    if (batch.rowCount === 0) {
      const declared = this.tracer.outputNames.map((name) => outputOf(name, [], undefined));
      return this.tracer.traced(batch, [], batch, declared);
    }
    const { rows, records } = await this.userFunction.callForEach(batch);
    const repeated = keepRows(batch, rows);
    return this.tracer.traced(batch, rows, repeated, this.#outputsOf(repeated, records));
  }

  /** The fields that the input had come first, in their order. */
  #outputsOf(input: Batch, records: readonly ValueMap[]): Output[] {
    const returned = new Map(
      this.#spreader.spread('', records).map(({ path, cells }) => [path[0]!, cells.values()]),
    );
    const before = new Map(input.columns.map((column) => [column.field.name, column]));
    return [...new Set([...before.keys(), ...returned.keys()])]
      .filter((name) => returned.has(name))
      .map((name) => outputOf(name, returned.get(name)!, before.get(name)));
  }
}

function outputOf(name: string, cells: readonly Cell[], before: Column | undefined): Output {
  const old = before?.cells.values() ?? [];
  const changes: Value[] = [];
  let isWhole = true;
  for (let row = 0; row < cells.length; row++) {
    const cell = cells[row];
    if (cell === old[row]) continue;
    isWhole = false;
    if (cell !== undefined) changes.push(cell);
  }
  if (before === undefined || changes.length > 0) {
    const type = before === undefined ? ANY : typeAfter(before.field.type, changes);
    return { field: { name, type, origins: [] }, cells: new DecodedCells(cells), fate: 'set' };
  }
  if (isWhole) return { ...before, fate: 'kept' };
  return { field: before.field, cells: new DecodedCells(cells), fate: 'thinned' };
}

/** What a config says of its function. */
interface Declaration {
  readonly module: string;
  readonly lineage: ReadonlyMap<string, readonly string[]> | undefined;
  readonly dropped_by: readonly string[] | undefined;
  readonly multiplied_by: readonly string[] | undefined;
}

/** A column that a function returned. One that it set has no origins yet. */
interface Output extends Column {
  /** `thinned` is unchanged, but removed from some records. */
  readonly fate: 'kept' | 'thinned' | 'set';
}

/** Gives a function's output its declared edges, as long as the function does nothing undeclared. */
class Tracer {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  /** Over the whole run, since a field may be kept in all of one batch and removed from all of the next. */
  readonly #kept = new Set<string>();
  readonly #removed = new Set<string>();

  constructor(
    readonly declaration: Declaration,
    readonly warn: Warn,
  ) {
    const { lineage, dropped_by: dropping = [], multiplied_by: multiplying = [] } = declaration;
    this.inputNames = [...new Set([...(lineage?.values() ?? []), dropping, multiplying].flat())];
    this.outputNames = [...(lineage?.keys() ?? [])];
  }

  /** `repeated` is `input` with these `rows`: one for each record that the function returned. */
  traced(input: Batch, rows: readonly number[], repeated: Batch, outputs: readonly Output[]): Batch {
    const { module, lineage, dropped_by: dropping = [], multiplied_by: multiplying = [] } = this.declaration;
    const columns = outputs.map(({ field, cells }): Column => {
      const names = lineage?.get(field.name);
      return { field: names === undefined ? field : { ...field, origins: originsOf(input, names) }, cells };
    });
    const filtered = influencedBy({ ...repeated, columns }, originsOf(input, dropping), 'filter');
    const result = influencedBy(filtered, originsOf(input, multiplying), 'explode');
    if (lineage !== undefined) {
      const undeclared = this.#undeclaredField(repeated, outputs) ?? this.#undeclaredRows(input, rows);
      if (undeclared === undefined) return result;
      this.warn(`the function in ${module} ${undeclared}`, 'Declare that to get column lineage.');
    }
    return { ...result, untracedBy: input.untracedBy ?? 'custom' };
  }

  #undeclaredField(repeated: Batch, outputs: readonly Output[]): string | undefined {
    const fates = new Map(outputs.map(({ field, fate }) => [field.name, fate]));
    for (const { field } of repeated.rowCount > 0 ? presentColumns(repeated) : []) {
      if (fates.has(field.name)) this.#kept.add(field.name);
      if ((fates.get(field.name) ?? 'thinned') === 'thinned') this.#removed.add(field.name);
    }
    const isUnlisted = (name: string): boolean => !this.declaration.lineage?.has(name);
    const set = [...fates.keys()].find((name) => fates.get(name) === 'set' && isUnlisted(name));
    if (set !== undefined) return `sets ${quoted(set)}, which its \`lineage\` does not list`;
    const thinned = [...this.#removed].find((name) => this.#kept.has(name) && isUnlisted(name));
    if (thinned === undefined) return undefined;
    return `removes ${quoted(thinned)} from only some records, and its \`lineage\` does not list it`;
  }

  #undeclaredRows(input: Batch, rows: readonly number[]): string | undefined {
    let answered = 0;
    for (let index = 0; index < rows.length; index++) if (rows[index] !== rows[index - 1]) answered++;
    if (answered < input.rowCount && this.declaration.dropped_by === undefined) {
      return 'drops records, and no `dropped_by` lists the fields that decide which';
    }
    if (answered < rows.length && this.declaration.multiplied_by === undefined) {
      return 'returns several records for one, and no `multiplied_by` lists the fields that decide how many';
    }
    return undefined;
  }
}

function originsOf(input: Batch, names: readonly string[]): Origin[] {
  return mergeOrigins(...names.map((name) => computedFrom(findColumn(input, name)?.field.origins ?? [])));
}
