export const SECONDS_BY_UNIT: Readonly<Record<string, number>> = {
  s: 1,
  m: 60,
  h: 3600,
  d: 86_400,
  w: 604_800,
};

export const DURATION_HINT = 'Write a whole number above 0 and one of s, m, h, d or w, such as 90m or 6h.';

/** Reads `6h`. Undefined if it is no such text. */
export function durationSeconds(text: string): number | undefined {
  const [, count, unit] = /^([1-9]\d{0,8})([smhdw])$/.exec(text) ?? [];
  return unit === undefined ? undefined : Number(count) * SECONDS_BY_UNIT[unit]!;
}
