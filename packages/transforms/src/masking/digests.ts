import { ABSENT, ByteWriter, type Cells, Chunk, RawCells, textOf } from '@faucet/core';
import { BARE_TEXT } from '@faucet/files/bytes/bare-cells.ts';
import { ColumnWriter, type ValueWriter } from '@faucet/files/bytes/column-writer.ts';
import { Kernels } from '@faucet/files/kernels/instance.ts';
import { MOST_TEXT_BYTES } from '@faucet/files/kernels/layout.ts';
import { HEX_DIGEST_BYTES, hexDigests, MOST_DIGESTS } from '@faucet/files/kernels/sha-256.ts';

/** Longer texts are hashed faster by Node, with the processor's own instructions. */
const MOST_MEAN_BYTES = 160;

const texts = new ByteWriter();

/** The SHA-256 in hex of each raw cell's text, after the salt. Undefined for a column that is better hashed by value. */
export function rawDigests(cells: Cells, rowCount: number, salt: string): Cells | undefined {
  if (!(cells instanceof RawCells) || rowCount > MOST_DIGESTS || !Kernels.forBatch(rowCount))
    return undefined;
  const mostBytes = Math.min(MOST_MEAN_BYTES * rowCount, MOST_TEXT_BYTES);
  let nullRow = -1;
  const writeValue: ValueWriter = (out, value, row) => {
    if (value === null) nullRow = row;
    else out.text(textOf(value));
  };
  const writer = new ColumnWriter(cells, 'text', writeValue, salt);
  const textBounds = new Int32Array(2 * rowCount);
  const bounds = new Int32Array(2 * rowCount);
  texts.length = 0;
  for (let row = 0; row < rowCount; row++) {
    if (texts.length + cells.bounds[2 * row + 1]! - cells.bounds[2 * row]! > mostBytes) return undefined;
    textBounds[2 * row] = texts.length;
    bounds[2 * row] = writer.write(texts, row) ? HEX_DIGEST_BYTES * row : ABSENT;
    textBounds[2 * row + 1] = texts.length;
    bounds[2 * row + 1] = HEX_DIGEST_BYTES * (nullRow === row ? row : row + 1);
  }
  if (texts.length > mostBytes) return undefined;
  return new RawCells(new Chunk([hexDigests(texts.drain(), textBounds)]), bounds, BARE_TEXT);
}
