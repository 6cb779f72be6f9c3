import { ANY_KEY, foldedName, keysOfPattern, type PlannedRow } from '@faucet/core';
import { type Routes, routesOf } from './routes.ts';

export const MASKING_TRANSFORMS = ['redact', 'hash', 'drop'];

type Tags = ReadonlyMap<string, string> | undefined;

/** The fields of a row that hold certain values, under every name that its transforms give them. */
export class SensitiveFields {
  /** Folded, like the next: the names and paths whose whole value counts. */
  readonly #whole = new Set<string>();
  /** Those with such a value somewhere inside. */
  readonly #holders = new Set<string>();
  #isAll = false;

  private constructor(
    names: readonly string[],
    private readonly routes: Routes,
  ) {
    for (const name of names) this.#add(name);
    for (let size = 0; size < this.#whole.size; ) {
      size = this.#whole.size;
      for (const [one, other] of routes.pairs) {
        if (this.has(one)) this.#add(other);
        if (this.has(other)) this.#add(one);
      }
    }
  }

  /** Those that a masking step names or a `dataset:` block tags. No side channel may carry their values. */
  static of(row: PlannedRow): SensitiveFields {
    const masked = row.transforms.flatMap(({ definition, options }) =>
      MASKING_TRANSFORMS.includes(definition.type) ? (options as { fields: readonly string[] }).fields : [],
    );
    return new SensitiveFields(
      [...masked, ...taggedNames(row, (tags) => Boolean(tags?.size))],
      routesOf(row),
    );
  }

  static taggedPii(row: PlannedRow): SensitiveFields {
    return new SensitiveFields(taggedNames(row, hasPiiTag), routesOf(row));
  }

  get isEmpty(): boolean {
    return this.#whole.size === 0 && !this.#isAll;
  }

  /** Whether the config shows that this field or path holds such a value. */
  has(name: string): boolean {
    const starts = startsOf(name);
    const whole = starts.at(-1) ?? '';
    if (this.#isAll || this.#holders.has(whole) || starts.some((start) => this.#whole.has(start)))
      return true;
    return (
      this.routes.spreads && [...this.#whole].some((each) => each.startsWith(whole) || whole.startsWith(each))
    );
  }

  /** Also true where a step does not say where it puts values. */
  mayHave(name: string): boolean {
    return !this.isEmpty && (this.routes.leadAnywhere || this.has(name));
  }

  #add(name: string): void {
    const starts = startsOf(name);
    if (starts.length === 0) this.#isAll = true;
    else this.#whole.add(starts.at(-1)!);
    for (const start of starts) this.#holders.add(start);
  }
}

/** `user`, `userssn` for `user.ssn`. A wildcard or an index ends them, and so stands for all below it. */
export function startsOf(name: string): string[] {
  const starts: string[] = [];
  for (const key of keysOfPattern(name)) {
    if (key === ANY_KEY || (starts.length > 0 && /^\d+$/.test(key))) break;
    starts.push((starts.at(-1) ?? '') + foldedName(key));
  }
  return starts;
}

/** `pii: email` and `class: pii` count, and `pii: "false"` does not. */
function hasPiiTag(tags: Tags): boolean {
  return [...(tags ?? [])].some(
    ([key, value]) => /^pii$/i.test(value) || (/^pii$/i.test(key) && !/^(false|no|none)$/i.test(value)),
  );
}

/** Of a whole dataset's tags only `pii` counts: others, such as its tier, say nothing of its values. */
function taggedNames({ notes }: PlannedRow, counts: (tags: Tags) => boolean): string[] {
  return [notes?.source, notes?.sink].flatMap((block) => {
    if (hasPiiTag(block?.tags)) return [ANY_KEY];
    // A query's columns may be tagged as `table.column`.
    return [...(block?.columns ?? [])].flatMap(([name, { tags }]) =>
      counts(tags) ? [name, keysOfPattern(name).at(-1)!] : [],
    );
  });
}
