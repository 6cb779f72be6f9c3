// The table kit's operations, on PostgreSQL.

import { setTimeout as sleep } from 'node:timers/promises';
import { asFaucetError, FaucetError, type Field, isKeyed, quoted } from '@faucet/core';
import { SCAN_LIMITS } from '@faucet/core/components/connector-options.ts';
import type {
  SearchTarget,
  TableDialect,
  TableSearch,
  TableSession,
  TableSettings,
} from '@faucet/tables/write/dialect.ts';
import { writingTo } from '@faucet/tables/write/dialect.ts';
import { ageSql, unlessRefused } from '@faucet/tables/write/look-up.ts';
import { spellTable } from '@faucet/tables/write/spelling.ts';
import { commitInDoubt } from '@faucet/tables/write/table-checks.ts';
import { hasSameForm, isPortable } from '../binary/agreement.ts';
import {
  describeColumns,
  describeTable,
  namesLike,
  reserveTable,
  type TableColumn,
} from '../catalog/table.ts';
import { LONGEST_NAME_BYTES, type TableName } from '../connection/options.ts';
import { nameList, quoteName, quoteTable, Session } from '../connection/session.ts';
import { withParameters } from '../connection/url.ts';
import { prepareQuery } from '../read/prepare.ts';
import { copyRows } from '../read/read.ts';
import { type NewType, typePicker, widerType } from '../types/new-types.ts';
import { textForColumn } from '../types/to-text.ts';
import { bookmarksIn } from './bookmarks.ts';
import { checkRights } from './rights.ts';
import { type LoaderSettings, REFERENCED_KEY, TableLoader } from './table-loader.ts';

type Settings = TableSettings & LoaderSettings & { readonly connection_url: string };

const VISIBILITY = `select has_any_column_privilege(oid, 'select') and not row_security_active(oid) as is_readable,
         relkind not in ('r', 'm') or pg_catalog.pg_relation_size(oid) > 0 as may_have_rows
  from pg_catalog.pg_class where oid = pg_catalog.to_regclass($1)`;

/** The kit hands back the types that the catalog gave it. */
const described = (type: NewType): TableColumn['type'] => type as TableColumn['type'];

export function postgresDialect(settings: Settings): TableDialect<NewType> {
  return {
    ignoresCase: false,
    checkNames,
    async connect(access, doing, signal) {
      const mode = access === 'write' ? 'read write' : 'read only';
      return tableSession(await Session.open(settings.connection_url, mode, doing, signal), settings);
    },
  };
}

/** Whether a load would copy these fields straight into columns of the same types. The load looks again. */
export async function takesBinary(
  settings: Settings,
  fields: readonly Field[],
  signal: AbortSignal,
): Promise<boolean> {
  const { connection_url, write_method, write_mode, column_mapping } = settings;
  const isByName =
    column_mapping === undefined || column_mapping === 'auto_map' || column_mapping.type === 'auto_map';
  if (write_method !== 'copy' || isKeyed(write_mode) || !isByName) return false;
  return Session.during(connection_url, 'read only', writingTo(settings), signal, async (session) => {
    if (!(await isPortable(session))) return false;
    const name = await spellTable(tableSession(session, settings), settings.table);
    const columns = await describeColumns(session, name);
    if (columns === undefined) return true;
    const fits = ({ name, type }: Field): boolean =>
      hasSameForm(type, columns.get(name)?.type) && !columns.get(name)!.isGenerated;
    // Replacing the rows of a table that others refer to goes through a staging table.
    return fields.every(fits) && (await session.query(REFERENCED_KEY, [quoteTable(name)])).length === 0;
  });
}

function tableSession(session: Session, settings: Settings): TableSession<NewType> {
  const bookmarks = bookmarksIn(session, settings.table.schema);
  const loaders: TableLoader[] = [];
  return {
    bookmarks,
    about: () => session.about(),
    describe: (name) => describeTable(session, name),
    namesLike: (name) => namesLike(session, name),
    hasRows: (name) => hasRows(session, name),
    search: (target) => search(session, target),
    async scan(name, columns) {
      // A policy must fail the read, and not thin it.
      await session.query('set local row_security = off');
      const query = await prepareQuery(session, `select ${nameList(columns)} from ${quoteTable(name)}`, []);
      return {
        fields: query.fields,
        async *batches() {
          try {
            yield* copyRows(session, query, SCAN_LIMITS);
          } catch (thrown) {
            throw session.explain(thrown);
          }
        },
      };
    },
    async lockOutWriters(name) {
      await session.query(`lock table ${quoteTable(name)} in share row exclusive mode`);
    },
    reuse: { end: () => session.rollBack(), begin: () => session.beginAgain() },
    checkRights: (intent) => checkRights(session, intent, settings),
    ...typeRules(new Map(), async (work) => {
      for (const loader of loaders) await loader.pause();
      return work(session);
    }),
    reserve: (name) => reserveTable(session, name),
    async loader(target) {
      loaders.push(await TableLoader.open(session, settings, target));
      return loaders.at(-1)!;
    },
    async commit(state) {
      if (state !== undefined) await bookmarks.save(state);
      await commitForCertain(session, settings.connection_url);
    },
    close: () => session.close(),
  };
}

