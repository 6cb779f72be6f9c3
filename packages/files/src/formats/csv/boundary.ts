import { Ascii } from '@faucet/core';

const MOST_LINES_TRIED = 200;

/**
 * A late line break that is probably outside any quoted cell: the lines before and after it have their quotes in pairs,
 * and a delimiter. Gives the offset after it, or 0.
 */
export function guessCsvBoundary(bytes: Buffer, quote: number, delimiter: number | undefined): number {
  let end = bytes.lastIndexOf(Ascii.LineFeed);
  let isNextWhole = false;
  for (let tried = 0; end > 0 && tried < MOST_LINES_TRIED; tried++) {
    const start = bytes.lastIndexOf(Ascii.LineFeed, end - 1);
    const line = bytes.subarray(start + 1, end);
    const quotes = line.reduce((count, byte) => count + Number(byte === quote), 0);
    const isWhole = quotes % 2 === 0 && (delimiter === undefined || line.includes(delimiter));
    if (isWhole && isNextWhole) return end + 1;
    isNextWhole = isWhole;
    end = start;
  }
  return bytes.lastIndexOf(Ascii.LineFeed) + 1;
}
