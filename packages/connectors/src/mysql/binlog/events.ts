// The binary log as a stream of events: their framing, checksums, compression and places.
import { crc32, inflateRawSync, inflateSync } from 'node:zlib';
import { FaucetError } from '@faucet/core';
import { logGap } from '@faucet/tables/mirror/errors.ts';
import { mysqlError } from '../connection/errors.ts';
import { Link } from '../connection/link.ts';
import type { Server } from '../connection/options.ts';
import { Bytes } from './bytes.ts';
import type { Position } from './position.ts';

export const EventType = {
  query: 2,
  rotate: 4,
  formatDescription: 15,
  commit: 16,
  loadData: 18,
  tableMap: 19,
  incident: 26,
  heartbeat: 27,
  gtid: 33,
  anonymousGtid: 34,
  xaPrepare: 38,
  partialUpdate: 39,
  compressedTransaction: 40,
  heartbeat2: 41,
  taggedGtid: 42,
  mariadbGtid: 162,
  compressedQuery: 165,
} as const;

export interface BinlogEvent {
  readonly type: number;
  readonly flags: number;
  /** In seconds since 1970. */
  readonly time: number;
  readonly body: Buffer;
  /** Where the next event starts. Some events in a transaction do not say. */
  readonly next?: Position;
}

export const READING_BINLOG = 'cannot read the binary log';
const HEADER_BYTES = 19;
const CHECKSUM_BYTES = 4;
const CANNOT_SEND_LOG = 1236;
const SAME_SERVER_ID = /same server_(uu)?id/;
const HEARTBEAT_NANOSECONDS = 500_000_000;
/** The server sends events as they are stored to a reader that names a checksum, and MariaDB's own kinds at capability 4. */
const SETTINGS = `set @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', @mariadb_slave_capability = 4,
  @master_heartbeat_period = ${HEARTBEAT_NANOSECONDS}, @source_heartbeat_period = ${HEARTBEAT_NANOSECONDS}, net_write_timeout = 86400`;

function eventIn(bytes: Buffer, end: number, next?: Position): BinlogEvent {
  const body = bytes.subarray(HEADER_BYTES, end);
  return { type: bytes[4]!, flags: bytes.readUInt16LE(17), time: bytes.readUInt32LE(0), body, next };
}

export function damaged(problem: string): FaucetError {
  return logGap(`${READING_BINLOG}: ${problem}`);
}

/** Follows the files of the log. A file's first event says when it was begun, and whether its events have checksums. */
class Framing {
  #hasChecksums = false;
  #place: Position;
  #isFirstFile = true;

  constructor(from: Position) {
    this.#place = from;
  }

  /** Undefined for an event that is only about the framing. */
  open(bytes: Buffer): BinlogEvent | undefined {
    const type = bytes[4]!;
    const end = bytes.length - (this.#hasChecksums ? CHECKSUM_BYTES : 0);
    if (type === EventType.heartbeat || type === EventType.heartbeat2) return undefined;
    if (type === EventType.rotate) {
      if (!this.#isFirstFile)
        this.#place = { file: bytes.toString('utf8', HEADER_BYTES + 8, end), offset: 4 };
      return undefined;
    }
    if (type === EventType.formatDescription) this.#beginFile(bytes);
    else if (this.#hasChecksums && crc32(bytes.subarray(0, end)) !== bytes.readUInt32LE(end))
      throw damaged(`an event in ${this.#place.file} has a wrong checksum`);
    const low = bytes.readUInt32LE(13);
    if (low === 0 && type !== EventType.formatDescription) return eventIn(bytes, end);
    // An event holds only the low 32 bits of its place, and one transaction can take a file past 4 GiB.
    const { offset } = this.#place;
    const step = (low - offset) >>> 0;
    if (low > 0 && (step < 2 ** 31 || low > offset)) this.#place = { ...this.#place, offset: offset + step };
    return eventIn(bytes, end, this.#place);
  }

  #beginFile(bytes: Buffer): void {
    const began = bytes.readUInt32LE(0);
    if (this.#isFirstFile && (this.#place.began ?? began) !== began)
      throw logGap(`the binary log was reset, and ${this.#place.file} is now another file`);
    this.#isFirstFile = false;
    this.#hasChecksums = bytes.at(-1 - CHECKSUM_BYTES) === 1;
    this.#place = { ...this.#place, began };
  }
}

/** What has arrived, at least ten times a second and without end. `serverId` must be no other reader's. */
export async function* binlogEvents(
  server: Server,
  from: Position,
  serverId: number,
  signal: AbortSignal,
): AsyncGenerator<BinlogEvent[]> {
  const framing = new Framing(from);
  let link: Link | undefined;
  try {
    link = await Link.open(server, signal);
    await link.query(SETTINGS);
    for await (const packets of link.dump(from.file, from.offset, serverId))
      yield packets.flatMap((bytes) => framing.open(bytes) ?? []);
  } catch (thrown) {
    const { errno, sqlMessage = '' } = thrown as { errno?: number; sqlMessage?: string };
    if (SAME_SERVER_ID.test(sqlMessage))
      throw new FaucetError('CONNECTION_FAILED', `${READING_BINLOG}: another reader has the same server_id`, {
        hint: 'Give each reader its own server_id, or leave it out.',
      });
    if (errno !== CANNOT_SEND_LOG) throw mysqlError(READING_BINLOG, thrown, false);
    throw logGap(`the server cannot send its binary log from ${from.file}:${from.offset} (${sqlMessage})`);
  } finally {
    await link?.close(false);
  }
}

/** MariaDB's compression: a byte of flags, the full length, and then zlib's stream, which in a cell may be bare. */
export function inflated(bytes: Buffer): Buffer {
  const flags = bytes[0]!;
  return (flags & 8 ? inflateRawSync : inflateSync)(bytes.subarray(1 + (flags & 7)));
}

const COMPRESSION_FIELD = 2;
const ZSTD = 0;

/** The events in one of MySQL's compressed transactions, which is expanded only as far as they are taken. */
export async function eventsWithin({ body }: BinlogEvent): Promise<Iterable<BinlogEvent>> {
  const bytes = new Bytes(body);
  let isCompressed = false;
  for (let field = bytes.packed(); field !== 0; field = bytes.packed()) {
    const value = new Bytes(bytes.counted());
    if (field === COMPRESSION_FIELD) isCompressed = value.packed() === ZSTD;
  }
  if (!isCompressed) return eventsIn([bytes.rest()]);
  const { ZstdDecoder } = await import('@faucet/files/compression/zstd.ts');
  return (function* () {
    const decoder = new ZstdDecoder();
    try {
      yield* eventsIn(decoder.push(bytes.rest()));
      if (!decoder.isWhole) throw damaged('a compressed transaction is cut short');
    } finally {
      decoder.free();
    }
  })();
}

function* eventsIn(chunks: Iterable<Buffer>): Generator<BinlogEvent> {
  let held: Buffer[] = [];
  let [size, wanted] = [0, HEADER_BYTES];
  for (const chunk of chunks) {
    held.push(chunk);
    size += chunk.length;
    if (size < wanted) continue;
    let bytes = Buffer.concat(held);
    for (;;) {
      wanted = bytes.length < HEADER_BYTES ? HEADER_BYTES : Math.max(bytes.readUInt32LE(9), HEADER_BYTES);
      if (bytes.length < wanted) break;
      yield eventIn(bytes, wanted);
      bytes = bytes.subarray(wanted);
    }
    [held, size] = [[bytes], bytes.length];
  }
  if (size > 0) throw damaged('a compressed transaction ends within an event');
}
