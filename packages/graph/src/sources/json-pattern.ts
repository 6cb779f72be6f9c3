// Tells whether an event repeats an earlier one, which is asked of every event. The earlier one is held as a flat
// list: to walk two trees of objects takes about twice as long, and `isDeepStrictEqual` longer than parsing.

import { once } from '../model/memo.ts';
import { type JsonObject, MOST_DEPTH } from './json.ts';

/** The keys and values of some JSON, in order. A part that others share is there as itself. */
export type JsonPattern = readonly unknown[];

const [LIST, OBJECT, END, TOO_DEEP] = [Symbol(), Symbol(), Symbol(), Symbol()];

/** Who made a facet is no part of what it says. */
function isSaid(key: string, value: unknown): boolean {
  return value !== undefined && key !== '_producer' && key !== '_schemaURL';
}

/** `JsonPool` holds these once. */
function isShared(key: string, value: unknown): value is object {
  return (
    (key === 'schema' || key === 'columnLineage' || key === 'transformations') &&
    typeof value === 'object' &&
    value !== null
  );
}

function write(value: unknown, pattern: unknown[], depth: number, sharesParts: boolean): void {
  if (typeof value !== 'object' || value === null) pattern.push(value);
  else if (depth > MOST_DEPTH) pattern.push(TOO_DEEP);
  else {
    pattern.push(Array.isArray(value) ? LIST : OBJECT);
    if (Array.isArray(value)) for (const item of value) write(item, pattern, depth + 1, sharesParts);
    else {
      for (const key in value) {
        const item = (value as JsonObject)[key];
        if (!isSaid(key, item)) continue;
        pattern.push(key);
        if (sharesParts && isShared(key, item)) pattern.push(item);
        else write(item, pattern, depth + 1, sharesParts);
      }
    }
    pattern.push(END);
  }
}

export function patternOf(value: object, sharesParts = false): JsonPattern {
  const pattern: unknown[] = [];
  write(value, pattern, 0, sharesParts);
  // A copy has no spare capacity.
  return pattern.slice();
}

export const sharedPatternOf: (value: object) => JsonPattern = once((value) => patternOf(value, true));

/** The position after the value, or -1 if the pattern has something else at `start`. */
function match(value: unknown, pattern: JsonPattern, start: number): number {
  if (typeof value !== 'object' || value === null) return pattern[start] === value ? start + 1 : -1;
  const head = pattern[start];
  if (typeof head === 'object' && head !== null)
    return match(value, sharedPatternOf(head), 0) < 0 ? -1 : start + 1;
  let at = start + 1;
  if (Array.isArray(value)) {
    if (head !== LIST) return -1;
    for (let nth = 0; nth < value.length && at >= 0; nth++) at = match(value[nth], pattern, at);
  } else {
    if (head !== OBJECT) return -1;
    for (const key in value) {
      const item = (value as JsonObject)[key];
      if (!isSaid(key, item)) continue;
      if (pattern[at] !== key) return -1;
      at = pattern[at + 1] === item ? at + 2 : match(item, pattern, at + 1);
      if (at < 0) return -1;
    }
  }
  return at >= 0 && pattern[at] === END ? at + 1 : -1;
}

export function fitsJson(value: object, pattern: JsonPattern): boolean {
  return match(value, pattern, 0) >= 0;
}

export function isSameJson(a: unknown, b: unknown): boolean {
  return a === b || fitsJson([a], patternOf([b]));
}
