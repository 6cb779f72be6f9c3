import { type Cells, DecodedCells } from './cells.ts';
import type { Cell, Value } from './value.ts';

/** A column that few rows have. It costs only as much as its values, however many rows there are. */
class SparseCells implements Cells {
  #spread: Cell[] | undefined;

  /** `rows` ascend, and `present` has the value of each. */
  constructor(
    private readonly rowCount: number,
    private readonly rows: readonly number[],
    private readonly present: readonly Value[],
  ) {}

  at(row: number): Cell {
    const index = this.#countBefore(row);
    return this.rows[index] === row ? this.present[index] : undefined;
  }

  isAbsent(row: number): boolean {
    return this.nextPresent(row) !== row;
  }

  hasAbsent(): boolean {
    return this.rows.length < this.rowCount;
  }

  nextPresent(from: number): number {
    return this.rows[this.#countBefore(from)] ?? -1;
  }

  values(): readonly Cell[] {
    if (this.#spread !== undefined) return this.#spread;
    const spread = new Array<Cell>(this.rowCount).fill(undefined);
    for (const [index, row] of this.rows.entries()) spread[row] = this.present[index];
    this.#spread = spread;
    return spread;
  }

  take(rows: ArrayLike<number>): Cells {
    const takenRows: number[] = [];
    const taken: Value[] = [];
    for (let to = 0; to < rows.length; to++) {
      const cell = this.at(rows[to]!);
      if (cell === undefined) continue;
      takenRows.push(to);
      taken.push(cell);
    }
    return cellsAtRows(rows.length, takenRows, taken);
  }

  #countBefore(row: number): number {
    let low = 0;
    let high = this.rows.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.rows[middle]! < row) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** With a value in more than one row of this many, a plain list is quicker and not much larger. */
const SPARSE_FROM = 16;

/** The cells of a column that has these values at these ascending rows. */
export function cellsAtRows(rowCount: number, rows: readonly number[], present: readonly Value[]): Cells {
  if (rows.length === rowCount) return new DecodedCells(present);
  const sparse = new SparseCells(rowCount, rows, present);
  return rows.length * SPARSE_FROM <= rowCount ? sparse : new DecodedCells(sparse.values());
}
