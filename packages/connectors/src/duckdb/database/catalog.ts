import { type CatalogRelation, SAMPLED_CHARACTERS, type SqlCatalog, type SqlName } from '@faucet/core';
import { tokenize } from '@faucet/core/basics/sql-tokens.ts';
import { quoteName } from '@faucet/duckdb/quoting.ts';
import { type DuckType, duckType, partsOf, unquoted } from '@faucet/duckdb/types/type.ts';
import { columnsUsedBy } from '@faucet/tables/sql/catalog.ts';
import { during, type Table } from '@faucet/tables/write/dialect.ts';
import { type DatabaseFile, DEFAULT_SCHEMA } from './options.ts';
import { Session } from './session.ts';

interface ForeignKey {
  readonly columns: readonly string[];
  /** It is in the same schema. */
  readonly parent: string;
  readonly parentColumns: readonly string[];
}

export interface DuckTable extends Table<DuckType> {
  readonly relation: CatalogRelation;
  readonly primaryKey: readonly string[];
  readonly checks: readonly { readonly expression: string; readonly columns: readonly string[] }[];
  readonly foreignKeys: readonly ForeignKey[];
  /** The SQL of each column's default. */
  readonly defaults: ReadonlyMap<string, string>;
  /** What CREATE TABLE has between its brackets. */
  readonly body: string;
  /** The statement that made each. */
  readonly indexes: readonly string[];
}

const OWN = 'database_name = current_database() and not internal';
const RELATIONS = `select schema_name as schema, table_name as name, 'table' as kind, sql, comment from duckdb_tables() where ${OWN}
  union all select schema_name, view_name, 'view', sql, comment from duckdb_views() where ${OWN}`;
const OF_TABLE = 'database_name = current_database() and schema_name = $1 and table_name = $2';

interface RelationRow {
  readonly schema: string;
  readonly name: string;
  readonly kind: 'table' | 'view';
  readonly sql: string;
  readonly comment: string | null;
}

interface ColumnRow {
  readonly column_name: string;
  readonly data_type: string;
  readonly column_default: string | null;
  readonly is_nullable: boolean;
  readonly comment: string | null;
}

interface ConstraintRow {
  readonly constraint_type: string;
  readonly constraint_column_names: string[];
  readonly expression: string;
  readonly referenced_table: string;
  readonly referenced_column_names: string[];
}

/** DuckDB ignores the case of ASCII letters alone. */
const folded = (name: string): string => name.replace(/[A-Z]/g, (letter) => letter.toLowerCase());

export function listRelations({ connection }: Session): Promise<RelationRow[]> {
  return connection.all<RelationRow>(`${RELATIONS} order by all`);
}

export async function hasSchema({ connection }: Session, schema: string): Promise<boolean> {
  const schemas = await connection.all<{ name: string }>(
    'select schema_name as name from duckdb_schemas() where database_name = current_database()',
  );
  return schemas.some(({ name }) => folded(name) === folded(schema));
}

/** DuckDB keeps each statement in one spelling, so its first bracket or AS ends the name. */
function after(sql: string, word: string): string {
  const { start, text } = tokenize(sql, 'duckdb').find((token) => token.text === word)!;
  return sql
    .slice(start + text.length)
    .replace(/;\s*$/, '')
    .trim();
}

/** Of a struct, or of the structs in a list. */
function fieldsOf({ kind, element, members }: DuckType): string[] | undefined {
  return kind === 'array' ? fieldsOf(element!) : members?.map(({ name }) => name);
}

