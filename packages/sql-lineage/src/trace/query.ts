import {
  type CatalogRelation,
  type QueryEdge,
  type QueryLineage,
  quoted,
  type SqlCatalog,
} from '@faucet/core';
import { parseSelect } from '../parser.ts';
import { Unresolved, withinStack } from '../unresolved.ts';
import { datasetWide, type Edge, edgesOf, isDatasetWide, isDirect, union } from './edges.ts';
import { lookUpNames } from './lookups.ts';
import type { QueryText } from './query-text.ts';
import { type Dialect, type Notes, newNotes, type Trace } from './scope.ts';
import { traceSelect } from './select.ts';
import { CONSTANT, type Column, castGap, computed, shapeOfType, type Table } from './values.ts';

/** A second or two of work. Only contrived queries, such as deeply nested recursive ones, get near it. */
const MOST_STEPS = 2_000_000;

function systemColumn(name: string): Column {
  const gap = `The system column ${quoted(name)} has no edges: it is not part of a table's schema.`;
  return { ...CONSTANT, name, hidden: true, gap };
}

/** Gives each stored column one identity for a whole trace, and counts its work. */
export function newLedger(
  dialect: Pick<Dialect, 'fold' | 'systemColumns' | 'rowIds'>,
): Pick<Trace, 'columnsOf' | 'spend'> {
  const known = new Map<CatalogRelation, Column[]>();
  let nextId = 0;
  let spent = 0;

  function storedColumns(relation: CatalogRelation): Column[] {
    const stored = relation.columns.map(({ name, type, fields, hasOwnCast }) => ({
      name: dialect.fold(name),
      gap: hasOwnCast ? castGap({ type }) : undefined,
      shape: shapeOfType({ type, fields: fields?.map(dialect.fold) }),
      edges: edgesOf([{ id: nextId++, relation, column: name, subtype: 'IDENTITY', masking: false }]),
    }));
    if (relation.kind !== 'table') return stored;
    const byName = new Map(relation.columns.map(({ name }, index) => [name, stored[index]!]));
    const columns = stored.map((column, index) => {
      const sources = relation.columns[index]!.generatedFrom?.flatMap((name) => byName.get(name) ?? []);
      return sources ? { ...column, edges: union([column.edges, computed(sources).edges]) } : column;
    });
    const rowIds = (dialect.rowIds ?? [])
      .filter((name) => !columns.some((column) => column.name === name))
      .map((name) => ({ ...(byName.get(relation.rowId!) ?? CONSTANT), name, hidden: true }));
    return [...columns, ...rowIds, ...dialect.systemColumns.map(systemColumn)];
  }

  return {
    columnsOf(relation: CatalogRelation): Column[] {
      if (!known.has(relation)) known.set(relation, storedColumns(relation));
      return known.get(relation)!;
    },
    spend(steps: number): void {
      spent += steps;
      if (spent > MOST_STEPS) throw new Unresolved('it is too complex', 'LIMIT_EXCEEDED');
    },
  };
}

function published({ relation, column, subtype, masking, targets = [] }: Edge, text: QueryText): QueryEdge {
  const description = [...new Set(targets.map((each) => text.expressionOf(each)))].join('; ') || undefined;
  return { relation, column, type: isDirect(subtype) ? 'DIRECT' : 'INDIRECT', subtype, masking, description };
}

/** Traces SQL in PostgreSQL's syntax, with names meaning what they do in the dialect. */
export async function traceQuery(
  text: QueryText,
  catalog: SqlCatalog,
  dialect: Dialect,
): Promise<QueryLineage> {
  const statement = await parseSelect(text.parsed);
  const lookups = await lookUpNames(statement, catalog);
  const trace: Trace = { ...newLedger(dialect), dialect, lookups, subqueryNames: new Map() };
  const notes = newNotes();
  return lineageOf(
    withinStack(() => traceSelect(statement, { trace, notes, items: [] })),
    notes,
    text,
  );
}

export function lineageOf({ columns, influences }: Table, notes: Notes, text: QueryText): QueryLineage {
  const dataset = union([influences, ...columns.map((column) => datasetWide(column.edges))]);
  return {
    relations: [...notes.relations],
    columns: columns.map(({ edges }) =>
      [...edges.values()].filter((edge) => !isDatasetWide(edge)).map((edge) => published(edge, text)),
    ),
    dataset: [...dataset.values()].map((edge) => published({ ...edge, targets: [] }, text)),
    gaps: [...notes.gaps],
  };
}
