import { DURATION_HINT, durationSeconds } from '@faucet/core';
import { InvalidArgumentError } from 'commander';

/** What `audit` counts, by the names that --max takes. */
export const FINDINGS = [
  'unfinished',
  'orphans',
  'split',
  'silent',
  'unread',
  'invalid',
  'incomplete',
  'unconfirmed',
] as const;

export type Finding = (typeof FINDINGS)[number];
export type Maximums = Partial<Record<Finding, number>>;

/** Reads `silent=0,split=2`. */
export function maximums(text: string, earlier: Maximums = {}): Maximums {
  const pairs = text.split(',').map((pair) => {
    const [, finding, count] = /^\s*(\w+)=(\d+)\s*$/.exec(pair) ?? [];
    if (FINDINGS.includes(finding as Finding)) return [finding, Number(count)];
    throw new InvalidArgumentError(`Write it as silent=0, with one of ${FINDINGS.join(', ')}.`);
  });
  return { ...earlier, ...Object.fromEntries(pairs) };
}

function percentage(text: string): number {
  if (/^\d+%?$/.test(text) && Number.parseInt(text, 10) <= 100) return Number.parseInt(text, 10);
  throw new InvalidArgumentError('It must be a whole number from 0 to 100.');
}

/** The least column coverage: of all outputs, or of those with a tag. */
export interface Minimum {
  readonly tag?: string;
  readonly percent: number;
}

/** Reads `80`, or `gold=100,tier=silver=90`. */
export function minimums(text: string, earlier: readonly Minimum[] = []): Minimum[] {
  const given = text.split(',').map((item) => {
    const [, tag, percent] = /^(?:(.+)=)?(.*)$/s.exec(item.trim())!;
    return { tag, percent: percentage(percent!) };
  });
  return [...earlier, ...given];
}

/** In seconds. */
export function span(text: string): number {
  const seconds = durationSeconds(text);
  if (seconds === undefined) throw new InvalidArgumentError(DURATION_HINT);
  return seconds;
}
