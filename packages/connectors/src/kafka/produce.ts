import Decoder from 'kafkajs/src/protocol/decoder.js';
import Encoder from 'kafkajs/src/protocol/encoder.js';
import type { Link } from './link.ts';
import { byTopic, nameOf, type TopicPartition } from './partitions.ts';

export const ACKS = { all: -1, leader: 1, none: 0 } as const;

export interface Parcel extends TopicPartition {
  readonly batch: Buffer;
}

/** By `nameOf` each partition; 0 if it was written. */
type ErrorCodes = ReadonlyMap<string, number>;

/** Sends one batch for each partition. kafkajs would say only the first refusal, and not whose it was. */
export function produce(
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
