import { once } from 'node:events';
import type { Duplex } from 'node:stream';
import { abortable, FaucetError } from '@faucet/core';
import type pg from 'pg';
import { connectTo } from '../connection/connect.ts';
import { connectingError, postgresError } from '../connection/errors.ts';
import { quoteName, SETTINGS } from '../connection/session.ts';
import { writeLsn } from './lsn.ts';
import type { LogNames } from './options.ts';
import { POSTGRES_EPOCH_MS } from './pgoutput.ts';

export const READING_LOG = 'cannot read the log of Postgres';

const [COPY_BOTH, COPY_DATA, COPY_DONE, COMPLETE, ERROR] = Buffer.from('WdcCE');
const TERMINATE = Buffer.from('X\0\0\0\x04');
const HEADER_BYTES = 5;
/** The server decodes this far ahead while the sink works. */
const MOST_BYTES_WAITING = 4 * 1024 * 1024;
const STEP_BYTES = 512 * 1024;
const QUIET_MS = 100;
const GOODBYE_MS = 2000;
/** The server's own timeout may be shorter than a sink that blocks the process, as SQLite does. */
const SESSION_SETTINGS = `${SETTINGS.replaceAll('set local', 'set')}; set wal_sender_timeout = '60s'`;

/** A connection of the replication protocol. Once it streams, it reads the socket itself, as `CopyOut` does. */
export class Replication {
  /** What it tells the server: how far the log has arrived, and how far it is stored. */
  received = '0/0';
  #stored = '0/0';
  readonly #socket: Duplex;
  #driverListener: ((bytes: Buffer) => void) | undefined;
  #waiting: Buffer[] = [];
  #waitingBytes = 0;
  /** The bytes that the next message needs. */
  #needed = HEADER_BYTES;
  #isStreaming = false;
  #failure: { readonly error: unknown } | undefined;
  #wake: (() => void) | undefined;
  #timer: NodeJS.Timeout | undefined;

  private constructor(
    private readonly client: pg.Client,
    private readonly signal: AbortSignal,
  ) {
    this.#socket = client.connection.stream;
    client.on('error', this.#fail);
  }

  static async open(url: string, signal: AbortSignal): Promise<Replication> {
    const { client } = await connectTo(url, signal, true).catch((thrown: unknown) => {
      throw signal.aborted ? signal.reason : connectingError(url, thrown);
    });
    return new Replication(client, signal);
  }

  /** The cluster and its timeline. A restore to a point in time, or a promotion, begins a new timeline. */
  async identify(): Promise<string> {
    const [system] = await this.#query('IDENTIFY_SYSTEM');
    return `${system!.systemid} ${system!.timeline}`;
  }

  /** Makes a copy of a slot that lasts as long as this connection, and gives its name. */
  async copySlot(slot: string): Promise<string> {
    const [copy] = await this.#query(
      `select slot_name from pg_catalog.pg_copy_logical_replication_slot('${slot.replaceAll("'", "''")}', ('faucet_verify_' || pg_catalog.pg_backend_pid())::name, true)`,
    );
    return copy!.slot_name!;
  }

