import { quoted } from '@faucet/core';
import type { CommonTableExpr, Node, WithClause } from 'libpg-query';
import { Unresolved } from '../unresolved.ts';
import { union, usedAs, weightOf } from './edges.ts';
import { selectOf, stringsOf, unwrap } from './nodes.ts';
import { addNotes, type Notes, newNotes, type Scope, within } from './scope.ts';
import { traceSelect } from './select.ts';
import { type Column, columnOf, computed, named, renamed, type Table } from './values.ts';

/** Adds what the CTE's own clauses say: its column names, SEARCH and CYCLE. */
function completed(table: Table, cte: CommonTableExpr, seenFromInside: boolean): Table {
  const columns = renamed(table.columns, stringsOf(cte.aliascolnames));
  const pick = (names: Node[] | undefined): Column[] =>
    stringsOf(names).map((name) => columnOf(columns, name));
  const added = (name: string | undefined, from: Column[]): Column[] =>
    name === undefined ? [] : [{ ...named(name, computed(from, 'unknown')), hidden: seenFromInside }];
  const { search_clause: search, cycle_clause: cycle } = cte;
  const cycleColumns = pick(cycle?.cycle_col_list);
  return {
    columns: [
      ...columns,
      ...added(search?.search_seq_column, pick(search?.search_col_list)),
      ...added(cycle?.cycle_mark_column, cycleColumns),
      ...added(cycle?.cycle_path_column, cycleColumns),
    ],
    influences: union([table.influences, usedAs('FILTER', cycleColumns)]),
  };
}

function weightOfTable({ columns, influences }: Table): number {
  return columns.reduce((sum, column) => sum + weightOf(column.edges), weightOf(influences));
}

/** Traces a CTE once, however often it is read. */
function cteReader(cte: CommonTableExpr, outer: Scope): (reader: Notes) => Table {
  const query = selectOf(cte.ctequery);
  const scope = { ...outer, notes: newNotes() };
  let state: 'waiting' | 'tracing' | 'seeding' | 'done' = 'waiting';
  let result: Table;
  /** What a reference to itself yields in this round. */
  let assumed: Table | undefined;

  function seed(): Table {
    if (state === 'seeding' || query.op !== 'SETOP_UNION') {
      throw new Unresolved(`${quoted(cte.ctename!)} refers to itself outside the second part of a UNION`);
    }
    state = 'seeding';
    const table = traceSelect(query.larg!, withCtes(query.withClause, scope));
    state = 'tracing';
    return table;
  }

  function traceToFixedPoint(): Table {
    let table = traceSelect(query, scope);
    while (assumed !== undefined && weightOfTable(table) > weightOfTable(assumed)) {
      assumed = table;
      table = traceSelect(query, scope);
    }
    return table;
  }

  return (reader) => {
    if (state === 'tracing' || state === 'seeding') {
      assumed ??= seed();
      return completed(assumed, cte, true);
    }
    if (state === 'waiting') {
      state = 'tracing';
      result = completed(traceToFixedPoint(), cte, false);
      state = 'done';
    }
    addNotes(reader, scope.notes);
    return result;
  };
}

export function withCtes(clause: WithClause | undefined, outer: Scope): Scope {
  if (clause === undefined) return outer;
  const ctes = new Map<string, (reader: Notes) => Table>();
  const scope = { ...within(outer, []), ctes };
  for (const node of clause.ctes ?? []) {
    const cte = unwrap('CommonTableExpr', node);
    const reader = cteReader(cte, scope);
    // Without RECURSIVE it sees only those before it, so it is traced before it or any later one is known.
    if (!clause.recursive) reader(newNotes());
    ctes.set(cte.ctename!, reader);
  }
  // In order, so that a long chain does not become a deep stack.
  if (clause.recursive) for (const reader of ctes.values()) reader(newNotes());
  return scope;
}
