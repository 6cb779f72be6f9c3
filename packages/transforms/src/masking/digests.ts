import {
  ABSENT,
  BY_VALUE,
  ByteWriter,
  type CellCopier,
  type CellEncoding,
  type Cells,
  Chunk,
  copyVerbatim,
  RawCells,
  textOf,
} from '@faucet/core';
import { ColumnWriter, type ValueWriter } from '@faucet/files/bytes/column-writer.ts';
import { inQuotes } from '@faucet/files/bytes/copiers.ts';
import { Kernels } from '@faucet/files/kernels/instance.ts';
import { MOST_TEXT_BYTES } from '@faucet/files/kernels/layout.ts';
import { HEX_DIGEST_BYTES, hexDigests, MOST_DIGESTS } from '@faucet/files/kernels/sha-256.ts';

/** Longer texts are hashed faster by Node, with the processor's own instructions. */
const MOST_MEAN_BYTES = 160;

const verbatim: CellCopier = (target, to, source, start, end) =>
  start === end ? BY_VALUE : copyVerbatim(target, to, source, start, end);

/** Hex, which no format escapes, or nothing for null. */
const DIGEST_ENCODING: CellEncoding = {
  decode: (bytes, start, end) => (start === end ? null : bytes.toString('latin1', start, end)),
  copiers: {
    json: (target, to, source, start, end) =>
      inQuotes(target, to, verbatim(target, to + 1, source, start, end)),
    text: verbatim,
    copyText: verbatim,
  },
  jsonForm: { kind: 'string' },
};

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
  return new RawCells(new Chunk([hexDigests(texts.drain(), textBounds)]), bounds, DIGEST_ENCODING);
}
