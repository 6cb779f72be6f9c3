import { FaucetError, type ProbeResult, probe } from '@faucet/core';
import { probeConnection } from '@faucet/core/components/probe-connection.ts';
import { Session } from '../connection/session.ts';
import { READING } from '../read/read.ts';
import type { LogNames } from './options.ts';
import { checkPublication } from './publication.ts';
import { Replication } from './replication.ts';

const FIRST_VERSION = 130_000;

const SERVER = `
  select current_setting('wal_level') as wal_level, current_setting('server_version_num')::int as version,
    pg_catalog.pg_is_in_recovery() as is_standby, quote_ident(current_user) as user,
    quote_ident(current_database()) as database,
    pg_catalog.has_database_privilege(current_database(), 'create') as may_create,
    exists (select from pg_catalog.pg_roles where rolname = current_user and (rolsuper or rolreplication) or
      case when rolname = 'rds_replication' then pg_catalog.pg_has_role(oid, 'usage') end) as may_replicate,
    current_setting('max_replication_slots')::int as most_slots, current_setting('max_wal_senders')::int as most_senders,
    (select count(*)::int from pg_catalog.pg_replication_slots where slot_name <> $1) as slots,
    (select count(*)::int from pg_catalog.pg_stat_replication r where not exists (
      select from pg_catalog.pg_replication_slots where slot_name = $1 and active_pid = r.pid)) as senders`;

interface Server {
  readonly wal_level: string;
  readonly version: number;
  readonly is_standby: boolean;
  readonly user: string;
  readonly database: string;
  readonly may_create: boolean;
  readonly may_replicate: boolean;
  readonly most_slots: number;
  readonly most_senders: number;
  readonly slots: number;
  readonly senders: number;
}

function checkFree(what: string, setting: string, used: number, most: number): string {
  if (used < most) return `${used} of ${most} are used by others`;
  throw new FaucetError('LIMIT_EXCEEDED', `the server has no free ${what}`, {
    hint: `ALTER SYSTEM SET ${setting} = ${most + 10}; and restart the server.`,
  });
}

/** What reading the log needs of the server. Each says what it found, or throws with the SQL that cures it. */
export async function logChecks(
  session: Session,
  names: LogNames,
): Promise<Record<string, () => string | Promise<string>>> {
  const server = (await session.query<Server>(SERVER, [names.slot]))[0]!;
  const { user } = server;
  return {
    wal_level() {
      if (server.version < FIRST_VERSION || server.is_standby) {
        throw new FaucetError(
          'NOT_SUPPORTED',
          'faucet reads the log of a primary, of PostgreSQL 13 or later',
          {
            hint: 'Connect to one, or mirror without changes.',
          },
        );
      }
      if (server.wal_level === 'logical') return 'is logical';
      throw new FaucetError('NOT_SUPPORTED', `wal_level is ${server.wal_level}, and must be logical`, {
        hint: 'ALTER SYSTEM SET wal_level = logical; and restart the server.',
      });
    },
    replication() {
      if (server.may_replicate) return 'the user may read the log';
      throw new FaucetError('PERMISSION_DENIED', 'the user may not read the log', {
        hint: `ALTER ROLE ${user} REPLICATION; or on Amazon RDS: GRANT rds_replication TO ${user};`,
      });
    },
    slots: () => checkFree('replication slot', 'max_replication_slots', server.slots, server.most_slots),
    senders: () => checkFree('WAL sender', 'max_wal_senders', server.senders, server.most_senders),
    async publication() {
      if (await checkPublication(session, names)) return `${names.publication} exists`;
      if (server.may_create) return `${names.publication} will be created`;
      throw new FaucetError('PERMISSION_DENIED', 'the user may not create a publication', {
        hint: `GRANT CREATE ON DATABASE ${server.database} TO ${user}; or set publication_name.`,
      });
    },
  };
}

export function probeLog(
  url: string,
  names: LogNames | undefined,
  signal: AbortSignal,
): AsyncIterable<ProbeResult> {
  return probeConnection<Session>(
    {
      name: 'connection',
      open: () => Session.open(url, 'read only', READING, signal),
      about: (session) => session.about(),
      close: (session) => session.close(),
    },
    async function* (session) {
      if (names === undefined) return;
      let isFit = true;
      for (const [name, check] of Object.entries(await logChecks(session, names))) {
        const result = await probe(name, async () => check());
        isFit &&= result.status === 'ok';
        yield result;
      }
      if (!isFit) return;
      yield await probe('stream', async () => {
        await (await Replication.open(url, signal)).close();
        return `the server takes a replication connection, for the slot ${names.slot}`;
      });
    },
  );
}
