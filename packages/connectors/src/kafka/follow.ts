import type { Bookmark, Logger } from '@faucet/core';
import { Cluster } from './cluster.ts';
import { Fetcher } from './fetch.ts';
import type { Connection } from './options.ts';
import { nameOf } from './partitions.ts';
import { bookmarkOf, startingPosition } from './positions.ts';

const SILENCE_SECONDS = 30;
const POLL_MS = 1000;
const LIFE_MS = 60_000;
/** A fetch is small on the wire, but may be compressed many times over. */
const MOST_ROUND_BYTES = 4 * 1024 * 1024;

export interface TopicOptions extends Connection {
  readonly topic: string;
}

export interface Round {
  readonly messages: readonly {
    readonly partition: number;
    readonly offset: bigint;
    readonly value: Buffer;
  }[];
  /** Past all messages so far, where the offsets have moved. */
  readonly bookmark?: Bookmark;
}

/**
 * A topic's committed values, from a bookmark of this cluster or else from the oldest, with no consumer group.
 * It ends after a minute: begun again, it finds the partitions that were added.
 */
export async function* followTopic(
  options: TopicOptions,
  bookmark: Bookmark | undefined,
  signal: AbortSignal,
  log: Logger,
): AsyncGenerator<Round> {
  const cluster = await Cluster.connect(options, SILENCE_SECONDS, signal);
  try {
    const partitions = await cluster.partitionsOf(options.topic);
    const start = {
      topics: [options.topic],
      auto_offset_reset: 'earliest',
      on_lost_offset: 'earliest',
    } as const;
    const isOurs =
      (bookmark?.context as { cluster_id?: unknown } | undefined)?.cluster_id === (cluster.id ?? null);
    const position = await startingPosition(
      cluster,
      partitions,
      start,
      { bookmark: isOurs ? bookmark : undefined },
      log,
    );
    const fetcher = new Fetcher(cluster, partitions, position.offsets);
    yield { messages: [], bookmark: bookmarkOf(position) };
    for (const endAt = performance.now() + LIFE_MS; performance.now() < endAt; ) {
      const round = await fetcher.next(POLL_MS);
      const messages: Round['messages'][number][] = [];
      let bytes = 0;
      for (const fetched of round) {
        const first = position.offsets.get(nameOf(fetched))!;
        for (const batch of fetched.batches) {
          for (const { offset, value } of await batch.messages()) {
            if (offset < first || value === null) continue;
            messages.push({ partition: fetched.partition, offset, value });
            bytes += value.length;
            if (bytes < MOST_ROUND_BYTES) continue;
            yield { messages: messages.splice(0) };
            bytes = 0;
          }
        }
        position.offsets.set(nameOf(fetched), fetched.nextOffset);
      }
      if (round.length > 0) yield { messages, bookmark: bookmarkOf(position) };
    }
  } finally {
    cluster.close();
  }
}
