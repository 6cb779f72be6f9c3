import { type QueryLineage, quoted, type SqlCatalog } from '@faucet/core';
import { wordSet } from '@faucet/core/basics/sql-tokens.ts';
import type { ColumnRef, Node } from 'libpg-query';
import { dotted, nameOfParts, stringsOf } from '../trace/nodes.ts';
import { traceQuery } from '../trace/query.ts';
import {
  allColumns,
  columnIn,
  type Dialect,
  nearest,
  type Range,
  rangeIn,
  read,
  type Scope,
  wholeRange,
} from '../trace/scope.ts';
import { type Column, columnOf, noColumn, type Value, visible } from '../trace/values.ts';
import { checkSize, Unresolved } from '../unresolved.ts';
import { implicitName } from './column-names.ts';

function rangeNamed(qualifier: readonly Node[], scope: Scope): Range {
  const name = nameOfParts(stringsOf(qualifier));
  const range = nearest(scope, (level) => rangeIn(level, name));
  if (range === undefined) throw new Unresolved(`${quoted(dotted(name))} is not in a FROM clause`);
  return range;
}

/** A column, in this query or around it; failing that, a whole row. */
function unqualified(name: string, scope: Scope): Value {
  const column = nearest(scope, (level) => columnIn(level, name));
  if (column !== undefined) return read(column, scope);
  return wholeRange(nearest(scope, (level) => rangeIn(level, { name })) ?? noColumn(name));
}

function referencedValue({ fields = [] }: ColumnRef, scope: Scope): Value {
  const qualifier = fields.slice(0, -1);
  if ('A_Star' in fields.at(-1)!) return wholeRange(rangeNamed(qualifier, scope));
  const name = stringsOf(fields).at(-1)!;
  if (qualifier.length === 0) return unqualified(name, scope);
  return read(columnOf(rangeNamed(qualifier, scope).columns, name), scope);
}

function expand({ fields = [] }: ColumnRef, scope: Scope): Column[] | undefined {
  if (!('A_Star' in fields.at(-1)!)) return undefined;
  return fields.length === 1 ? allColumns(scope) : visible(rangeNamed(fields.slice(0, -1), scope).columns);
}

const POSTGRES: Dialect = {
  fold: (name) => name,
  systemColumns: ['ctid', 'xmin', 'xmax', 'cmin', 'cmax', 'tableoid'],
  masks: wordSet('count md5 sha224 sha256 sha384 sha512 digest hmac crypt'),
  aliasesComeFirst: false,
  valueOf: referencedValue,
  expand,
  nameOf: implicitName,
};

/** Where each column of a query's result comes from. Throws a FaucetError rather than guess. */
export async function tracePostgres(sql: string, catalog: SqlCatalog): Promise<QueryLineage> {
  checkSize(sql);
  return traceQuery(sql, catalog, POSTGRES);
}
