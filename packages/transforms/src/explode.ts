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
  type FieldType,
  findColumn,
  HEAP_BYTES,
  isList,
  isMap,
  type MemoryBudget,
  mayBeNested,
  type OptionFault,
  type OptionType,
  option,
  PATH_SPELLINGS,
  type Path,
  parsePath,
  pathFaults,
  quoted,
  type RowPlaces,
  rowError,
  type Transform,
  type Value,
  type ValueMap,
  valueAt,
  withNaming,
} from '@faucet/core';
import { batchBudget, rowBytes } from './columns/budget.ts';
import { influencedBy, keepRows, putColumn, withoutNative } from './columns/columns.ts';
import {
  type Candidate,
  describeCollision,
  type Namer,
  unchanged,
  withMergedColumns,
} from './columns/merge.ts';
import { Spreader } from './columns/spreader.ts';

const NAMER: Namer = { type: 'explode', collisionHint: 'Choose another `prefix` or `separator`.' };

const options = option
  .object('', {
    path: option.string(`The array: ${PATH_SPELLINGS}.`).example('items'),
    prefix: option
      .string(
        'Starts the name of each field taken from an object element. Left out, it is the last key of `path`; empty, the keys stay bare.',
        { allowEmpty: true },
      )
      .optional()
      .example('item'),
    separator: option.string('Goes between the prefix and the key.', { allowEmpty: true }).default('_'),
    on_missing: option
      .choice('What happens to a record whose array is absent, empty or not an array.', [
        'passthrough',
        'drop',
        'error',
      ])
      .default('passthrough'),
  })
  .unsupported('carry');
type Options = OptionType<typeof options>;

export const explode = defineTransform({
  type: NAMER.type,
  summary: 'Make one record for each element of an array.',
  restructures: true,
  multiplies: true,
  options,
  check: ({ path }): OptionFault[] => pathFaults(path),
  create: (given): Transform => new Explode(given, parsePath(given.path)!),
});

class Explode implements Transform {
  readonly expectedFields: readonly string[];
  readonly #stem: string;
  readonly #innerKeys = new Map<string, readonly string[]>();
  readonly #spreader = new Spreader(NAMER.type, 1);

  constructor(
    readonly options: Options,
    readonly path: Path,
  ) {
    const { prefix = path.keys.at(-1) ?? path.field, separator } = options;
    this.expectedFields = [path.field];
    this.#stem = prefix === '' ? '' : prefix + separator;
  }

  apply(batch: Batch): Batch {
    const column = this.#columnWithArrays(batch);
    const budget = batchBudget(batch, 'the records that explode makes');
    const { rows, elements } = this.#elementsOf(batch, column, budget);
    let repeated = keepRows(batch, rows);
    if (column === undefined) return repeated;
    repeated = influencedBy(repeated, column.field.origins, 'explode');
    if (this.options.on_missing === 'drop') repeated = influencedBy(repeated, column.field.origins, 'filter');
    const holder = findColumn(repeated, this.path.field);
    if (holder === undefined) return repeated;
    return this.path.keys.length === 0
      ? this.#replaceColumn(repeated, holder, elements)
      : this.#replaceInside(repeated, holder, elements);
  }

