import {
  epochSeconds,
  type FieldType,
  isEndOfTime,
  parseMoment,
  textOf,
  withoutEndZeros,
} from '@faucet/core';
import { dateHint, Unfit, wrongType } from '@faucet/core/fit/unfit.ts';
import type { Present } from '@faucet/tables/sql/engine.ts';

const TIME = /^(-?)(\d{1,3}):([0-5]\d)(?::([0-5]\d)(?:\.(\d+))?)?$/;
const MOST_HOURS = 838;
const LAST_TIMESTAMP = 2 ** 31 - 1;
const TO_NULL = 'Set on_invalid_value to null to store NULL.';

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