export async function describeTable(
  session: Session,
  { schema = DEFAULT_SCHEMA, name }: SqlName,
): Promise<DuckTable | undefined> {
  const { connection } = session;
  const alike = await connection.all<RelationRow>(`from (${RELATIONS}) where lower(name) = lower($1)`, [
    name,
  ]);
  const found = alike.find(
    (each) => folded(each.schema) === folded(schema) && folded(each.name) === folded(name),
  );
  if (found === undefined) return undefined;
  const of = <Row>(catalog: string, rest = ''): Promise<Row[]> =>
    connection.all<Row>(`from ${catalog}() where ${OF_TABLE} ${rest}`, [found.schema, found.name]);
  const rows = await of<ColumnRow>('duckdb_columns', 'order by column_index');
  const constraints = await of<ConstraintRow>('duckdb_constraints');
  const ofType = (...types: string[]): ConstraintRow[] =>
    constraints.filter((each) => types.includes(each.constraint_type));
  const keys = ofType('PRIMARY KEY', 'UNIQUE');
  const indexes = await of<{ is_unique: boolean; sql: string }>('duckdb_indexes');

  const isView = found.kind === 'view';
  const body = isView ? '' : after(found.sql, '(').slice(0, -1);
  const definitions = partsOf(body).map((part) => part.replace(/"[^"]*"|'[^']*'/g, ''));
  const primaryKey = keys.find((key) => key.constraint_type === 'PRIMARY KEY')?.constraint_column_names ?? [];
  const columns = rows.map((row, index) => ({
    name: row.column_name,
    type: duckType(row.data_type),
    hasDefault: row.column_default !== null,
    isGenerated: / GENERATED ALWAYS AS ?\(/.test(definitions[index] ?? ''),
    isRequired: !row.is_nullable && !primaryKey.includes(row.column_name),
  }));
  const indexKeys = indexes
    .filter((index) => index.is_unique)
    .map(({ sql }) => partsOf(after(sql, '(').slice(0, -1)).map(unquoted));
  const stored = rows.filter((row, index) => row.column_default !== null && !columns[index]!.isGenerated);
  return {
    columns: new Map(columns.map((column) => [column.name, column])),
    uniqueKeys: [...keys.map((key) => key.constraint_column_names), ...indexKeys],
    unloadable: isView ? { problem: 'it is a view', hint: 'Load the table beneath it.' } : undefined,
    primaryKey,
    checks: ofType('CHECK').map((each) => ({
      expression: each.expression,
      columns: [...new Set(each.constraint_column_names)],
    })),
    foreignKeys: ofType('FOREIGN KEY').map((each) => ({
      columns: each.constraint_column_names,
      parent: each.referenced_table,
      parentColumns: each.referenced_column_names,
    })),
    defaults: new Map(stored.map((row) => [row.column_name, row.column_default!])),
    body,
    indexes: indexes.map(({ sql }) => sql),
    relation: {
      database: session.catalog,
      schema: found.schema,
      name: found.name,
      kind: found.kind,
      description: found.comment ?? undefined,
      definition: isView ? after(found.sql, 'AS') : undefined,
      columns: rows.map((row, index) => ({
        name: row.column_name,
        type: row.data_type,
        fields: fieldsOf(columns[index]!.type),
        description: row.comment ?? undefined,
        generatedFrom: columns[index]!.isGenerated
          ? columnsUsedBy(row.column_default!, columns, 'duckdb')
          : undefined,
      })),
    },
  };
}

/** As a query names it: in `a.b`, `a` is a schema, or else the file. */
export async function findRelation(session: Session, name: SqlName): Promise<DuckTable | undefined> {
  const isFile = (word: string | undefined): boolean =>
    word !== undefined && folded(word) === folded(session.catalog);
  if (name.database !== undefined && !isFile(name.database)) return undefined;
  const found = await describeTable(session, name);
  return found ?? (isFile(name.schema) ? describeTable(session, { name: name.name }) : undefined);
}

export function withCatalog<Result>(
  file: DatabaseFile,
  signal: AbortSignal,
  use: (catalog: SqlCatalog) => Promise<Result>,
): Promise<Result> {
  return during(Session.open(file, 'read', `cannot read the catalog of ${file.label}`, signal), (session) => {
    const rows = async (sql: string): Promise<unknown[][]> =>
      (await session.connection.all(sql)).map(Object.values);
    return use({
      relations: (names) =>
        Promise.all(names.map(async (name) => (await findRelation(session, name))?.relation)),
      functions: async (names) => names.map(() => []),
      types: async (names) => names.map(() => undefined),
      ask: async (sql) => String((await rows(sql))[0]![0]),
      contents: {
        list: async () =>
          (await listRelations(session)).map(({ schema, name }) => ({
            database: session.catalog,
            schema,
            name,
          })),
        sample(table, columns, rowCount) {
          const cells = columns.map(
            (name, index) => `left(${quoteName(name)}::VARCHAR, ${SAMPLED_CHARACTERS}) as c${index}`,
          );
          return rows(`select ${cells.join(', ')} from ${session.quote(table)} limit ${rowCount}`);
        },
      },
    });
  });
}