  #columnWithArrays(batch: Batch): Column | undefined {
    const column = findColumn(batch, this.path.field);
    if (column === undefined || mayBeNested(column.field.type)) return column;
    const problem = `explode finds no array in ${quoted(this.path.field)}, whose type is ${column.field.type.kind}`;
    const hint = 'Check `path`. Text needs a `json_parse` or `split` step first.';
    throw new FaucetError('TRANSFORM_FAILED', problem, { hint });
  }

  /** For each output row, its input row and its element. A row that passes through has no element. */
  #elementsOf(
    batch: Batch,
    column: Column | undefined,
    budget: MemoryBudget,
  ): { rows: number[]; elements: Cell[] } {
    const values = column?.cells.values() ?? [];
    const rows: number[] = [];
    const elements: Cell[] = [];
    for (let row = 0; row < batch.rowCount; row++) {
      const found = valueAt(values[row], this.path.keys);
      if (isList(found)) budget.spend(this.#bytesToExplode(values[row], found, batch.columns.length));
      for (const element of isList(found) && found.length > 0 ? found : this.#onMissing(batch, row)) {
        rows.push(row);
        elements.push(element);
      }
    }
    return { rows, elements };
  }

  /** Each element gets a row, a cell for each of its keys, and its own copy of the objects around the array. */
  #bytesToExplode(cell: Cell, elements: readonly Value[], columnCount: number): number {
    let each = rowBytes(columnCount);
    let around = cell;
    for (const key of this.path.keys) {
      if (!isMap(around)) break;
      each += HEAP_BYTES.object + HEAP_BYTES.member * around.size;
      around = around.get(key);
    }
    let keyCount = 0;
    for (const element of elements) if (isMap(element)) keyCount += element.size;
    return each * elements.length + 2 * HEAP_BYTES.item * keyCount;
  }

  #onMissing({ places }: Batch, row: number): Cell[] {
    if (this.options.on_missing !== 'error') return this.options.on_missing === 'drop' ? [] : [undefined];
    const problem = `explode finds no array with elements at ${quoted(this.options.path)}`;
    const hint = 'Set `on_missing` to `passthrough` to keep such records, or to `drop`.';
    throw rowError('TRANSFORM_FAILED', { places, row, problem, hint });
  }

  #replaceColumn(batch: Batch, holder: Column, elements: readonly Cell[]): Batch {
    const { name, type, origins } = holder.field;
    // An object that merely passes through must not be spread like an element.
    const spread = this.#spreader.spread(
      name,
      elements.map((element) => (isMap(element) ? element : undefined)),
    );
    const replacements = spread.map(({ path, cells }): Candidate => {
      const field = { name: this.#stem + path[0], type: ANY, origins: extractedFrom(origins, path) };
      return { from: [name, ...path], column: { field, cells } };
    });
    const rest = elements.map((element, row) => {
      if (element === undefined) return holder.cells.at(row);
      return isMap(element) ? undefined : element;
    });
    const field = { name, type: elementType(type, rest), origins: extractedFrom(origins, []) };
    // With no rows, only an array of scalars is known to leave a field of its own name.
    if (field.type !== ANY || rest.some((cell) => cell !== undefined)) {
      replacements.unshift(unchanged({ field, cells: new DecodedCells(rest) }));
    }
    const candidates = batch.columns.flatMap((column) =>
      column === holder ? replacements : unchanged(column),
    );
    return withMergedColumns(batch, candidates, NAMER);
  }

  #replaceInside(batch: Batch, holder: Column, elements: readonly Cell[]): Batch {
    const { name, type, origins } = holder.field;
    this.#innerKeys.clear();
    const cells = elements.map((element, row) => {
      const cell = holder.cells.at(row);
      return element === undefined
        ? cell
        : this.#withElement(cell as ValueMap, 0, element, batch.places, row);
    });
    const field = { name, type: withoutNative(type), origins: computedFrom(origins) };
    return putColumn(withNaming(batch, { innerKeys: new Map(this.#innerKeys) }), {
      field,
      cells: new DecodedCells(cells),
    });
  }

  #withElement(object: ValueMap, depth: number, element: Value, places: RowPlaces, row: number): ValueMap {
    const key = this.path.keys[depth]!;
    if (depth < this.path.keys.length - 1) {
      const inner = this.#withElement(object.get(key) as ValueMap, depth + 1, element, places, row);
      return new Map(object).set(key, inner);
    }
    if (!isMap(element)) return new Map(object).set(key, element);
    const members = Array.from(element, ([inner, value]): [string, Value] => {
      const name = this.#stem + inner;
      if (!this.#innerKeys.has(name)) this.#innerKeys.set(name, [key, inner]);
      if (name === key || !object.has(name)) return [name, value];
      const problem = describeCollision(NAMER, [name], [key, inner], name);
      const hint = NAMER.collisionHint;
      throw rowError('TRANSFORM_FAILED', { places, row, column: this.path.field, problem, hint });
    });
    return new Map([...object].flatMap((member) => (member[0] === key ? members : [member])));
  }
}

/** An empty array that passed through, or the inner array of a 2-D one, is not of the element's type. */
function elementType({ element }: FieldType, cells: readonly Cell[]): FieldType {
  return element === undefined || mayBeNested(element) || cells.some(isList) ? ANY : element;
}
