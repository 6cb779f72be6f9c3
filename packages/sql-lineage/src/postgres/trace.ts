import { type QueryLineage, quoted, type SqlCatalog } from '@faucet/core';
import { wordSet } from '@faucet/core/basics/sql-tokens.ts';
import type { ColumnRef, Node } from 'libpg-query';
import { dotted, kindOf, type NodeKind, nameOfParts, stringsOf } from '../trace/nodes.ts';
import { traceQuery } from '../trace/query.ts';
import { QueryText } from '../trace/query-text.ts';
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
  const text = new QueryText(sql, 'postgres');
  return traceQuery(text, catalog, POSTGRES).catch((thrown: unknown) => Promise.reject(text.placed(thrown)));
}

const UNNAMED = '?column?';

const KEYWORD_NAMES: Partial<Record<NodeKind, string>> = {
  A_ArrayExpr: 'array',
  RowExpr: 'row',
  CoalesceExpr: 'coalesce',
  GroupingFunc: 'grouping',
  XmlSerialize: 'xmlserialize',
  JsonParseExpr: 'json',
  JsonScalarExpr: 'json_scalar',
  JsonSerializeExpr: 'json_serialize',
  JsonObjectConstructor: 'json_object',
  JsonArrayConstructor: 'json_array',
  JsonObjectAgg: 'json_objectagg',
  JsonArrayAgg: 'json_arrayagg',
};

const lastName = (parts: readonly Node[] = []): string | undefined =>
  stringsOf(parts.filter((part) => 'String' in part)).at(-1);

/** SVFOP_LOCALTIME_N is `localtime`, IS_XMLFOREST is `xmlforest`, JSON_VALUE_OP is `json_value`. */
const keywordOf = (operation = ''): string => operation.replace(/^(SVFOP|IS)_|_(N|OP)$/g, '').toLowerCase();

/** A name that survives a cast or a CASE around the expression. */
function firmName(node: Node | undefined, scope: Scope): string | undefined {
  if (node === undefined) return undefined;
  if ('ColumnRef' in node) return lastName(node.ColumnRef.fields);
  if ('FuncCall' in node) return lastName(node.FuncCall.funcname);
  if ('A_Indirection' in node) {
    return lastName(node.A_Indirection.indirection) ?? firmName(node.A_Indirection.arg, scope);
  }
  if ('TypeCast' in node) return firmName(node.TypeCast.arg, scope);
  if ('CollateClause' in node) return firmName(node.CollateClause.arg, scope);
  if ('CaseExpr' in node) return firmName(node.CaseExpr.defresult, scope);
  if ('A_Expr' in node) return node.A_Expr.kind === 'AEXPR_NULLIF' ? 'nullif' : undefined;
  if ('MinMaxExpr' in node) return keywordOf(node.MinMaxExpr.op);
  if ('SQLValueFunction' in node) return keywordOf(node.SQLValueFunction.op);
  if ('JsonFuncExpr' in node) return keywordOf(node.JsonFuncExpr.op);
  if ('XmlExpr' in node) return node.XmlExpr.op === 'IS_DOCUMENT' ? undefined : keywordOf(node.XmlExpr.op);
  if (!('SubLink' in node)) return KEYWORD_NAMES[kindOf(node)];
  const { subLinkType } = node.SubLink;
  if (subLinkType === 'EXPR_SUBLINK') return scope.trace.subqueryNames.get(node.SubLink);
  if (subLinkType === 'ARRAY_SUBLINK') return 'array';
  return subLinkType === 'EXISTS_SUBLINK' ? 'exists' : undefined;
}

function fallbackName(node: Node): string | undefined {
  if ('TypeCast' in node) return lastName(node.TypeCast.typeName?.names);
  if ('CollateClause' in node) return fallbackName(node.CollateClause.arg!);
  if ('A_Indirection' in node) return fallbackName(node.A_Indirection.arg!);
  return 'CaseExpr' in node ? 'case' : undefined;
}

/** What PostgreSQL calls a result column that has no alias. An outer query can use that name. */
function implicitName(node: Node, scope: Scope): string {
  return firmName(node, scope) ?? fallbackName(node) ?? UNNAMED;
}
