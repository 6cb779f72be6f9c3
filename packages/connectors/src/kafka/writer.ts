import {
  type Batch,
  type CommitReport,
  type ComponentContext,
  counted,
  FaucetError,
  type LoadOptions,
  type Logger,
  Numeral,
  quoted,
  rowError,
  type SinkWriter,
  type StoredField,
} from '@faucet/core';
import type { Encoders } from './avro/codecs.ts';
import { avroParts } from './avro/options.ts';
import { Cluster } from './cluster.ts';
import { partitionOfKey } from './murmur2.ts';
import { Producer, type Queue } from './producer.ts';
import { type Outgoing, RowMessages } from './row-messages.ts';
import type { SinkOptions } from './sink.ts';
import { storedFields } from './stored-fields.ts';

export async function openWriter(
  options: SinkOptions,
  signal: AbortSignal,
  context: ComponentContext,
  { leaveOut, resilience }: LoadOptions,
): Promise<SinkWriter> {
  const avro = avroParts(options).length > 0 ? await import('./avro/codecs.ts') : undefined;
  const encoders: Encoders = avro?.encodersOf(options, { context, signal, resilience }) ?? new Map();
  const cluster = await Cluster.connect(options, options.message_timeout, signal, true);
  const close = async (): Promise<void> => {
    cluster.close();
    await avro?.closeAll(encoders);
  };
  try {
    if (options.topic.type === 'fixed') await cluster.partitionsOf(options.topic.name);
    const producer = await Producer.start(cluster, options);
    return new KafkaWriter(
      options,
      new RowMessages(options, encoders),
      cluster,
      producer,
      context.log,
      leaveOut,
      close,
    );
  } catch (thrown) {
    await close();
    throw thrown;
  }
}

/** A write returns once the brokers have its messages, so a commit has nothing left to do. */
class KafkaWriter implements SinkWriter {
  readonly #messages: RowMessages;
  #skipped = 0;
  /** Whose turn it is among the partitions, by topic. */
  readonly #turns = new Map<string, number>();

  constructor(
    private readonly options: SinkOptions,
    messages: RowMessages,
    private readonly cluster: Cluster,
    private readonly producer: Producer,
    private readonly log: Logger,
    private readonly leaveOut: LoadOptions['leaveOut'],
    private readonly close: () => Promise<void>,
  ) {
    this.#messages = messages;
  }

  async write(
    batch: Batch,
    reject?: (row: number, error: FaucetError) => void,
  ): Promise<readonly StoredField[]> {
    const { messages, skipped } = await this.#messages.of(batch);
    const queues = await this.#queued(messages, batch);
    await this.producer.deliver(queues, batch.places).catch((thrown: unknown) => {
      if (!(thrown instanceof FaucetError && thrown.retryable)) throw thrown;
      // Some may have arrived, and another attempt would be a new producer to the brokers.
      const { code, message, hint } = thrown;
      throw new FaucetError(code, message, { hint, cause: thrown, retryable: true, kind: 'commit_in_doubt' });
    });
    // Only now, since a write that throws is tried again with the same rows.
    for (const { row, fault } of skipped) {
      if (reject !== undefined) reject(row, fault());
      else this.leaveOut?.(row);
    }
    if (reject === undefined) this.#skipped += skipped.length;
    return storedFields(this.options, batch);
  }

  async commit(): Promise<CommitReport> {
    await this.close();
    for (const name of this.#messages.unmetPaths)
      this.log.warn(`no record had anything at ${name} ${this.options[name]}`);
    if (this.#skipped > 0)
      this.log.warn(`on_key_error left out ${counted(this.#skipped, 'record')} with no key or partition`);
    return {};
  }

  async abort(): Promise<void> {
    await this.close();
  }

  async #queued(messages: readonly Outgoing[], { places }: Batch): Promise<Queue[]> {
    const byTopic = new Map<string, Queue[]>();
    for (const message of messages) {
      const { topic, row } = message;
      if (!byTopic.has(topic))
        byTopic.set(
          topic,
          (await this.cluster.partitionsOf(topic)).map((each) => ({ ...each, messages: [] })),
        );
      const queues = byTopic.get(topic)!;
      const partition = message.partition ?? this.#partitionFor(message, queues.length);
      if (partition >= queues.length) {
        const problem = `partition_path is past the ${counted(queues.length, 'partition')} of ${quoted(topic)}, which count from 0`;
        throw rowError('VALUE_REJECTED', { places, row, problem, value: new Numeral(String(partition)) });
      }
      queues[partition]!.messages.push(message);
    }
    return [...byTopic.values()].flat();
  }

  #partitionFor({ topic, key }: Outgoing, partitions: number): number {
    if (key !== null) return partitionOfKey(key, partitions);
    // Short runs would all fill partition 0 if each began there.
    const turn = this.#turns.get(topic) ?? Math.floor(Math.random() * partitions);
    this.#turns.set(topic, (turn + 1) % partitions);
    return turn;
  }
}
