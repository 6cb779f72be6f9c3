import type { TypeKind } from './field.ts';
import type { Value } from './value.ts';

/** A date and time as written. No `Date` is involved, so no digit and no year is lost. */
export interface Moment {
  readonly year: number;
  readonly month: number;
  readonly day: number;
  readonly hour: number;
  readonly minute: number;
  readonly second: number;
  /** The digits after the seconds, with no zero at the end. */
  readonly fraction: string;
  /** Minutes ahead of UTC, if the text said. */
  readonly offset: number | undefined;
}

export const OFFSET_PATTERN = String.raw`Z|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?`;

const ISO_8601 = new RegExp(
  String.raw`^(\d{4}|[+-]\d{4,7})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:\.(\d+))?)?(${OFFSET_PATTERN})?)?$`,
  'i',
);
const DAYS_IN_MONTH = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
const TWO_DIGITS = Array.from({ length: 61 }, (_, number) => String(number).padStart(2, '0'));
const SECONDS_IN_400_YEARS = 146_097 * 86_400;

export function isDated(kind: TypeKind): boolean {
  return kind === 'date' || kind === 'timestamp' || kind === 'timestamptz';
}

/** The two values of a dated field that are not moments. */
export function isEndOfTime(value: Value): value is string {
  return value === 'infinity' || value === '-infinity';
}

/** An ISO 8601 date, with or without a time and an offset. */
export function parseMoment(text: string): Moment | undefined {
  const parts = ISO_8601.exec(text);
  if (parts === null) return undefined;
  return ifOnCalendar({
    year: Number(parts[1]),
    month: Number(parts[2]),
    day: Number(parts[3]),
    hour: Number(parts[4] ?? 0),
    minute: Number(parts[5] ?? 0),
    second: Number(parts[6] ?? 0),
    fraction: withoutEndZeros(parts[7] ?? ''),
    offset: parts[8] === undefined ? undefined : minutesOfOffset(parts[8]),
  });
}

export function ifOnCalendar(moment: Moment): Moment | undefined {
  const { year, month, day, hour, minute, second } = moment;
  const hasLeapDay = month === 2 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  const lastDay = hasLeapDay ? 29 : (DAYS_IN_MONTH[month - 1] ?? 0);
  // Second 60 is a leap second.
  return day >= 1 && day <= lastDay && hour < 24 && minute < 60 && second <= 60 ? moment : undefined;
}

export function withoutEndZeros(digits: string): string {
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  return digits.slice(0, end);
}

/** Of `+01`, `+0130` or `+01:30`. A name, such as `Z`, is UTC. */
export function minutesOfOffset(text: string): number {
  if (text[0] !== '+' && text[0] !== '-') return 0;
  const minutes = Number(text.slice(1, 3)) * 60 + (text.length > 3 ? Number(text.slice(-2)) : 0);
  return text[0] === '-' ? -minutes : minutes;
}

/** Whole seconds since 1970. A moment with no offset counts as UTC. */
export function epochSeconds({ year, month, day, hour, minute, second, offset = 0 }: Moment): number {
  // The calendar repeats every 400 years, which brings any year within the reach of Date.UTC.
  const cycles = Math.floor((year - 2000) / 400);
  const nearby = Date.UTC(year - cycles * 400, month - 1, day, hour, minute - offset, second);
  return nearby / 1000 + cycles * SECONDS_IN_400_YEARS;
}

export function spellDate({ year, month, day }: Pick<Moment, 'year' | 'month' | 'day'>): string {
  const sign = year < 0 ? '-' : year > 9999 ? '+' : '';
  return `${sign}${String(Math.abs(year)).padStart(4, '0')}-${TWO_DIGITS[month]}-${TWO_DIGITS[day]}`;
}

/** With the fraction in groups of three digits, and the offset if there is one. */
export function spellTimestamp(moment: Moment): string {
  const { hour, minute, second, fraction, offset } = moment;
  const time = `${TWO_DIGITS[hour]}:${TWO_DIGITS[minute]}:${TWO_DIGITS[second]}`;
  return `${spellDate(moment)}T${time}${spellFraction(fraction)}${offset === undefined ? '' : spellOffset(offset)}`;
}

export function spellFraction(digits: string): string {
  return digits === '' ? '' : `.${digits.padEnd(Math.ceil(digits.length / 3) * 3, '0')}`;
}

function spellOffset(offset: number): string {
  if (offset === 0) return 'Z';
  const minutes = Math.abs(offset);
  return `${offset < 0 ? '-' : '+'}${TWO_DIGITS[Math.floor(minutes / 60)]}:${TWO_DIGITS[minutes % 60]}`;
}
