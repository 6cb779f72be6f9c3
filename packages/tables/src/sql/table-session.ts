// The kit's operations, for an engine that is driven by plain statements: SQLite and MySQL.
import { asFaucetError, FaucetError, Numeral, quoted, type SqlName } from '@faucet/core';
import { SCAN_LIMITS } from '@faucet/core/components/connector-options.ts';
import {
  during,
  type FieldValues,
  type Intent,
  type SearchTarget,
  type TableDialect,
  type TableSearch,
  type TableSession,
  type TableSettings,
  type TypePicker,
} from '../write/dialect.ts';
import { holds } from '../write/fit-values.ts';
import { ageSql, unlessRefused } from '../write/look-up.ts';
import { SqlBookmarks } from './bookmarks.ts';
import { resultBatches } from './bulk/result-rows.ts';
import type { Candidate, ColumnType, Database, Dialect, Session, Stored, Table } from './engine.ts';
import { nameList, quoteName, quoteTable } from './quoting.ts';
import { InsertLoader } from './row-loader.ts';

const CLEAN_UP_MS = 5000;

export function sqlDialect(database: Database, settings: TableSettings): TableDialect<ColumnType> {
  return {
    ignoresCase: true,
    checkNames: (names) => checkNames(database, names),
    async connect(access, doing, signal) {
      const session = await database.connect(access === 'write' ? access : 'inspect', doing, signal);
      return tableSession(session, database, settings, doing);
    },
  };
}

export function checkNames(database: Database, names: readonly string[]): void {
  for (const name of names) {
    const rule = database.nameRule(name);
    if (rule !== undefined)
      throw new FaucetError('WRITE_FAILED', `${quoted(name)} cannot be a name: it must ${rule}`, {
        hint: 'Give it another name; rename_field does that for a field.',
      });
  }
}

export function typeRules(dialect: Dialect): Pick<TableSession<ColumnType>, 'typePicker' | 'widerType'> {
  return {
    typePicker: (keyWidth) => (given) => pickAmong(dialect.candidatesFor(given.field.type, keyWidth))(given),
    widerType: (type, given) => firstHolding([type, ...dialect.widerThan(type)], given),
  };
}

function tableSession(
  session: Session,
  database: Database,
  settings: TableSettings,
  doing: string,
): TableSession<ColumnType> {
  const { dialect } = session;
  const bookmarks = new SqlBookmarks(session, database, settings.table.schema);
  const loaders: InsertLoader[] = [];
  let isCommitted = false;
  return {
    bookmarks,
    about: () => session.about(),
    describe: (name) => session.describe(name).then(refusingViews),
    hasRows: (name) => hasRows(session, name),
    search: (target) => search(session, target),
    async scan(name, columns) {
      const query = { sql: `select ${nameList(columns)} from ${quoteTable(name)}`, values: [], table: name };
      const limits = { ...SCAN_LIMITS, on_invalid_value: 'error' } as const;
      return {
        fields: await session.fieldsOf(query),
        batches: () => resultBatches(session, [query], limits),
      };
    },
    async lockOutWriters(name) {
      // SQLite has one writer at a time, so `reserve` has done it.
      if (dialect.latest === '') return;
      // Only this level also locks the gaps, into which a missing row could come.
      await session.run('rollback');
      await session.run('set transaction isolation level repeatable read');
      await session.begin();
      await session.rows(`select count(*) from ${quoteTable(name)} for update`);
    },
    async checkRights(intent) {
      for (const sql of statementsLike(intent)) await session.fieldsOf({ sql, values: [] });
      return `the user may ${intent.existing === undefined ? 'create' : 'change'} ${settings.label}`;
    },
    ...typeRules(dialect),
    async reserve(name, { replaces = false, commitsState }) {
      if (commitsState && dialect.ddlCommits) await bookmarks.ensure();
      return refusingViews(await session.reserve(name, replaces));
    },
    async loader(target) {
      const loader = new InsertLoader(session, target, doing, settings.write_mode === 'upsert');
      loaders.push(loader);
      await loader.emptyIfReplacing();
      return loader;
    },
    async commit(state) {
      if (state !== undefined) await bookmarks.save(state);
      await session.commit();
      isCommitted = true;
    },
    async close() {
      await session.close();
      for (const loader of loaders.splice(0)) {
        await loader.close();
        if (!isCommitted && loader.hasCreated && dialect.ddlCommits)
          await dropIfEmpty(database, loader.target.name, doing).catch(() => {});
      }
    },
  };
}

