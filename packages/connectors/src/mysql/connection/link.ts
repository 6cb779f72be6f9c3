import { readFile } from 'node:fs/promises';
import { connect, type Socket } from 'node:net';
import { Readable } from 'node:stream';
import { abortable, systemCodeOf } from '@faucet/core';
import { failing } from '@faucet/files/bytes/file-errors.ts';
import type { Row } from '@faucet/tables/sql/engine.ts';
import mysql, { type Connection, type FieldPacket, type SslOptions } from 'mysql2';
import type { Server } from './options.ts';

const MOST_WAITING_BYTES = 1024 * 1024;
const BYTES_IN_DATA_PACKET = 64 * 1024;
const DUMP_STEP_MS = 100;
/** The server sends heartbeats, so a dump that is silent for a minute has lost its connection. */
const MOST_SILENT_STEPS = 600;

const COM_BINLOG_DUMP = 0x12;

/** The driver's own command for the binary log cannot send its request, so `dump` gives it another through these. */
interface Commands {
  addCommand(command: { execute(packet?: ReceivedPacket): boolean }): void;
  writePacket(packet: { buffer: Buffer; length(): number; writeHeader(sequence: number): void }): void;
  _resetSequenceId(): void;
}

interface RowTaker {
  take(bytes: Buffer, start: number, end: number): void;
}

interface ReceivedPacket {
  readonly buffer: Buffer;
  readonly offset: number;
  readonly end: number;
  isEOF(): boolean;
  isError(): boolean;
  asError(encoding: string): Error;
  readBuffer(): Buffer;
}

/** With the packet's header, as the first of a command. */
function dumpRequest(file: string, offset: number, serverId: number): Buffer {
  const request = Buffer.concat([Buffer.alloc(15), Buffer.from(file)]);
  request.writeUIntLE(request.length - 4, 0, 3);
  request[4] = COM_BINLOG_DUMP;
  request.writeUInt32LE(offset, 5);
  request.writeUInt32LE(serverId, 11);
  return request;
}

export interface Outcome {
  readonly affectedRows: number;
  readonly warningStatus: number;
}

async function tlsOf({ sslMode, parameters }: Server): Promise<SslOptions> {
  const [ca, cert, key] = await Promise.all(
    ['ssl-ca', 'ssl-cert', 'ssl-key'].map((name) => {
      const path = parameters.get(name);
      return path === undefined ? undefined : readFile(path).catch(failing('read', path));
    }),
  );
  const verifies = sslMode.startsWith('verify');
  return {
    // Node takes 25 ms to read its own authorities, which only a check needs.
    ca: ca ?? (verifies ? undefined : []),
    cert,
    key,
    rejectUnauthorized: verifies,
    verifyIdentity: sslMode === 'verify_identity',
  };
}

/** The driver's connection, on which every wait ends when it is lost or the signal aborts. It throws the driver's errors. */
export class Link {
  readonly #connection: Connection;
  readonly #socket: Socket;
  readonly #ended = new AbortController();
  readonly #cancel = (): void => this.#end(this.signal.reason);

  private constructor(
    server: Server,
    ssl: SslOptions | undefined,
    private readonly signal: AbortSignal,
    loadsData: boolean,
  ) {
    const { port, user, password, database, parameters } = server;
    const [host, path] = [server.host.replace(/^\[|\]$/g, ''), parameters.get('socket')];
    this.#socket =
      path === undefined ? connect({ host, port, noDelay: true, keepAlive: true }) : connect({ path });
    // The driver gives TLS no host that is an IP address. Node then checks the certificate against this
    // property, which it sets itself only for a name, and failing that against "localhost".
    Object.assign(this.#socket, { _host: host });
    this.#connection = mysql.createConnection({
      stream: this.#socket,
      host,
      user,
      password,
      database,
      ssl,
      charset: 'utf8mb4_general_ci',
      // Without it, the server may not ask for a local file. With it, the driver still opens none.
      flags: loadsData ? [] : ['-LOCAL_FILES'],
      rowsAsArray: true,
      dateStrings: true,
      jsonStrings: true,
      supportBigNumbers: true,
      bigNumberStrings: true,
    });
    this.#connection.on('error', (error) => this.#end(error));
    signal.addEventListener('abort', this.#cancel);
  }

  static async open(
    server: Server,
    signal: AbortSignal,
    loadsData = false,
    useTls = server.sslMode !== 'disabled',
  ): Promise<Link> {
    const ssl = useTls ? await tlsOf(server) : undefined;
    signal.throwIfAborted();
    const link = new Link(server, ssl, signal, loadsData);
    try {
      await link.#call((done) => link.#connection.connect(done));
      return link;
    } catch (thrown) {
      link.#end(thrown);
      if (server.sslMode === 'preferred' && systemCodeOf(thrown) === 'HANDSHAKE_NO_SSL_SUPPORT')
        return Link.open(server, signal, loadsData, false);
      throw thrown;
    }
  }

