/** Stands for a path in the `dataset` of an origin that is a field of a child's parent record. */
export const PARENT_RECORD = '\0parent';

/** One input column that a field was made from, and how. */
export interface Origin {
  readonly column: string;
  /** The lookup file that the column is from, as configured, or PARENT_RECORD. Absent for the source. */
  readonly dataset?: { readonly path: string };
  /** The keys below the column that the value was taken from; empty for the whole of it. */
  readonly path: readonly string[];
  /**
   * Direct: the column as it came, the part of it at `path` as it came, or something computed from that
   * in one row or in many. Indirect: it only decides the value, as a condition, a lookup's key or a window's order.
   */
  readonly kind: 'identity' | 'extraction' | 'transformation' | 'aggregation' | IndirectKind;
  /** Whether every route from the column passed something that hides its value. */
  readonly masked: boolean;
  /** Set for a copy in which only some parts were masked or dropped: the keys that lead to each, through any lists. */
  readonly maskedParts?: readonly (readonly string[])[];
  /** The SQL expressions that the value passed through, with no literal. */
  readonly description?: string;
}

export type IndirectKind = 'conditional' | 'join' | 'window';

/** An input column that decides which rows there are, without being their value. */
export interface Influence {
  readonly column: string;
  /** As in an origin. */
  readonly dataset?: { readonly path: string };
  /** Which rows stay, how many rows each one becomes, which rows of a lookup they meet, their groups or their order. */
  readonly kind: 'filter' | 'explode' | 'join' | 'group' | 'sort';
  /** It decides only through a digest or a count. */
  readonly masked?: boolean;
}

export function originOf(column: string): Origin[] {
  return [{ column, path: [], kind: 'identity', masked: false }];
}

export function isIndirect({ kind }: Origin): boolean {
  return kind === 'conditional' || kind === 'join' || kind === 'window';
}

/** The origins of a value computed from one with these origins. */
export function computedFrom(
  origins: readonly Origin[],
  kind: 'transformation' | 'aggregation' = 'transformation',
): Origin[] {
  return origins.map((origin) =>
    isIndirect(origin) || origin.kind === 'aggregation' ? origin : { ...withoutParts(origin), kind },
  );
}

function withoutParts({ maskedParts, ...origin }: Origin): Origin {
  return origin;
}

/** The origins of a value that stands in for, and hides, one with these origins. */
export function maskedFrom(origins: readonly Origin[]): Origin[] {
  return computedFrom(origins).map((origin) => ({ ...origin, masked: true }));
}

/** The origins of a value with these parts masked. It does not count as masked, but a part taken from it may. */
export function partlyMaskedFrom(
  origins: readonly Origin[],
  parts: readonly (readonly string[])[],
): Origin[] {
  return origins.map((origin) =>
    keepsKeys(origin)
      ? { ...origin, kind: 'transformation', maskedParts: [...(origin.maskedParts ?? []), ...parts] }
      : origin,
  );
}

/** The keys of a computed value need not be the source's. */
function keepsKeys(origin: Origin): boolean {
  if (isIndirect(origin) || origin.kind === 'aggregation') return false;
  return origin.kind !== 'transformation' || origin.maskedParts !== undefined;
}

/** The origins of the part at `path` of a value with these origins. */
export function extractedFrom(origins: readonly Origin[], path: readonly string[]): Origin[] {
  return origins.map((origin): Origin => {
    if (!keepsKeys(origin)) return origin;
    const extracted = { ...withoutParts(origin), path: [...origin.path, ...path] };
    const maskedParts = (origin.maskedParts ?? [])
      .filter((part) => path.every((key, depth) => depth >= part.length || key === part[depth]))
      .map((part) => part.slice(path.length));
    if (maskedParts.length === 0) return { ...extracted, kind: 'extraction' };
    const isAllMasked = maskedParts.some((rest) => rest.length === 0);
    return isAllMasked ? { ...extracted, masked: true } : { ...extracted, maskedParts };
  });
}

/** The origins of a value that one with these origins decides, without being part of it. */
export function decidedBy(origins: readonly Origin[], kind: IndirectKind): Origin[] {
  return mergeOrigins(origins.map((origin) => (isIndirect(origin) ? origin : { ...origin, kind })));
}

/** The origins of a value that came by any of several routes. An indirect one stays beside a direct one. */
export function mergeOrigins(...routes: readonly (readonly Origin[])[]): Origin[] {
  const merged = new Map<string, Origin>();
  for (const origin of routes.flat()) {
    const role = isIndirect(origin) ? origin.kind : 'direct';
    const place = JSON.stringify([origin.dataset?.path, origin.column, origin.path, role]);
    const known = merged.get(place) ?? origin;
    const mixed = [known.kind, origin.kind].includes('aggregation') ? 'aggregation' : 'transformation';
    const kind = known.kind === origin.kind ? known.kind : mixed;
    // A part that one route masked may have come in the clear by the other.
    const common = known === origin ? origin : withoutParts(origin);
    merged.set(place, { ...common, kind, masked: known.masked && origin.masked });
  }
  return [...merged.values()];
}

export function mergeInfluences(...lists: readonly (readonly Influence[])[]): Influence[] {
  const keyOf = ({ kind, dataset, column, masked = false }: Influence): string =>
    JSON.stringify([kind, dataset?.path, column, masked]);
  return [...new Map(lists.flat().map((each) => [keyOf(each), each])).values()];
}
