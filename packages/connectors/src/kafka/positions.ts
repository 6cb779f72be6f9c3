import { type Bookmark, FaucetError, type Logger, quoted, type ReadOptions } from '@faucet/core';
import Decoder from 'kafkajs/src/protocol/decoder.js';
import Encoder from 'kafkajs/src/protocol/encoder.js';
import errors from 'kafkajs/src/protocol/error.js';
import type { Cluster } from './cluster.ts';
import { Group } from './group.ts';
import { byTopic, nameOf, type Offsets, offsetsIn, type TopicPartition } from './partitions.ts';
import type { SourceOptions } from './source.ts';

const ENTRY = /^[\w.-]+:\d+$/;
const RESET_HINT = "After faucet state reset, a run goes on from the group's offsets.";
/** `stable` is where the oldest open transaction began, and `end` is past that transaction's messages too. */
const EDGES = {
  start: { timestamp: -2, isolationLevel: 0 },
  stable: { timestamp: -1, isolationLevel: 1 },
  end: { timestamp: -1, isolationLevel: 0 },
} as const;

/** Where a read is, and in which cluster and topics. */
export interface Position {
  readonly offsets: Offsets;
  readonly clusterId: string | undefined;
  readonly topicIds: TopicIds;
}

/** Offsets are text, because they can be past what a JSON reader keeps exact. */
export function bookmarkOf({ offsets, clusterId, topicIds }: Position): Bookmark {
  return {
    value: Object.fromEntries(Array.from(offsets, ([name, offset]) => [name, String(offset)])),
    context: { cluster_id: clusterId ?? null, topic_ids: topicIds },
  };
}

export function offsetsOf(bookmark: Bookmark | undefined, clusterId?: string): Offsets {
  if (bookmark === undefined) return new Map();
  const { value, context } = bookmark;
  const entries = typeof value === 'object' && value !== null ? Object.entries(value) : undefined;
  if (
    !entries?.every(
      ([name, offset]) => ENTRY.test(name) && typeof offset === 'string' && /^\d+$/.test(offset),
    )
  )
    throw new FaucetError('STATE_INVALID', 'the bookmark does not hold Kafka offsets', { hint: RESET_HINT });
  const savedId = (context as { cluster_id?: unknown } | undefined)?.cluster_id;
  if (savedId && clusterId !== undefined && savedId !== clusterId)
    throw new FaucetError('STATE_INVALID', 'the bookmark holds the offsets of another Kafka cluster', {
      hint: RESET_HINT,
    });
  return new Map(entries.map(([name, offset]) => [name, BigInt(offset as string)]));
}

export async function edgeOf(
  cluster: Cluster,
  partitions: readonly TopicPartition[],
  edge: keyof typeof EDGES,
): Promise<Offsets> {
  const { timestamp, isolationLevel } = EDGES[edge];
  const answers = await cluster.persist("list the partitions' offsets", () =>
    cluster.askLeaders(partitions, async (leader, own) => {
      const topics = byTopic(own.map((each) => ({ ...each, timestamp })));
      return (await leader.ask((broker) => broker.listOffsets({ isolationLevel, topics }))).responses;
    }),
  );
  return offsetsIn(answers);
}

interface Start extends Pick<SourceOptions, 'auto_offset_reset' | 'on_lost_offset'> {
  readonly topics: readonly string[];
  readonly group_id?: string;
}

