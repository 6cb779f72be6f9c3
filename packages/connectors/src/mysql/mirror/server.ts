// What a reader of the binary log asks of the server: its settings, its place, and the user's rights.
import { randomInt } from 'node:crypto';
import { asFaucetError, FaucetError } from '@faucet/core';
import type { Row } from '@faucet/tables/sql/engine.ts';
import { quoteName, quoteTable } from '@faucet/tables/sql/quoting.ts';
import { binlogEvents } from '../binlog/events.ts';
import type { Position } from '../binlog/position.ts';
import { errorNumber } from '../connection/errors.ts';
import type { Server } from '../connection/options.ts';
import { MysqlSession } from '../connection/session.ts';

const SYNTAX_ERROR = 1064;
const DATABASE_DENIED = 1044;

/** Modes such as ANSI_QUOTES would change what SHOW CREATE TABLE gives. */
export async function openSession(server: Server, signal: AbortSignal): Promise<MysqlSession> {
  const session = await MysqlSession.open(server, 'read', 'cannot read from MySQL', signal);
  await session.run("set sql_mode = ''");
  return session;
}

/** The server ends a reader when another comes with its id, so this is far from those that replicas are given. */
export const randomServerId = (): number => randomInt(2 ** 31, 2 ** 32);

/** MySQL 8 renamed some statements, and 8.4 has only the new names. */
function showEither(session: MysqlSession, newer: string, older: string): Promise<Row[]> {
  if (session.flavour === 'mariadb') return session.show(older);
  return session.show(newer).catch((thrown: unknown) => {
    if (errorNumber(thrown) !== SYNTAX_ERROR) throw thrown;
    return session.show(older);
  });
}

export async function accountOf(session: MysqlSession): Promise<string> {
  const account = String(await session.show('select current_user()'));
  const at = account.lastIndexOf('@');
  return `${quoteName(account.slice(0, at))}@${quoteName(account.slice(at + 1))}`;
}

/** The server checks the right before it looks for the table, so nothing is locked. */
export async function mayLockTables(session: MysqlSession, schema: string): Promise<boolean> {
  const table = quoteTable({ schema, name: `faucet_${randomServerId()}` });
  return session.run(`lock tables ${table} read`).then(
    () => true,
    (thrown: unknown) => errorNumber(thrown) !== DATABASE_DENIED,
  );
}

export interface LogStatus {
  readonly end: Position;
  omits(schema: string): boolean;
}

export async function logStatus(session: MysqlSession): Promise<LogStatus> {
  const [row] = await showEither(session, 'show binary log status', 'show master status');
  if (row === undefined) throw logIsOff();
  const [file = '', offset, ...filters] = row.map(String);
  const [only = [], ignored = []] = filters.map((list) => (list === '' ? [] : list.split(',')));
  return {
    end: { file, offset: Number(offset) },
    omits: (schema) => (only.length > 0 ? !only.includes(schema) : ignored.includes(schema)),
  };
}

/** The position with its file's `began`. Throws if the log is no longer there, or was reset. */
export async function confirmed(server: Server, position: Position, signal: AbortSignal): Promise<Position> {
  let began: number | undefined;
  for await (const events of binlogEvents(server, position, randomServerId(), signal)) {
    began = events[0]?.next?.began;
    if (began !== undefined) break;
  }
  return { ...position, began };
}

const VARIABLES = `show global variables where variable_name in ('log_bin', 'binlog_format', 'binlog_row_image',
  'binlog_row_metadata', 'log_slave_updates', 'log_replica_updates', 'lower_case_table_names', 'server_id', 'server_uuid')`;

export async function variablesOf(session: MysqlSession): Promise<ReadonlyMap<string, string>> {
  return new Map((await session.show(VARIABLES)).map(([name, value]) => [String(name), String(value)]));
}

function logIsOff(): FaucetError {
  return new FaucetError('NOT_SUPPORTED', 'the server keeps no binary log', {
    hint: "Put log_bin and binlog_format=ROW in the server's configuration, and restart it.",
  });
}

async function isReplica(session: MysqlSession): Promise<boolean> {
  if (session.flavour === 'mysql')
    return (await showEither(session, 'show replica status', 'show slave status')).length > 0;
  const [[, running]] = (await session.show("show global status like 'Slaves_running'")) as [Row];
  return Number(running) > 0 || String(await session.show('select @@gtid_slave_pos')) !== '';
}

/** Each says what it found, or throws with the cure. `full` are the variables that must be FULL. */
export function logChecks(
  server: Server,
  full: readonly string[],
  signal: AbortSignal,
): Record<'binlog' | 'rights' | 'replica', (session: MysqlSession) => Promise<string>> {
  return {
    async binlog(session) {
      const variables = await variablesOf(session);
      if (variables.get('log_bin') !== 'ON') throw logIsOff();
      const wanted = [['binlog_format', 'ROW'], ...full.map((name) => [name, 'FULL'])] as [string, string][];
      const wrong = wanted.filter(([name, value]) => variables.get(name) !== value);
      if (wrong.length === 0) return wanted.map(([name, value]) => `${name} is ${value}`).join(', ');
      const isMysql = session.flavour === 'mysql';
      const cure = wrong.map(
        ([name, value]) => `SET ${isMysql ? 'PERSIST' : 'GLOBAL'} ${name} = '${value}';`,
      );
      throw new FaucetError(
        'NOT_SUPPORTED',
        wrong
          .map(([name, value]) => `${name} is ${variables.get(name) ?? 'unknown'}, and must be ${value}`)
          .join('; '),
        { hint: `Run: ${cure.join(' ')}${isMysql ? '' : " Put the same in the server's configuration."}` },
      );
    },
    async rights(session) {
      try {
        await confirmed(server, (await logStatus(session)).end, signal);
        return 'may read the binary log';
      } catch (thrown) {
        if (asFaucetError(thrown).code !== 'PERMISSION_DENIED') throw thrown;
        throw new FaucetError('PERMISSION_DENIED', 'the user may not read the binary log', {
          hint: `Run: GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO ${await accountOf(session)};`,
        });
      }
    },
    async replica(session) {
      const variables = await variablesOf(session);
      const name = variables.has('log_replica_updates') ? 'log_replica_updates' : 'log_slave_updates';
      if (variables.get(name) === 'ON') return `${name} is ON`;
      if (!(await isReplica(session))) return 'the server is not one';
      throw new FaucetError(
        'NOT_SUPPORTED',
        'the server is a replica, and does not log the changes that it is sent',
        {
          hint: `Read from its primary, or put ${name} in its configuration and restart it.`,
        },
      );
    },
  };
}
