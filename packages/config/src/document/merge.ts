import { childOf, type Entry, type MapNode, type Node, stringOf, without } from './nodes.ts';

/** Maps merge key by key; lists, scalars and null replace. */
export function deepMerge(base: Node | undefined, overlay: Node): Node {
  if (overlay.kind !== 'map') return overlay;
  if (base?.kind === 'broken') return base;
  if (base?.kind !== 'map') return overlay;
  const kept = changesType(base, overlay) ? { ...without(base, 'config'), at: overlay.at } : base;
  const entries = new Map<string, Entry>(
    Array.from(kept.entries, ([name, entry]) => [name, { ...entry, depth: (entry.depth ?? 0) + 1 }]),
  );
  for (const [name, { key, value }] of overlay.entries) {
    entries.set(name, { key, value: deepMerge(childOf(kept, name), value) });
  }
  return { ...kept, entries };
}

/** The keys of a merged map that come from layers under the one that set `key`. */
export function keysUnder({ entries }: MapNode, key: string): string[] {
  const depth = entries.has(key) ? (entries.get(key)!.depth ?? 0) : Infinity;
  return [...entries.keys()].filter((name) => (entries.get(name)!.depth ?? 0) > depth);
}

/** The config of one `{type, config}` is of no use to another type. */
function changesType(base: Node, overlay: Node): boolean {
  const type = stringOf(childOf(overlay, 'type'));
  return (
    type !== undefined && childOf(base, 'config') !== undefined && type !== stringOf(childOf(base, 'type'))
  );
}
