import { groupBy } from '../model/collections.ts';
import { once } from '../model/memo.ts';
import type { ColumnEdge, Graph, Transfer } from '../model/model.ts';
import { transfersAt, unseenTransfers } from '../model/transfers.ts';
import { type Place, placeKey } from './steps.ts';

/** `unknown`: a mask is on every known way in, but values may also have come in another way. */
export type Masking = 'masked' | 'unknown';

const hasMask = once((edges: readonly ColumnEdge[]) =>
  edges.some(({ kind, masked }) => masked && kind === 'direct'),
);

/** Says whether a column holds masked values. Undefined for one that no mask reaches, or that is in the clear. */
export function maskingIn(graph: Graph): (column: Place) => Masking | undefined {
  if (!hasMask(graph.columnEdges)) return () => undefined;
  const earlier = (graph.earlierEdges ?? [])
    .filter(({ kind, emptiedAt }) => kind !== 'masked' && emptiedAt === undefined)
    .map((edge): Transfer => (edge.kind === 'renamed' ? edge : { ...edge, kind: 'unknown' }));
  const others = groupBy([...unseenTransfers(graph), ...earlier], ({ to }) => to);
  const known = new Map<string, Transfer[]>();
  const into = (id: string): Transfer[] =>
    known.get(id) ?? known.set(id, [...transfersAt(graph, 'to', id), ...(others.get(id) ?? [])]).get(id)!;
  return (start) => {
    const places = new Map([[placeKey(start), start]]);
    const kinds = new Set<Transfer['kind']>();
    for (const { dataset, column } of places.values()) {
      const ways = into(dataset).filter(({ toColumn = column }) => toColumn === column);
      if (ways.length === 0) return undefined;
      for (const { kind, from, fromColumn = column } of ways) {
        kinds.add(kind);
        if (kind !== 'clear' && kind !== 'renamed') continue;
        const source = { dataset: from!, column: fromColumn };
        places.set(placeKey(source), source);
      }
    }
    if (!kinds.has('masked')) return undefined;
    return kinds.has('unknown') ? 'unknown' : 'masked';
  };
}
