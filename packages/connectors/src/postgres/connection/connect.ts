import type { Socket } from 'node:net';
import { abortable, FaucetError, systemCodeOf } from '@faucet/core';
import pg from 'pg';
import { AuthRules, type ServerMessage } from './auth-rules.ts';
import { isRefusedEncryption } from './errors.ts';
import { passwordFor } from './password-file.ts';
import { type Connection, resolveConnection, type Server } from './resolve.ts';
import { isUnixSocket, offersTls, openSocket, requestCancel, startTls } from './socket.ts';

const DEFAULT_CONNECT_SECONDS = 30;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const CANNOT_CONNECT_NOW = '57P03';

/** The `target_session_attrs` that a server suits. */
const SESSION_KINDS = `
  select case when pg_catalog.pg_is_in_recovery() then 'standby' else 'primary' end as role,
         case pg_catalog.current_setting('transaction_read_only') when 'on' then 'read-only' else 'read-write' end as access`;

export interface Connected {
  readonly client: pg.Client;
  /** The one that answered. */
  readonly server: Server;
  /** The id that the server, or a pooler in front of it, gave the session. */
  readonly processId: number;
  /** Asks the server to stop the query under way. Never throws. */
  cancel(): Promise<void>;
}

/** A try that failed, and what may be tried next. */
interface Failure {
  readonly error: unknown;
  readonly next: 'other encryption' | 'next server' | 'nothing';
}

/** Connects as psql would: to the first server that answers and suits. It throws the driver's errors too. */
export async function connectTo(url: string, signal: AbortSignal, replicates = false): Promise<Connected> {
  const connection = { ...resolveConnection(url), replicates };
  const { target_session_attrs: target = 'any', load_balance_hosts } = connection.parameters;
  const servers = load_balance_hosts === 'random' ? shuffled(connection.servers) : connection.servers;
  let failure: Failure | undefined;
  for (const wanted of target === 'prefer-standby' ? ['standby', 'any'] : [target]) {
    for (const server of servers) {
      const outcome = await tryServer(connection, server, wanted, signal);
      if ('client' in outcome) return outcome;
      signal.throwIfAborted();
      if (outcome.next !== 'next server') throw outcome.error;
      failure = outcome;
    }
  }
  throw failure!.error;
}

function shuffled(servers: readonly Server[]): Server[] {
  const left = [...servers];
  return servers.flatMap(() => left.splice(Math.floor(Math.random() * left.length), 1));
}

/** `connect_timeout` is for each server. */
async function tryServer(
  connection: Connection,
  server: Server,
  wanted: string,
  signal: AbortSignal,
): Promise<Connected | Failure> {
  signal.throwIfAborted();
  const seconds = Number(connection.parameters.connect_timeout ?? DEFAULT_CONNECT_SECONDS);
  const limit = new AbortController();
  const stop = (): void => limit.abort(signal.reason ?? new Error('timeout expired'));
  const timer = seconds > 0 ? setTimeout(stop, Math.min(1000 * seconds, LONGEST_TIMER_MS)) : undefined;
  signal.addEventListener('abort', stop);
  try {
    const outcome = await tryEncryptions(connection, server, limit.signal);
    if ('client' in outcome)
      return wanted === 'any' ? outcome : await ifSuited(outcome, wanted, limit.signal);
    return limit.signal.aborted ? { error: limit.signal.reason, next: 'next server' } : outcome;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', stop);
  }
}

/** `allow` and `prefer` try the other way when the first is refused. A Unix socket never has TLS. */
async function tryEncryptions(
  connection: Connection,
  server: Server,
  signal: AbortSignal,
): Promise<Connected | Failure> {
  const mode = isUnixSocket(server) ? 'disable' : connection.sslmode;
  const asksForTls = mode !== 'disable' && mode !== 'allow';
  const first = await tryOnce(connection, server, asksForTls, signal);
  if ('client' in first || first.next !== 'other encryption' || signal.aborted) return first;
  if (mode !== 'allow' && mode !== 'prefer') return first;
  const second = await tryOnce(connection, server, !asksForTls, signal);
  // That the server does not take the second way does not say why the first failed.
  return 'error' in second && isRefusedEncryption(second.error) ? first : second;
}