  /** For the commit, which is not cancelled once begun. */
  ignoreSignal(): void {
    this.signal.removeEventListener('abort', this.#cancel);
  }

  query<Result extends Outcome | Row[]>(sql: string): Promise<Result> {
    return this.#call((done) => this.#connection.query(sql, done));
  }

  /** Runs LOAD DATA LOCAL. The server gets these bytes, whatever file it asks for. */
  loadData(sql: string, data: Buffer, sent: () => void): Promise<Outcome> {
    const packets = Array.from({ length: Math.ceil(data.length / BYTES_IN_DATA_PACKET) }, (_, index) =>
      data.subarray(index * BYTES_IN_DATA_PACKET, (index + 1) * BYTES_IN_DATA_PACKET),
    );
    const infileStreamFactory = (): Readable => Readable.from(packets).on('end', () => setImmediate(sent));
    return this.#call((done) => this.#connection.query({ sql, infileStreamFactory }, done));
  }

  execute(sql: string, values: readonly string[]): Promise<Row[]> {
    return this.#call((done) => this.#connection.execute(sql, [...values], done));
  }

  async prepare(sql: string): Promise<FieldPacket[]> {
    return (await this.#call<{ columns: FieldPacket[] }>((done) => this.#connection.prepare(sql, done)))
      .columns;
  }

  /**
   * By the binary protocol, since as text the server rounds a FLOAT. Each row's packet goes to the taker, in place of
   * the driver's parser. It yields once the taker `isFull`, and the socket is not read until it is resumed.
   */
  async *stream(
    sql: string,
    values: readonly string[],
    takerFor: (fields: FieldPacket[]) => RowTaker,
    isFull: () => boolean,
  ): AsyncGenerator<void> {
    let isDone = false;
    let wake = (): void => {};
    const take = (taker: RowTaker, { buffer, offset, end }: ReceivedPacket): void => {
      if (this.#ended.signal.aborted) return;
      try {
        taker.take(buffer, offset, end);
      } catch (thrown) {
        this.#end(thrown);
      }
      if (isFull()) wake();
    };
    const command = this.#connection
      .execute(sql, [...values])
      .on('error', (error) => this.#end(error))
      .on('end', () => {
        isDone = true;
        wake();
      });
    Object.assign(command, {
      buildParserFromFields(fields: FieldPacket[]) {
        const taker = takerFor(fields);
        return class {
          next(packet: ReceivedPacket): void {
            take(taker, packet);
          }
        };
      },
    });
    for (;;) {
      if (!isDone && !isFull()) {
        await this.#call((done) => {
          wake = () => done(null);
        });
      }
      this.#ended.signal.throwIfAborted();
      if (isDone) return;
      this.#connection.pause();
      yield;
      this.#connection.resume();
    }
  }

  /** The binary log's events, without end: those that have arrived, or none after a moment's wait. */
  async *dump(file: string, offset: number, serverId: number): AsyncGenerator<Buffer[]> {
    let events: Buffer[] = [];
    let bytes = 0;
    let wake = (): void => {};
    const lose = (): void => this.#end(new Error('the connection is in a closed state'));
    const driver = this.#connection as unknown as Commands;
    driver.addCommand({
      execute: (packet) => {
        if (packet === undefined) {
          const buffer = dumpRequest(file, offset, serverId);
          driver._resetSequenceId();
          driver.writePacket({ buffer, length: () => buffer.length, writeHeader() {} });
        } else if (packet.isError()) this.#end(packet.asError('utf8'));
        else if (packet.isEOF()) lose();
        else {
          events.push(packet.readBuffer().subarray(1));
          bytes += events.at(-1)!.length;
          if (bytes >= MOST_WAITING_BYTES) this.#connection.pause();
        }
        wake();
        return false;
      },
    });
    for (let silentSteps = 0; ; ) {
      if (events.length === 0) {
        await new Promise<void>((resolve) => {
          const timer = setTimeout(resolve, DUMP_STEP_MS);
          wake = () => resolve(clearTimeout(timer));
        });
      }
      silentSteps = events.length === 0 ? silentSteps + 1 : 0;
      if (silentSteps === MOST_SILENT_STEPS) lose();
      this.#ended.signal.throwIfAborted();
      const arrived = events;
      [events, bytes] = [[], 0];
      this.#connection.resume();
      yield arrived;
    }
  }

  /** With `isIdle`, it waits until the server has rolled back and let go of its locks. */
  async close(isIdle: boolean): Promise<void> {
    if (isIdle)
      await this.query('rollback')
        .then(() => this.#call((done) => this.#connection.end(done)))
        .catch(() => {});
    this.#end(new Error('the connection is in a closed state'));
  }

  #end(reason: unknown): void {
    this.ignoreSignal();
    this.#ended.abort(reason);
    this.#socket.destroy();
  }

  #call<Result>(start: (done: (error?: unknown, result?: unknown) => void) => void): Promise<Result> {
    const { signal } = this.#ended;
    if (signal.aborted) return Promise.reject(signal.reason);
    return abortable(
      new Promise((resolve, reject) =>
        start((error, result) => (error ? reject(error) : resolve(result as Result))),
      ),
      signal,
    );
  }
}
