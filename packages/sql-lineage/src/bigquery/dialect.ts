import { wordSet } from '@faucet/core/basics/sql-tokens.ts';
import type { ColumnRef } from 'libpg-query';
import { stringsOf } from '../trace/nodes.ts';
import {
  allColumns,
  columnIn,
  type Dialect,
  fieldOf,
  nearest,
  rangeIn,
  read,
  type Scope,
  wholeRange,
} from '../trace/scope.ts';
import { type Column, columnOf, fieldsOf, noColumn, type Value } from '../trace/values.ts';
import { implicitName } from '../translation/steps.ts';
import type { Exceptions } from '../translation/translate.ts';

/** A path starts at a table's alias or else at a column, and goes on through struct fields. */
function valueAt(path: readonly string[], scope: Scope): Value {
  const [name, next] = path as [string, string | undefined];
  const start = nearest(scope, (level): [Value, number] | undefined => {
    const range = rangeIn(level, { name });
    if (range === undefined) {
      const column = columnIn(level, name);
      return column && [read(column, scope), 1];
    }
    if (next === undefined || range.isScalar) return [wholeRange(range), 1];
    return [read(columnOf(range.columns, next), scope), 2];
  });
  const [value, used] = start ?? noColumn(name);
  return path.slice(used).reduce((whole, field) => fieldOf(whole, field, scope), value);
}

function expand({ fields = [] }: ColumnRef, scope: Scope, exceptions: Exceptions): Column[] | undefined {
  const last = fields.at(-1)!;
  const star = 'String' in last ? last.String.sval! : '*';
  if (!star.startsWith('*')) return undefined;
  const columns =
    fields.length === 1 ? allColumns(scope) : fieldsOf(valueAt(stringsOf(fields.slice(0, -1)), scope));
  const excepted = new Set(star === '*' ? [] : exceptions[Number(star.slice(1))]);
  return columns.filter((column) => !excepted.has(column.name));
}

export function bigQueryDialect(exceptions: Exceptions): Dialect {
  return {
    fold: (name) => name.toLowerCase(),
    systemColumns: ['_partitiontime', '_partitiondate', '_table_suffix', '_file_name'],
    masks: wordSet('count countif approx_count_distinct md5 sha1 sha256 sha512 farm_fingerprint'),
    aliasesComeFirst: true,
    valueOf: (reference, scope) => valueAt(stringsOf(reference.fields), scope),
    expand: (reference, scope) => expand(reference, scope, exceptions),
    nameOf: implicitName,
  };
}
