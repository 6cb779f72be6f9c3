// The tables of a mirror or a change feed. Nothing here waits for a table's lock, which the mirror itself may hold up.
import { hash } from 'node:crypto';
import { asFaucetError, type ProbeResult, type SourceTable } from '@faucet/core';
import type { CatalogTable, TableFilter } from '@faucet/tables/mirror/database.ts';
import { streamId } from '@faucet/tables/mirror/patterns.ts';
import { listsBy } from '@faucet/tables/sql/catalog.ts';
import type { ResultColumn } from '@faucet/tables/sql/engine.ts';
import { quoteName, quoteTable } from '@faucet/tables/sql/quoting.ts';
import { SPELLINGS } from '../binlog/cells.ts';
import type { LoggedColumn } from '../binlog/metadata.ts';
import type { QualifiedName } from '../binlog/statements.ts';
import { errorNumber } from '../connection/errors.ts';
import { declaredColumn } from '../connection/results.ts';
import type { MysqlSession } from '../connection/session.ts';
import { type Cascade, cascadesInto, columnDefinitions, type Definition } from './foreign-keys.ts';
import { accountOf, logStatus, mayLockTables } from './server.ts';

export interface MysqlTable extends CatalogTable {
  readonly schema: string;
  readonly columns: readonly LoggedColumn[];
  readonly results: readonly ResultColumn[];
  readonly hasTransactions: boolean;
  /** An index on an expression or on a long text adds columns at the end, which only the log shows. */
  readonly hasHiddenColumns: boolean;
  readonly cascades: readonly Cascade[];
}

export interface CatalogSettings {
  /** A feed takes no snapshot, and a snapshot alone reads no log. */
  readonly use: 'snapshot' | 'log' | 'feed';
  namesOf(table: QualifiedName): Pick<SourceTable, 'uri' | 'dataset'>;
}

export const SYSTEM_SCHEMAS: readonly string[] = ['information_schema', 'performance_schema', 'mysql', 'sys'];
const NO_SUCH_TABLE = [1049, 1146];

const TABLES = `select table_schema, table_name, table_type, e.transactions, database()
  from information_schema.tables t left join information_schema.engines e on e.engine = t.engine
  where table_type in ('BASE TABLE', 'SYSTEM VERSIONED') and table_schema not in (${SYSTEM_SCHEMAS.map((name) => `'${name}'`)})
  order by 1, 2`;
const COLUMNS = `select table_name, column_name, column_type, character_set_name, privileges
  from information_schema.columns where table_schema = ? order by ordinal_position`;
const UNIQUE_KEYS = `select table_name, index_name, column_name, nullable from information_schema.statistics
  where table_schema = ? and non_unique = 0 order by index_name <> 'PRIMARY', index_name, seq_in_index`;

type Texts = (string | undefined)[];

const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', 0: '\0' };

/** The catalog is in utf8mb3, and has a `?` for what that lacks. */
function membersIn(sql: string, charset: string): (string | undefined)[] {
  const mayBeLossy = /^(utf8mb4|utf16|utf32|gb18030|binary)/.test(charset);
  return Array.from(sql.matchAll(/'((?:[^']|'')*)'/g), ([, text = '']) =>
    (mayBeLossy && text.includes('?')) || (charset === 'binary' && /[^ -~]|\\/.test(sql))
      ? undefined
      : text.replace(/''|\\(.)/gs, (_, escaped = "'") => ESCAPES[escaped] ?? escaped),
  );
}

