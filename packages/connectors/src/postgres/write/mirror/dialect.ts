// A load of many tables, on PostgreSQL.
import { ByteWriter, FaucetError, type Logger, type StateChange, systemCodeOf } from '@faucet/core';
import type { MirrorDialect, MirrorSession, MirrorTarget } from '@faucet/tables/write/mirror/dialect.ts';
import { checkHasNoDot } from '@faucet/tables/write/mirror/load.ts';
import type { MirrorSettings } from '@faucet/tables/write/mirror/options.ts';
import { missingSchema } from '@faucet/tables/write/mirror/sink.ts';
import { describeTable, reserveName } from '../../catalog/table.ts';
import { serverErrorOf } from '../../connection/errors.ts';
import { quoteName, quoteTable, Session } from '../../connection/session.ts';
import { isSameType, type NewType, widens } from '../../types/new-types.ts';
import { bookmarksIn } from '../bookmarks.ts';
import { checkNames, commitForCertain, typeRules } from '../dialect.ts';
import { Connection } from './connection.ts';
import { readyForeignKeys } from './foreign-keys.ts';
import { type Found, PostgresTable, type Shared } from './table.ts';

const CLEAN_UP_MS = 2000;
const TOO_MANY_CONNECTIONS = '53300';

// It changes when a table, an index or a constraint of the schema is made, dropped or rewritten, or gains a column.
const CATALOG_VERSION = `
  select concat(count(*), ' ', sum(made::text::bigint)) as version from (
    select xmin as made, relnamespace as schema from pg_catalog.pg_class
    union all select xmin, connamespace from pg_catalog.pg_constraint) entries
  where schema = (select oid from pg_catalog.pg_namespace where nspname = coalesce($1, current_schema()))`;
const SCHEMA = 'select from pg_catalog.pg_namespace where nspname = coalesce($1, current_schema())';
const HAS_TRIGGERS = 'select from pg_catalog.pg_class where oid = $1::regclass and relhastriggers';

interface Settings extends MirrorSettings {
  readonly connection_url: string;
  readonly schema: string | undefined;
  readonly max_connections: number;
  readonly log: Logger;
}

/** What one load leaves for the next, which under --follow comes a moment later. */
interface Kept {
  readonly session: Session;
  readonly tables: Map<string, Found>;
  readonly knownTypes: Map<string, boolean>;
  isPooled?: boolean;
  catalogVersion?: string;
}

export function postgresMirror(settings: Settings): MirrorDialect<NewType> {
  const { connection_url: url, schema } = settings;
  const doing = `cannot write to ${settings.place}`;
  const hasSchema = async (session: Session): Promise<boolean> =>
    (await session.query(SCHEMA, [schema])).length > 0;
  let kept: Kept | undefined;

  /** The server may have closed a connection that stood idle. */
  async function resume(signal: AbortSignal): Promise<Kept | undefined> {
    const last = kept;
    kept = undefined;
    try {
      await last?.session.beginAgain(signal);
      return last;
    } catch {
      await last!.session.close();
      return undefined;
    }
  }

  /** It commits at once, as other connections must see it. */
  async function createSchema(session: Session, signal: AbortSignal): Promise<void> {
    if (schema === undefined || !settings.create_table) throw missingSchema(settings);
    checkNames([schema]);
    await reserveName(session, { schema, name: '' });
    await session.query(`create schema if not exists ${quoteName(schema)}`);
    await session.commit();
    await session.beginAgain(signal);
  }

  /** It fails, as it should, if the schema has anything in it. */
  const dropSchema = (): Promise<unknown> =>
    Session.during(url, 'read write', doing, AbortSignal.timeout(CLEAN_UP_MS), (session) =>
      session.query(`drop schema ${quoteName(schema!)}`),
    ).catch(() => {});

  return {
    ignoresCase: false,
    checkNames,
    exists: (signal) => Session.during(url, 'read only', doing, signal, hasSchema),
    checkMayCreate: (signal) =>
      Session.during(url, 'read only', doing, signal, async (session) => {
        if (schema === undefined) throw missingSchema(settings);
        const allowed = await session.query(
          `select where has_database_privilege(current_database(), 'create')`,
        );
        if (allowed.length === 0)
          throw new FaucetError('PERMISSION_DENIED', `the user may not create ${settings.place}`, {
            hint: 'Grant CREATE on the database, or create the schema yourself.',
          });
      }),
    async begin(signal) {
      const open = (): Promise<Session> => Session.open(url, 'read write', doing, signal);
      const resumed = await resume(signal);
      const held: Kept = resumed ?? { session: await open(), tables: new Map(), knownTypes: new Map() };
      let isSchemaNew = false;
      try {
        held.isPooled ??= await held.session.isPooled();
        isSchemaNew = resumed === undefined && !(await hasSchema(held.session));
        if (isSchemaNew) await createSchema(held.session, signal);
      } catch (thrown) {
        await held.session.close();
        throw thrown;
      }
      return mirrorSession(held, settings, doing, open, async (isCommitted) => {
        if (isCommitted) kept = held;
        else await held.session.close();
        if (isSchemaNew && !isCommitted) await dropSchema();
      });
    },
    async close() {
      await kept?.session.close();
      kept = undefined;
    },
  };
}

