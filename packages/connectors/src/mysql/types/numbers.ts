import { isNonFinite, type Numeral } from '@faucet/core';
import { shortestFloat } from '@faucet/core/fit/floats.ts';
import { fitsDigits, plainDigits, rangeTest } from '@faucet/core/fit/number-fit.ts';
import { booleanIn } from '@faucet/core/fit/typed-text.ts';
import { Unfit, wrongType } from '@faucet/core/fit/unfit.ts';
import type { Present, Stored } from '@faucet/tables/sql/engine.ts';
import { numberOf, survivesDouble, wouldChange } from '@faucet/tables/sql/result-batches.ts';

export type Store = (value: Present) => Stored;

function finite(value: Present): Numeral {
  if (!isNonFinite(value)) return numberOf(value);
  throw new Unfit('MySQL holds only finite numbers', 'Set on_invalid_value to null to store NULL.');
}

export function integerStore(sql: string, least: bigint, most: bigint): Store {
  const isInRange = rangeTest(least, most);
  const [low, high] = [Number(least), Number(most)];
  return (value) => {
    const number =
      typeof value === 'string' && /^(true|false)$/i.test(value) ? finite(booleanIn(value)) : finite(value);
    if (!number.isInteger && !fitsDigits(number, Infinity, 0))
      wrongType(`a column of type ${sql} would round it`, 'Round it first, or use a decimal column.');
    const roughly = Number(number.text);
    // LOAD DATA would warn of a negative zero for a bit column.
    if (roughly === 0) return { digits: '0' };
    return (roughly > low && roughly < high) || isInRange(number)
      ? { digits: plainDigits(number) }
      : wouldChange(sql);
  };
}

export function decimalStore(sql: string, precision: number, scale: number): Store {
  const isUnsigned = sql.includes('unsigned');
  return (value) => {
    const number = finite(value);
    const fits = fitsDigits(number, precision - scale, scale) && !(isUnsigned && Number(number.text) < 0);
    return fits ? { digits: plainDigits(number) } : wouldChange(sql);
  };
}

/** With a scale, as in `float(7,2)`, the column rounds to that too. */
export function floatStore(
  sql: string,
  isSingle: boolean,
  precision: number | undefined,
  scale: number | undefined,
): Store {
  return (value) => {
    const number = finite(value);
    const double = Number(number.text);
    const single = Math.fround(double);
    const fits =
      survivesDouble(number) &&
      (!isSingle || (Number.isFinite(single) && shortestFloat(single) === double)) &&
      (scale === undefined || fitsDigits(number, precision! - scale, scale));
    return fits ? (isSingle && scale === undefined ? single : double) : wouldChange(sql);
  };
}

/** MySQL takes 1 to 99 for years near 2000. */
export const storeYear: Store = (value) => {
  const number = finite(value);
  const fits = /^(0|\d{4})$/.test(number.text) && (number.text === '0' || rangeTest(1901n, 2155n)(number));
  return fits ? { digits: number.text } : wouldChange('year');
};
