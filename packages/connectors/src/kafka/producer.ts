import { FaucetError, quoted, type RowPlaces, rowError } from '@faucet/core';
import { loadCodec } from '@faucet/files/compression/index.ts';
import Decoder from 'kafkajs/src/protocol/decoder.js';
import Encoder from 'kafkajs/src/protocol/encoder.js';
import errors from 'kafkajs/src/protocol/error.js';
import { BatchEncoder, roomFor, type Stamp } from './batch-encoder.ts';
import { COMPRESSIONS } from './batch-format.ts';
import type { Cluster } from './cluster.ts';
import type { Link } from './link.ts';
import { byTopic, nameOf, type TopicPartition } from './partitions.ts';
import type { Outgoing } from './row-messages.ts';
import type { SinkOptions } from './sink.ts';

const ACKS = { all: -1, leader: 1, none: 0 } as const;

interface Parcel extends TopicPartition {
  readonly batch: Buffer;
}

/** By `nameOf` each partition; 0 if it was written. */
type ErrorCodes = ReadonlyMap<string, number>;

/** Sends one batch for each partition. kafkajs would say only the first refusal, and not whose it was. */
function produce(
  leader: Link,
  parcels: readonly Parcel[],
  acks: number,
  timeoutMs: number,
): Promise<ErrorCodes> {
  const request = {
    apiKey: 0,
    apiVersion: 7,
    apiName: 'Produce',
    expectResponse: (): boolean => acks !== ACKS.none,
    encode: (): Encoder => encode(parcels, acks, timeoutMs),
  };
  const response = { decode, parse: (codes: ErrorCodes): ErrorCodes => codes };
  return leader.ask(async (broker) => {
    const codes = await broker.connectionPool.send({ request, response });
    if (acks !== ACKS.none) return codes;
    // A broker answers in order, so this one shows that the batches have left. Closing sooner would drop them.
    await broker.apiVersions();
    return new Map(parcels.map((parcel) => [nameOf(parcel), 0]));
  });
}

function encode(parcels: readonly Parcel[], acks: number, timeoutMs: number): Encoder {
  const topics = byTopic(parcels);
  const noTransaction = null;
  const encoder = new Encoder()
    .writeString(noTransaction)
    .writeInt16(acks)
    .writeInt32(timeoutMs)
    .writeInt32(topics.length);
  for (const { topic, partitions } of topics) {
    encoder.writeString(topic).writeInt32(partitions.length);
    for (const { partition, batch } of partitions) encoder.writeInt32(partition).writeBytes(batch);
  }
  return encoder;
}

function decode(payload: Buffer): ErrorCodes {
  const decoder = new Decoder(payload);
  const topics = decoder.readArray(() => {
    const topic = decoder.readString();
    return decoder.readArray((): [string, number] => {
      const entry: [string, number] = [
        nameOf({ topic, partition: decoder.readInt32() }),
        decoder.readInt16(),
      ];
      decoder.forward(24); // The batch's offset and time, and the partition's start
      return entry;
    });
  });
  return new Map(topics.flat());
}

/** Under the brokers' default limit of a batch. */
const BATCH_BYTES = 1_000_000;
/** Well under their limit of a request. */
const REQUEST_BYTES = 16 * BATCH_BYTES;
const CODES = { written: [0, 46], tooLarge: [10, 18] };
const INVALID_RECORD = 87;
const SEQUENCES = 2 ** 31;
const UNSTAMPED: Stamp = { producerId: -1n, producerEpoch: -1, sequence: -1 };

/** The messages that wait for one partition, in order. */
export interface Queue extends TopicPartition {
  readonly messages: Outgoing[];
}

interface Sending extends Queue {
  readonly batch: Buffer;
  readonly count: number;
  readonly bytes: number;
}

/** Has one batch under way for each partition, so that trying again keeps the order, and the same stamp. */
export class Producer {
  readonly #sequences = new Map<string, number>();
  /** By topic, once it has refused a batch as too large. */
  readonly #batchBytes = new Map<string, number>();

