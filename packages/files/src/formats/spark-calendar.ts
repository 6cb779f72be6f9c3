// Before version 3, and since then when told to, Spark counts old days in the Julian calendar, and old times by
// the zone rules of the machine that wrote them.

import { type FieldType, isDated, isList, type Value } from '@faucet/core';

export const OLD_CALENDAR =
  "the file is in Spark's old calendar, in which so early a day is another than in ISO 8601";

export function usesOldCalendar(
  metadata: ReadonlyMap<string, string | undefined>,
  key = 'legacyDateTime',
): boolean {
  return (
    metadata.has(`org.apache.spark.${key}`) || /^[12]\./.test(metadata.get('org.apache.spark.version') ?? '')
  );
}

/** For a date or a timestamp as faucet spells it: whether the two calendars may differ on it. */
export function isBeforeGregorian(value: Value, { kind, element }: FieldType): boolean {
  if (isList(value)) return element !== undefined && value.some((item) => isBeforeGregorian(item, element));
  if (!isDated(kind) || typeof value !== 'string' || value.startsWith('+')) return false;
  return value < (kind === 'date' ? '1582-10-15' : '1900');
}
