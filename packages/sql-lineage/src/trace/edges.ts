import type { CatalogRelation, QueryEdge } from '@faucet/core';
import type { ResTarget } from 'libpg-query';

export type Use = QueryEdge['subtype'];

export interface Edge {
  /** Identifies the input column within one trace. */
  readonly id: number;
  readonly relation: CatalogRelation;
  readonly column: string;
  readonly subtype: Use;
  readonly masking: boolean;
  /** The entries of select lists that computed something from it, innermost first. */
  readonly targets?: readonly ResTarget[];
}

/** One entry per input column and kind of use, however many routes lead there. So sets stay small. */
export type Edges = ReadonlyMap<string, Edge>;

export const NO_EDGES: Edges = new Map();

const STRENGTH: Partial<Record<Use, number>> = { IDENTITY: 1, TRANSFORMATION: 2, AGGREGATION: 3 };
const DATASET_USES: ReadonlySet<Use> = new Set(['FILTER', 'JOIN', 'GROUP_BY', 'SORT']);

const MOST_TARGETS = 8;

/** The first few are kept, and the last. */
function joinTargets(a: Edge['targets'], b: Edge['targets']): Edge['targets'] {
  if (a === undefined || b === undefined || a === b) return a ?? b;
  return [...new Set([...a, ...b])].filter((_, at, all) => at < MOST_TARGETS - 1 || at === all.length - 1);
}

const strengthOf = (use: Use): number => STRENGTH[use] ?? 0;
const stronger = (a: Use, b: Use): Use => (strengthOf(b) > strengthOf(a) ? b : a);

export const isDirect = (use: Use): boolean => strengthOf(use) > 0;
export const isDatasetWide = (edge: Edge): boolean => DATASET_USES.has(edge.subtype);

export function edgesOf(routes: Iterable<Edge>): Edges {
  const edges = new Map<string, Edge>();
  for (const edge of routes) {
    const key = `${edge.id} ${isDirect(edge.subtype) ? 'DIRECT' : edge.subtype}`;
    const known = edges.get(key);
    edges.set(
      key,
      known === undefined
        ? edge
        : {
            ...edge,
            subtype: stronger(known.subtype, edge.subtype),
            masking: known.masking && edge.masking,
            targets: joinTargets(known.targets, edge.targets),
          },
    );
  }
  return edges;
}

export function union(sets: readonly Edges[]): Edges {
  const distinct = [...new Set(sets)].filter((edges) => edges.size > 0);
  if (distinct.length <= 1) return distinct[0] ?? NO_EDGES;
  return edgesOf(distinct.flatMap((edges) => [...edges.values()]));
}

// A value carries the dataset-wide edges of its subqueries, so that they go if it is projected away.
// What is then done to the value does not change them.
function changeOwn(edges: Edges, change: (edge: Edge) => Edge): Edges {
  return edgesOf(Array.from(edges.values(), (edge) => (isDatasetWide(edge) ? edge : change(edge))));
}

/** The edges that result from putting these values to a use. */
export function usedAs(use: Use, values: readonly { readonly edges: Edges }[]): Edges {
  return changeOwn(union(values.map((value) => value.edges)), (edge) => {
    if (!isDirect(use)) return { ...edge, subtype: use };
    return isDirect(edge.subtype) ? { ...edge, subtype: stronger(edge.subtype, use) } : edge;
  });
}

export function masked(edges: Edges): Edges {
  return changeOwn(edges, (edge) => ({ ...edge, masking: true }));
}

export function computedBy(target: ResTarget, edges: Edges): Edges {
  return changeOwn(edges, (edge) => ({ ...edge, targets: joinTargets(edge.targets, [target]) }));
}

export function datasetWide(edges: Edges): Edges {
  return edgesOf([...edges.values()].filter(isDatasetWide));
}

/** Grows whenever another route adds to the set or changes an edge in it. */
export function weightOf(edges: Edges): number {
  let weight = 0;
  for (const edge of edges.values()) weight += strengthOf(edge.subtype) + (edge.masking ? 1 : 2);
  return weight;
}