/** By the bookmark, else by the group, else by auto_offset_reset. The bookmark's other topics are kept. */
export async function startingPosition(
  cluster: Cluster,
  partitions: readonly TopicPartition[],
  options: Start,
  { bookmark, fromStart }: ReadOptions,
  log: Pick<Logger, 'warn'>,
): Promise<Position> {
  const topicIds = await topicIdsOf(cluster, options.topics);
  const starts = await edgeOf(cluster, partitions, 'start');
  if (fromStart) return { offsets: starts, clusterId: cluster.id, topicIds };
  const saved = new Map([
    ...(options.group_id === undefined ? [] : await new Group(cluster, options.group_id).offsets(partitions)),
    ...offsetsOf(bookmark, cluster.id),
  ]);
  const savedIds = (bookmark?.context as { topic_ids?: TopicIds } | undefined)?.topic_ids ?? {};
  const isMadeAnew = (topic: string): boolean =>
    [savedIds, topicIds].every((ids) => Object.hasOwn(ids, topic)) && savedIds[topic] !== topicIds[topic];
  const stables = await edgeOf(cluster, partitions, 'stable');
  const ends = await edgeOf(cluster, partitions, 'end');
  const topicsBegun = new Set(partitions.filter((each) => saved.has(nameOf(each))).map(({ topic }) => topic));
  for (const each of partitions) {
    const name = nameOf(each);
    const [offset, start, end] = [saved.get(name), starts.get(name)!, ends.get(name)!];
    if (offset === undefined) {
      // All of a partition that was added since the last run is new.
      const isAllWanted = options.auto_offset_reset === 'earliest' || topicsBegun.has(each.topic);
      saved.set(name, isAllWanted ? start : stables.get(name)!);
    } else if (offset < start || offset > end || isMadeAnew(each.topic)) {
      const why = isMadeAnew(each.topic)
        ? 'the topic was deleted and made anew'
        : offset < start
          ? `its messages before offset ${start} were deleted unread`
          : `it ends at offset ${end}, as if the topic was made anew`;
      const error = lostOffset(each, offset, why);
      if (options.on_lost_offset === 'fail') throw error;
      log.warn(`${error.message}; going on from offset ${start}`);
      saved.set(name, start);
    }
  }
  // The old topic may have had more partitions, whose offsets say nothing of any that the new one is given.
  for (const name of saved.keys())
    if (isMadeAnew(name.split(':')[0]!) && !starts.has(name)) saved.delete(name);
  return { offsets: saved, clusterId: cluster.id, topicIds: { ...savedIds, ...topicIds } };
}

export function lostOffset({ topic, partition }: TopicPartition, offset: bigint, why: string): FaucetError {
  return new FaucetError(
    'STATE_INVALID',
    `partition ${partition} of ${quoted(topic)} no longer has offset ${offset}: ${why}`,
    {
      hint: 'To accept that and go on from the oldest message, run with on_lost_offset: earliest.',
    },
  );
}

/** The first version with a topic's id, from Kafka 2.8. kafkajs stops at version 6. */
const METADATA = { apiKey: 3, apiVersion: 10, apiName: 'Metadata' };
const NO_ID = Buffer.alloc(16);
const NO_TAGS = 0;

/** By topic. A topic that is deleted and made anew gets another id. */
type TopicIds = Readonly<Record<string, string>>;

/** Leaves out a topic whose id the brokers do not tell. */
async function topicIdsOf(cluster: Cluster, topics: readonly string[]): Promise<TopicIds> {
  const found: [string, string][] = [];
  for (const topic of topics) {
    const request = { ...METADATA, encode: (): Encoder => encode(topic) };
    const response = { decode, parse: (answer: Answer): Answer => answer };
    const id = await cluster.persist(`look up the topic ${quoted(topic)}`, () =>
      cluster.anyBroker().ask(async ({ versions, connectionPool }) => {
        if ((versions[METADATA.apiKey]?.maxVersion ?? 0) < METADATA.apiVersion) return NO_ID;
        const answer = await connectionPool.send({ request, response });
        if (answer.errorCode !== 0) throw errors.createErrorFromCode(answer.errorCode);
        return answer.id;
      }),
    );
    if (!id.equals(NO_ID)) found.push([topic, id.toString('base64url')]);
  }
  return Object.fromEntries(found);
}

interface Answer {
  readonly errorCode: number;
  readonly id: Buffer;
}

/** kafkajs writes and reads a header without tagged fields, so those of this version start the body. */
function encode(topic: string): Encoder {
  const oneTopic = 2;
  const noCreationAndNoRights = Buffer.alloc(3);
  return new Encoder()
    .writeUVarInt(NO_TAGS)
    .writeUVarInt(oneTopic)
    .writeBuffer(NO_ID)
    .writeUVarIntString(topic)
    .writeUVarInt(NO_TAGS)
    .writeBuffer(noCreationAndNoRights)
    .writeUVarInt(NO_TAGS);
}

function decode(payload: Buffer): Answer {
  const decoder = new Decoder(payload);
  decoder.readTaggedFields();
  decoder.forward(4); // The time throttled
  decoder.readUVarIntArray(() => {
    decoder.forward(4); // A broker's id
    decoder.readUVarIntString(); // Its host
    decoder.forward(4); // Its port
    decoder.readUVarIntString(); // Its rack
    decoder.readTaggedFields();
  });
  decoder.readUVarIntString(); // The cluster's id
  decoder.forward(4); // The controller
  decoder.readUVarInt(); // The number of topics
  const errorCode = decoder.readInt16();
  decoder.readUVarIntString(); // The topic's name
  return { errorCode, id: payload.subarray(decoder.offset, decoder.offset + NO_ID.length) };
}
