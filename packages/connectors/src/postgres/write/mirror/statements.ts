import type { Step } from '@faucet/tables/write/mirror/dialect.ts';
import type { TableColumn } from '../../catalog/table.ts';
import { nameList, quoteName } from '../../connection/session.ts';

/** One step's rows in a staging table, whose text columns c0, c1 and so on hold the cells of `columns`. */
export interface StagedStep {
  readonly action: Step['action'];
  readonly number: number;
  readonly columns: readonly TableColumn[];
}

/** A cast to `varchar(5)` would cut a value short. Without the size, it is the column that judges, and it refuses. */
export function withoutSize(type: string): string {
  return type
    .replace(/\([^()"]*\)(?=[^"]*$)/, '')
    .replace(/^character(?=$|\[)/, 'bpchar')
    .replace(/^bit(?=$|\[)/, '"bit"');
}

/** `table` is quoted. */
export function statementFor(
  { action, number, columns }: StagedStep,
  stage: string,
  table: string,
  key: readonly string[],
): string {
  const cells = columns.map((column, at) => ({
    ...column,
    quoted: quoteName(column.name),
    value: `s.c${at}::${withoutSize(column.type.sql)}`,
    isKey: key.includes(column.name),
  }));
  const rows = `${stage} s where s.step = ${number}`;
  const sameKey = cells.filter(({ isKey }) => isKey).map(({ quoted, value }) => `t.${quoted} = ${value}`);
  if (action === 'update') {
    const changes = cells.filter(({ isKey }) => !isKey).map(({ quoted, value }) => `${quoted} = ${value}`);
    return `update ${table} t set ${changes} from ${rows} and ${sameKey.join(' and ')}`;
  }
  if (action === 'delete' && key.length > 0)
    return `delete from ${table} t using ${rows} and ${sameKey.join(' and ')}`;
  if (action === 'delete') {
    // Rows are compared as text, since some types have no equality, and others take 1.0 for 1.00.
    const stored = `row(${cells.map(({ quoted }) => `t.${quoted}`)})::text`;
    const staged = `row(${cells.map(({ type }, at) => `s.c${at}::${type.sql}`)})::text`;
    return `delete from ${table} where (tableoid, ctid) in (select part, place from (
      select t.tableoid as part, t.ctid as place, g.copies, row_number() over (partition by g.whole) as rank
      from ${table} t join (select ${staged} as whole, count(*) as copies from ${rows} group by 1) g on g.whole = ${stored}
    ) found where rank <= copies)`;
  }
  const insert = `insert into ${table} (${cells.map(({ quoted }) => quoted)}) overriding system value
    select ${cells.map(({ value }) => value)} from ${rows}`;
  if (action === 'insert') return insert;
  // Equal keys may be spelt differently, as in citext, so the key is set too.
  const changes = cells
    .filter(({ isKey, type }) => !isKey || type.kind !== 'integer')
    .map(({ quoted }) => `${quoted} = excluded.${quoted}`);
  return `${insert} on conflict (${nameList(key)}) do ${changes.length === 0 ? 'nothing' : `update set ${changes}`}`;
}
