import { foldedName, isList, isMap, type PlannedRow, stringifyJson, type Value } from '@faucet/core';
import { MASKING_TRANSFORMS, routesOf, startsOf } from './sensitive-fields.ts';

const DIGEST = /^(?:[0-9a-f]{64}|[\w+/]{43}=)$/i;

interface FieldMask {
  /** Such as `hash:email`. Letters store it. */
  readonly id: string;
  readonly type: string;
  readonly field: string;
  readonly mask?: Value;
  readonly keep: readonly string[];
}

/** A hash with `into` keeps the original, and so masks nothing. */
function masksOf({ transforms }: PlannedRow): FieldMask[] {
  return transforms.flatMap(({ definition: { type }, options }) => {
    if (!MASKING_TRANSFORMS.includes(type)) return [];
    const { fields, into, mask, keep } = options as FieldMask & { fields: string[]; into?: string };
    if (into !== undefined && !fields.includes(into)) return [];
    const except = keep.length > 0 ? ` keep:${keep.join(',')}` : '';
    return fields.map((field) => ({ id: `${type}:${field}${except}`, type, field, mask, keep }));
  });
}

export function maskIdsOf(row: PlannedRow): string[] {
  return masksOf(row).map(({ id }) => id);
}

/**
 * Whether a payload from after the transforms may have a clear value that the row now masks. `passed` lists the masks
 * that it went through. For any other mask, and for an older letter with no list, its values must show it.
 */
export function escapesMask(payload: Value, passed: readonly string[] | undefined, row: PlannedRow): boolean {
  return masksOf(row).some(({ id, type, field, mask, keep }) => {
    if (passed?.includes(id)) return false;
    const { pairs, spreads, leadAnywhere } = routesOf(row);
    const names = new Set([foldedPath(field)]);
    for (const name of names)
      for (const [one, other] of pairs.flatMap((pair) => [pair, pair.toReversed()])) {
        const start = foldedPath(one!);
        // A name such as `a` that is renamed `ab` would otherwise grow without end.
        if (name.startsWith(start) && names.size <= 4 * pairs.length)
          names.add(foldedPath(other!) + name.slice(start.length));
      }
    const isNamed = (path: string): boolean =>
      names.has(path) || (spreads && path !== '' && [...names].some((name) => path.startsWith(name)));
    const isMasked = (value: Value): boolean =>
      value === null ||
      (type === 'redact' && stringifyJson(value) === stringifyJson(mask!)) ||
      (type === 'hash' && passed === undefined && typeof value === 'string' && DIGEST.test(value)) ||
      (isList(value) && value.every(isMasked));
    const valuesIn = (value: Value, path: string): Value[] => {
      if (isNamed(path)) return [value];
      if (isList(value)) return value.flatMap((item) => valuesIn(item, path));
      if (isMap(value))
        return [...value].flatMap(([key, member]) =>
          keep.includes(key) ? [] : valuesIn(member, path + foldedName(key)),
        );
      // Text on the way to the field may be JSON that holds it.
      const isOnTheWay = typeof value === 'string' && [...names].some((name) => name.startsWith(path));
      return isOnTheWay && /[:=>]/.test(value) ? [value] : [];
    };
    const values = valuesIn(payload, '');
    return !values.every(isMasked) || (leadAnywhere && values.every((value) => value === null));
  });
}

function foldedPath(text: string): string {
  return startsOf(text).at(-1) ?? '';
}
