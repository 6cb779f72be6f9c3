import { quoteName, quoteText } from '@faucet/duckdb/quoting.ts';
import { conversion } from '@faucet/duckdb/types/pick.ts';
import { type DuckType, partsOf } from '@faucet/duckdb/types/type.ts';
import type { TableColumns } from '@faucet/tables/write/dialect.ts';
import type { DuckTable } from '../database/catalog.ts';
import type { Session } from '../database/session.ts';

/** The clauses of ALTER TABLE that take a table from some columns to others. A column that holds no row needs no conversion. */
export function alterations(
  before: TableColumns<DuckType>,
  after: TableColumns<DuckType>,
  isEmpty: boolean,
): string[] {
  return [...after.values()].flatMap(({ name, type, isRequired }) => {
    const [old, column] = [before.get(name), quoteName(name)];
    if (old === undefined) return `add column ${column} ${type.sql}`;
    const using = isEmpty ? 'null' : conversion(column, old.type, type);
    return [
      ...(old.isRequired && !isRequired ? [`alter ${column} drop not null`] : []),
      ...(old.type.sql === type.sql ? [] : [`alter ${column} type ${type.sql} using ${using}`]),
    ];
  });
}

/**
 * DuckDB only adds columns to a table that has an index, so a copy takes its place first. It cannot commit a table that was
 * altered after some of its old rows were updated or deleted: that takes `mustCopy`. Gives whether one did.
 */
export async function alterTable(
  session: Session,
  table: DuckTable,
  clauses: readonly string[],
  mustCopy: boolean,
): Promise<boolean> {
  const { relation, indexes } = table;
  const quoted = session.quote(relation);
  const onlyAdds = clauses.every((clause) => clause.startsWith('add '));
  const remakes = mustCopy || (indexes.length > 0 && !onlyAdds);
  const altering = clauses.map((clause) => `alter table ${quoted} ${clause}`);
  const all = remakes ? [...remaking(quoted, table), ...altering, ...indexes] : altering;
  for (const sql of all) await session.connection.run(sql);
  return remakes;
}

/** A column of a primary key cannot change its type, so the table's copy goes without the key until the commit. */
export function withoutPrimaryKey(table: DuckTable): DuckTable {
  const parts = partsOf(table.body)
    .filter((part) => !part.startsWith('PRIMARY KEY'))
    .map((part) => part.replace(/("[^"]*"|'[^']*')| PRIMARY KEY/g, '$1'));
  return { ...table, body: parts.join(', ') };
}

function remaking(table: string, { columns, body, relation }: DuckTable): string[] {
  const names = [...columns.values()]
    .filter(({ isGenerated }) => !isGenerated)
    .map(({ name }) => quoteName(name))
    .join(', ');
  const comment = (subject: string, text: string | undefined): string[] =>
    text === undefined ? [] : [`comment on ${subject} is ${quoteText(text)}`];
  return [
    `create temp table faucet_copy as select ${names} from ${table}`,
    `create or replace table ${table} (${body})`,
    `insert into ${table} (${names}) from temp.main.faucet_copy`,
    'drop table temp.main.faucet_copy',
    ...comment(`table ${table}`, relation.description),
    ...relation.columns.flatMap(({ name, description }) =>
      comment(`column ${table}.${quoteName(name)}`, description),
    ),
  ];
}
