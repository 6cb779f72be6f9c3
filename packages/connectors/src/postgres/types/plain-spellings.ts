import { Ascii, isDated } from '@faucet/core';
import type { CopyCheck } from '@faucet/files/bytes/column-writer.ts';
import { afterDigits, afterFraction } from '@faucet/files/bytes/digits.ts';
import { alteringType, MICROSECOND_DIGITS } from './altering-types.ts';
import { scaleOf } from './to-text.ts';
import type { PostgresType } from './types.ts';

const DATE_LENGTH = '2000-01-01'.length;
const SECONDS_END = '2000-01-01T00:00:00'.length;
const YEAR_ZERO = Buffer.from('0000').readInt32LE();

/** Whether three numbers, the last two of two digits, stand between `start` and `end` with this byte between them. */
function isTriple(words: DataView, start: number, end: number, between: number): boolean {
  return (
    afterDigits(words, start, end) === end - 6 &&
    words.getUint8(end - 6) === between &&
    afterDigits(words, end - 5, end) === end - 3 &&
    words.getUint8(end - 3) === between &&
    afterDigits(words, end - 2, end) === end
  );
}

function isOffset(words: DataView, start: number, end: number): boolean {
  const sign = words.getUint8(start);
  if ((sign !== Ascii.Plus && sign !== Ascii.Minus) || afterDigits(words, start + 1, end) !== start + 3)
    return false;
  return (
    end === start + 3 ||
    (end === start + 6 &&
      words.getUint8(start + 3) === Ascii.Colon &&
      afterDigits(words, start + 4, end) === end)
  );
}

function dateAndTimeCheck({ kind, modifier }: PostgresType): CopyCheck {
  const mostDigits = modifier < 0 ? MICROSECOND_DIGITS : modifier;
  return (words, start, end) => {
    const dateEnd = start + DATE_LENGTH;
    if (
      dateEnd > end ||
      !isTriple(words, start, dateEnd, Ascii.Minus) ||
      words.getInt32(start, true) === YEAR_ZERO
    )
      return false;
    if (dateEnd === end) return true;
    if (kind === 'date' || start + SECONDS_END > end) return false;
    const divider = words.getUint8(dateEnd);
    if (
      (divider !== Ascii.UpperT && divider !== Ascii.Space) ||
      !isTriple(words, dateEnd + 1, start + SECONDS_END, Ascii.Colon)
    )
      return false;
    const zone = afterFraction(words, start + SECONDS_END, end, mostDigits);
    if (zone < 0 || zone === end) return zone === end;
    return (
      (zone + 1 === end && words.getUint8(zone) === Ascii.UpperZ) ||
      (kind === 'timestamptz' && isOffset(words, zone, end))
    );
  };
}

function decimalCheck(scale: number): CopyCheck {
  return (words, start, end) => {
    const digits = words.getUint8(start) === Ascii.Minus ? start + 1 : start;
    return scale >= 0 && afterFraction(words, afterDigits(words, digits, end), end, scale) === end;
  };
}

/**
 * For a type that Postgres may round or guess at: passes the everyday spellings that `textForColumn` would
 * leave as they are, without making a string of them. Undefined for other types.
 */
export function plainSpellingOf(type: PostgresType): CopyCheck | undefined {
  if (isDated(type.kind)) return dateAndTimeCheck(type);
  return type.kind === 'decimal' && type.modifier >= 0
    ? decimalCheck(scaleOf(type))
    : alteringType(type)?.isPlain;
}
