import {
  Ascii,
  BY_VALUE,
  epochSeconds,
  type FieldType,
  isEndOfTime,
  parseMoment,
  textOf,
  withoutEndZeros,
} from '@faucet/core';
import { dateHint, Unfit, wrongType } from '@faucet/core/fit/unfit.ts';
import { afterDigits, pairAt } from '@faucet/files/bytes/digits.ts';
import { Plain } from '@faucet/files/kernels/layout.ts';
import { withRule } from '@faucet/tables/sql/bulk/columns.ts';
import type { PlainSpelling, Present } from '@faucet/tables/sql/engine.ts';

const TIME = /^(-?)(\d{1,3}):([0-5]\d)(?::([0-5]\d)(?:\.(\d+))?)?$/;
const DATE_LENGTH = '2000-01-01'.length;
const CLOCK_LENGTH = '00:00:00'.length;
const MOST_HOURS = 838;
const LAST_TIMESTAMP = 2 ** 31 - 1;
const TO_NULL = 'Set on_invalid_value to null to store NULL.';

const DAYS_IN_MONTH = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

export function isCalendarDay(year: number, month: number, day: number): boolean {
  if (year < 1 || month > 12 || day < 1) return false;
  const isLeapDay = month === 2 && day === 29 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  return day <= DAYS_IN_MONTH[month]! || isLeapDay;
}

function fractionOf(digits: string, kept: number): string {
  if (digits.length > kept)
    throw new Unfit(
      `the column would round it to ${kept} digits of a second`,
      'Use a column that keeps more, such as datetime(6), or a text one.',
    );
  return digits && `.${digits}`;
}

export function timeText(value: Present, kept: number): string {
  const [, sign, hours, minutes, seconds = '00', fraction = ''] = TIME.exec(textOf(value).trim()) ?? [];
  if (hours === undefined || Number(hours) > MOST_HOURS)
    wrongType('it is not a time from -838:59:59 to 838:59:59');
  return `${sign}${hours}:${minutes}:${seconds}${fractionOf(withoutEndZeros(fraction), kept)}`;
}

/** Whether this is nothing, `Z`, `+00` or `+00:00`. */
function isUtc(words: DataView, start: number, end: number): boolean {
  if (end - start <= 1) return start === end || words.getUint8(start) === Ascii.UpperZ;
  if (words.getUint8(start) !== Ascii.Plus || pairAt(words, start + 1) !== 0) return false;
  return (
    end - start === 3 ||
    (end - start === 6 && words.getUint8(start + 3) === Ascii.Colon && pairAt(words, start + 4) === 0)
  );
}

/** A date, or a date and a time to the second or finer, in UTC or with no zone. It drops the zone. */
export function plainDated(type: 'date' | 'datetime' | 'timestamp', kept: number): PlainSpelling {
  const [firstYear, lastYear] = type === 'timestamp' ? [1971, 2037] : [1, 9999];
  const kind = { date: Plain.Date, datetime: Plain.Datetime, timestamp: Plain.Timestamp }[type];
  return withRule({ kind, scale: kept }, (words, start, end) => {
    if (
      end - start < DATE_LENGTH ||
      words.getUint8(start + 4) !== Ascii.Minus ||
      words.getUint8(start + 7) !== Ascii.Minus
    )
      return BY_VALUE;
    const year = 100 * pairAt(words, start) + pairAt(words, start + 2);
    if (
      year < firstYear ||
      year > lastYear ||
      !isCalendarDay(year, pairAt(words, start + 5), pairAt(words, start + 8))
    )
      return BY_VALUE;
    const clock = start + DATE_LENGTH + 1;
    if (end < clock) return end;
    let at = clock + CLOCK_LENGTH;
    if (
      type === 'date' ||
      end < at ||
      (words.getUint8(clock - 1) !== Ascii.Space && words.getUint8(clock - 1) !== Ascii.UpperT)
    )
      return BY_VALUE;
    if (words.getUint8(clock + 2) !== Ascii.Colon || words.getUint8(clock + 5) !== Ascii.Colon)
      return BY_VALUE;
    if (pairAt(words, clock) > 23 || pairAt(words, clock + 3) > 59 || pairAt(words, clock + 6) > 59)
      return BY_VALUE;
    if (at < end && words.getUint8(at) === Ascii.Dot) {
      const digits = afterDigits(words, at + 1, end) - at - 1;
      if (digits === 0 || digits > kept) return BY_VALUE;
      at += 1 + digits;
    }
    return isUtc(words, at, end) ? at : BY_VALUE;
  });
}

/** The session is in UTC. A datetime takes an offset only from a field that is declared as an instant. */
export function datedText(
  value: Present,
  from: FieldType,
  type: 'date' | 'datetime' | 'timestamp',
  kept: number,
): string {
  const outOfRange = (): Unfit =>
    new Unfit(
      `a ${type} column holds only the years ${type === 'timestamp' ? '1970 to 2038' : '1 to 9999'}`,
      TO_NULL,
    );
  if (isEndOfTime(value)) throw outOfRange();
  const text = textOf(value).trim();
  const moment = parseMoment(text);
  if (moment === undefined && /^\d{4}-\d\d-\d\d(?:[T ][\d:.]+)?$/.test(text))
    throw new Unfit('it is a zero date, or one that is not on the calendar', TO_NULL);
  if (moment === undefined) wrongType('it is not a date in ISO 8601 order', dateHint(text));
  const { year, hour, minute, second, fraction, offset } = moment;
  if (second === 60) throw new Unfit('MySQL has no leap seconds', TO_NULL);
  if (offset && type !== 'timestamp' && from.kind !== 'timestamptz')
    throw new Unfit(
      `a ${type} column would lose the offset`,
      'Use a timestamp column, or cast the field to timestamp to store it in UTC.',
    );
  if (type === 'date' && (hour || minute || second || fraction || offset))
    throw new Unfit('a date column would lose the time of day', 'Use a datetime column.');
  const seconds = epochSeconds(moment);
  if (year < 1 || year > 9999 || (type === 'timestamp' && (seconds < 1 || seconds > LAST_TIMESTAMP)))
    throw outOfRange();
  // A Date holds whole seconds of these years exactly.
  const utc = new Date(seconds * 1000).toISOString();
  if (!/^(?!0000)\d/.test(utc)) throw outOfRange();
  return type === 'date'
    ? utc.slice(0, 10)
    : `${utc.slice(0, 10)} ${utc.slice(11, 19)}${fractionOf(fraction, kept)}`;
}
