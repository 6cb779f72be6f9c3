import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { FaucetError, quoted } from '@faucet/core';
import { type BrokerAddress, brokerAddresses, brokerList, isHangUp } from '@faucet/net/kafka/index.ts';
import { kafkaError, mayPass, refusalOf } from './errors.ts';
import { Link, type LinkSettings } from './link.ts';
import type { Connection } from './options.ts';
import type { TopicPartition } from './partitions.ts';

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;
/** A topic that is being created is unknown for a moment. */
const TOPIC_WAIT_MS = { existing: 500, created: 6000 };

/** Who leads what, and a link to each of them. Aborting the signal ends it, as `close` does. */
export class Cluster {
  /** Known once a topic has been looked up. */
  id: string | undefined;
  readonly #ending = new AbortController();
  readonly #links = new Map<string, Link>();
  /** By topic, then by partition. */
  readonly #leaders = new Map<string, Promise<readonly (BrokerAddress | undefined)[]>>();
  #known: readonly BrokerAddress[] = [];
  #hasWorked = false;

  private constructor(
    private readonly settings: LinkSettings & Connection,
    private readonly signal: AbortSignal,
  ) {
    setMaxListeners(0, this.#ending.signal);
    signal.addEventListener('abort', this.close);
  }

  /** Tries once, so that a wrong address fails at once. */
  static async connect(
    to: Connection,
    seconds: number,
    signal: AbortSignal,
    createsTopics = false,
  ): Promise<Cluster> {
    signal.throwIfAborted();
    const cluster = new Cluster({ ...to, timeoutMs: 1000 * seconds, createsTopics }, signal);
    try {
      await cluster.anyBroker().ask(async () => {});
      return cluster;
    } catch (thrown) {
      cluster.close();
      signal.throwIfAborted();
      throw kafkaError(thrown, `connect to Kafka at ${brokerList(to.brokers).join(',')}`, 'READ_FAILED');
    }
  }

  readonly close = (): void => {
    this.signal.removeEventListener('abort', this.close);
    this.#ending.abort();
    for (const link of this.#links.values()) link.end();
  };

  anyBroker(): Link {
    const seeds = brokerAddresses(this.settings.brokers);
    return this.#link('any', [...seeds, ...this.#known]);
  }

  linkTo(address: BrokerAddress): Link {
    return this.#link(`${address.host}:${address.port}`, [address]);
  }

  async partitionsOf(topic: string): Promise<TopicPartition[]> {
    const leaders = await this.persist(`look up the topic ${quoted(topic)}`, () => this.#leadersOf(topic));
    return leaders.map((_, partition) => ({ topic, partition }));
  }

  /** Asks each leader about its own, all at once. It throws only when all have ended. Use it within `persist`. */
  async askLeaders<Item extends TopicPartition, Answer>(
    items: readonly Item[],
    ask: (leader: Link, own: Item[]) => Promise<readonly Answer[]>,
  ): Promise<Answer[]> {
    const shares = new Map<Link, Item[]>();
    for (const item of items) {
      const leader = (await this.#leadersOf(item.topic))[item.partition];
      if (leader === undefined) {
        const message = `partition ${item.partition} of ${quoted(item.topic)} has no leader`;
        throw new FaucetError('CONNECTION_FAILED', message, { retryable: true });
      }
      const link = this.linkTo(leader);
      if (!shares.has(link)) shares.set(link, []);
      shares.get(link)!.push(item);
    }
    const asked = Array.from(shares, async ([link, own]) => ask(link, own));
    await Promise.allSettled(asked);
    return (await Promise.all(asked)).flat();
  }

  /** Tries again, with the leaders looked up afresh, until the timeout. `doing` completes "cannot ...". */
  async persist<Result>(doing: string, work: () => Promise<Result>): Promise<Result> {
    const { timeoutMs, createsTopics } = this.settings;
    const start = performance.now();
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      try {
        const result = await work();
        this.#hasWorked = true;
        return result;
      } catch (thrown) {
        this.signal.throwIfAborted();
        // A listener that wants a login lets anyone connect, and hangs up at the first real request.
        const isUnwelcome = !this.#hasWorked && isHangUp(thrown);
        if (isUnwelcome || !mayPass(thrown) || performance.now() - start > timeoutMs)
          throw kafkaError(thrown, doing, createsTopics ? 'WRITE_FAILED' : 'READ_FAILED');
        this.#leaders.clear();
        await sleep(pause, undefined, { signal: this.#ending.signal }).catch(() => {});
      }
    }
  }

  #link(key: string, addresses: readonly BrokerAddress[]): Link {
    this.#ending.signal.throwIfAborted();
    if (this.#links.get(key)?.isEnded ?? true) this.#links.set(key, new Link(addresses, this.settings));
    return this.#links.get(key)!;
  }

  #leadersOf(topic: string): Promise<readonly (BrokerAddress | undefined)[]> {
    if (!this.#leaders.has(topic)) this.#leaders.set(topic, this.#lookUp(topic));
    return this.#leaders.get(topic)!;
  }

  async #lookUp(topic: string): Promise<(BrokerAddress | undefined)[]> {
    const giveUpAt = performance.now() + TOPIC_WAIT_MS[this.settings.createsTopics ? 'created' : 'existing'];
    for (;;) {
      try {
        const { brokers, clusterId, topicMetadata } = await this.anyBroker().ask((broker) =>
          broker.metadata([topic]),
        );
        this.id = clusterId ?? undefined;
        this.#known = brokers;
        return topicMetadata[0]!.partitionMetadata
          .sort((a, b) => a.partitionId - b.partitionId)
          .map(({ leader }) => brokers.find(({ nodeId }) => nodeId === leader));
      } catch (thrown) {
        if (refusalOf(thrown) !== 'UNKNOWN_TOPIC_OR_PARTITION') throw thrown;
      }
      if (performance.now() > giveUpAt)
        throw new FaucetError('NOT_FOUND', `the topic ${quoted(topic)} does not exist`, {
          hint: 'Check its name, or create it.',
        });
      await sleep(2 * FIRST_PAUSE_MS, undefined, { signal: this.#ending.signal });
    }
  }
}
