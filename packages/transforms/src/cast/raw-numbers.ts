import { ABSENT, Ascii, ByteWriter, type CellEncoding, type Cells, Chunk, RawCells } from '@faucet/core';
import { BARE_NUMBER } from '@faucet/files/bytes/bare-cells.ts';
import { afterDigits } from '@faucet/files/bytes/digits.ts';
import { INT64_DIGITS } from '../columns/columns.ts';

/** Any number this short fits 64 bits, and the range of a double. */
const LONGEST_NUMBER = INT64_DIGITS - 1;

const { json, text } = BARE_NUMBER.copiers;
const NUMBER_ENCODING: CellEncoding = { ...BARE_NUMBER, copiers: { json, text } };

const digits = new ByteWriter();

/** The cells as numbers that are still bytes, if they are raw and each is either empty or a plain number already. */
export function asRawNumbers(cells: Cells, allowsFraction: boolean): Cells | undefined {
  if (!(cells instanceof RawCells)) return undefined;
  const copyText = cells.encoding.copiers.text;
  if (copyText === undefined) return undefined;
  const bounds = cells.bounds.slice();
  digits.length = 0;
  for (let at = 0; at < bounds.length; at += 2) {
    const start = bounds[at]!;
    const end = bounds[at + 1]!;
    if (start === ABSENT) continue;
    if (end - start > LONGEST_NUMBER) return undefined;
    digits.reserve(2 * LONGEST_NUMBER);
    const to = digits.length;
    const copiedTo = copyText(digits.words, to, cells.chunk.words, start, end);
    if (copiedTo > to && isPlainNumber(digits, to, copiedTo, allowsFraction)) digits.length = copiedTo;
    else if ((cells.at(at / 2) ?? '') !== '') return undefined;
    bounds[at] = to;
    bounds[at + 1] = digits.length;
  }
  return new RawCells(new Chunk([digits.drain()]), bounds, NUMBER_ENCODING);
}

/** JSON's spelling, without an exponent and without -0, which `int` writes as 0. */
function isPlainNumber(
  { bytes, words }: ByteWriter,
  start: number,
  end: number,
  allowsFraction: boolean,
): boolean {
  const first = bytes[start] === Ascii.Minus ? start + 1 : start;
  const point = afterDigits(words, first, end);
  const startsWithZero = bytes[first] === Ascii.Zero;
  if (point === first || (startsWithZero && point > first + 1)) return false;
  if (point === end) return !startsWithZero || first === start;
  const hasFraction = bytes[point] === Ascii.Dot && point + 1 < end;
  return allowsFraction && hasFraction && afterDigits(words, point + 1, end) === end;
}
