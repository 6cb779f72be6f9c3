import { ANY_KEY, didYouMean, foldedName, keysOfPattern, LIMITS, type Naming } from '@faucet/core';

/** One entry of `fields`. */
export class Pattern {
  readonly keys: readonly string[];
  readonly foldedKeys: readonly string[];
  /** It ends in `[]`, so it means the elements of a list and not the list. */
  readonly meansElements: boolean;
  hasMatched = false;
  /** How many of its keys the records have matched at most, and the question for a key close to the next one. */
  depth = 0;
  slip: string | undefined;

  constructor(readonly text: string) {
    this.keys = keysOfPattern(text);
    this.foldedKeys = this.keys.map(foldedName);
    this.meansElements = /\[\*?\]$/.test(text);
  }
}

/** How far a pattern has got. */
interface Progress {
  readonly pattern: Pattern;
  readonly depth: number;
  /** The last key was not spelt as the pattern spells it. */
  readonly isLookalike: boolean;
}

type InnerKeys = ReadonlyMap<string, readonly string[]>;

const isIndex = (key: string): boolean => key === ANY_KEY || /^\d+$/.test(key);

/** A place in a record, with the patterns that end there and those that go on below it. */
export class Position {
  readonly ending: readonly Progress[];
  readonly open: readonly Progress[];
  /** The patterns that end here all mean the elements of a list. */
  readonly meansElements: boolean;
  /** An open pattern tells the elements of a list apart. */
  readonly hasIndex: boolean;
  readonly #byKey = new Map<string, Position | undefined>();

  private constructor(
    all: readonly Progress[],
    /** The keys that lead here. Undefined below an index, where they do not say which element. */
    readonly path: readonly string[] | undefined,
    private readonly kept: ReadonlySet<string>,
    /** By folded name, the keys that explode made inside a field, and those that each stands for. */
    private readonly innerKeys: InnerKeys,
  ) {
    this.ending = all.filter(({ pattern, depth }) => depth >= pattern.keys.length);
    this.open = all.filter(({ pattern, depth }) => depth < pattern.keys.length);
    this.meansElements = this.ending.every(({ pattern }) => pattern.meansElements);
    this.hasIndex = this.open.some(({ pattern, depth }) => isIndex(pattern.keys[depth]!));
  }

  static ofRecord(patterns: readonly Pattern[], kept: readonly string[], innerKeys: InnerKeys): Position {
    const starts = patterns.map((pattern) => ({ pattern, depth: 0, isLookalike: false }));
    return new Position(starts, [], new Set(kept), innerKeys);
  }

