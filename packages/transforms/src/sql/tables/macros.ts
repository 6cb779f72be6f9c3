// The functions that faucet writes into a query, and the faults that they raise.
import type { FaucetError } from '@faucet/core';

const BY_ZERO = 'division by zero';
const ROUNDED_KEY = 'a join with USING would round text to the type of the other side';

const CURES: Readonly<Record<string, string>> = {
  [BY_ZERO]: 'To get null for it, write a / nullif(b, 0).',
  [ROUNDED_KEY]: 'Join with ON, which compares the two exactly.',
};

/** A tally is a sum times this, plus the count of its terms. */
export const TALLY_BASE: bigint = 2n ** 36n;

// A macro repeats the expression of an argument for each use, so the quotient takes its sides from a list of one.
// Dividing 128 bits is slow, so only a dividend that is too long for one division gets three.
export const MACROS = `
create macro faucet_digits(a) as replace(a::varchar, '.', '')::hugeint;
create macro faucet_divisor(b) as case when b = 0 then error('${BY_ZERO}') else b end;
create macro faucet_rounded(n, d, shift) as
  sign(n) * sign(d) * case when abs(n) < ${10n ** 29n} then (abs(n) * shift + (abs(d) >> 1)) // abs(d)
  else abs(n) // abs(d) * shift + (abs(n) % abs(d) * shift + (abs(d) >> 1)) // abs(d) end;
create macro faucet_quotient(a, b, early, late, unit) as list_transform([[a * early, b]], lambda faucet_sides:
  case when faucet_sides[2] = 0 and faucet_sides[1] is not null then error('${BY_ZERO}')
  else faucet_rounded(faucet_sides[1], faucet_sides[2], late) end)[1]::decimal(38, 0) * unit;
create macro faucet_mean(tally, early, late, unit) as
  faucet_quotient((tally - (tally & ${TALLY_BASE - 1n})) // ${TALLY_BASE}, tally & ${TALLY_BASE - 1n}, early, late, unit);
create macro faucet_key(a, rounded) as case
  when typeof(a) in ('VARCHAR', 'JSON') and try_cast(a as decimal(38, 18)) <> rounded then error('${ROUNDED_KEY}')
  else a end;
create macro faucet_number(a) as case
  when regexp_full_match(trim(a::varchar), '[+-]?(0|[1-9]\\d*)?(\\.\\d+)?([eE][+-]\\d+)?')
  then try_cast(a::varchar as decimal(38, 18)) end;
create macro faucet_least(a, b) as case sign(faucet_number(a) - faucet_number(b))
  when -1 then a when 1 then b else least(a, b) end;
create macro faucet_greatest(a, b) as case sign(faucet_number(a) - faucet_number(b))
  when 1 then a when -1 then b else greatest(a, b) end;`;

/** What to say of a value that DuckDB has rejected. */
export function wordsFor({ message, detail: said }: FaucetError): {
  readonly problem: string;
  readonly detail?: string;
  readonly hint?: string;
} {
  const detail = said?.split('\n', 1)[0];
  const own = Object.keys(CURES).find((problem) => detail === `Invalid Input Error: ${problem}`);
  if (own !== undefined) return { problem: `sql: ${own}`, hint: CURES[own] };
  const isOverflow = detail?.includes('Overflow in multiplication');
  const hint = 'Cast its factors to a wider decimal, to one with fewer places, or to double.';
  return { problem: message, detail, hint: isOverflow ? hint : undefined };
}
