import { type JsonObject, MOST_DEPTH, objectOf, textOf } from './json.ts';
import { fitsJson, sharedPatternOf } from './json-pattern.ts';
import { MISSHAPEN } from './statement.ts';

const MOST_ENTRIES = 200_000;
const LONGEST_TEXT = 200;
/** A nested column takes two levels of JSON, so nothing below this is ever read. */
const DEEPEST = 3 * MOST_DEPTH;

const isWhole = (key: string, value: unknown): value is object =>
  (key === 'columnLineage' || key === 'schema') && typeof value === 'object' && value !== null;

/** Copies JSON that is to be held for long, so that what many events repeat is in memory once. */
export class JsonPool {
  readonly #texts = new Map<string, string>();
  /** The latest of each dataset's name. */
  readonly #schemas = new Map<string | undefined, object>();
  /** The latest of each subtype. */
  readonly #transformations = new Map<string | undefined, object>();

  /** Its own copies, which need no other. */
  readonly #held = new WeakSet<object>();

  copy<Value>(value: Value, depth = 0): Value {
    if (typeof value === 'string') return this.#text(value) as Value;
    if (typeof value !== 'object' || value === null || value === MISSHAPEN) return value;
    if (depth > DEEPEST) return null as Value;
    if (Array.isArray(value)) return value.map((item) => this.copy(item, depth + 1)) as Value;
    const copy: Record<string, unknown> = { ...(value as JsonObject) };
    for (const key in copy) {
      const item = copy[key];
      if (item === undefined) continue;
      if (isWhole(key, item) && this.#held.has(item)) continue;
      if (key === 'transformations' && Array.isArray(item))
        copy[key] = this.#shared(this.#transformations, textOf(objectOf(item[0]).subtype), item, depth);
      else if (key === 'schema' && typeof item === 'object' && item !== null)
        copy[key] = this.#shared(this.#schemas, textOf(copy.name), item, depth);
      else copy[key] = this.copy(item, depth + 1);
      if (isWhole(key, copy[key])) this.#held.add(copy[key] as object);
    }
    return copy as Value;
  }

  #text(text: string): string {
    if (text.length > LONGEST_TEXT) return text;
    const held = this.#texts.get(text);
    if (held !== undefined) return held;
    if (this.#texts.size === MOST_ENTRIES) this.#texts.clear();
    this.#texts.set(text, text);
    return text;
  }

  #shared(
    latest: Map<string | undefined, object>,
    key: string | undefined,
    value: object,
    depth: number,
  ): object {
    const held = latest.get(key);
    if (held !== undefined && fitsJson(value, sharedPatternOf(held))) return held;
    const copy = this.copy(value, depth + 1);
    if (latest.size === MOST_ENTRIES) latest.clear();
    latest.set(key, copy);
    return copy;
  }
}
