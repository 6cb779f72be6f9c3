export function timeText(time: number | undefined): string | undefined {
  return time !== undefined && Number.isFinite(time) ? new Date(time).toISOString() : undefined;
}

/** By over a day, which a time zone that was left out does not explain. Both are in milliseconds. */
export const isAhead = (time: number, now: number): boolean => time - now > 86_400_000;
