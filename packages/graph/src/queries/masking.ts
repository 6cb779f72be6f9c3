import { byId, groupBy } from '../model/collections.ts';
import type { Graph, Transfer } from '../model/model.ts';
import { namespacesIn, transfersOf } from '../model/transfers.ts';
import { type Place, placeKey } from './steps.ts';

/** `unknown`: a mask is on every known way in, but values may also have come in another way. */
export type Masking = 'masked' | 'unknown';

/** Says whether a column holds masked values. Undefined for one that no mask reaches, or that is in the clear. */
export function maskingIn(graph: Graph): (column: Place) => Masking | undefined {
  const datasets = byId(graph.datasets);
  const today = transfersOf(graph, (id) => namespacesIn(datasets.get(id)!));
  const earlier = (graph.earlierEdges ?? [])
    .filter(({ kind, emptiedAt }) => kind !== 'masked' && emptiedAt === undefined)
    .map((edge): Transfer => (edge.kind === 'renamed' ? edge : { ...edge, kind: 'unknown' }));
  if (!today.some(({ kind }) => kind === 'masked')) return () => undefined;
  const into = groupBy([...today, ...earlier], ({ to }) => to);
  return (start) => {
    const places = new Map([[placeKey(start), start]]);
    const kinds = new Set<Transfer['kind']>();
    for (const { dataset, column } of places.values()) {
      const ways = into.get(dataset)?.filter(({ toColumn = column }) => toColumn === column) ?? [];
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
