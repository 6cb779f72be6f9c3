import type { RowPlaces } from '@faucet/core';

/**
 * Keeps places in little memory, and gives the function that restores them. Whole lists of numbers that outlive their
 * batch make V8 double its young generation again and again.
 */
export function packPlaces({ numbers, serials, ...rest }: RowPlaces): () => RowPlaces {
  const restoreNumbers = packNumbers(numbers);
  const restoreSerials = serials && packNumbers(serials);
  return () => ({ ...rest, numbers: restoreNumbers(), serials: restoreSerials?.() });
}

/** Only those are kept that are not one more than the number before. */
function packNumbers(numbers: ArrayLike<number>): () => number[] {
  const { length } = numbers;
  const jumps = new Map<number, number>();
  for (let row = 0; row < length; row++)
    if (row === 0 || numbers[row] !== numbers[row - 1]! + 1) jumps.set(row, numbers[row]!);
  return () => {
    let last = 0;
    return Array.from({ length }, (_, row) => (last = jumps.get(row) ?? last + 1));
  };
}