/** In MariaDB, json is a string with a constraint, which only the column's `definition` shows. */
function columnOf([name = '', sql = '', charset = 'binary']: Texts, definition: string): LoggedColumn {
  const [, base = '', first, second] = /^(\w+)(?:\((\d+)(?:,(\d+))?\))?/.exec(sql)!;
  const isJson =
    /char|text|blob|binary/.test(base) && definition.endsWith(` CHECK (json_valid(${quoteName(name)}))`);
  const hasMembers = base === 'enum' || base === 'set';
  return {
    name,
    type: isJson ? 'json' : base,
    length: Number(first ?? 0),
    scale: Number((base.includes('time') ? first : second) ?? 0),
    isUnsigned: !hasMembers && sql.includes('unsigned'),
    isText: charset !== 'binary' || base in SPELLINGS,
    charset: isJson && charset === 'binary' ? 'utf8mb4' : charset,
    members: hasMembers ? membersIn(sql, charset) : undefined,
  };
}

/** The primary key, or else the first unique one that has no nulls. */
function keyIn(indexes: readonly (readonly Texts[])[]): string[] {
  const key = indexes.find((index) =>
    index.every(([, column, nullable]) => column !== undefined && !nullable),
  );
  return key?.map(([, column]) => column!) ?? [];
}

const fail = (name: string, message: string, hint: string): ProbeResult => ({
  ...{ name, message, hint, status: 'fail' },
  code: name === 'rights' ? 'PERMISSION_DENIED' : 'NOT_SUPPORTED',
});

/** One reading of the catalog, which asks each question once. */
class Listing {
  readonly #answers = new Map<string, Promise<unknown>>();

  constructor(
    private readonly session: MysqlSession,
    private readonly settings: CatalogSettings,
  ) {}

