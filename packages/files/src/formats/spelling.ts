import { spellDate, withoutEndZeros } from '@faucet/core';

const DAYS_IN_400_YEARS = 146_097;
const SECONDS_IN_DAY = 86_400;
const MOST_RECENT_DATES = 16 * 1024;
const TWO_DIGITS = Array.from({ length: 60 }, (_, number) => String(number).padStart(2, '0'));

export function decimalText(unscaled: bigint | number, scale: number): string {
  if (scale === 0) return String(unscaled);
  const digits = String(unscaled < 0 ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0 ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** A column's days are few, and spelling one is slow. */
const recentDates = new Map<number, string>();

export function dateText(daysSince1970: number): string {
  if (recentDates.size > MOST_RECENT_DATES) recentDates.clear();
  if (!recentDates.has(daysSince1970)) recentDates.set(daysSince1970, spellDay(daysSince1970));
  return recentDates.get(daysSince1970)!;
}

function spellDay(daysSince1970: number): string {
  // The calendar repeats every 400 years, which brings any day within the reach of a Date.
  const cycles = Math.floor(daysSince1970 / DAYS_IN_400_YEARS);
  const near = new Date((daysSince1970 - cycles * DAYS_IN_400_YEARS) * SECONDS_IN_DAY * 1000);
  const year = near.getUTCFullYear() + 400 * cycles;
  return spellDate({ year, month: near.getUTCMonth() + 1, day: near.getUTCDate() });
}

/** `ticks` count from midnight, in units of this many digits after the second. */
export function timeText(ticks: number, digits: number): string {
  const perSecond = 10 ** digits;
  const part = ticks % perSecond;
  const seconds = (ticks - part) / perSecond;
  const fraction = part === 0 ? '' : `.${withoutEndZeros(String(part + perSecond).slice(1))}`;
  const minutes = Math.floor(seconds / 60);
  return `${TWO_DIGITS[Math.floor(minutes / 60)]}:${TWO_DIGITS[minutes % 60]}:${TWO_DIGITS[seconds % 60]}${fraction}`;
}

/** Gives what spells ticks since 1970. */
export function timestampSpeller(digits: number, hasZone: boolean): (ticks: bigint) => string {
  const perDay = BigInt(SECONDS_IN_DAY * 10 ** digits);
  const zone = hasZone ? 'Z' : '';
  return (ticks) => {
    const rest = ticks % perDay;
    const days = Number(ticks / perDay) - (rest < 0n ? 1 : 0);
    return `${dateText(days)}T${timeText(Number(rest < 0n ? rest + perDay : rest), digits)}${zone}`;
  };
}

/** Months, days and milliseconds, as an ISO 8601 duration. */
export function intervalText(bytes: Buffer): string {
  const seconds = bytes.readUInt32LE(8) / 1000;
  return `P${bytes.readUInt32LE(0)}M${bytes.readUInt32LE(4)}DT${seconds}S`;
}

/** As ISO 8601 has it, in hours at most, since a day need not have 24 of them. */
export function durationText(ticks: bigint, digits: number): string {
  const sign = ticks < 0n ? '-' : '';
  const length = ticks < 0n ? -ticks : ticks;
  const perMinute = 60n * 10n ** BigInt(digits);
  const seconds = String(Number(length % perMinute) / 10 ** digits);
  const minutes = length / perMinute;
  const parts = [
    [String(minutes / 60n), 'H'],
    [String(minutes % 60n), 'M'],
    [seconds.includes('e') ? withoutEndZeros(decimalText(length % perMinute, digits)) : seconds, 'S'],
  ].filter(([count]) => count !== '0');
  return `PT${parts.map(([count, unit]) => sign + count + unit).join('') || '0S'}`;
}