export function refusingViews(table: Table | undefined): Table | undefined {
  if (table?.relation.kind !== 'view') return table;
  return { ...table, unloadable: { problem: 'it is a view', hint: 'Load the table beneath it.' } };
}

/** A user who may only insert cannot see rows, so for that user a table that exists has some. */
async function hasRows(session: Session, table: SqlName): Promise<boolean> {
  if ((await session.describe(table)) === undefined) return false;
  try {
    return (await session.rows(`select 1 from ${quoteTable(table)} limit 1`)).length > 0;
  } catch (thrown) {
    if (asFaucetError(thrown).code === 'PERMISSION_DENIED') return true;
    throw thrown;
  }
}

function search(
  session: Session,
  { name, columns, key, cursor }: SearchTarget<ColumnType>,
): TableSearch<ColumnType, Stored> {
  return {
    store: ({ type }, value, from) => type.store(value, from),
    select(sought) {
      const bound: Stored[] = [];
      const bind = (value: Stored): string =>
        Buffer.isBuffer(value) ? `x'${value.toString('hex')}'` : session.dialect.placeholder(value, bound);
      const list = nameList(columns.map((column) => column.name));
      const selects = sought.map((each, index) => {
        const isText = typeof each.cursor === 'string' && ['text', 'any'].includes(cursor!.type.kind);
        const age = cursor && ageSql(quoteName(cursor.name), () => bind(each.cursor), isText);
        const hasKey = key.map((column, part) => `${quoteName(column.name)} = ${bind(each.key[part]!)}`);
        return `select ${index}, ${age ?? 'null'}, ${list} from ${quoteTable(name)} where ${hasKey.join(' and ')}`;
      });
      const values = bound.map((each) =>
        each === null || typeof each === 'string' ? each : new Numeral(String(each)),
      );
      return session.rows(selects.join(' union all '), values).catch(unlessRefused);
    },
  };
}

/** Statements that need the same rights as the load. */
function statementsLike({ name, existing, actions }: Intent<ColumnType>): string[] {
  const table = quoteTable(name);
  if (existing === undefined) return [`create table ${table} (id int)`];
  const column = quoteName([...existing.columns.values()].find(({ isGenerated }) => !isGenerated)!.name);
  const statements = {
    insert: `insert into ${table} (${column}) values (null)`,
    update: `update ${table} set ${column} = ${column}`,
    delete: `delete from ${table}`,
  };
  return actions.map((action) => statements[action]);
}

/** Picks the first candidate that suits every value so far. */
function pickAmong(candidates: readonly Candidate[]): TypePicker<ColumnType> {
  return async ({ field, values }) => {
    const present = values();
    const left = candidates.filter(({ suits }) => present.every((value) => suits(value, field.type)));
    return { type: left[0]!.type, next: pickAmong(left) };
  };
}

/** The first of ever wider types that holds the values, unless that is the very first. */
function firstHolding(ladder: readonly ColumnType[], { field, values }: FieldValues): ColumnType | undefined {
  let rung = 0;
  for (const value of ladder.length > 1 ? values() : [])
    rung = Math.max(
      rung,
      ladder.findIndex((type, index) => index >= rung && holds(type, value, field.type)),
    );
  return rung === 0 ? undefined : ladder[rung];
}

/** A new table has rows if the commit took effect after all, or if another run has loaded it since. */
export function dropIfEmpty(database: Database, name: SqlName, doing: string): Promise<void> {
  const table = quoteTable(name);
  return during(database.connect('write', doing, AbortSignal.timeout(CLEAN_UP_MS)), async (session) => {
    await session.run(`lock tables ${table} write`);
    if ((await session.rows(`select 1 from ${table} limit 1`)).length === 0)
      await session.run(`drop table ${table}`);
  });
}
