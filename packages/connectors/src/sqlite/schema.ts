import { FaucetError, quoted, type SqlName } from '@faucet/core';
import { isSignificant, tokenize, unquotedName } from '@faucet/core/basics/sql-tokens.ts';
import { replaceLexemes } from '@faucet/tables/read/sql-text.ts';
import { columnsUsedBy, listsBy, referencesOf } from '@faucet/tables/sql/catalog.ts';
import type { ColumnChange, Reference, Session, Table, TableColumn } from '@faucet/tables/sql/engine.ts';
import { cannotConvert } from '@faucet/tables/write/mirror/shape.ts';
import { columnType } from './column-types.ts';

const HIDDEN_IN_VIRTUAL_TABLE = 1n;

type ColumnRow = [
  name: string,
  type: string,
  isNotNull: bigint,
  byDefault: string | null,
  keyPlace: bigint,
  hidden: bigint,
];

const UNIQUE_INDEXES = `select l.name, i.name from pragma_index_list(?) l, pragma_index_info(l.name) i where l."unique" and not l.partial`;

const REFERENCES = `
  select t.name || ' ' || f.id, 'main', t.name, f."from", 'main', f."table",
         coalesce(f."to", (select name from pragma_table_info(f."table") where pk = f.seq + 1))
  from sqlite_schema t, pragma_foreign_key_list(t.name) f
  where t.type = 'table' and ? collate nocase in (t.name, f."table")`;

async function entryOf(
  session: Session,
  name: string,
): Promise<[name: string, kind: 'table' | 'view', sql: string] | undefined> {
  const sql = `select name, type, sql from sqlite_schema where type in ('table', 'view') and name = ? collate nocase`;
  return (await session.rows(sql, [name]))[0] as [string, 'table' | 'view', string] | undefined;
}

/** The SQL at the same offsets, with its comments blanked, and its strings and quoted names made words. */
function outlineOf(sql: string): string {
  return replaceLexemes(sql, 'sqlite', (text) => (/^[-/]/.test(text) ? ' ' : '_').repeat(text.length));
}

/** A generated column's definition after its name, from the table's SQL. */
function expressionOf(column: string, sql: string): string {
  const definitions: string[][] = [[]];
  let depth = 0;
  for (const { text } of tokenize(sql, 'sqlite').filter(isSignificant)) {
    if (text === ')') depth--;
    if (depth === 1 && text === ',') definitions.push([]);
    else if (depth > 0) definitions.at(-1)!.push(text);
    if (text === '(') depth++;
  }
  const own = definitions.find(([name = '']) => unquotedName(name) === column);
  return own?.slice(1).join(' ') ?? sql;
}

export async function describeTable(session: Session, wanted: SqlName): Promise<Table | undefined> {
  const entry =
    (wanted.schema ?? 'main').toLowerCase() === 'main' ? await entryOf(session, wanted.name) : undefined;
  if (entry === undefined) return undefined;
  const [name, kind, sql] = entry;
  const all = await session.rows(
    'select name, type, "notnull", dflt_value, pk, hidden from pragma_table_xinfo(?)',
    [name],
  );
  const rows = (all as ColumnRow[]).filter((row) => row[5] !== HIDDEN_IN_VIRTUAL_TABLE);
  const primaryKey = rows.filter((row) => row[4] > 0n).map(([column]) => column);
  const isStrict = /\)[\s\w,]*\bstrict\b[\s\w,]*$/i.test(outlineOf(sql));
  const columns = rows.map(
    ([column, type, isNotNull, byDefault, keyPlace, hidden]): TableColumn => ({
      name: column,
      type: columnType(isStrict && /^any$/i.test(type) ? '' : type),
      hasDefault: byDefault !== null || hidden > 0n,
      isGenerated: hidden > 0n,
      isRequired: isNotNull > 0n && keyPlace === 0n,
    }),
  );
  const [key, ...otherKeys] = rows.filter((row) => row[4] > 0n);
  const as = kind === 'view' ? /\bas\b/i.exec(outlineOf(sql)) : null;
  return {
    relation: {
      database: 'main',
      schema: 'main',
      name,
      kind,
      columns: rows.map(([column, type], index) => ({
        name: column,
        type: type || 'ANY',
        generatedFrom: columns[index]!.isGenerated
          ? columnsUsedBy(expressionOf(column, sql), columns, 'sqlite')
          : undefined,
      })),
      rowId: otherKeys.length === 0 && /^integer$/i.test(key?.[1] ?? '') ? key![0] : undefined,
      definition: as === null ? undefined : sql.slice(as.index + as[0].length).trim(),
    },
    columns: new Map(columns.map((column) => [column.name, column])),
    uniqueKeys: [primaryKey, ...listsBy((await session.rows(UNIQUE_INDEXES, [name])) as [string, string][])],
  };
}

