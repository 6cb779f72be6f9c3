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

function copyEscaped(target: Buffer, first: number, source: Buffer, start: number, end: number): number {
  let to = first;
  for (let at = start; at < end; at++) {
    const byte = source[at]!;
    const letter = ESCAPES[byte]!;
    if (letter !== 0) target[to++] = Ascii.Backslash;
    target[to++] = letter === 0 ? byte : letter;
  }
  return to;
}

/** Spells the cells as COPY does, so that a row from the log has the same bytes as from a snapshot. */
export function batchOf(
  { fields, types }: { readonly fields: readonly Field[]; readonly types: readonly PostgresType[] },
  rows: readonly LogRow[],
): Batch {
  const grid = new CellGrid(fields.length, rows.length);
  const { stride } = grid;
  const bounds = grid.bounds.fill(ABSENT);
  let size = 0;
  for (const { start, end, filled } of rows)
    size +=
      end - start + 2 * fields.length + (filled?.reduce((sum, cell) => sum + (cell?.length ?? 0), 0) ?? 0);
  const text = Buffer.allocUnsafe(2 * size);
  let to = 0;

  const put = (slot: number, source: Buffer | null, start: number, end: number): void => {
    bounds[slot] = to;
    if (source === null) {
      text[to++] = COPY_NULL.charCodeAt(0);
      text[to++] = COPY_NULL.charCodeAt(1);
    } else {
      to = copyEscaped(text, to, source, start, end);
    }
    bounds[slot + 1] = to;
    // A copier may look for the end of a cell by the byte after it.
    text[to++] = Ascii.Tab;
  };
  for (let row = 0; row < rows.length; row++) {
    const { bytes, start, layout, isKeyOnly, filled } = rows[row]!;
    let at = start;
    for (const field of layout.fieldOf) {
      const kind = bytes[at++];
      if (kind === TEXT_CELL) {
        const end = at + 4 + bytes.readInt32BE(at);
        put(field * stride + 2 * row, bytes, at + 4, end);
        at = end;
      } else if (kind !== UNCHANGED_CELL && !isKeyOnly) {
        put(field * stride + 2 * row, null, 0, 0);
      }
    }
    if (!isKeyOnly) for (const field of layout.later) put(field * stride + 2 * row, null, 0, 0);
    filled?.forEach((cell, field) => {
      if (cell !== undefined) put(field * stride + 2 * row, cell, 0, cell?.length ?? 0);
    });
  }
  const chunk = new Chunk([text.subarray(0, to)]);
  const columns = grid.columns(chunk, rows.length, fields, (column) => copyEncoding(types[column]!));
  return sourceBatch(columns, { numbers: rows.map((_, row) => row + 1) });
}