  /** Undefined if no pattern leads to that key. */
  below(key: string): Position | undefined {
    const known = this.#byKey.get(key);
    if (known !== undefined || this.#byKey.has(key)) return known;
    // Objects keyed by id would otherwise fill the memory.
    if (this.#byKey.size > LIMITS.columns) this.#byKey.clear();
    const next = this.open.flatMap((progress) => this.#advanced(progress, key));
    const inner = this.innerKeys.size > 0 && !this.kept.has(key) && this.innerKeys.get(foldedName(key));
    if (inner) next.push(...this.#along(inner));
    const position =
      next.length === 0
        ? undefined
        : new Position(next, this.path && [...this.path, key], this.kept, this.innerKeys);
    if (position === undefined) this.#noteSlip(key);
    this.#byKey.set(key, position);
    return position;
  }

  /** As `below`, for a field that a pattern may also name by one of its aliases. */
  belowAny(key: string, aliases: readonly Alias[] | undefined): Position | undefined {
    const own = this.below(key);
    if (aliases === undefined || this.kept.has(key)) return own;
    const others = aliases.flatMap(({ path, isLookalike }) => {
      let at: Position | undefined = this;
      const ended: Progress[] = [];
      for (const each of path) {
        at = at?.below(each);
        ended.push(...(at?.ending ?? []));
      }
      return [...ended, ...(at?.open ?? [])].map((each) => (isLookalike ? { ...each, isLookalike } : each));
    });
    if (others.length === 0) return own;
    const all = [...(own?.ending ?? []), ...(own?.open ?? []), ...others];
    return new Position(all, [key], this.kept, this.innerKeys);
  }

  /** A pattern that ends on the way covers all below it. */
  #along(keys: readonly string[]): readonly Progress[] {
    return keys.reduce(
      (all, key) =>
        all.flatMap((each) => (each.depth < each.pattern.keys.length ? this.#advanced(each, key) : [each])),
      this.open,
    );
  }

  /** A pattern goes through a list whether or not it has `[]` there. */
  element(index: number): Position {
    if (!this.hasIndex) return this;
    const next = this.open.flatMap((progress) => {
      const key = progress.pattern.keys[progress.depth];
      const isChosen = key === ANY_KEY || key === String(index);
      return isChosen
        ? [progress, { ...progress, depth: progress.depth + 1, isLookalike: false }]
        : [progress];
    });
    return new Position(next, undefined, this.kept, this.innerKeys);
  }

  /** One key may stand for several of a pattern's, as `a.b` does in a CSV header and `a__b` after flatten. */
  #advanced({ pattern, depth }: Progress, key: string): Progress[] {
    const { text, keys, foldedKeys } = pattern;
    if (depth === 0 && key === text) return [{ pattern, depth: keys.length, isLookalike: false }];
    if (keys[depth] === ANY_KEY) return [{ pattern, depth: depth + 1, isLookalike: false }];
    const folded = foldedName(key);
    for (let end = depth + 1; end <= keys.length; end++) {
      if (foldedKeys.slice(depth, end).join('') !== folded) continue;
      const isLookalike = key !== keys.slice(depth, end).join('.');
      return isLookalike && this.kept.has(key) ? [] : [{ pattern, depth: end, isLookalike }];
    }
    return [];
  }

  #noteSlip(key: string): void {
    for (const { pattern, depth } of this.open) {
      if (pattern.hasMatched || depth < pattern.depth || this.kept.has(key)) continue;
      pattern.slip =
        (depth === pattern.depth ? pattern.slip : undefined) ?? didYouMean(pattern.keys[depth]!, [key]);
      pattern.depth = depth;
    }
  }
}

/** Another path by which a masking step may name a field. */
export interface Alias {
  readonly path: readonly string[];
  /** The field is only spelt like one that got this name. */
  readonly isLookalike: boolean;
  /** The numbers of the records that it holds for, where others have another field of the same name. */
  readonly records?: ReadonlySet<number>;
}

/** By field: the objects that earlier steps took it out of, and the new names of its other spellings. */
export function aliasesOf(namings: readonly Naming[]): Map<string, Alias[]> {
  const aliases = new Map<string, Alias[]>();
  for (const { fields = [], places, lookalikes = [], renames = new Map<string, string>() } of namings) {
    for (const [name, other] of lookalikes)
      aliases.set(name, [...(aliases.get(name) ?? []), { path: [other], isLookalike: true }]);
    const before = new Map(aliases);
    const folded = Array.from(renames, ([old, name]) => [foldedName(old), name] as const);
    const renamed = ([first, ...rest]: readonly string[], isLookalike: boolean): Alias[] =>
      folded
        .filter(([old]) => old === foldedName(first!))
        .map(([, name]) => ({ path: [name, ...rest], isLookalike }));
    const counts = new Map<string, number>();
    for (const { from, column } of fields) {
      aliases.delete(from[0]!);
      counts.set(column.field.name, (counts.get(column.field.name) ?? 0) + 1);
    }
    for (const { from, column } of fields) {
      let found = (before.get(from[0]!) ?? []).flatMap((alias): Alias[] => [
        { ...alias, path: [...alias.path, ...from.slice(1)] },
        ...renamed(alias.path, alias.isLookalike).map((each) => ({ ...alias, ...each })),
      ]);
      if (from.length > 1) found.push({ path: from, isLookalike: false });
      else if (!renames.has(from[0]!)) found.push(...renamed(from, true));
      const { name } = column.field;
      if (found.length > 0 && counts.get(name)! > 1) {
        const own = Array.from(places!.numbers).filter((_, row) => !column.cells.isAbsent(row));
        found = found.map((alias) => ({
          ...alias,
          records: new Set(own.filter((number) => alias.records?.has(number) ?? true)),
        }));
      }
      if (found.length > 0) aliases.set(name, [...(aliases.get(name) ?? []), ...found]);
    }
  }
  return aliases;
}
