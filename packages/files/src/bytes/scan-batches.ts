import { type Batch, Chunk, counted, FaucetError, type Recipe } from '@faucet/core';
import type { ReadLimits } from '@faucet/core/components/connector-options.ts';

/** Keeps the offsets of a batch small, however wide its rows. */
export const MOST_CELLS_IN_BATCH = 128 * 1024;

export interface Scanned {
  /** The offset of the first byte that was not consumed. */
  readonly end: number;
  readonly batch?: Batch;
}

/** Finds records in bytes, and gives their cells as offsets into those bytes. */
export interface Scanner {
  /** Takes at most one batch of whole records. It stays at `start` when it needs more bytes. */
  scan(chunk: Chunk, start: number, isLast: boolean): Scanned;
  /** Sees each stretch of bytes before it is scanned. */
  inspect?(bytes: Buffer, isLast: boolean): void;
  /** The error for when the next record is over the size limit. */
  tooLarge(): FaucetError;
  readonly ranges?: RangeScanning;
}

/** Lets another thread's scanner take a range of the file, once it has scanned the same beginning. */
export interface RangeScanning {
  readonly recipe: Recipe;
  /** The line that it has come to, if it stands right after a record and awaits another. */
  lineBetweenRecords(): number | undefined;
  /** Goes on after lines that another scanner took. */
  skip(lineCount: number): void;
  /** A late offset at which a record probably starts, or 0. A wrong guess costs only time. */
  guessBoundary(bytes: Buffer): number;
}

/** Gives a scanner bytes as they arrive, and keeps what it has not consumed. */
export class ScanFeed {
  waitingBytes = 0;
  #waiting: Uint8Array[] = [];
  #worthScanningAt = 0;

  constructor(
    readonly scanner: Scanner,
    private readonly limits: ReadLimits,
  ) {}

  *add(parts: readonly Uint8Array[]): Generator<Batch> {
    for (const bytes of parts) {
      this.#waiting.push(bytes);
      this.waitingBytes += bytes.length;
    }
    if (this.waitingBytes < this.#worthScanningAt) return;
    yield* this.#scan(false);
    const most = this.limits.max_record_bytes;
    if (this.waitingBytes > most) throw this.scanner.tooLarge();
    // An unfinished record is scanned again from its start: doubling keeps that linear.
    this.#worthScanningAt = Math.min(2 * this.waitingBytes, most + 1);
  }

  end(): Generator<Batch> {
    return this.#scan(true);
  }

  *#scan(isLast: boolean): Generator<Batch> {
    const chunk = new Chunk(this.#waiting);
    const { bytes } = chunk;
    this.scanner.inspect?.(bytes, isLast);
    for (let start = 0; ; ) {
      const { end, batch } = this.scanner.scan(chunk, start, isLast);
      if (batch !== undefined) yield batch;
      if (end === start && batch === undefined) {
        this.waitingBytes = bytes.length - end;
        this.#waiting = this.waitingBytes === 0 ? [] : [bytes.subarray(end)];
        return;
      }
      start = end;
    }
  }
}

export async function* scanBatches(
  arrivals: AsyncIterable<Buffer | readonly Buffer[]>,
  scanner: Scanner,
  limits: ReadLimits,
): AsyncGenerator<Batch> {
  const feed = new ScanFeed(scanner, limits);
  for await (const arrived of arrivals) yield* feed.add([arrived].flat());
  yield* feed.end();
}

export function recordTooLarge(
  place: string,
  limits: Pick<ReadLimits, 'max_record_bytes'>,
  likelyCause = '',
): FaucetError {
  const limit = counted(limits.max_record_bytes, 'byte');
  return new FaucetError('LIMIT_EXCEEDED', `${place}: the record is over the limit of ${limit}`, {
    hint: `${likelyCause} If it really is that large, raise max_record_bytes.`.trim(),
  });
}
