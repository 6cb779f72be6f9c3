import type { Numeral } from '@faucet/core';
import { fitsInt64 } from '@faucet/core/fit/number-fit.ts';

export const INT64_DIGITS = 19;

/** Whether it is written as an integer, and a 64-bit one. */
export function isSpeltAsInt64(numeral: Numeral): boolean {
  return numeral.isInteger && (numeral.text.length < INT64_DIGITS || fitsInt64(numeral));
}
