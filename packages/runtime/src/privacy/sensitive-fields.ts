import { ANY_KEY, foldedName, keysOfPattern, type PlannedRow, relationsOf } from '@faucet/core';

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
function taggedNames({ notes, transforms }: PlannedRow, counts: (tags: Tags) => boolean): string[] {
  const ofRelations = transforms.flatMap(relationsOf).map(([, { dataset }]) => dataset);
  return [notes?.source, notes?.sink, ...ofRelations].flatMap((block) => {
    if (hasPiiTag(block?.tags)) return [ANY_KEY];
    // A query's columns may be tagged as `table.column`.
    return [...(block?.columns ?? [])].flatMap(([name, { tags }]) =>
      counts(tags) ? [name, keysOfPattern(name).at(-1)!] : [],
    );
  });
}

/** How a row's transforms can carry a value from one field to another, as far as their options tell. */
interface Routes {
  /** Pairs of fields of which one may get the other's value. */
  readonly pairs: (readonly [string, string])[];
  /** A step makes fields whose names start with that of the field that held them. */
  spreads: boolean;
  /** A step may put any value in any field. */
  leadAnywhere: boolean;
}

/** The options that say where values go, of whichever transform has them. */
interface RouteOptions {
  readonly field?: string;
  readonly fields?: readonly string[] | ReadonlyMap<string, string>;
  readonly into?: string;
  readonly from?: string | readonly string[];
  readonly columns?: readonly string[];
  readonly key_name?: string;
  readonly value_name?: string;
  readonly path?: string;
  readonly prefix?: string;
  readonly source?: unknown;
  readonly add?: ReadonlyMap<string, string>;
  readonly lineage?: ReadonlyMap<string, readonly string[]>;
}

/** These leave each value under its name, or under another spelling of it. A digest is not the value. */
const IN_PLACE = ['select', 'drop', 'set', 'cast', 'redact', 'hash', 'value_case', 'keys_case', 'filter'];

export function routesOf({ transforms }: PlannedRow): Routes {
  const routes: Routes = { pairs: [], spreads: false, leadAnywhere: false };
  for (const { definition, options } of transforms) {
    const pairs = pairsOf(definition.type, options as RouteOptions);
    routes.pairs.push(...(pairs ?? []));
    routes.spreads ||= ['flatten', 'explode'].includes(definition.type);
    routes.leadAnywhere ||= pairs === undefined;
  }
  return routes;
}

/** Undefined if the options do not tell, as for a transform that is not known here. */
function pairsOf(type: string, options: RouteOptions): Routes['pairs'] | undefined {
  const { field, fields, into, from, columns, key_name, value_name, path, prefix, lineage } = options;
  const all = (names: string | Iterable<string> | undefined, target: string | undefined): Routes['pairs'] =>
    target === undefined
      ? []
      : Array.from(typeof names === 'string' ? [names] : (names ?? []), (name) => [name, target]);
  switch (type) {
    case 'rename_field':
      return [...(fields as ReadonlyMap<string, string>)];
    case 'json_parse':
    case 'json_encode':
    case 'split':
    case 'join':
      return all(field ?? (fields as readonly string[]), into);
    case 'lookup':
      return options.source === undefined ? [] : [...options.add!];
    case 'coalesce':
      return all(from, field);
    case 'unpivot':
      // An object's keys are data too. With no columns listed, any field may become the value.
      if (from !== undefined) return [...all(from, value_name), ...all(from, key_name)];
      return columns?.length ? all(columns, value_name) : undefined;
    case 'explode':
      return prefix === '' ? undefined : all(prefix, keysOfPattern(path!).join('.'));
    case 'custom':
      return lineage && [...lineage].flatMap(([name, inputs]) => all(inputs, name));
    default:
      return type === 'flatten' || IN_PLACE.includes(type) ? [] : undefined;
  }
}
