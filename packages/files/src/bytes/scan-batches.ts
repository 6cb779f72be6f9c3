import { type Batch, Chunk, counted, FaucetError } from '@faucet/core';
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
}

export async function* scanBatches(
  arrivals: AsyncIterable<Buffer | readonly Buffer[]>,
  scanner: Scanner,
  limits: ReadLimits,
): AsyncGenerator<Batch> {
  let waiting: Buffer[] = [];
  let waitingBytes = 0;
  let worthScanningAt = 0;

  function* scanWaiting(isLast: boolean): Generator<Batch> {
    const chunk = new Chunk(waiting);
    const { bytes } = chunk;
    scanner.inspect?.(bytes, isLast);
    for (let start = 0; ; ) {
      const { end, batch } = scanner.scan(chunk, start, isLast);
      if (batch !== undefined) yield batch;
      if (end === start && batch === undefined) {
        waitingBytes = bytes.length - end;
        waiting = waitingBytes === 0 ? [] : [bytes.subarray(end)];
        return;
      }
      start = end;
    }
  }

  for await (const arrived of arrivals) {
    for (const bytes of [arrived].flat()) {
      waiting.push(bytes);
      waitingBytes += bytes.length;
    }
    if (waitingBytes < worthScanningAt) continue;
    yield* scanWaiting(false);
    if (waitingBytes > limits.max_record_bytes) throw scanner.tooLarge();
    // An unfinished record is scanned again from its start: doubling keeps that linear.
    worthScanningAt = Math.min(2 * waitingBytes, limits.max_record_bytes + 1);
  }
  yield* scanWaiting(true);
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
