// Events come from any producer, so nothing in them is trusted to have the type that the spec gives it.

export type JsonObject = Readonly<Record<string, unknown>>;

const NOTHING: JsonObject = Object.freeze({});
/** No facet that is read nests as deep, and a hostile one must not overflow the stack. */
export const MOST_DEPTH = 64;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isAbsent(value: unknown): value is undefined | null {
  return value === undefined || value === null;
}

export function objectOf(value: unknown): JsonObject {
  return isObject(value) ? value : NOTHING;
}

export function objectsOf(value: unknown): readonly JsonObject[] {
  if (!Array.isArray(value)) return [];
  return value.every(isObject) ? value : value.filter(isObject);
}

export function textOf(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function numberOf(value: unknown): number | undefined {
  return typeof value === 'number' ? value : undefined;
}

/**
 * Equal but for who made the facets. It runs on every event, and `isDeepStrictEqual` takes several
 * times as long as parsing.
 */
export function isSameJson(a: unknown, b: unknown, depth = 0): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null || depth > MOST_DEPTH)
    return false;
  if (Array.isArray(a)) {
    if (!Array.isArray(b) || a.length !== b.length) return false;
    for (let at = 0; at < a.length; at++) if (!isSameJson(a[at], b[at], depth + 1)) return false;
    return true;
  }
  let keys = 0;
  for (const key in a) {
    keys++;
    if (key === '_producer' || key === '_schemaURL') continue;
    const ours = (a as JsonObject)[key];
    const theirs = (b as JsonObject)[key];
    if (ours !== theirs && !isSameJson(ours, theirs, depth + 1)) return false;
  }
  for (const _ in b) keys--;
  return keys === 0;
}
