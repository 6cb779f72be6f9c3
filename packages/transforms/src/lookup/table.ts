import {
  ANY,
  type Batch,
  type Cell,
  checkColumnCount,
  type Field,
  type FieldType,
  findColumn,
  HEAP_BYTES,
  heapBytesOf,
  MemoryBudget,
  Numeral,
  originOf,
  textOf,
  type Value,
  type ValueMap,
  valueKey,
} from '@faucet/core';
import { commonType, widenedBy } from '../columns/merge.ts';

/** The list of a row's values, which has no spare room. */
const ROW_BYTES = 48;

/** A lookup's rows by key, with only the columns that it adds. */
export class LookupTable {
  readonly rows = new Map<string, readonly Value[]>();
  /** The `dataset` of its origins. Without one the rows are constants, and have no origins. */
  path: string | undefined;
  /** The rows whose key is a number, by its value: a numeric(9,1) column spells 7 as 7.0. */
  readonly #byNumber = new Map<string, readonly Value[]>();
  /** Undefined while a column has had only nulls. */
  readonly #types = new Map<string, FieldType | undefined>();
  readonly #budget: MemoryBudget;

  /** `name` is what messages call it. */
  constructor(
    private readonly keyColumn: string,
    private readonly columns: readonly string[],
    readonly name: string,
  ) {
    this.#budget = new MemoryBudget(
      `the lookup table of ${name}`,
      'Join so large a table with the sql transform, or in the destination.',
    );
  }

  add(row: ValueMap): void {
    for (const [name, value] of row) this.#types.set(name, widenedBy(this.#types.get(name), value));
    checkColumnCount(this.#types.size, this.name);
    this.#keep(row.get(this.keyColumn), () => this.columns.map((name) => row.get(name) ?? null));
  }

  /** A column keeps the type that its source declares. Only the columns in use are decoded. */
  addBatch(batch: Batch): void {
    for (const { field, cells } of batch.columns) {
      const { name, type } = field;
      let known = this.#types.get(name);
      if (type.kind !== 'any') known = known === undefined ? type : commonType(known, type);
      else if (this.columns.includes(name))
        for (let row = 0; row < batch.rowCount; row++) known = widenedBy(known, cells.at(row) ?? null);
      this.#types.set(name, known);
    }
    const [key, ...added] = [this.keyColumn, ...this.columns].map((name) => findColumn(batch, name)?.cells);
    for (let row = 0; row < batch.rowCount; row++)
      this.#keep(key?.at(row), () => added.map((cells) => cells?.at(row) ?? null));
  }

  #keep(cell: Cell, valuesOf: () => Value[]): void {
    const key = keyOf(cell);
    if (key === undefined || this.rows.has(key)) return;
    const values = valuesOf();
    const keyBytes = (HEAP_BYTES.member + key.length) * (cell instanceof Numeral ? 2 : 1);
    this.#budget.spend(
      values.reduce<number>((sum, value) => sum + HEAP_BYTES.item + heapBytesOf(value), ROW_BYTES + keyBytes),
    );
    this.rows.set(key, values);
    if (cell instanceof Numeral && !this.#byNumber.has(valueKey(cell)))
      this.#byNumber.set(valueKey(cell), values);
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
    const found = key === undefined ? undefined : this.rows.get(key);
    return found ?? (cell instanceof Numeral ? this.#byNumber.get(valueKey(cell)) : undefined);
  }
}

function keyOf(cell: Cell): string | undefined {
  return cell === undefined ? undefined : textOf(cell ?? '');
}
