import { KeptSession } from '@faucet/connectors/postgres/connection/kept-session.ts';
import type { Access, Session } from '@faucet/connectors/postgres/connection/session.ts';
import { FaucetError, publicUrl } from '@faucet/core';
import type { Database, Inserted, Parameter, Query, Transaction } from './database.ts';
import type { NewEvent } from './event-store.ts';
import { checkFormat, createTables, HEAD } from './schema.ts';

/** After this long, a connection is taken to be dead, as it is when a failover leaves it unanswered. */
const SILENCE_MS = 60_000;

/**
 * A sequence would let a later position commit first, and a reader would pass the earlier one for good. So writers take
 * turns on one row. A replica that freezes in its turn is cut off, and no setting lets a commit return before it is on disk.
 */
const TAKE_TURN = `
  set local idle_in_transaction_session_timeout = '15s';
  select set_config('synchronous_commit', 'on', true) where current_setting('synchronous_commit') = 'off';
  select from faucet_lineage_store for update`;

/** The events come as lines of one text, which needs no escaping. */
const INSERT = `
  with head as (${HEAD}), added as (
    insert into faucet_lineage_events
    select head.position + nth, $1, event_time, digest, run, subject, shape, octet_length(event), event
    from head, unnest($2::bigint[], $3::text[], $4::text[], $5::text[], $6::bigint[], string_to_array($7, chr(10)))
      with ordinality as sent (event_time, digest, run, subject, shape, event, nth)
    order by nth on conflict do nothing returning position)
  select position, array(select position from added) from head`;

function queryOn(session: Session): Query {
  return async <Row>(text: string, values: readonly Parameter[] = []): Promise<Row[]> =>
    (await session.guard(session.client.query({ text, values: [...values], rowMode: 'array' })))
      .rows as Row[];
}

async function insertEvents(
  query: Query,
  events: readonly NewEvent[],
  receivedAt: number,
): Promise<Inserted> {
  const lists = (['time', 'digest', 'run', 'subject', 'shape'] as const).map(
    (key) => `{${events.map((event) => `"${event[key]}"`).join()}}`,
  );
  const lines = events.map(({ text }) => text).join('\n');
  const [head, inserted] = (await query<[string, string[]]>(INSERT, [receivedAt, ...lists, lines]))[0]!;
  const after = Number(head);
  const added = new Set(inserted.map(Number));
  return {
    after,
    positions: events.map((_, at) => (added.has(after + at + 1) ? after + at + 1 : undefined)),
  };
}

async function setUp(session: Session, name: string, mayCreate: boolean): Promise<void> {
  const query = queryOn(session);
  // Replicas that start together must not both make the tables.
  await query(`select pg_advisory_xact_lock(hashtext('faucet_lineage_store'))`);
  const [exists, encoding] = (
    await query<[boolean, string]>(`
      select exists (select from pg_catalog.pg_tables where tablename = 'faucet_lineage_store' and schemaname = any (current_schemas(false))),
             current_setting('server_encoding')`)
  )[0]!;
  if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII')
    throw new FaucetError(
      'NOT_SUPPORTED',
      `${name} has the encoding ${encoding}, which cannot hold every event`,
      {
        hint: "Create the database with ENCODING 'UTF8'.",
      },
    );
  if (!exists && !mayCreate) throw new FaucetError('NOT_FOUND', `${name} has no lineage tables`);
  if (!exists) await createTables(query, { position: 'bigint', bytes: 'bytea' });
  await checkFormat(query, name);
}

function watched<Result>(
  kept: KeptSession,
  access: Access,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  const timer = setTimeout(() => void kept.close(), SILENCE_MS);
  return kept.run(access, undefined, work).finally(() => clearTimeout(timer));
}

export async function openPostgres(url: string, mayCreate: boolean): Promise<Database> {
  const name = `the store ${publicUrl(url)}`;
  const connect = (verb: string): KeptSession => new KeptSession(url, `cannot ${verb} ${name}`);
  const [writer, reader, scanner] = [connect('write to'), connect('read'), connect('read')];
  await watched(writer, mayCreate ? 'read write' : 'read only', (session) => setUp(session, name, mayCreate));
  return {
    name,
    now: '(extract(epoch from clock_timestamp()) * 1000)::bigint',
    read: (sql, values) => watched(reader, 'read only', (session) => queryOn(session)(sql, values)),
    scan: (sql, values) => scanner.run('read only', undefined, (session) => queryOn(session)(sql, values)),
    stopScan: () => void scanner.close(),
    write: <Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result> =>
      watched(writer, 'read write', async (session) => {
        const query = queryOn(session);
        await session.query(TAKE_TURN);
        return work({ query, insertEvents: (events, receivedAt) => insertEvents(query, events, receivedAt) });
      }),
    close: async () => void (await Promise.all([writer, reader, scanner].map((each) => each.close()))),
  };
}