/** `whenIdle` lends the session once it can take a query. */
export function typeRules(
  known: Map<string, boolean>,
  whenIdle: (work: (session: Session) => Promise<unknown[]>) => Promise<unknown[]>,
): Pick<TableSession<NewType>, 'typePicker' | 'widerType'> {
  async function hasType(name: string): Promise<boolean> {
    const sql = 'select where pg_catalog.to_regtype($1) is not null';
    if (!known.has(name))
      known.set(name, (await whenIdle((session) => session.query(sql, [name]))).length > 0);
    return known.get(name)!;
  }
  return {
    typePicker: () => typePicker(hasType),
    widerType(type, given) {
      const sql = widerType(given, described(type));
      return sql === undefined ? undefined : { sql, kind: type.kind };
    },
  };
}

/** Postgres would cut a long name short without an error. */
export function checkNames(names: readonly string[]): void {
  const name = names.find(
    (each) => each === '' || each.includes('\0') || Buffer.byteLength(each) > LONGEST_NAME_BYTES,
  );
  if (name === undefined) return;
  const message = `${quoted(name)} cannot be a name in Postgres, which takes 1 to ${LONGEST_NAME_BYTES} bytes`;
  throw new FaucetError('WRITE_FAILED', message, {
    hint: 'Give it another name; rename_field does that for a field.',
  });
}

/** A user who may only insert cannot see rows. The table's size then still shows a TRUNCATE. */
async function hasRows(session: Session, name: TableName): Promise<boolean> {
  const table = quoteTable(name);
  const [found] = await session.query<{ is_readable: boolean; may_have_rows: boolean }>(VISIBILITY, [table]);
  if (!found?.is_readable) return found?.may_have_rows ?? false;
  return (await session.query(`select from ${table} limit 1`)).length > 0;
}

function search(
  session: Session,
  { name, columns, key, cursor }: SearchTarget<NewType>,
): TableSearch<NewType, string> {
  const list = columns.map((column) => `${quoteName(column.name)}::text`).join(', ');
  return {
    store: ({ type }, value, from) => textForColumn(value, from, described(type)),
    async select(sought) {
      const values: (string | null)[] = [];
      const bind = (value: string | null): string => `$${values.push(value)}`;
      const selects = sought.map((each, index) => {
        const age =
          cursor && ageSql(quoteName(cursor.name), () => bind(each.cursor), described(cursor.type).isString);
        const hasKey = key.map((column, part) => `${quoteName(column.name)} = ${bind(each.key[part]!)}`);
        return `(select ${index}, ${age ?? 'null'}, ${list} from ${quoteTable(name)} where ${hasKey.join(' and ')} limit 1)`;
      });
      await session.query('savepoint faucet_lookup');
      const found = await session
        .guard(session.client.query({ text: selects.join(' union all '), values, rowMode: 'array' }))
        .then(({ rows }) => rows, unlessRefused);
      await session.query('rollback to faucet_lookup; release faucet_lookup');
      return found;
    },
  };
}

const ASK_FOR_MS = 5000;
const ASK_EVERY_MS = 100;

/** Commits. If the connection is lost meanwhile, another one asks what became of the transaction. */
export async function commitForCertain(session: Session, url: string): Promise<void> {
  const [transaction] = await session.query<{ id: string }>('select txid_current() as id');
  try {
    await session.commit();
  } catch (thrown) {
    const error = asFaucetError(thrown);
    // On another of the URL's servers, the same id may be another transaction's.
    const sameServer = withParameters(url, { ...session.connected.server, target_session_attrs: 'any' });
    const outcome =
      error.code === 'CONNECTION_FAILED' ? await outcomeOf(transaction!.id, sameServer) : 'aborted';
    if (outcome === 'committed') return;
    if (outcome === 'aborted') throw error;
    throw commitInDoubt(error);
  }
}

async function outcomeOf(transactionId: string, url: string): Promise<string | undefined> {
  for (const deadline = AbortSignal.timeout(ASK_FOR_MS); !deadline.aborted; await sleep(ASK_EVERY_MS)) {
    const ask = (session: Session): Promise<{ status: string }[]> =>
      session.query('select txid_status($1) as status', [transactionId]);
    const [answer] = await Session.during(
      url,
      'read only',
      'cannot ask about the commit',
      deadline,
      ask,
    ).catch(() => []);
    if (answer?.status === 'committed' || answer?.status === 'aborted') return answer.status;
  }
  return undefined;
}