  /** Resolves when the server has taken the slot. */
  async start({ slot, publication }: LogNames, from: string, statusMs: number): Promise<void> {
    await this.#query(SESSION_SETTINGS);
    const names = `'${quoteName(publication).replaceAll("'", "''")}'`;
    const command = `START_REPLICATION SLOT ${quoteName(slot)} LOGICAL ${from} (proto_version '1', publication_names ${names})`;
    this.client.query({
      submit: (connection: pg.Connection): void => {
        this.#driverListener = this.#socket.listeners('data')[0] as (bytes: Buffer) => void;
        this.#socket.off('data', this.#driverListener).on('data', this.#receive);
        connection.query(command);
      },
      handleError: this.#fail,
    } as pg.Submittable);
    while (!this.#isStreaming) await this.next();
    // It also runs while the sink is slow, and the socket is not being read.
    this.#timer = setInterval(() => this.#sendStatus(false), statusMs).unref();
  }

  /** The CopyData messages that have arrived whole. When none do, it asks the server how far it has got. */
  async next(): Promise<Buffer> {
    if (this.#waitingBytes < this.#needed && this.#failure === undefined) {
      this.#socket.resume();
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, QUIET_MS);
        this.#wake = (): void => {
          clearTimeout(timer);
          setImmediate(resolve);
        };
      });
    } else {
      // Timers and signals get their turn even while the server is ahead.
      await new Promise(setImmediate);
    }
    this.signal.throwIfAborted();
    const frames = this.#takeFrames();
    if (frames.length > 0) return frames;
    if (this.#failure !== undefined && this.#waitingBytes < this.#needed)
      throw postgresError(READING_LOG, this.#failure.error);
    if (this.#isStreaming && this.#waitingBytes === 0) this.#sendStatus(true);
    return frames;
  }

  /** False if the connection has been lost. */
  confirm(position: string): boolean {
    this.#stored = position;
    return this.#sendStatus(false);
  }

  /** The server hangs up once it has read the last status and let go of the slot. */
  async close(): Promise<void> {
    clearInterval(this.#timer);
    const socket = this.#socket;
    if (socket.writable && !this.signal.aborted) {
      socket.removeAllListeners('data').resume().write(TERMINATE);
      await once(socket, 'close', { signal: AbortSignal.timeout(GOODBYE_MS) }).catch(() => {});
    }
    socket.destroy();
  }

  async #query(text: string): Promise<Record<string, string>[]> {
    try {
      return (await abortable(this.client.query(text), this.signal)).rows;
    } catch (thrown) {
      throw this.signal.aborted ? thrown : postgresError(READING_LOG, thrown);
    }
  }

  readonly #receive = (bytes: Buffer): void => {
    this.#waiting.push(bytes);
    this.#waitingBytes += bytes.length;
    if (this.#waitingBytes < this.#needed) return;
    if (this.#waitingBytes > MOST_BYTES_WAITING) this.#socket.pause();
    this.#notify();
  };

  readonly #fail = (error: unknown): void => {
    this.#failure ??= { error };
    this.#notify();
  };

  #notify(): void {
    this.#wake?.();
    this.#wake = undefined;
  }

  #takeFrames(): Buffer {
    if (this.#waitingBytes < this.#needed) return Buffer.alloc(0);
    let count = 0;
    for (let size = 0; count < this.#waiting.length && size < Math.max(this.#needed, STEP_BYTES); count++)
      size += this.#waiting[count]!.length;
    const bytes = Buffer.concat(this.#waiting.splice(0, count));
    let [start, at] = [0, 0];
    for (; ; at += this.#needed) {
      const hasHeader = at + HEADER_BYTES <= bytes.length;
      this.#needed = hasHeader ? Math.max(HEADER_BYTES, 1 + bytes.readInt32BE(at + 1)) : HEADER_BYTES;
      if (at + this.#needed > bytes.length) break;
      if (bytes[at] === COPY_DATA) continue;
      if (at > start) break;
      start = at + this.#needed;
      this.#other(bytes.subarray(at, start));
      // `start` wants no data yet.
      if (bytes[at] !== COPY_BOTH) continue;
      [at, this.#needed] = [start, HEADER_BYTES];
      break;
    }
    this.#waiting.unshift(bytes.subarray(at));
    this.#waitingBytes -= at;
    if (this.#waitingBytes < Math.max(this.#needed, MOST_BYTES_WAITING)) this.#socket.resume();
    return bytes.subarray(start, at);
  }

  #other(frame: Buffer): void {
    const [type] = frame;
    if (type === COPY_BOTH) this.#isStreaming = true;
    if (type === COPY_DONE || type === COMPLETE)
      this.#fail(
        new FaucetError('CONNECTION_FAILED', `${READING_LOG}: the server is stopping`, { retryable: true }),
      );
    if (type !== ERROR) return;
    // The server's own words say more than that the connection was then lost.
    this.#failure = undefined;
    this.client.connection.once('errorMessage', (error) => {
      this.#failure = { error };
    });
    this.#driverListener!(frame);
  }

  #sendStatus(wantsReply: boolean): boolean {
    if (!this.#socket.writable || this.#failure !== undefined) return false;
    const message = Buffer.alloc(39);
    message.write('d\0\0\0\x26r', 'latin1');
    writeLsn(message, 6, this.received);
    writeLsn(message, 14, this.#stored);
    writeLsn(message, 22, this.#stored);
    message.writeBigInt64BE(BigInt(Date.now() - POSTGRES_EPOCH_MS) * 1000n, 30);
    message[38] = Number(wantsReply);
    this.#socket.write(message);
    return true;
  }
}
