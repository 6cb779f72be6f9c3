// DuckDB's cast to INTERVAL cuts digits, guesses the unit of a bare number, and reads neither ISO 8601 nor all that
// PostgreSQL writes. So an interval is read here, into the three counts that DuckDB stores.
import { Unfit, wrongType } from '@faucet/core/fit/unfit.ts';

const SECOND = 1_000_000n;
const MOST = { months: 2n ** 31n - 1n, days: 2n ** 31n - 1n, microseconds: 2n ** 63n - 1n };
type Count = keyof typeof MOST;

const UNITS: readonly (readonly [RegExp, Count, bigint])[] = [
  [/^(y|yrs?|years?)$/, 'months', 12n],
  [/^(mons?|months?)$/, 'months', 1n],
  [/^(w|weeks?)$/, 'days', 7n],
  [/^(d|days?)$/, 'days', 1n],
  [/^(h|hrs?|hours?)$/, 'microseconds', 3600n * SECOND],
  [/^(m|mins?|minutes?)$/, 'microseconds', 60n * SECOND],
  [/^(s|secs?|seconds?)$/, 'microseconds', SECOND],
  [/^(ms|msecs?|milliseconds?)$/, 'microseconds', 1000n],
  [/^(us|usecs?|microseconds?)$/, 'microseconds', 1n],
];

const AMOUNT = String.raw`[+-]?\d{1,30}(?:\.\d{1,30})?`;
const part = (letter: string): string => `(?:(${AMOUNT})${letter})?`;
const ISO = new RegExp(`^([+-]?)p${[...'ymwd'].map(part).join('')}(?:t${[...'hms'].map(part).join('')})?$`);
const ISO_UNITS = ['y', 'mon', 'w', 'd', 'h', 'm', 's'];
const TERM = new RegExp(
  String.raw`(?:([+-]?)(\d{1,30}):([0-5]\d)(?::([0-5]\d(?:\.\d{1,30})?))?(?![\d.:])|(${AMOUNT}) ?([a-z]+)),? *`,
  'gy',
);

type Term = readonly [amount: string, unit: string];

function notAnInterval(): never {
  return wrongType('it is not an interval, such as 1 day 02:00:00 or P1DT2H', 'Use a VARCHAR column.');
}

function termsOf(text: string): { terms: Term[]; isNegated: boolean } {
  const [, sign, ...amounts] = ISO.exec(text) ?? [];
  if (sign !== undefined) {
    const terms = amounts.flatMap((amount, at): Term[] => (amount ? [[amount, ISO_UNITS[at]!]] : []));
    return { terms, isNegated: sign === '-' };
  }
  const words = text.replace(/^@ /, '').replace(/ ago$/, '');
  if (words.replace(TERM, '') !== '') notAnInterval();
  const terms = [...words.matchAll(TERM)].flatMap(
    ([, minus, hours, minutes, seconds = '0', amount, unit]): Term[] =>
      amount === undefined
        ? [hours, minutes, seconds].map((digits, at) => [`${minus}${digits}`, 'hms'[at]!])
        : [[amount, unit!]],
  );
  return { terms, isNegated: text.endsWith(' ago') };
}

/** Throws Unfit. */
export function intervalText(text: string): string {
  const { terms, isNegated } = termsOf(text.toLowerCase());
  if (terms.length === 0) notAnInterval();
  const counts = { months: 0n, days: 0n, microseconds: 0n };
  for (const [amount, unit] of terms) {
    const [, count, size] = UNITS.find(([names]) => names.test(unit)) ?? notAnInterval();
    const divisor = 10n ** BigInt(amount.split('.')[1]?.length ?? 0);
    const scaled = BigInt(amount.replace('.', '')) * size * (isNegated ? -1n : 1n);
    if (scaled % divisor !== 0n)
      throw new Unfit(`a column of type INTERVAL holds only whole ${count}`, 'Use a VARCHAR column.');
    counts[count] += scaled / divisor;
  }
  return Object.entries(counts)
    .map(([count, total]) => {
      if ((total < 0n ? -total : total) > MOST[count as Count])
        throw new Unfit('it is out of range for a column of type INTERVAL');
      return `${total} ${count}`;
    })
    .join(' ');
}
