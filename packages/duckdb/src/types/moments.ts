// Dates and times, between faucet's spelling and DuckDB's.
import {
  epochSeconds,
  type Moment,
  minutesOfOffset,
  parseMoment,
  spellDate,
  withoutEndZeros,
} from '@faucet/core';
import { dateHint, Unfit, wrongType } from '@faucet/core/fit/unfit.ts';
import type { DuckType } from './type.ts';

/** The most seconds either side of 1970 that a type holds whole. */
const DATE_SECONDS = (2 ** 31 - 2) * 86_400;
const MICROSECONDS_SECONDS = 9_223_372_000_000 - 86_400;
const NANOSECONDS_SECONDS = 9_223_372_035 - 86_400;

const TIME = /^(\d\d?):([0-5]\d)(?::([0-5]\d)(?:\.(\d+))?)?(Z|[+-]\d\d(?::?\d\d)?)?$/i;

const ZONE = /(?<=:\d\d(?:\.\d+)? ?)([+-](?:0\d|1[0-5]))(?::?([0-5]\d)(?::([0-5]\d))?)?$/;

const twoDigits = (number: number): string => String(number).padStart(2, '0');

function fractionText(fraction: string, { sql, scale = 0 }: DuckType): string {
  if (fraction.length > scale)
    throw new Unfit(`a column of type ${sql} would lose digits of the seconds`, 'Use a VARCHAR column.');
  return fraction === '' ? '' : `.${fraction}`;
}

/** A timestamp that is moved to UTC by its offset. Date.UTC does not reach every year, but the calendar repeats. */
function inUtc(moment: Moment): Moment {
  if (!moment.offset) return moment;
  const shift = Math.floor((moment.year - 2000) / 400) * 400;
  const date = new Date(1000 * epochSeconds({ ...moment, year: moment.year - shift }));
  const [year, month, day] = [date.getUTCFullYear() + shift, date.getUTCMonth() + 1, date.getUTCDate()];
  return { ...moment, year, month, day, hour: date.getUTCHours(), minute: date.getUTCMinutes(), offset: 0 };
}

/** Throws Unfit. */
export function momentText(text: string, to: DuckType): string {
  const given =
    parseMoment(text.replace(/ ?UTC$/i, 'Z').replace(/(?<=:\d\d(?:\.\d+)?) (?=[+-]\d)/, '')) ??
    wrongType('it is not a date in ISO 8601 order', dateHint(text));
  if (given.second === 60) throw new Unfit('DuckDB has no leap seconds');
  if (to.kind === 'date' && (given.hour || given.minute || given.second || given.fraction))
    throw new Unfit('a DATE column would lose the time of day', 'Use a TIMESTAMP column.');
  if (to.kind === 'timestamp' && given.offset)
    throw new Unfit('a TIMESTAMP column would lose the offset', 'Use a TIMESTAMPTZ column.');
  const most =
    to.kind === 'date' ? DATE_SECONDS : to.scale === 9 ? NANOSECONDS_SECONDS : MICROSECONDS_SECONDS;
  if (Math.abs(epochSeconds(given)) > most)
    throw new Unfit(`it is out of range for a column of type ${to.sql}`);
  const moment = to.kind === 'date' ? given : inUtc(given);
  const date = spellDate(moment).replace('+', '');
  if (to.kind === 'date') return date;
  const time = [moment.hour, moment.minute, moment.second].map(twoDigits).join(':');
  return `${date} ${time}${fractionText(moment.fraction, to)}${to.kind === 'timestamptz' ? '+00' : ''}`;
}

/** Throws Unfit. */
export function timeText(text: string, to: DuckType): string {
  const [, hour, minute, second = '00', digits = '', zone = 'Z'] = TIME.exec(text) ?? [];
  const fraction = withoutEndZeros(digits);
  if (hour === undefined || Number(`${hour}${minute}${second}.${fraction}`) > 240_000)
    wrongType('it is not a time from 00:00 to 24:00', 'Use a VARCHAR column, or cast the field to string.');
  if (minutesOfOffset(zone) !== 0)
    throw new Unfit(`a ${to.name} column would lose the offset`, 'Use a VARCHAR column.');
  return `${hour.padStart(2, '0')}:${minute}:${second}${fractionText(fraction, to)}`;
}

/** A time with no offset is in UTC, as a timestamp is. Throws Unfit. */
export function zonedTimeText(text: string, to: DuckType): string {
  const zone = ZONE.exec(text);
  const [, hours = '+00', minutes = '00', seconds = '00'] = zone ?? [];
  return `${timeText(text.slice(0, zone?.index).trimEnd(), { ...to, scale: 6 })}${hours}:${minutes}:${seconds}`;
}

/** From DuckDB's text in UTC. The infinities stay as they are. */
export function isoText(text: string, isInstant: boolean): string {
  const parts = /^(\d+)-(\d\d)-(\d\d)( \(BC\))?(?: ([\d:.]+))?/.exec(text);
  if (parts === null) return text;
  const [, written, month, day, era, time] = parts;
  // ISO 8601 has a year 0, which is 1 BC.
  const year = era === undefined ? Number(written) : 1 - Number(written);
  const date = spellDate({ year, month: Number(month), day: Number(day) });
  return time === undefined ? date : `${date}T${time}${isInstant ? 'Z' : ''}`;
}
