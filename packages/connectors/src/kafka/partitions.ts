import type { ByTopic } from 'kafkajs/src/broker/index.js';

export interface TopicPartition {
  readonly topic: string;
  readonly partition: number;
}

/** By `nameOf` each partition. */
export type Offsets = Map<string, bigint>;

/** As bookmarks and messages spell it. No topic has a colon in its name. */
export function nameOf({ topic, partition }: TopicPartition): string {
  return `${topic}:${partition}`;
}

/** As the protocol lists them. The order of the topics' first mentions is kept. */
export function byTopic<Item extends TopicPartition>(items: readonly Item[]): ByTopic<Item>[] {
  const topics = new Map<string, Item[]>(items.map(({ topic }) => [topic, []]));
  for (const item of items) topics.get(item.topic)!.push(item);
  return Array.from(topics, ([topic, partitions]) => ({ topic, partitions }));
}

/** Without those for which a broker says -1, which is none. */
export function offsetsIn(answers: readonly ByTopic<{ offset: string }>[]): Offsets {
  const all = answers.flatMap(({ topic, partitions }) =>
    partitions.map(({ partition, offset }): [string, bigint] => [
      nameOf({ topic, partition }),
      BigInt(offset),
    ]),
  );
  return new Map(all.filter(([, offset]) => offset >= 0n));
}
