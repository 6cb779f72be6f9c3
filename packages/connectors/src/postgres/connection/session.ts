import type { FaucetError } from '@faucet/core';
import pg from 'pg';
import { type Connected, connectTo } from './connect.ts';
import { connectingError, postgresError } from './errors.ts';
import type { TableName } from './options.ts';

/** They fix how values are spelt. They are local to the transaction, which a pooler allows. */
export const SETTINGS: string = `
  set local client_encoding = 'UTF8'; set local standard_conforming_strings = on;
  set local datestyle = 'ISO, MDY'; set local timezone = 'UTC'; set local intervalstyle = 'postgres';
  set local extra_float_digits = 3; set local bytea_output = 'hex'; set local lc_monetary = 'C';
  set local array_nulls = on; set local xmloption = content`;

const ABOUT = `
  select format('PostgreSQL %s, database %s, as %s',
    split_part(current_setting('server_version'), ' ', 1), current_database(), current_user) as summary`;

export type Access = 'read only' | 'read write';

export const quoteName: (name: string) => string = pg.escapeIdentifier;

export function quoteTable({ schema, name }: TableName): string {
  return schema === undefined ? quoteName(name) : `${quoteName(schema)}.${quoteName(name)}`;
}

export const nameList = (names: readonly string[]): string => names.map(quoteName).join(', ');

/** One connection, inside one transaction. Closing it without a commit rolls that back. */
export class Session {
  readonly client: pg.Client;
  /** Why the connection ended while it was idle; the next query would only say that it had. */
  #lostTo: unknown;
  #closed: Promise<void> | undefined;
  #isPledged = false;
  readonly #onAbort = (): void => void this.close();

  private constructor(
    readonly connected: Connected,
    private signal: AbortSignal,
    private readonly access: Access,
    private readonly doing: string,
  ) {
    this.client = connected.client;
    this.client.on('error', (error) => {
      this.#lostTo ??= error;
    });
    signal.addEventListener('abort', this.#onAbort);
  }

  /** `doing` starts the message of each error after connecting. */
  static async open(url: string, access: Access, doing: string, signal: AbortSignal): Promise<Session> {
    signal.throwIfAborted();
    const connected = await connectTo(url, signal).catch((thrown: unknown) => {
      throw signal.aborted ? signal.reason : connectingError(url, thrown);
    });
    const session = new Session(connected, signal, access, doing);
    try {
      signal.throwIfAborted();
      await session.query(`begin isolation level read committed ${access}; ${SETTINGS}`);
      return session;
    } catch (thrown) {
      await session.close();
      throw thrown;
    }
  }

  /** Does some work in a transaction of its own, and commits what it wrote. */
  static async during<Result>(
    url: string,
    access: Access,
    doing: string,
    signal: AbortSignal,
    work: (session: Session) => Promise<Result>,
  ): Promise<Result> {
    const session = await Session.open(url, access, doing, signal);
    try {
      const result = await work(session);
      if (access === 'read write') await session.commit();
      return result;
    } finally {
      await session.close();
    }
  }

  /** Ends the transaction, which must have changed nothing, and begins another. */
  async restart(isolation: 'read committed' | 'repeatable read'): Promise<void> {
    await this.query(`rollback; begin isolation level ${isolation} ${this.access}; ${SETTINGS}`);
  }

  /** Ends the transaction. False if the connection is lost, or is in the middle of a statement. */
  async rollBack(): Promise<boolean> {
    const { readyForQuery } = this.client as pg.Client & { readyForQuery: boolean };
    if (!readyForQuery || this.#closed !== undefined) return false;
    return this.query('rollback').then(
      () => true,
      () => false,
    );
  }

  /** Begins another transaction after one has ended, maybe under another signal. */
  async beginAgain(signal: AbortSignal = this.signal): Promise<void> {
    signal.throwIfAborted();
    this.signal = signal;
    this.#isPledged = false;
    signal.addEventListener('abort', this.#onAbort);
    await this.query(`begin isolation level read committed ${this.access}; ${SETTINGS}`);
  }

  async query<Row extends pg.QueryResultRow>(text: string, values?: unknown[]): Promise<Row[]> {
    return (await this.guard(this.client.query<Row>(text, values))).rows;
  }

  async about(): Promise<string> {
    return (await this.query<{ summary: string }>(ABOUT))[0]!.summary;
  }

  /** A pooler gives its clients ids of its own, since they have no server process to themselves. */
  async isPooled(): Promise<boolean> {
    const [backend] = await this.query<{ id: number }>('select pg_catalog.pg_backend_pid() as id');
    return backend!.id !== this.connected.processId;
  }

  guard<Result>(work: Promise<Result>): Promise<Result> {
    return work.catch((thrown: unknown) => {
      throw this.explain(thrown);
    });
  }

  explain(thrown: unknown): FaucetError {
    if (this.#closed !== undefined && this.signal.aborted) return this.signal.reason;
    const cause = thrown instanceof pg.DatabaseError ? thrown : (this.#lostTo ?? thrown);
    return postgresError(this.doing, cause, this.access !== 'read only');
  }

  /** From here on the signal is ignored: a commit that was sent must be heard out. Later queries each commit by themselves. */
  async commit(): Promise<void> {
    this.pledge();
    await this.query('commit');
  }

  /** The last chance to be cancelled, for transactions that must commit together. */
  pledge(): void {
    if (!this.#isPledged) this.signal.throwIfAborted();
    this.#isPledged = true;
    this.ignoreSignal();
  }

  ignoreSignal(): void {
    this.signal.removeEventListener('abort', this.#onAbort);
  }

  close(): Promise<void> {
    this.ignoreSignal();
    this.#closed ??= this.#disconnect();
    return this.#closed;
  }

  async #disconnect(): Promise<void> {
    const { readyForQuery, connection } = this.client as pg.Client & { readyForQuery: boolean };
    if (readyForQuery) return void this.client.end().catch(() => {});
    // A server that is sorting, sleeping or waiting for a lock would not notice that we have gone. A pooler
    // passes a cancel on only while its client is connected, so until then the socket is only silenced.
    connection.stream.pause().cork();
    if (this.#lostTo === undefined) await this.connected.cancel();
    connection.stream.destroy();
  }
}

/** A cluster's identifier is also that of its standbys, so a failover keeps it. Some hosted servers do not show it. */
export function serverId(url: string, signal: AbortSignal): Promise<string | undefined> {
  return Session.during(url, 'read only', 'cannot read from Postgres', signal, async (session) => {
    const maySee = `select where has_function_privilege(pg_catalog.to_regproc('pg_catalog.pg_control_system'), 'execute')`;
    if ((await session.query(maySee)).length === 0) return undefined;
    const sql = 'select system_identifier::text as id from pg_catalog.pg_control_system()';
    return (await session.query<{ id: string }>(sql))[0]?.id;
  });
}