  /** Undefined if it has just been dropped. */
  async table(
    name: QualifiedName,
    isVersioned: boolean,
    hasTransactions: boolean,
  ): Promise<MysqlTable | undefined> {
    const lacks: ProbeResult[] = [];
    const definition = await this.#definitionOf(name, lacks);
    const rows = await this.#about(COLUMNS, name);
    if (lacks.length === 0 && (definition === undefined || rows.length === 0)) return undefined;
    if (lacks.length === 0 && rows.some((row) => !row[3]?.includes('select')))
      lacks.push(await this.#unread(name));
    const sql = definition?.sql ?? '';
    const definitions = columnDefinitions(sql);
    const columns = rows.map((row) => columnOf(row, definitions.get(row[0]!)?.replace(/,$/, '') ?? ''));
    const results = columns.map(declaredColumn);
    const readsLog = this.settings.use !== 'snapshot';
    const cascades =
      readsLog && definition
        ? await cascadesInto(definition, (parent) => this.#definitionOf(parent, lacks))
        : [];
    const parts = await this.#about(UNIQUE_KEYS, name);
    const indexes = listsBy(parts.map((part) => [part[0], part]));
    lacks.push(...(await this.#lacksLock(name, hasTransactions)));
    if (readsLog) lacks.push(...(await this.#lacksInLog(name, isVersioned, cascades)));
    return {
      ...name,
      ...this.settings.namesOf(name),
      ...{ columns, results, lacks, cascades, hasTransactions },
      key: keyIn(indexes),
      // A part that is an expression has no column.
      uniqueIndexes: indexes
        .filter((index) => index.every(([, column]) => column !== undefined))
        .map((index) => ({ id: index[0]![0]!, columns: index.map(([, column]) => column!) })),
      fields: results.map(({ field }) => field),
      hasHiddenColumns: /^ {2}\w* ?KEY .*(USING HASH|[(,]\()/m.test(sql),
      shape: hash(
        'sha256',
        JSON.stringify([rows.map((row) => row.slice(0, 3)), columns.map(({ type }) => type)]),
        'base64url',
      ).slice(0, 16),
      isLogged: (chosen) => chosen.every((wanted) => columns.some((column) => column.name === wanted)),
    };
  }

  async #lacksLock({ schema }: QualifiedName, hasTransactions: boolean): Promise<ProbeResult[]> {
    const needsLock = this.settings.use !== 'feed' && !hasTransactions;
    if (!needsLock || (await this.#once(`lock ${schema}`, () => mayLockTables(this.session, schema))))
      return [];
    const why = 'its engine has no snapshots, so it must be locked while it is copied';
    const cure = `Run: GRANT LOCK TABLES ON ${quoteName(schema)}.* TO ${await this.#account()};`;
    return [fail('rights', `${why}, and the user may not lock it`, cure)];
  }

  async #lacksInLog(
    name: QualifiedName,
    isVersioned: boolean,
    cascades: readonly Cascade[],
  ): Promise<ProbeResult[]> {
    // The checks of the server say why there is no status.
    const status = await this.#once('status', () => logStatus(this.session).catch(() => undefined));
    const unlogged = [name, ...cascades.map(({ parent }) => parent)].find(({ schema }) =>
      status?.omits(schema),
    );
    if (unlogged !== undefined) {
      const cure = "Change binlog_do_db or binlog_ignore_db in the server's configuration, and restart it.";
      return [fail('binlog', `the binary log leaves out the database ${unlogged.schema}`, cure)];
    }
    if (isVersioned)
      return [
        fail('binlog', 'it is system-versioned, so the log mixes its history with its rows', 'Exclude it.'),
      ];
    if (cascades.length === 0) return [];
    const outcome = this.settings.use === 'feed' ? 'fails the run' : 'has it copied again';
    const message = `the log omits what foreign keys do to it, so a change to ${streamId(cascades[0]!.parent)} that may cascade ${outcome}`;
    return [{ name: 'cascades', status: 'warn', message }];
  }

  async #definitionOf(name: QualifiedName, lacks: ProbeResult[]): Promise<Definition | undefined> {
    const show = `show create table ${quoteTable(name)}`;
    try {
      return { ...name, sql: String((await this.#once(show, () => this.session.show(show)))[0]![1]) };
    } catch (thrown) {
      if (asFaucetError(thrown).code === 'PERMISSION_DENIED') lacks.push(await this.#unread(name));
      else if (!NO_SUCH_TABLE.includes(errorNumber(thrown))) throw thrown;
      return undefined;
    }
  }

  async #unread(name: QualifiedName): Promise<ProbeResult> {
    const cure = `Run: GRANT SELECT ON ${quoteTable(name)} TO ${await this.#account()};`;
    return fail('rights', `the user may not read all of ${streamId(name)}`, cure);
  }

  #account(): Promise<string> {
    return this.#once('account', () => accountOf(this.session));
  }

  /** The table's rows of a query about its schema, less their first cell, which is its name. */
  async #about(sql: string, { schema, name }: QualifiedName): Promise<Texts[]> {
    const byTable = await this.#once(sql + schema, async () => {
      const found = new Map<string, Texts[]>();
      for (const row of await this.session.rows(sql, [schema])) {
        const [table = '', ...rest] = row.map((cell) => (cell === null ? undefined : String(cell)));
        if (!found.has(table)) found.set(table, []);
        found.get(table)!.push(rest);
      }
      return found;
    });
    return byTable.get(name) ?? [];
  }

  #once<Answer>(question: string, ask: () => Promise<Answer>): Promise<Answer> {
    if (!this.#answers.has(question)) this.#answers.set(question, ask());
    return this.#answers.get(question) as Promise<Answer>;
  }
}

export async function listTables(
  session: MysqlSession,
  isWanted: TableFilter,
  settings: CatalogSettings,
): Promise<MysqlTable[]> {
  const listing = new Listing(session, settings);
  const tables: MysqlTable[] = [];
  for (const row of await session.show(TABLES)) {
    const [schema = '', name = '', type, transactions, defaultSchema] = row.map((cell) => String(cell ?? ''));
    if (!isWanted({ schema, name }, defaultSchema)) continue;
    const table = await listing.table({ schema, name }, type === 'SYSTEM VERSIONED', transactions === 'YES');
    if (table !== undefined) tables.push(table);
  }
  return tables;
}
