import Decoder from 'kafkajs/src/protocol/decoder.js';
import errors from 'kafkajs/src/protocol/error.js';
import fetchRequest from 'kafkajs/src/protocol/requests/fetch/v10/request.js';
import type { Cluster } from './cluster.ts';
import { byTopic, nameOf, type Offsets, type TopicPartition } from './partitions.ts';
import { lostOffset } from './positions.ts';
import { type AbortedTransaction, committedBatches, type RecordBatch, wholeBatches } from './record-batch.ts';

/** From each broker. It sends its first batch whole, however large. */
const FETCH_BYTES = 1024 * 1024;
const READ_COMMITTED = 1;
const OFFSET_OUT_OF_RANGE = 1;

export interface Fetched extends TopicPartition {
  /** The first may begin before the offset that was asked for. */
  readonly batches: readonly RecordBatch[];
  /** Past all that came, with transactions' markers and aborted messages. */
  readonly nextOffset: bigint;
}

interface PartitionAnswer extends TopicPartition {
  readonly errorCode: number;
  readonly aborted: readonly AbortedTransaction[];
  readonly records: Buffer | null;
}

/** Fetches every partition in rounds, each from where the round before got to. */
export class Fetcher {
  readonly #offsets: Offsets;
  #queue: readonly TopicPartition[];

  constructor(
    private readonly cluster: Cluster,
    partitions: readonly TopicPartition[],
    start: Offsets,
  ) {
    this.#queue = partitions;
    this.#offsets = new Map(start);
  }

  /** The partitions that had something. A broker with nothing waits for `waitMs`. */
  async next(waitMs: number): Promise<Fetched[]> {
    const answers = await this.cluster.persist('fetch messages', () =>
      this.cluster.askLeaders(this.#queue, async (leader, own) => {
        const request = this.#request(own, waitMs);
        const response = { decode, parse: (decoded: Answer): Answer => decoded };
        const answer = await leader.ask(
          (broker) => broker.connectionPool.send({ request, response }),
          waitMs,
        );
        return this.#checked(answer);
      }),
    );
    const fetched = answers.flatMap((answer) => this.#advance(answer));
    // A broker fills its answer in the order asked, so those just served go last.
    const served = new Set(fetched.map(nameOf));
    this.#queue = this.#queue.toSorted(
      (a, b) => Number(served.has(nameOf(a))) - Number(served.has(nameOf(b))),
    );
    return fetched;
  }

  #request(own: readonly TopicPartition[], maxWaitTime: number): object {
    const topics = byTopic(
      own.map((each) => ({ ...each, fetchOffset: this.#offsets.get(nameOf(each)), maxBytes: FETCH_BYTES })),
    );
    return fetchRequest({
      replicaId: -1,
      maxWaitTime,
      minBytes: 1,
      maxBytes: FETCH_BYTES,
      isolationLevel: READ_COMMITTED,
      topics,
    });
  }

  #checked({ errorCode, partitions }: Answer): readonly PartitionAnswer[] {
    const failed = partitions.find((each) => each.errorCode !== 0);
    if (failed?.errorCode === OFFSET_OUT_OF_RANGE)
      throw lostOffset(failed, this.#offsets.get(nameOf(failed))!, 'it was deleted during the run');
    if (errorCode !== 0 || failed !== undefined)
      throw errors.createErrorFromCode(errorCode || failed!.errorCode);
    return partitions;
  }

  #advance({ topic, partition, records, aborted }: PartitionAnswer): Fetched[] {
    const name = nameOf({ topic, partition });
    const all = records === null ? [] : wholeBatches(records, name);
    if (all.length === 0) return [];
    const nextOffset = all.at(-1)!.lastOffset + 1n;
    this.#offsets.set(name, nextOffset);
    return [{ topic, partition, batches: committedBatches(all, aborted), nextOffset }];
  }
}

interface Answer {
  readonly errorCode: number;
  readonly partitions: readonly PartitionAnswer[];
}

/** Leaves the records as bytes. kafkajs would expand them all at once, and drop the batches that compaction emptied. */
function decode(payload: Buffer): Answer {
  const decoder = new Decoder(payload);
  const readAborted = (): AbortedTransaction => ({
    producerId: decoder.readInt64(),
    firstOffset: decoder.readInt64(),
  });
  decoder.forward(4); // The time throttled
  const errorCode = decoder.readInt16();
  decoder.forward(4); // The session
  const topics = decoder.readArray(() => {
    const topic = decoder.readString();
    return decoder.readArray((): PartitionAnswer => {
      const head = { topic, partition: decoder.readInt32(), errorCode: decoder.readInt16() };
      decoder.forward(24); // The end, the last stable offset and the start
      return { ...head, aborted: decoder.readArray(readAborted), records: decoder.readBytes() };
    });
  });
  return { errorCode, partitions: topics.flat() };
}
