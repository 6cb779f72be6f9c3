import {
  type Batch,
  ByteWriter,
  type CellEncoding,
  type Cells,
  Chunk,
  RawCells,
  type Value,
} from '@faucet/core';
import { COPY_NULL, escapeCopyText } from '@faucet/files/bytes/copy-text.ts';
import { copyEncoding } from '../types/copy-encoding.ts';
import { valueFromText } from '../types/from-text.ts';
import type { PostgresType } from '../types/types.ts';
import { SPELLINGS } from './spellings.ts';

/** The signature, no flags and no extension. */
export const HEADER: Buffer = Buffer.from('PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0', 'latin1');
export const TRAILER: Buffer = Buffer.from([0xff, 0xff]);
/** A row starts with the number of its cells, and a cell with its length, which is -1 for null. */
export const COUNT_BYTES = 2;
export const LENGTH_BYTES = 4;

/** The raw cells of a column of binary COPY. Each includes its length. */
export class BinaryEncoding implements CellEncoding {
  readonly copiers = {};

  constructor(readonly type: PostgresType) {}

  decode(bytes: Buffer, start: number, end: number): Value {
    const text = this.spell(bytes, start, end);
    return text === null ? null : valueFromText(text, this.type);
  }

  spell(bytes: Buffer, start: number, end: number): string | null {
    if (bytes.readInt32BE(start) < 0) return null;
    return SPELLINGS[this.type.oid]!(bytes.subarray(start + LENGTH_BYTES, end));
  }
}

function isBinary(cells: Cells | undefined): cells is RawCells & { readonly encoding: BinaryEncoding } {
  return cells instanceof RawCells && cells.encoding instanceof BinaryEncoding;
}

/** Binary cells as COPY text would have brought them. A value would not do: it cannot tell JSON's null from SQL's. */
export function asCopyText(cells: Cells): Cells {
  if (!isBinary(cells)) return cells;
  const { chunk, bounds, encoding } = cells;
  const out = new ByteWriter();
  const spelt = new Int32Array(bounds.length);
  for (let at = 0; at < bounds.length; at += 2) {
    const text = encoding.spell(chunk.bytes, bounds[at]!, bounds[at + 1]!);
    spelt[at] = out.length;
    out.text(text === null ? COPY_NULL : escapeCopyText(text));
    spelt[at + 1] = out.length;
  }
  return new RawCells(new Chunk([out.drain()]), spelt, copyEncoding(encoding.type));
}

/** The batch's bytes, if it is still rows of binary COPY as they came: none of its rows or cells moved or left out. */
export function binaryRows({ columns, rowCount }: Batch): Buffer | undefined {
  const first = columns[0]?.cells;
  if (!isBinary(first) || rowCount === 0) return undefined;
  const { chunk } = first;
  const allBounds: Int32Array[] = [];
  for (const { cells } of columns) {
    if (!isBinary(cells) || cells.chunk !== chunk) return undefined;
    allBounds.push(cells.bounds);
  }
  const start = first.bounds[0]! - COUNT_BYTES;
  let at = start;
  for (let slot = 0; slot < 2 * rowCount; slot += 2) {
    if (chunk.words.getInt16(at) !== columns.length) return undefined;
    at += COUNT_BYTES;
    for (let column = 0; column < allBounds.length; column++) {
      const bounds = allBounds[column]!;
      if (bounds[slot] !== at) return undefined;
      at = bounds[slot + 1]!;
    }
  }
  return chunk.bytes.subarray(start, at);
}
