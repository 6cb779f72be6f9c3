import type { ColumnRef } from 'libpg-query';
import { wordSet } from '../text/tokens.ts';
import { stringsOf } from '../trace/nodes.ts';
import { allColumns, columnIn, type Dialect, nearest, rangeIn, read, type Scope } from '../trace/scope.ts';
import { type Column, findColumn, noColumn, type Value, visible } from '../trace/values.ts';
import { implicitName } from '../translation/steps.ts';

/** A name is a column, with or without its table, and never a row or a field. */
function columnAt({ fields }: ColumnRef, scope: Scope): Value {
  const [name, table] = stringsOf(fields).reverse() as [string, string | undefined];
  const column = nearest(scope, (level) =>
    table === undefined
      ? columnIn(level, name)
      : findColumn([rangeIn(level, { name: table })?.columns ?? []], name),
  );
  return read(column ?? noColumn(name), scope);
}

function expand({ fields = [] }: ColumnRef, scope: Scope): Column[] | undefined {
  if (!('A_Star' in fields.at(-1)!)) return undefined;
  const name = stringsOf(fields.slice(0, -1)).at(-1);
  return name === undefined
    ? allColumns(scope)
    : visible((rangeIn(scope, { name }) ?? noColumn(name)).columns);
}

export function engineDialect(aliasesComeFirst: boolean): Dialect {
  return {
    fold: (name) => name.toLowerCase(),
    systemColumns: [],
    masks: wordSet('count md5 sha sha1 sha2'),
    aliasesComeFirst,
    valueOf: columnAt,
    expand,
    nameOf: implicitName,
  };
}
