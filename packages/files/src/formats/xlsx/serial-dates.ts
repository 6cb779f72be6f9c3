// A sheet stores a date as a count of days, and a time as a fraction of one.

export const MS_IN_DAY = 86_400_000;
const SERIAL_OF_1970 = { 1900: 25_569, 1904: 24_107 };
/** Excel's calendar has a 29 February 1900, which never was. */
const FALSE_LEAP_DAY = 60;
const DAYS_TO_YEAR_10000 = 2_932_897;

export type Epoch = keyof typeof SERIAL_OF_1970;

/** Undefined for a number that is no day of the calendar. */
export function daysSince1970(serialDay: number, epoch: Epoch): number | undefined {
  const days = serialDay - SERIAL_OF_1970[epoch];
  if (serialDay < 0 || days >= DAYS_TO_YEAR_10000) return undefined;
  if (epoch === 1904 || serialDay > FALSE_LEAP_DAY) return days;
  return serialDay === 0 || serialDay === FALSE_LEAP_DAY ? undefined : days + 1;
}

/** Undefined before March 1900, where programs disagree, and after 9999. */
export function serialOf(msSince1970: number): number | undefined {
  const days = msSince1970 / MS_IN_DAY;
  const serial = (msSince1970 + SERIAL_OF_1970[1900] * MS_IN_DAY) / MS_IN_DAY;
  return serial >= FALSE_LEAP_DAY + 1 && days < DAYS_TO_YEAR_10000 ? serial : undefined;
}
