import type { Batch, LentThread } from '@faucet/core';
import type { ReadLimits } from '@faucet/core/components/connector-options.ts';
import { RangeMemory } from './range-memory.ts';
import type { Offload, RangeResult } from './ranges.ts';
import { type RangeScanning, ScanFeed, type Scanner } from './scan-batches.ts';

/** Every thread scans the head, so a file whose first records end later is left to the main thread. */
const MOST_HEAD_BYTES = 4 * 1024 * 1024;
/** With ranges waiting, a thread does not idle while the main thread is busy. */
const RANGES_FOR_A_THREAD = 3;
/** Ranges that come back undone, beyond those that were done, before the threads are given no more of this file. */
const MOST_WASTED_RANGES = 4;

interface Range {
  /** Each piece ends at a guessed boundary. The end of one arrival goes with the next, as it does in one thread. */
  readonly memory: RangeMemory;
  /** Unset for a range of the main thread. */
  readonly result?: Promise<unknown>;
}

/** Scans a file as `scanBatches` does, with worker threads taking some of its ranges. */
export async function* scanRanges(
  arrivals: AsyncIterable<Buffer>,
  fileBytes: number,
  scanner: Scanner,
  limits: ReadLimits,
  offload: Offload,
): AsyncGenerator<Batch> {
  const feed = new ScanFeed(scanner, limits);
  const head = new Head();
  let sharing: SharedFile | undefined;
  let mayShare = true;
  try {
    for await (const bytes of arrivals) {
      if (sharing !== undefined) {
        yield* sharing.add(bytes);
        continue;
      }
      yield* feed.add([bytes]);
      const whole = mayShare ? head.after(bytes, feed) : undefined;
      const task = whole && offload.task();
      if (task === undefined) continue;
      const job = { task, scanner: scanner.ranges!.recipe, limits: limitsAlone(limits), head: whole };
      const threads = offload.threads.lend(job, fileBytes);
      mayShare = false;
      if (threads.length > 0) sharing = new SharedFile(feed, scanner.ranges!, threads, offload);
    }
    if (sharing !== undefined) yield* sharing.end();
    yield* feed.end();
  } finally {
    sharing?.close();
  }
}

function limitsAlone({ batch_size, max_record_bytes }: ReadLimits): ReadLimits {
  return { batch_size, max_record_bytes };
}

/** Gathers a file's first bytes, up to the first time that its scanner stands between two records. */
class Head {
  #parts: Buffer[] = [];
  #length = 0;
  #whole: Buffer | undefined;

  after(bytes: Buffer, { scanner, waitingBytes }: ScanFeed): Buffer | undefined {
    if (this.#whole !== undefined || this.#length > MOST_HEAD_BYTES) return this.#whole;
    this.#parts.push(bytes);
    this.#length += bytes.length;
    if (scanner.ranges?.lineBetweenRecords() !== undefined)
      this.#whole = Buffer.concat(this.#parts.splice(0), this.#length - waitingBytes);
    return this.#whole;
  }
}

/** Deals the rest of a file out in ranges, and takes them back in order. */
class SharedFile {
  readonly #dealt: Range[] = [];
  readonly #spare: RangeMemory[] = [];
  #filling: RangeMemory | undefined;
  #rangeBytes = 0;
  #tail: Buffer = Buffer.alloc(0);
  /** By thread, the ranges that it has yet to answer. */
  readonly #pending: number[];
  /** The first range goes on from an unfinished record, so it is the main thread's. */
  #isFirst = true;
  #wasted = 0;

  constructor(
    private readonly feed: ScanFeed,
    private readonly scanning: RangeScanning,
    private readonly threads: readonly LentThread[],
    private readonly offload: Offload,
  ) {
    this.#pending = threads.map(() => 0);
  }

  async *add(bytes: Buffer): AsyncGenerator<Batch> {
    const boundary = this.scanning.guessBoundary(bytes) || bytes.length;
    this.#memory().add([this.#tail, bytes.subarray(0, boundary)]);
    this.#tail = bytes.subarray(boundary);
    this.#rangeBytes += bytes.length;
    if (this.#rangeBytes < this.offload.threads.rangeBytes) return;
    this.#deal();
    if (this.#dealt.length > RANGES_FOR_A_THREAD * (this.threads.length + 1))
      yield* this.#take(this.#dealt.shift()!);
  }

  /** The last range is the main thread's, which alone knows what the end of a file may hold. */
  async *end(): AsyncGenerator<Batch> {
    this.#memory().add([this.#tail]);
    this.#dealt.push({ memory: this.#memory() });
    while (this.#dealt.length > 0) yield* this.#take(this.#dealt.shift()!);
  }

  close(): void {
    for (const thread of this.threads) thread.giveBack();
  }

  #memory(): RangeMemory {
    this.#filling ??= this.#spare.pop() ?? new RangeMemory(this.offload.threads.rangeBytes);
    return this.#filling;
  }

  /** The main thread also reads and writes, so it takes only what the others have no room for. */
  #deal(): void {
    const memory = this.#memory();
    const pending = this.#pending;
    const least = pending.indexOf(Math.min(...pending));
    const isTaken =
      !this.#isFirst && this.#wasted < MOST_WASTED_RANGES && pending[least]! < RANGES_FOR_A_THREAD;
    if (isTaken) pending[least]!++;
    const result = isTaken ? this.threads[least]!.run(memory.pieces, memory.room) : undefined;
    this.#dealt.push({ memory, result: result?.finally(() => pending[least]!--) });
    this.#isFirst = false;
    this.#filling = undefined;
    this.#rangeBytes = 0;
  }

  async *#take({ memory, result }: Range): AsyncGenerator<Batch> {
    const { feed, scanning } = this;
    const startsHere = feed.waitingBytes === 0 && scanning.lineBetweenRecords() !== undefined;
    const done = startsHere ? ((await result) as RangeResult | undefined) : undefined;
    if (result !== undefined) this.#wasted = Math.max(-MOST_WASTED_RANGES, this.#wasted + (done ? -1 : 1));
    if (done === undefined) {
      // A feed that has an unfinished record may keep the piece for later.
      for (const piece of memory.pieces)
        yield* feed.add([feed.waitingBytes > 0 ? Buffer.from(piece) : piece]);
    } else {
      scanning.skip(done.lineCount);
      const batch = this.offload.take(done.output);
      if (batch !== undefined) yield batch;
    }
    await result;
    memory.clear();
    this.#spare.push(memory);
  }
}
