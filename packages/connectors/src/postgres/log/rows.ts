import { ABSENT, Ascii, type Batch, Chunk, type Field, sourceBatch } from '@faucet/core';
import { CellGrid } from '@faucet/files/bytes/cell-grid.ts';
import { COPY_NULL } from '@faucet/files/bytes/copy-text.ts';
import { copyEncoding } from '../types/copy-encoding.ts';
import type { PostgresType } from '../types/types.ts';

export const TEXT_CELL = 0x74;
export const UNCHANGED_CELL = 0x75;

/** A cell's text, null, or undefined where the log has left it out. */
export type LogCell = Buffer | null | undefined;

/** Where the columns of a table in the log are among its fields. */
export interface Layout {
  readonly fieldOf: readonly number[];
  /** The fields that the table had no column for at the time, and so are null. */
  readonly later: readonly number[];
}

/** A row as pgoutput sent it, still in the buffer that it came in. */
export interface LogRow {
  readonly bytes: Buffer;
  /** Of its first cell, and past its last. */
  readonly start: number;
  readonly end: number;
  readonly layout: Layout;
  /** It has the replica identity alone, and sends null for every other column. */
  readonly isKeyOnly: boolean;
  /** By field: cells that were found elsewhere. */
  readonly filled?: readonly LogCell[] | undefined;
}

/** By field. */
export function cellsOf({ bytes, start, layout, isKeyOnly, filled }: LogRow): LogCell[] {
  const cells: LogCell[] = [...(filled ?? [])];
  let at = start;
  for (const field of layout.fieldOf) {
    const kind = bytes[at++];
    if (kind === TEXT_CELL) {
      const end = at + 4 + bytes.readInt32BE(at);
      cells[field] = bytes.subarray(at + 4, end);
      at = end;
    } else if (kind !== UNCHANGED_CELL && !isKeyOnly) {
      cells[field] = null;
    }
  }
  for (const field of layout.later) cells[field] = null;
  return cells;
}

/** The letter after the backslash, for each byte that COPY escapes. */
const ESCAPES = new Uint8Array(256);
for (const pair of ['\\\\', '\bb', '\ff', '\nn', '\rr', '\tt', '\vv'])
  ESCAPES[pair.charCodeAt(0)] = pair.charCodeAt(1);

/** Spells cells as COPY does, one after another, and notes their bounds. */
class CopyText {
  length = 0;

  constructor(
    readonly text: Buffer,
    private readonly grid: CellGrid,
  ) {}

  addRow(row: number, { bytes, start, layout, isKeyOnly, filled }: LogRow): void {
    const { fieldOf, later } = layout;
    let at = start;
    for (let column = 0; column < fieldOf.length; column++) {
      const kind = bytes[at++];
      if (kind === TEXT_CELL) {
        const end = at + 4 + bytes.readInt32BE(at);
        this.#add(row, fieldOf[column]!, bytes, at + 4, end);
        at = end;
      } else if (kind !== UNCHANGED_CELL && !isKeyOnly) {
        this.#addNull(row, fieldOf[column]!);
      }
    }
    if (!isKeyOnly) for (const field of later) this.#addNull(row, field);
    if (filled !== undefined) this.#addFilled(row, filled);
  }

  #addFilled(row: number, filled: readonly LogCell[]): void {
    for (const [field, cell] of filled.entries()) {
      if (cell === null) this.#addNull(row, field);
      else if (cell !== undefined) this.#add(row, field, cell, 0, cell.length);
    }
  }

  #add(row: number, field: number, source: Buffer, start: number, end: number): void {
    const { text } = this;
    let to = this.length;
    for (let at = start; at < end; at++) {
      const byte = source[at]!;
      const letter = ESCAPES[byte]!;
      if (letter === 0) {
        text[to++] = byte;
      } else {
        text[to++] = Ascii.Backslash;
        text[to++] = letter;
      }
    }
    this.#endCell(row, field, to);
  }

  #addNull(row: number, field: number): void {
    this.text[this.length] = COPY_NULL.charCodeAt(0);
    this.text[this.length + 1] = COPY_NULL.charCodeAt(1);
    this.#endCell(row, field, this.length + 2);
  }

  #endCell(row: number, field: number, end: number): void {
    const { bounds, stride } = this.grid;
    bounds[field * stride + 2 * row] = this.length;
    bounds[field * stride + 2 * row + 1] = end;
    // A copier may look for the end of a cell by the byte after it.
    this.text[end] = Ascii.Tab;
    this.length = end + 1;
  }
}

function bytesIn({ start, end, filled }: LogRow): number {
  return end - start + (filled?.reduce((sum, cell) => sum + (cell?.length ?? 0), 0) ?? 0);
}

/** A row from the log gets the same bytes as from a snapshot. */
export function batchOf(
  { fields, types }: { readonly fields: readonly Field[]; readonly types: readonly PostgresType[] },
  rows: readonly LogRow[],
): Batch {
  const grid = new CellGrid(fields.length, rows.length);
  grid.bounds.fill(ABSENT);
  const size = rows.reduce((sum, row) => sum + bytesIn(row), 2 * fields.length * rows.length);
  const out = new CopyText(Buffer.allocUnsafe(2 * size), grid);
  const numbers = new Int32Array(rows.length);
  for (let row = 0; row < rows.length; row++) {
    out.addRow(row, rows[row]!);
    numbers[row] = row + 1;
  }
  const chunk = new Chunk([out.text.subarray(0, out.length)]);
  const columns = grid.columns(chunk, rows.length, fields, (column) => copyEncoding(types[column]!));
  return sourceBatch(columns, { numbers });
}