/** The foreign keys from and to a table. */
export async function referencesAround(session: Session, table: SqlName): Promise<Reference[]> {
  return referencesOf(await session.rows(REFERENCES, [table.name]));
}

/**
 * What follows a column's name in its table's definition, after a change: less NOT NULL, or with another type.
 * libsql takes a comma for the end of the old definition, so the size in a type such as DECIMAL(9,2) is first taken away.
 */
export async function readyDefinition(
  session: Session,
  table: SqlName,
  { action, column }: ColumnChange,
): Promise<string> {
  const [name, , sql] = (await entryOf(session, table.name))!;
  const [[place, type, keyPlace]] = (await session.rows(
    'select cid, type, pk from pragma_table_xinfo(?) where name = ?',
    [name, column.name],
  )) as [[bigint, string, bigint]];
  let depth = 0;
  const outline = outlineOf(sql).replace(/./gs, (character) => {
    if (character === ')') depth--;
    const isInner = depth > 1 || (depth === 1 && /[()]/.test(character));
    if (character === '(') depth++;
    return isInner ? '_' : character;
  });
  const cuts = Array.from(outline.matchAll(/[(,)]/g), ({ index }) => index);
  const [start, end] = [cuts[Number(place)]! + 1, cuts[Number(place) + 1]!];
  const typeAt = start + /^\s*\S+\s*/.exec(outline.slice(start, end))![0].length;
  const afterType = typeAt + type.length;
  const hasPlainType = sql.slice(typeAt, afterType).toLowerCase() === type.toLowerCase();
  let definition = `${column.type.sql} ${sql.slice(afterType, end)}\n`;
  if (action === 'relax') {
    const rule = /(?:\bconstraint\s+\S+\s+)?\bnot\s+null\b(?:\s+on\s+conflict\s+\w+)?/i.exec(
      outline.slice(typeAt, end),
    );
    if (rule === null)
      throw new FaucetError('WRITE_FAILED', `cannot drop NOT NULL from ${quoted(column.name)}`);
    definition = `${sql.slice(typeAt, typeAt + rule.index)} ${sql.slice(typeAt + rule.index + rule[0].length, end)}\n`;
  } else if (!hasPlainType || (keyPlace > 0n && /^integer$/i.test(type))) {
    // Such a key may be the rowid, which the rows do not store.
    throw cannotConvert(name, column, true);
  }
  if (hasPlainType && type.includes(','))
    await rewriteSchema(
      session,
      name,
      sql.slice(0, typeAt) + type.replace(/\(.*/s, '') + sql.slice(afterType),
    );
  return definition;
}

/** Only for a change that leaves every stored value as it is. */
async function rewriteSchema(session: Session, table: string, sql: string): Promise<void> {
  const [[version]] = (await session.rows('pragma schema_version')) as [[bigint]];
  await session.run('pragma writable_schema = on');
  await session.run(`update sqlite_schema set sql = ? where type = 'table' and name = ?`, [sql, table]);
  await session.run(`pragma schema_version = ${version + 1n}; pragma writable_schema = reset`);
}
