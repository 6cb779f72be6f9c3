import { isUtf8 } from 'node:buffer';
import {
  type Batch,
  type Bookmark,
  counted,
  type FaucetError,
  type Logger,
  type ReadOptions,
} from '@faucet/core';
import { REPORT_EVERY_MS, stillWaiting } from '@faucet/core/components/long-wait.ts';
import { Cluster } from './cluster.ts';
import { type Fetched, Fetcher } from './fetch.ts';
import { Group } from './group.ts';
import { type Layout, MessageRows } from './message-rows.ts';
import { nameOf, type TopicPartition } from './partitions.ts';
import { bookmarkOf, offsetsOf, type Position, startingPosition } from './positions.ts';
import type { Message } from './record-batch.ts';
import type { SourceOptions } from './source.ts';

export async function* readMessages(
  options: SourceOptions,
  layout: Layout,
  signal: AbortSignal,
  readOptions: ReadOptions,
  log: Logger,
): AsyncGenerator<Batch> {
  const { reject, acknowledges, fromStart } = readOptions;
  const cluster = await Cluster.connect(options, options.session_timeout, signal);
  try {
    const partitions = (await Promise.all(options.topics.map((topic) => cluster.partitionsOf(topic)))).flat();
    const position = await startingPosition(cluster, partitions, options, readOptions, log);
    const group = new Group(cluster, options.group_id);
    // Pins what "latest" meant, should this run fail, and finds out before any row if the group is not ours to move.
    // A full refresh that fails must leave the group where it was.
    if (acknowledges) await (fromStart ? group.checkUnused() : group.commit(partitions, position.offsets));
    const reading = new Reading(options, new MessageRows(options, layout), position, reject);
    for await (const round of rounds(new Fetcher(cluster, partitions, position.offsets), options, log)) {
      // With no rows it still has a bookmark, and lets a checkpoint fall due.
      if (round.length === 0) yield reading.batch(partitions[0]!);
      for (const fetched of round) if (!reading.isDone) yield* reading.batchesOf(fetched);
      if (reading.isDone) break;
    }
    if (reading.skipped > 0)
      log.warn(
        `skipped ${counted(reading.skipped, 'message')} that could not be decoded; the first was ${reading.firstSkipped}`,
      );
  } finally {
    cluster.close();
  }
}

/** Runs to its end even in a cancelled run, since the rows are committed. */
export async function acknowledge(options: SourceOptions, bookmark: Bookmark): Promise<void> {
  const offsets = offsetsOf(bookmark);
  const partitions = [...offsets.keys()]
    .map((name) => name.split(':'))
    .map(([topic, partition]) => ({ topic: topic!, partition: Number(partition) }))
    .filter(({ topic }) => options.topics.includes(topic));
  const cluster = await Cluster.connect(options, options.session_timeout, new AbortController().signal);
  await new Group(cluster, options.group_id).commit(partitions, offsets).finally(cluster.close);
}

/** Fetches one round ahead. Only the time spent waiting on the brokers counts as idle, not a slow sink's. */
async function* rounds(
  fetcher: Fetcher,
  { idle_timeout = Infinity, poll_timeout }: SourceOptions,
  log: Logger,
): AsyncGenerator<Fetched[]> {
  let reportedMs = 0;
  let idleMs = 0;
  // While any broker has messages, none may hold up the round.
  let waitMs = 0;
  let coming = fetcher.next(waitMs);
  for (;;) {
    const round = await coming;
    idleMs = round.length > 0 ? 0 : idleMs + waitMs;
    if (idleMs === 0) reportedMs = 0;
    if (idleMs - reportedMs >= REPORT_EVERY_MS) {
      reportedMs = idleMs;
      log.info(stillWaiting('a message from Kafka', idleMs));
    }
    const leftMs = idle_timeout * 1000 - idleMs;
    if (round.length === 0 && leftMs <= 0) return yield round;
    waitMs = round.length > 0 ? 0 : Math.ceil(Math.min(poll_timeout * 1000, leftMs));
    coming = fetcher.next(waitMs);
    // If it matters, the next turn meets it.
    coming.catch(() => {});
    yield round;
  }
}

/** Turns what was fetched into batches, and moves the offsets just as far as those go. */
class Reading {
  skipped = 0;
  firstSkipped: string | undefined;
  readonly #rows: MessageRows;
  #messagesLeft: number;

  constructor(
    private readonly options: SourceOptions,
    rows: MessageRows,
    private readonly position: Position,
    private readonly reject: ReadOptions['reject'],
  ) {
    this.#rows = rows;
    this.#messagesLeft = options.max_messages ?? Infinity;
  }

  get isDone(): boolean {
    return this.#messagesLeft === 0;
  }

  batch(from: TopicPartition): Batch {
    return { ...this.#rows.take(from), bookmark: () => bookmarkOf(this.position) };
  }

  async *batchesOf(fetched: Fetched): AsyncGenerator<Batch> {
    const name = nameOf(fetched);
    const { offsets } = this.position;
    const start = offsets.get(name)!;
    for (const stored of fetched.batches) {
      for (const message of await stored.messages()) {
        if (message.offset < start) continue;
        // An outage of the registry is thrown from here, and so is never taken for a bad message.
        const asking = this.#rows.prepare(message);
        if (asking !== undefined) await asking;
        const fault = this.#rows.add(message, fetched);
        if (fault !== undefined) this.#refuse(message, fault);
        this.#messagesLeft--;
        if (!this.#rows.isFull && !this.isDone) continue;
        offsets.set(name, message.offset + 1n);
        yield this.batch(fetched);
        if (this.isDone) return;
      }
    }
    offsets.set(name, fetched.nextOffset);
    yield this.batch(fetched);
  }

  #refuse({ value }: Message, fault: FaucetError): void {
    if (this.reject !== undefined) {
      const isText = value !== null && isUtf8(value) && this.options.value_format.type !== 'confluent_avro';
      this.reject(fault, value?.toString(isText ? 'utf8' : 'base64') ?? '');
    } else if (this.options.on_decode_error === 'skip') {
      this.skipped++;
      this.firstSkipped ??= fault.message;
    } else {
      throw fault;
    }
  }
}
