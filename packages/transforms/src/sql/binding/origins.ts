// A query's column edges, as origins.
import {
  type CatalogRelation,
  computedFrom,
  decidedBy,
  FaucetError,
  type Field,
  type Influence,
  maskedFrom,
  mayBeNested,
  mergeInfluences,
  mergeOrigins,
  type Origin,
  type QueryEdge,
  type QueryLineage,
} from '@faucet/core';
import { traceDuckdbQuery } from '@faucet/sql-lineage';
import { fold } from '../analysis/names.ts';
import type { Session } from '../tables/session.ts';
import { columnNames, type Slot, type Table } from '../tables/slots.ts';

const INFLUENCES: Partial<Record<QueryEdge['subtype'], Influence['kind']>> = {
  FILTER: 'filter',
  JOIN: 'join',
  GROUP_BY: 'group',
  SORT: 'sort',
};

/** Undefined unless all of the query is understood. */
export async function trace(
  { analysis, connection }: Session,
  tables: readonly Table[],
): Promise<QueryLineage | undefined> {
  const relations = tables.map(({ slots }, index): CatalogRelation => {
    const columns = columnNames(slots).map((name, at) => ({
      name,
      type: mayBeNested(slots[at]!.field.type) ? 'JSON' : 'VARCHAR',
    }));
    return {
      database: 'memory',
      schema: String(index),
      name: tables[index]!.names[0] ?? '',
      kind: 'table',
      columns,
    };
  });
  try {
    const lineage = await traceDuckdbQuery(analysis.text, {
      relations: async (names) =>
        names.map(
          ({ name }) => relations[tables.findIndex((table) => table.names.map(fold).includes(fold(name)))],
        ),
      ask: async (sql) => Object.values((await connection.all<Record<string, string>>(sql))[0]!)[0]!,
    });
    return lineage.gaps.length === 0 && lineage.columns !== undefined ? lineage : undefined;
  } catch (thrown) {
    if (thrown instanceof FaucetError && ['NOT_SUPPORTED', 'LIMIT_EXCEEDED'].includes(thrown.code))
      return undefined;
    throw thrown;
  }
}

/** An edge, with the slot that it starts at. */
export interface SlotEdge extends QueryEdge {
  readonly slot: Slot;
}

export function withSlots(edges: readonly QueryEdge[], tables: readonly Table[]): SlotEdge[] {
  return edges.map((edge) => {
    const { schema, columns } = edge.relation;
    return {
      ...edge,
      slot: tables[Number(schema)]!.slots[columns.findIndex(({ name }) => name === edge.column)]!,
    };
  });
}

/** `fieldOf` gives a slot's field as the batch at hand has it. */
export function originsOf(edges: readonly SlotEdge[], fieldOf: (slot: Slot) => Field): Origin[] {
  return mergeOrigins(
    ...edges.map(({ slot, subtype, masking, description }) => {
      const own = fieldOf(slot).origins;
      const origins = masking ? maskedFrom(own) : own;
      if (subtype === 'IDENTITY') return origins;
      const used =
        subtype === 'CONDITIONAL' || subtype === 'WINDOW'
          ? decidedBy(origins, subtype === 'WINDOW' ? 'window' : 'conditional')
          : computedFrom(origins, subtype === 'AGGREGATION' ? 'aggregation' : 'transformation');
      return used.map((origin) => ({
        ...origin,
        description: [origin.description, description].filter(Boolean).join('; ') || undefined,
      }));
    }),
  );
}

export function influencesOf(edges: readonly SlotEdge[], fieldOf: (slot: Slot) => Field): Influence[] {
  return mergeInfluences(
    edges.flatMap(({ slot, subtype, masking }) =>
      fieldOf(slot).origins.map(({ column, dataset }) => ({
        column,
        ...(dataset && { dataset }),
        kind: INFLUENCES[subtype]!,
        ...(masking && { masked: true }),
      })),
    ),
  );
}
