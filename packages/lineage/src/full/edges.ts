import type { Influence, Origin, QueryEdge } from '@faucet/core';
import { columnLineageFacet, type InputField, type Transformation } from '../events/facets.ts';
import type { Facet } from '../model/events.ts';
import { distinctTags, type Meaning, type Table } from './tables.ts';

type Subtype = QueryEdge['subtype'];

/** How a value is used. */
export interface Use {
  readonly subtype: Subtype;
  readonly masking: boolean;
  readonly description?: string;
}

export interface Edge extends Use {
  readonly table: Table;
  readonly column: string;
}

/** A column of the source's result or of a lookup, with the edges that lead to it. */
export interface TracedColumn extends Meaning {
  readonly edges: readonly Edge[];
}

const STRENGTH: Partial<Record<Subtype, number>> = { IDENTITY: 1, TRANSFORMATION: 2, AGGREGATION: 3 };
const SUBTYPE_OF_ORIGIN: Record<Origin['kind'], Subtype> = {
  identity: 'IDENTITY',
  extraction: 'TRANSFORMATION',
  transformation: 'TRANSFORMATION',
  aggregation: 'AGGREGATION',
  conditional: 'CONDITIONAL',
  window: 'WINDOW',
  join: 'JOIN',
};
/** Exploding is a join with the array's elements, as `unnest` is in SQL. */
const USE_OF_INFLUENCE: Record<Influence['kind'], Omit<Use, 'masking'>> = {
  filter: { subtype: 'FILTER' },
  join: { subtype: 'JOIN' },
  group: { subtype: 'GROUP_BY' },
  sort: { subtype: 'SORT' },
  explode: { subtype: 'JOIN', description: 'decides how many rows a record gives' },
};

const strengthOf = ({ subtype }: Use): number => STRENGTH[subtype] ?? 0;
export const isDirect = (use: Use): boolean => strengthOf(use) > 0;
const stronger = (a: Use, b: Use): Subtype => (strengthOf(b) > strengthOf(a) ? b : a).subtype;

export function useOf({ kind, masked }: Origin): Use {
  return { subtype: SUBTYPE_OF_ORIGIN[kind], masking: masked };
}

/** The edges to a field that has this origin, given those to the origin's column. */
export function edgesThrough(origin: Origin, edges: readonly Edge[]): Edge[] {
  const use = useOf(origin);
  return edges.map((edge) => {
    const masking = edge.masking || use.masking;
    const computed = [edge.description, origin.description].filter(Boolean).join('; ') || undefined;
    if (!isDirect(use)) return { ...edge, subtype: use.subtype, masking, description: computed };
    if (!isDirect(edge)) return { ...edge, masking, description: computed };
    // The keys of a computed value are not its input's.
    const hasPath = origin.path.length > 0 && edge.subtype === 'IDENTITY';
    const description = hasPath ? edge.column + origin.path.map(stepTo).join('') : computed;
    return { ...edge, subtype: stronger(edge, use), masking, description };
  });
}

function stepTo(key: string): string {
  return /^[\p{L}_][\p{L}\p{N}_]*$/u.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
}

export function edgesOfInfluence({ kind, masked = false }: Influence, edges: readonly Edge[]): Edge[] {
  return edges.map((edge) => ({
    ...edge,
    masking: edge.masking || masked,
    description: undefined,
    ...USE_OF_INFLUENCE[kind],
  }));
}

/** A description follows a value that is only ever copied; a tag follows it unless it is masked. */
export function inheritedMeaning(routes: readonly (readonly [Use, Meaning | undefined])[]): Meaning {
  const direct = routes.filter(([use]) => isDirect(use));
  const descriptions = new Set(
    direct.map(([use, from]) => (use.subtype === 'IDENTITY' ? from?.description : undefined)),
  );
  return {
    description: descriptions.size === 1 ? [...descriptions][0] : undefined,
    tags: distinctTags(direct.flatMap(([use, from]) => (use.masking ? [] : (from?.tags ?? [])))),
  };
}

export function columnLineageOf(
  fields: ReadonlyMap<string, readonly Edge[]>,
  dataset: readonly Edge[],
): Facet {
  return columnLineageFacet(
    new Map(Array.from(fields, ([name, edges]) => [name, inputFieldsOf(edges)])),
    dataset.length > 0 ? inputFieldsOf(dataset) : undefined,
  );
}

function inputFieldsOf(edges: readonly Edge[]): InputField[] {
  return groupsOf(edges, ({ table, column }) => JSON.stringify([table.namespace, table.name, column])).map(
    (routes) => {
      const { table, column } = routes[0]!;
      const transformations = groupsOf(routes, (edge) => (isDirect(edge) ? 'DIRECT' : edge.subtype)).map(
        combined,
      );
      return { namespace: table.namespace, name: table.name, field: column, transformations };
    },
  );
}

/** Several routes from one column, as one: the strongest wins, and it masks only if all do. */
function combined(routes: readonly Use[]): Transformation {
  const strongest = routes.reduce((a, b) => (strengthOf(b) > strengthOf(a) ? b : a));
  const descriptions = new Set(routes.flatMap(({ description }) => description ?? []));
  return {
    type: isDirect(strongest) ? 'DIRECT' : 'INDIRECT',
    subtype: strongest.subtype,
    description: [...descriptions].join(', ') || undefined,
    masking: routes.every(({ masking }) => masking),
  };
}

function groupsOf<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[][] {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.get(key)?.push(item) === undefined) groups.set(key, [item]);
  }
  return [...groups.values()];
}
