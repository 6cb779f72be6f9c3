import { asFaucetError, type SqlName } from '@faucet/core';
import { replaceLexemes } from '@faucet/tables/read/sql-text.ts';
import { columnsUsedBy, listsBy, referencesOf } from '@faucet/tables/sql/catalog.ts';
import type { ColumnChange, Reference, Row, Session, Table, TableColumn } from '@faucet/tables/sql/engine.ts';
import { quoteName, quoteTable } from '@faucet/tables/sql/quoting.ts';
import { columnType, type Flavour } from '../types/column-types.ts';

const OF_TABLE = 'table_schema = ? and table_name = ?';

const TABLES = `select table_schema, table_name, table_type, table_comment, t.engine, e.transactions
  from information_schema.tables t left join information_schema.engines e on e.engine = t.engine where ${OF_TABLE}`;
const COLUMNS = `select column_name, column_type, is_nullable, column_key, column_default, extra, character_set_name, column_comment,
    generation_expression
  from information_schema.columns where ${OF_TABLE} order by ordinal_position`;
/** An index on the start of a column makes different keys equal. */
const UNIQUE_INDEXES = `select index_name, if(sub_part is null, column_name, '') from information_schema.statistics
  where ${OF_TABLE} and non_unique = 0`;
const VIEWS = `select view_definition from information_schema.views where ${OF_TABLE}`;
const REFERENCES = `select concat(constraint_schema, '.', table_name, '.', constraint_name), table_schema, table_name, column_name,
    referenced_table_schema, referenced_table_name, referenced_column_name
  from information_schema.key_column_usage where referenced_table_schema = ? and referenced_table_name = ?`;

/** MySQL gives some of its catalog as bytes. */
async function texts(
  session: Session,
  sql: string,
  { schema, name }: SqlName,
): Promise<(string | undefined)[][]> {
  const rows = await session.rows(sql, [schema ?? null, name]);
  return rows.map((row: Row) => row.map((cell) => (cell === null ? undefined : String(cell))));
}

/** In MariaDB, json is longtext with a constraint. Only a result's metadata says so to every user. */
async function jsonColumns(session: Session, table: SqlName): Promise<string[]> {
  const fields = await session
    .fieldsOf({ sql: `select * from ${quoteTable(table)}`, values: [] })
    .catch((thrown: unknown) => {
      if (asFaucetError(thrown).code === 'PERMISSION_DENIED') return [];
      throw thrown;
    });
  return fields.filter(({ type }) => type.kind === 'json').map(({ name }) => name);
}

export async function describeTable(
  session: Session,
  wanted: SqlName,
  flavour: Flavour,
): Promise<Table | undefined> {
  const [entry] = await texts(session, TABLES, wanted);
  if (entry === undefined) return undefined;
  const [schema = '', name = '', tableType = '', comment, engine, hasTransactions] = entry;
  const table = { schema, name };
  const isView = tableType.includes('VIEW');
  const rows = await texts(session, COLUMNS, table);
  const documents =
    flavour === 'mariadb' && rows.some(([, type]) => type === 'longtext')
      ? await jsonColumns(session, table)
      : [];
  const columns = rows.map(
    ([column = '', type = '', isNullable, key, byDefault, extra = '', charset]): TableColumn => {
      const isGenerated = /(virtual|stored|persistent) generated/i.test(extra);
      const isCounter = extra.includes('auto_increment');
      return {
        name: column,
        type: columnType(documents.includes(column) ? 'json' : type, flavour, charset),
        hasDefault:
          isGenerated ||
          isCounter ||
          (byDefault !== undefined && (flavour === 'mysql' || byDefault !== 'NULL')),
        isGenerated,
        isCounter,
        isInKey: key === 'PRI',
        isRequired: isNullable === 'NO' && key !== 'PRI' && !isCounter,
      };
    },
  );
  return {
    relation: {
      database: schema,
      schema,
      name,
      kind: isView ? 'view' : 'table',
      description: (!isView && comment) || undefined,
      definition: (isView && (await texts(session, VIEWS, table))[0]?.[0]) || undefined,
      columns: columns
        .map((column, index) => ({
          name: column.name,
          type: column.type.sql,
          description: rows[index]![7] || undefined,
          generatedFrom: column.isGenerated
            ? columnsUsedBy(rows[index]![8] ?? '', columns, 'mysql')
            : undefined,
        }))
        .filter((_, index) => !/invisible/i.test(rows[index]![5] ?? '')),
    },
    columns: new Map(columns.map((column) => [column.name, column])),
    uniqueKeys: listsBy((await texts(session, UNIQUE_INDEXES, table)) as [string, string][]),
    unloadable:
      hasTransactions === 'YES'
        ? undefined
        : {
            problem: `its engine, ${engine}, cannot take back a load that fails`,
            hint: `Run ALTER TABLE ${quoteTable(wanted)} ENGINE = InnoDB.`,
          },
  };
}

export async function referencesTo(session: Session, table: SqlName): Promise<Reference[]> {
  return referencesOf(await texts(session, REFERENCES, table));
}

/** MODIFY replaces a column's whole definition, so the rest of it is taken from SHOW CREATE TABLE. */
export function redefinition(creation: string, changes: readonly ColumnChange[]): string {
  const { column } = changes.at(-1)!;
  const name = quoteName(column.name);
  const start = creation.indexOf(`\n  ${name} `) + name.length + '\n   '.length;
  const line = creation.slice(start, creation.indexOf('\n', start)).replace(/,$/, '');
  const outline = replaceLexemes(line, 'mysql', (text) => '_'.repeat(text.length));
  const has = (action: ColumnChange['action']): boolean => changes.some((change) => change.action === action);
  // The line has the column's own character set.
  const type = withoutCharset(column.type.sql);
  const at = has('relax') ? outline.indexOf(' NOT NULL') : -1;
  const relaxed = at < 0 ? line : line.slice(0, at) + line.slice(at + ' NOT'.length);
  return `${name} ${has('widen') ? relaxed.replace(/^\w+(\([\d,]+\))?( unsigned)?( zerofill)?/, type) : relaxed}`;
}

export function withoutCharset(type: string): string {
  return type.replace(/ (character set|collate) .*/, '');
}
