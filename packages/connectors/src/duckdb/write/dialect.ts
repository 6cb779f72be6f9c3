import { FaucetError, type SinkDescription } from '@faucet/core';
import { SCAN_LIMITS } from '@faucet/core/components/connector-options.ts';
import { quoteName, quoteText } from '@faucet/duckdb/quoting.ts';
import { Query } from '@faucet/duckdb/read/query.ts';
import { textForColumn } from '@faucet/duckdb/types/to-text.ts';
import { storePlan } from '@faucet/tables/write/column-mapping.ts';
import {
  during,
  type LoadTarget,
  type RowLoader,
  type SearchTarget,
  type TableDialect,
  type TableSearch,
  type TableSession,
  type TableSettings,
} from '@faucet/tables/write/dialect.ts';
import { ageSql, unlessRefused } from '@faucet/tables/write/look-up.ts';
import { removeRowsOfFiles } from '@faucet/tables/write/remove-files.ts';
import { type DuckTable, describeTable } from '../database/catalog.ts';
import { type DatabaseFile, type TableName, tableId } from '../database/options.ts';
import { Session } from '../database/session.ts';
import { byBytes } from './stage.ts';
import { TableLoad } from './table-load.ts';
import { checkNames, failTheLoad, Transaction, takeTurn } from './transaction.ts';
import { type ColumnType, typePicker, widerType } from './types.ts';

type Settings = TableSettings & { readonly table: TableName };

const NAME_RULES = { ignoresCase: true };

export function tableDialect(file: DatabaseFile, settings: Settings): TableDialect<ColumnType> {
  return {
    ...NAME_RULES,
    checkNames,
    connect: async (access, doing, signal) =>
      tableSession(
        await Session.open(file, access === 'write' ? access : 'inspect', doing, signal),
        settings,
        signal,
      ),
  };
}

/** For lineage. */
export async function describeTarget(
  file: DatabaseFile,
  settings: Settings,
  signal: AbortSignal,
): Promise<Omit<SinkDescription, 'name'>> {
  const opening = Session.open(file, 'inspect', `cannot read the catalog of ${file.label}`, signal);
  const found = await during(opening, (session) => describeTable(session, settings.table));
  return { table: found?.relation ?? { columns: [] }, plan: storePlan(settings, found?.columns, NAME_RULES) };
}

function tableSession(session: Session, settings: Settings, signal: AbortSignal): TableSession<ColumnType> {
  const { connection } = session;
  const transaction = new Transaction(session, settings.table.schema);
  let endTurn: (() => void) | undefined;
  return {
    bookmarks: transaction,
    about: () => session.about(),
    describe: (name) => describeTable(session, name),
    hasRows: async (name) =>
      (await describeTable(session, name)) !== undefined &&
      (await connection.all(`select 1 from ${session.quote(name)} limit 1`)).length > 0,
    search: (target) => search(session, target),
    async scan(name, columns) {
      const query = await Query.prepare(
        connection,
        `select ${columns.map(quoteName).join(', ')} from ${session.quote(name)}`,
      );
      return { fields: query.fields, batches: () => query.batches({ batchSize: SCAN_LIMITS.batch_size }) };
    },
    // The file's lock holds off other programs, and `reserve` the other loads of this one.
    lockOutWriters: async () => {},
    checkRights: async () => 'the file can be written',
    typePicker: () => typePicker(),
    widerType,
    async reserve(name, { commitsState = false }) {
      // Two transactions that change one table would conflict.
      endTurn = await takeTurn(tableId(session.fileId, name), signal);
      await transaction.begin(
        settings.create_table && settings.write_mode !== 'delete',
        commitsState,
        signal,
      );
      return describeTable(session, name);
    },
    loader: (target) => rowLoader(session, target, settings.write_mode === 'upsert'),
    commit: (state) => transaction.commit(state),
    async close() {
      await session.close();
      endTurn?.();
    },
  };
}

async function rowLoader(
  session: Session,
  target: LoadTarget<ColumnType>,
  countsRepeats: boolean,
): Promise<RowLoader<ColumnType>> {
  const { existing, key, replaces, reloads } = target;
  const load = new TableLoad(session, target.name, existing as DuckTable | undefined, true);
  if (existing !== undefined && replaces) await load.empty().catch(failTheLoad);
  else if (existing !== undefined && reloads !== undefined)
    await removeRowsOfFiles(reloads, existing, {
      table: load.quoted,
      quoteName,
      placeholder: quoteText,
      hasRow: async (select) => (await session.connection.all(select)).length > 0,
      run: (statement) => load.change(statement).catch(failTheLoad),
    });
  return {
    create: (columns) => load.create(columns, key).then(() => columns),
    alter: (_, columns) => load.alter(columns).then(() => columns, failTheLoad),
    encode({ batch, isDeletion }, columns) {
      if (columns.size === 0)
        throw new FaucetError(
          'WRITE_FAILED',
          `${session.connection.doing}: records with no field give it no column`,
        );
      const send = load.encode(
        batch,
        columns,
        key.length > 0 ? 'merge' : 'insert',
        (row) => (isDeletion(row) ? 'delete' : 'put'),
        target,
      );
      return () => send().catch(failTheLoad);
    },
    savepoints: target.mayAlter ? undefined : load.savepoints(key),
    finish: () => load.finish().catch(failTheLoad),
    get rowsCollapsed() {
      return countsRepeats ? load.repeats : 0;
    },
  };
}

type Stored = string | Buffer;

function search(
  session: Session,
  { name, columns, key, cursor }: SearchTarget<ColumnType>,
): TableSearch<ColumnType, Stored> {
  const literal = (value: Stored | null, { sql }: ColumnType): string =>
    Buffer.isBuffer(value)
      ? `unhex('${value.toString('hex')}')`
      : `${value === null ? 'null' : quoteText(value)}::${sql}`;
  return {
    rowsInQuery: 1000,
    store({ type }, value, from) {
      const text = textForColumn(value, from, type);
      return text !== null && type.kind === 'bytes' ? Buffer.from(value as string, 'base64') : text;
    },
    select(sought) {
      const rows = sought.map((each, index) => {
        const parts = key.map(({ type }, part) => literal(each.key[part]!, type));
        return `(${[index, cursor ? literal(each.cursor, cursor.type) : 'null', ...parts].join(', ')})`;
      });
      const age =
        cursor && ageSql(`t.${quoteName(cursor.name)}`, () => 's.col1', cursor.type.name === 'VARCHAR');
      const cells = [
        's.col0',
        age ?? 'null',
        ...columns.map((column) => `t.${quoteName(column.name)}::VARCHAR`),
      ];
      const matches = key.map(
        (column, part) => `${byBytes(`t.${quoteName(column.name)}`, column.type)} = s.col${part + 2}`,
      );
      const sql = `select ${cells.map((cell, index) => `${cell} as c${index}`).join(', ')}
        from (values ${rows.join(', ')}) s join ${session.quote(name)} t on ${matches.join(' and ')}`;
      return session.connection.all(sql).then((found) => found.map(Object.values), unlessRefused);
    },
  };
}
