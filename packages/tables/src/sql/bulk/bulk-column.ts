import {
  ABSENT,
  BY_VALUE,
  type ByteWriter,
  type CellCopier,
  type Cells,
  type Column,
  RawCells,
} from '@faucet/core';
import type { CellStorer } from '../../write/fit-values.ts';
import type { PlainSpelling, Stored, TableColumn } from './columns.ts';

/** What a copier may add to a cell besides doubling its bytes. */
const MOST_BYTES_ADDED = 8;

/** One column of rows that are appended in bulk. An engine tries `copy` for each cell, and then `stored`. */
export class BulkColumn {
  readonly cells: Cells;
  /** Whether the field is text with no type of its own, as in a CSV file. */
  readonly isFromText: boolean;
  readonly #copy: CellCopier | undefined;
  readonly #plain: PlainSpelling | undefined;

  constructor(
    readonly column: TableColumn,
    { field, cells }: Column,
    private readonly store: CellStorer<Stored>,
  ) {
    this.cells = cells;
    this.isFromText = field.type.kind === 'text';
    this.#plain = column.type.plain;
    // Only text with no type of its own is read as JSON.
    const target = column.type.kind === 'json' && !this.isFromText ? 'json' : 'text';
    if (cells instanceof RawCells && this.#plain !== undefined) this.#copy = cells.encoding.copiers[target];
  }

  /** Appends the text of a raw cell that is sure to be stored as it reads. Otherwise it gives false. */
  copy(out: ByteWriter, row: number): boolean {
    if (this.#copy === undefined) return false;
    const { bounds, chunk } = this.cells as RawCells;
    const start = bounds[2 * row]!;
    if (start === ABSENT) return false;
    const end = bounds[2 * row + 1]!;
    out.reserve(2 * (end - start) + MOST_BYTES_ADDED);
    const copiedTo = this.#copy(out.words, out.length, chunk.words, start, end);
    // Whether empty text is null depends on the column.
    const plainEnd = copiedTo > out.length ? this.#plain!(out.words, out.length, copiedTo) : BY_VALUE;
    if (plainEnd === BY_VALUE) return false;
    out.length = plainEnd;
    return true;
  }

  /** Throws a RowError. */
  stored(row: number): Stored {
    const cell = this.cells.at(row);
    return cell === undefined ? null : this.store(cell, row);
  }
}