async function tryOnce(
  connection: Connection,
  server: Server,
  asksForTls: boolean,
  signal: AbortSignal,
): Promise<Connected | Failure> {
  const { sslmode, parameters } = connection;
  let socket: Socket | undefined;
  let rules: AuthRules | undefined;
  let usesTls = false;
  try {
    socket = await openSocket(connection, server, signal);
    // A name may have several addresses, and a cancel must reach the same one.
    const reached = { ...server, hostaddr: socket.remoteAddress ?? server.hostaddr };
    usesTls = asksForTls && (await offersTls(connection, socket, signal));
    if (usesTls) socket = await startTls(connection, server, socket, signal);
    else if (asksForTls && sslmode !== 'allow' && sslmode !== 'prefer') throw lacksTls(sslmode);
    rules = new AuthRules(parameters, usesTls);
    const client = await logIn(connection, server, socket, rules, signal);
    const { processID, secretKey } = client as unknown as { processID: number; secretKey: number };
    const cancel = (): Promise<void> => requestCancel(connection, reached, usesTls, [processID, secretKey]);
    return { client, server, processId: processID, cancel };
  } catch (error) {
    socket?.destroy();
    if (socket === undefined || systemCodeOf(error) === CANNOT_CONNECT_NOW)
      return { error, next: 'next server' };
    const isRefused =
      rules === undefined
        ? systemCodeOf(error) === 'CONNECTION_FAILED'
        : !rules.isAuthenticated && error instanceof pg.DatabaseError;
    return { error, next: isRefused && usesTls === asksForTls ? 'other encryption' : 'nothing' };
  }
}

function lacksTls(sslmode: string): FaucetError {
  return new FaucetError('CONNECTION_FAILED', `the server has no TLS, which sslmode=${sslmode} needs`, {
    hint: 'Turn on ssl in the server, or use sslmode=prefer.',
  });
}

async function ifSuited(
  connected: Connected,
  wanted: string,
  signal: AbortSignal,
): Promise<Connected | Failure> {
  const { client } = connected;
  try {
    const { rows } = await abortable(client.query(SESSION_KINDS), signal);
    if (Object.values(rows[0]).includes(wanted)) return connected;
    throw new FaucetError(
      'CONNECTION_FAILED',
      `no server that answers is ${wanted}, as target_session_attrs asks`,
      {
        hint: 'Check the hosts. During a failover, try again.',
        retryable: true,
      },
    );
  } catch (error) {
    client.end().catch(() => {});
    return { error, next: 'next server' };
  }
}

function startupParameters({ user, database, parameters, replicates }: Connection): Record<string, string> {
  const { application_name, fallback_application_name = 'faucet', options } = parameters;
  const geqo = process.env.PGGEQO;
  return {
    user,
    database,
    application_name: application_name || fallback_application_name,
    ...(options && { options }),
    ...(replicates && { replication: 'database' }),
    ...(geqo && geqo.toLowerCase() !== 'default' && { geqo }),
  };
}

/** Hands an open socket to the driver, which is left nothing to read from the URL, the variables or a file. */
async function logIn(
  connection: Connection,
  server: Server,
  socket: Socket,
  rules: AuthRules,
  signal: AbortSignal,
): Promise<pg.Client> {
  const client = new pg.Client({
    // The driver connects the socket that it is given, and waits for this event.
    stream: () => Object.assign(socket, { connect: () => process.nextTick(() => socket.emit('connect')) }),
    ssl: false,
    sslnegotiation: 'postgres',
    enableChannelBinding: 'encrypted' in socket && connection.parameters.channel_binding !== 'disable',
    password(): string {
      const found = passwordFor(connection, server);
      if (found.password !== undefined) return found.password;
      throw new FaucetError('PERMISSION_DENIED', 'the server wants a password', { hint: found.hint });
    },
  } as pg.ClientConfig);
  Object.assign(client, { getStartupConf: () => startupParameters(connection) });
  // The session adds a listener of its own.
  client.on('error', () => {});
  const check = (message: ServerMessage): void => rules.check(message);
  client.connection.on('message', check);
  const connected = client.connect();
  failOnThrow(client, socket);
  await abortable(connected, signal);
  client.connection.off('message', check);
  return client;
}

/** What the driver throws as it reads a message would otherwise end the process. */
function failOnThrow(client: pg.Client, socket: Socket): void {
  const parse = socket.listeners('data')[0] as (bytes: Buffer) => void;
  socket.off('data', parse).on('data', (bytes: Buffer) => {
    try {
      parse(bytes);
    } catch (thrown) {
      socket.destroy();
      client.connection.emit('error', thrown);
    }
  });
}