  private constructor(
    private readonly cluster: Cluster,
    private readonly options: SinkOptions,
    private readonly encoder: BatchEncoder,
    private readonly identity: Omit<Stamp, 'sequence'> | undefined,
  ) {}

  static async start(cluster: Cluster, options: SinkOptions): Promise<Producer> {
    const compression = COMPRESSIONS.findIndex(({ name }) => name === options.compression);
    const { codec } = COMPRESSIONS[compression]!;
    const encoder = new BatchEncoder(compression, codec && (await loadCodec(codec)));
    if (!(options.idempotent ?? options.acks === 'all'))
      return new Producer(cluster, options, encoder, undefined);
    const { producerId, producerEpoch } = await cluster.persist('start an idempotent producer', () =>
      cluster
        .anyBroker()
        .ask((broker) => broker.initProducerId({ transactionalId: null, transactionTimeout: 0 })),
    );
    return new Producer(cluster, options, encoder, { producerId: BigInt(producerId), producerEpoch });
  }

  /** Empties the queues. `places` is for messages about their rows. */
  async deliver(queues: readonly Queue[], places: RowPlaces): Promise<void> {
    for (let round = this.#nextRound(queues); round.size > 0; round = this.#nextRound(queues)) {
      await this.cluster.persist('write messages', () =>
        this.cluster.askLeaders([...round], (leader, own) => this.#send(leader, own, round, places)),
      );
    }
  }

  #nextRound(queues: readonly Queue[]): Set<Sending> {
    const round = new Set<Sending>();
    let total = 0;
    for (const queue of queues) {
      const { messages } = queue;
      if (messages.length === 0 || total > REQUEST_BYTES) continue;
      const limit = this.#batchBytes.get(queue.topic) ?? BATCH_BYTES;
      let [count, bytes] = [1, roomFor(messages[0]!)];
      while (count < messages.length && bytes + roomFor(messages[count]!) <= limit)
        bytes += roomFor(messages[count++]!);
      const stamp = this.identity && { ...this.identity, sequence: this.#sequences.get(nameOf(queue)) ?? 0 };
      round.add({
        ...queue,
        count,
        bytes,
        batch: this.encoder.encode(messages.slice(0, count), stamp ?? UNSTAMPED),
      });
      total += bytes;
    }
    return round;
  }

  /** Takes what is settled out of the round, and throws for the rest. */
  async #send(leader: Link, own: readonly Sending[], round: Set<Sending>, places: RowPlaces): Promise<[]> {
    const { acks, message_timeout } = this.options;
    const codes = await produce(leader, own, ACKS[acks], Math.ceil(message_timeout * 1000));
    let fault: Error | undefined;
    for (const sending of own) {
      const name = nameOf(sending);
      const code = codes.get(name)!;
      if (CODES.written.includes(code)) {
        sending.messages.splice(0, sending.count);
        this.#sequences.set(name, ((this.#sequences.get(name) ?? 0) + sending.count) % SEQUENCES);
      } else if (CODES.tooLarge.includes(code) && sending.count > 1) {
        this.#batchBytes.set(sending.topic, sending.bytes / 2);
      } else {
        fault ??= refusal(code, sending, places);
        continue;
      }
      round.delete(sending);
    }
    if (fault !== undefined) throw fault;
    return [];
  }
}

/** Never a RowError, which would say that none of the rows around it was written. */
function refusal(code: number, { topic, messages }: Sending, places: RowPlaces): Error {
  if (CODES.tooLarge.includes(code)) {
    const problem = `its message is larger than the topic ${quoted(topic)} takes`;
    const { message } = rowError('LIMIT_EXCEEDED', { places, row: messages[0]!.row, problem });
    return new FaucetError('LIMIT_EXCEEDED', message, {
      hint: "Raise the topic's max.message.bytes, or set compression.",
    });
  }
  if (code !== INVALID_RECORD) return errors.createErrorFromCode(code);
  return new FaucetError('WRITE_FAILED', `the topic ${quoted(topic)} refused a message as invalid`, {
    hint: 'A compacted topic takes only messages with a key: set key_path.',
  });
}
