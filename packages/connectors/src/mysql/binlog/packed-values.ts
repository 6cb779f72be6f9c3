// Decimals and times as the server stores them, to text as it sends them.
import { digitBytes } from './table-map.ts';

const padded = (number: number, digits: number): string => String(number).padStart(digits, '0');

/** Big-endian groups of nine digits. The first bit is set in a positive number, and a negative one has all bits inverted. */
export function decimalText(bytes: Buffer, start: number, precision: number, scale: number): string {
  const inversion = bytes[start]! & 0x80 ? 0 : 0xff;
  let at = start;
  function group(digits: number): string {
    let value = 0;
    for (const end = at + digitBytes(digits); at < end; at++)
      value = value * 256 + (bytes[at]! ^ inversion ^ (at === start ? 0x80 : 0));
    return digits === 0 ? '' : padded(value, digits);
  }
  let whole = group((precision - scale) % 9);
  while (whole.length < precision - scale) whole += group(9);
  let fraction = '';
  while (fraction.length < scale) fraction += group(Math.min(9, scale - fraction.length));
  return `${inversion ? '-' : ''}${whole.replace(/^0+/, '') || '0'}${fraction && '.'}${fraction}`;
}

export function dateText(year: number, month: number, day: number): string {
  return `${padded(year, 4)}-${padded(month, 2)}-${padded(day, 2)}`;
}

/** `clock` has the hours, and then 6 bits each for the minutes and the seconds. */
export function clockText(clock: number, microseconds: number): string {
  const parts = [clock >> 12, (clock >> 6) & 63, clock & 63].map((part) => padded(part, 2));
  return `${parts.join(':')}.${padded(microseconds, 6)}`;
}

/** `packed` has 13 months to a year, 5 bits for the day, and 17 for the clock. */
export function datetimeText(packed: number, microseconds: number): string {
  const days = Math.floor(packed / 2 ** 17);
  const months = days >> 5;
  return `${dateText(Math.floor(months / 13), months % 13, days & 31)} ${clockText(packed % 2 ** 17, microseconds)}`;
}

/** Each byte of a fraction holds two digits. */
export function microsecondsIn(bytes: Buffer, start: number, end: number): number {
  return start === end ? 0 : bytes.readUIntBE(start, end - start) * 100 ** (3 - end + start);
}

/** In UTC. Zero stands for the zero date. */
export function timestampText(bytes: Buffer, start: number, end: number): string {
  const [seconds, microseconds] = [bytes.readUInt32BE(start), microsecondsIn(bytes, start + 4, end)];
  if (seconds === 0 && microseconds === 0) return datetimeText(0, 0);
  return `${new Date(seconds * 1000).toISOString().slice(0, 19).replace('T', ' ')}.${padded(microseconds, 6)}`;
}

/** One signed number of which the fraction is the low bytes, stored with half of its range added. */
export function timeText(bytes: Buffer, start: number, end: number): string {
  const size = end - start;
  const signed = bytes.readUIntBE(start, size) - 256 ** size / 2;
  const unit = 256 ** (size - 3);
  const value = Math.abs(signed);
  return `${signed < 0 ? '-' : ''}${clockText(Math.floor(value / unit), (value % unit) * 100 ** (6 - size))}`;
}
