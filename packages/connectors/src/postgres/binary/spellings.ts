// The built-in types whose binary form is the same on every server, and the text that Postgres gives for each form.

import { JSONB_OID } from '../types/types.ts';

type Spelling = (bytes: Buffer) => string;

const MS_IN_DAY = 86_400_000;
const MICROS_IN_DAY = 86_400_000_000n;
/** The calendar repeats after 400 years, which lets Date spell years that it cannot hold. */
const DAYS_IN_CYCLE = 146_097;
const EPOCH_MS = Date.UTC(2000, 0, 1);
const LAST_DATE = 2 ** 31 - 1;
const LAST_MOMENT = 2n ** 63n - 1n;
const NUMERIC_HEADER_BYTES = 8;
const NEGATIVE = 0x4000;
const NOT_FINITE: Readonly<Record<number, string>> = { 49152: 'NaN', 53248: 'Infinity', 61440: '-Infinity' };

const padded = (number: number, length = 2): string => String(number).padStart(length, '0');

/** `time` goes between the day and the era. */
function dayText(days: number, time: string): string {
  const cycles = Math.floor(days / DAYS_IN_CYCLE);
  const date = new Date(EPOCH_MS + (days - cycles * DAYS_IN_CYCLE) * MS_IN_DAY);
  const year = date.getUTCFullYear() + 400 * cycles;
  const rest = `-${padded(date.getUTCMonth() + 1)}-${padded(date.getUTCDate())}${time}`;
  return year > 0 ? `${padded(year, 4)}${rest}` : `${padded(1 - year, 4)}${rest} BC`;
}

function timeText(micros: number): string {
  const seconds = Math.floor(micros / 1e6);
  const fraction = `.${padded(micros % 1e6, 6)}`.replace(/\.?0*$/, '');
  const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  return parts.map((part) => padded(part)).join(':') + fraction;
}

function date(bytes: Buffer): string {
  const days = bytes.readInt32BE();
  return days === LAST_DATE ? 'infinity' : days < -LAST_DATE ? '-infinity' : dayText(days, '');
}

function timestamp(bytes: Buffer, zone: string): string {
  const micros = bytes.readBigInt64BE();
  if (micros === LAST_MOMENT) return 'infinity';
  if (micros < -LAST_MOMENT) return '-infinity';
  const ofDay = ((micros % MICROS_IN_DAY) + MICROS_IN_DAY) % MICROS_IN_DAY;
  return dayText(Number((micros - ofDay) / MICROS_IN_DAY), ` ${timeText(Number(ofDay))}${zone}`);
}

/** After the header come groups of four digits. The first is worth 10000 to the power of the weight. */
function numeric(bytes: Buffer): string {
  const [weight, sign, scale] = [bytes.readInt16BE(2), bytes.readUInt16BE(4), bytes.readUInt16BE(6)];
  if (sign in NOT_FINITE) return NOT_FINITE[sign]!;
  const groupAt = (power: number): string => {
    const at = NUMERIC_HEADER_BYTES + 2 * (weight - power);
    return padded(power <= weight && at < bytes.length ? bytes.readUInt16BE(at) : 0, 4);
  };
  let [whole, fraction] = ['', ''];
  for (let power = weight; power >= 0; power--) whole += groupAt(power);
  for (let power = -1; fraction.length < scale; power--) fraction += groupAt(power);
  const digits = (whole.replace(/^0+/, '') || '0') + (scale > 0 ? `.${fraction.slice(0, scale)}` : '');
  return sign === NEGATIVE ? `-${digits}` : digits;
}

/** The fewest digits that read back as the same number. From 10 to the power of `plainBelow`, it has an exponent. */
function floatText(value: number, plainBelow: number): string {
  if (!Number.isFinite(value)) return String(value);
  if (Object.is(value, -0)) return '-0';
  const [digits, exponent] = value.toExponential().split('e');
  const power = Number(exponent);
  if (power >= -4 && power < plainBelow) return String(value);
  return `${digits}e${power < 0 ? '-' : '+'}${padded(Math.abs(power))}`;
}

function real(bytes: Buffer): string {
  const value = bytes.readFloatBE();
  let digits = 1;
  while (digits < 9 && Math.fround(Number(value.toPrecision(digits))) !== value) digits++;
  return floatText(value === 0 ? value : Number(value.toPrecision(digits)), 6);
}

const text: Spelling = (bytes) => bytes.toString();

/** By the type's oid. Arrays are left out, as their binary form names the oid of their items. */
export const SPELLINGS: Readonly<Record<number, Spelling | undefined>> = {
  16: (bytes) => (bytes[0] === 0 ? 'f' : 't'),
  17: (bytes) => `\\x${bytes.toString('hex')}`,
  20: (bytes) => String(bytes.readBigInt64BE()),
  21: (bytes) => String(bytes.readInt16BE()),
  23: (bytes) => String(bytes.readInt32BE()),
  25: text,
  114: text,
  700: real,
  701: (bytes) => floatText(bytes.readDoubleBE(), 15),
  1042: text,
  1043: text,
  1082: date,
  1083: (bytes) => timeText(Number(bytes.readBigInt64BE())),
  1114: (bytes) => timestamp(bytes, ''),
  1184: (bytes) => timestamp(bytes, '+00'),
  1700: numeric,
  2950: (bytes) => bytes.toString('hex').replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
  // The first byte is the version of the form.
  [JSONB_OID]: (bytes) => bytes.toString('utf8', 1),
};
