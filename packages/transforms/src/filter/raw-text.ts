import { ABSENT, BY_VALUE, ByteWriter, type Cells, RawCells, type Value } from '@faucet/core';
import { isAmong } from '@faucet/files/bytes/untyped-cells.ts';

/** A longer list is searched faster by its strings. */
const MOST_OPERANDS = 16;

const text = new ByteWriter();

/** For raw cells of text: tells by its bytes whether a row's cell is one of these strings, or gives undefined for it. */
export function rawTextAmong(
  cells: Cells,
  operands: readonly Value[],
): ((row: number) => boolean | undefined) | undefined {
  if (!(cells instanceof RawCells) || operands.length > MOST_OPERANDS) return undefined;
  const copy = cells.encoding.copiers.text;
  if (copy === undefined || !operands.every((each) => typeof each === 'string' && each.isWellFormed()))
    return undefined;
  const wanted = operands.map((each) => Buffer.from(each as string));
  const { bounds, chunk } = cells;
  return (row) => {
    const start = bounds[2 * row]!;
    const end = bounds[2 * row + 1]!;
    if (start === ABSENT || 2 * (end - start) >= text.capacity) return undefined;
    const length = copy(text.words, 0, chunk.words, start, end);
    return length === BY_VALUE ? undefined : isAmong(wanted, text.bytes, 0, length);
  };
}