function mirrorSession(
  kept: Kept,
  settings: Settings,
  doing: string,
  open: () => Promise<Session>,
  onEnd: (isCommitted: boolean) => Promise<void>,
): MirrorSession<NewType> {
  const { schema, log } = settings;
  const main = new Connection(kept.session, doing, kept.isPooled);
  const others: Connection[] = [];
  const tables: PostgresTable[] = [];
  // A pooler may have too few server connections for the transactions that a load would hold open.
  let mostOthers = kept.isPooled ? 0 : settings.max_connections - 1;
  let hasEnded = false;

  async function forCopy(): Promise<Connection> {
    const busyness = ({ copies, waitingBytes }: Connection): number => copies * 2 ** 32 + waitingBytes;
    const [idlest] = others.toSorted((a, b) => busyness(a) - busyness(b));
    if (others.length >= mostOthers || (idlest !== undefined && busyness(idlest) === 0))
      return idlest ?? main;
    const session = await open().catch(unlessServerIsFull);
    if (session === undefined) {
      mostOthers = others.length;
      return idlest ?? main;
    }
    const added = new Connection(session, doing);
    others.push(added);
    // Each waits, in its transaction, for the longest copy.
    for (const each of [main, added])
      await each.start(undefined, (its) => its.query('set local idle_in_transaction_session_timeout = 0'));
    return added;
  }

  /**
   * Two runs of one pipeline begin with the same table, so its lock makes them take turns. Otherwise each could wait
   * for one of the other's connections, which is a deadlock that the server cannot see.
   */
  async function start(session: Session, first: string): Promise<void> {
    await reserveName(session, { schema, name: first });
    await session.query('set constraints all deferred; set local jit = off');
    const [catalog] = await session.query<{ version: string }>(CATALOG_VERSION, [schema]);
    if (catalog!.version !== kept.catalogVersion) {
      kept.tables.clear();
      kept.knownTypes.clear();
    }
    kept.catalogVersion = catalog!.version;
  }

  async function find(session: Session, { name, label }: MirrorTarget): Promise<Found> {
    const quoted = quoteTable({ schema, name });
    const existing = await describeTable(session, { schema, name });
    const hasTriggers = existing !== undefined && (await session.query(HAS_TRIGGERS, [quoted])).length > 0;
    const isReplica = hasTriggers && (await readyForeignKeys(session, quoted, (text) => log.info(text)));
    return { label, existing, hasTriggers, isReplica };
  }

  async function end(isCommitted: boolean): Promise<void> {
    if (hasEnded) return;
    hasEnded = true;
    await Promise.all(others.map(({ session }) => session.close()));
    await onEnd(isCommitted);
  }

  const shared: Shared = {
    main,
    out: new ByteWriter(),
    log,
    forCopy,
    forget: (name) => void kept.tables.delete(name),
  };
  return {
    ...typeRules(kept.knownTypes, (work) => main.run(undefined, work)),
    isSameType,
    widens,
    async table(target) {
      const { name } = target;
      if (schema === undefined) checkHasNoDot(name, "Set the sink's schema.");
      // The server would cut a long name short, and might find another table by it.
      checkNames([name]);
      if (tables.length === 0) await main.run(undefined, (session) => start(session, name));
      const known = kept.tables.get(name);
      const found = known ?? (await main.run(undefined, (session) => find(session, target)));
      kept.tables.set(name, found);
      tables.push(new PostgresTable(shared, { schema, name }, found, known === undefined));
      return tables.at(-1)!;
    },
    /** All that can fail is tried on every connection before the first of them commits. */
    async commit(state?: StateChange) {
      for (const table of tables) await table.finish();
      await Promise.all(others.map((other) => other.run(undefined, async () => {})));
      await main.run(undefined, async (session) => {
        await session.query('set constraints all immediate');
        if (state !== undefined) await bookmarksIn(session, schema).save(state);
      });
      const sessions = others.map(({ session }) => session);
      await Promise.all(sessions.map((session) => session.query('select')));
      for (const session of [kept.session, ...sessions]) session.pledge();
      await Promise.all(sessions.map((session) => commitForCertain(session, settings.connection_url)));
      await commitForCertain(kept.session, settings.connection_url);
      await end(true);
    },
    abort: () => end(false),
  };
}

function unlessServerIsFull(thrown: unknown): undefined {
  if (systemCodeOf(serverErrorOf(thrown)) === TOO_MANY_CONNECTIONS) return undefined;
  throw thrown;
}
