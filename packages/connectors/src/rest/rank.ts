import { type Cell, epochSeconds, Numeral, parseMoment } from '@faucet/core';

/** A value of the replication key, with each reading that it can be ordered by. */
export interface Rank {
  readonly value: string | Numeral;
  readonly number?: Numeral;
  readonly instant?: { readonly seconds: number; readonly fraction: string };
}

export function rankOf(value: Cell): Rank | undefined {
  if (value instanceof Numeral) return { value, number: value };
  if (typeof value !== 'string') return undefined;
  const moment = parseMoment(value);
  if (moment === undefined) return { value, number: Numeral.parse(value) };
  return { value, instant: { seconds: epochSeconds(moment), fraction: moment.fraction } };
}

/**
 * Numbers by value, also in quotes; times by instant, whatever their offsets and decimals; other text by its
 * characters. Undefined for a number beside text that is not one.
 */
export function compareRanks(a: Rank, b: Rank): number | undefined {
  if (a.number && b.number) return a.number.compare(b.number);
  if (a.instant && b.instant)
    return a.instant.seconds - b.instant.seconds || compareTexts(a.instant.fraction, b.instant.fraction);
  return typeof a.value === 'string' && typeof b.value === 'string'
    ? compareTexts(a.value, b.value)
    : undefined;
}

function compareTexts(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
