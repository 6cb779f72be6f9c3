import {
  type Batch,
  type Bookmark,
  defineSource,
  emptyBatch,
  type FieldType,
  nameMask,
  type OptionFault,
  type OptionType,
  option,
  type ProbeResult,
  type ReadOptions,
} from '@faucet/core';
import { readLimitOptions } from '@faucet/core/components/connector-options.ts';
import { brokerList, kafkaAuth, kafkaBrokers, topicFaults } from '@faucet/net/kafka/index.ts';
import type { Decoders } from './avro/codecs.ts';
import { avroParts, type Part, registryFaults } from './avro/options.ts';
import { messageFields } from './fields.ts';
import { connectionFaults, formatOption, namespaceOf, SECONDS, topicAddress } from './options.ts';

const CHECKPOINT_MS = 10_000;

const options = option
  .object('', {
    brokers: kafkaBrokers,
    topics: option.list('The topics to read.', option.string(), { nonEmpty: true }).example(['orders']),
    group_id: option.string('The consumer group that keeps the offsets.').example('faucet-orders'),
    auth: kafkaAuth,
    value_format: formatOption(
      'How to read a value: as JSON, UTF-8 text, bytes, or Avro from a schema registry.',
      'json',
    ),
    key_format: formatOption('How to read a key.', 'raw_string'),
    auto_offset_reset: option
      .choice('Where to start in a topic that neither the bookmark nor the group knows.', [
        'latest',
        'earliest',
      ])
      .default('earliest'),
    on_lost_offset: option
      .choice(
        'For a saved offset that its partition no longer has: fail, or go on from the oldest message.',
        ['fail', 'earliest'],
      )
      .default('fail'),
    max_messages: option
      .integer('Stop after this many messages. Give this, idle_timeout or both.', { minimum: 1 })
      .optional()
      .example(100_000),
    idle_timeout: option
      .number('Stop after this many seconds with no message; 0 to stop once caught up.', {
        ...SECONDS,
        minimum: 0,
      })
      .optional()
      .essential()
      .example(5),
    poll_timeout: option
      .number('The seconds that a broker may hold one request for messages.', SECONDS)
      .default(1),
    session_timeout: option
      .number(
        'Fail after this many seconds in which a broker is silent or a partition has no leader.',
        SECONDS,
      )
      .default(30),
    on_decode_error: option
      .choice('For a message that is not in its format, when there is no dlq.', ['fail', 'skip'])
      .default('fail'),
    checkpoint_rows: option
      .integer('Commit and move the offsets after this many rows, or after 10 seconds.', { minimum: 1 })
      .default(250_000),
    batch_size: readLimitOptions.batch_size,
  })
  .unsupported('extra_client_config');

export type SourceOptions = OptionType<typeof options>;

export const kafkaSource = defineSource({
  type: 'kafka',
  summary: 'Reads the committed messages of Kafka topics, from where the last run stopped.',
  capabilities: { incremental: true, declares: 'types', tracesSql: false },
  options,
  check: async (given) => [
    ...(await connectionFaults(given)),
    ...given.topics.flatMap((topic, index) => topicFaults(['topics', index], topic)),
    ...registryFaults(given),
    ...endingFaults(given),
  ],
  create(written, context) {
    const { secrets, log } = context;
    const given = { ...written, topics: [...new Set(written.topics)] };
    const mask = nameMask(context);
    const namespace = namespaceOf(given.brokers, mask);
    const [name, ...otherNames] = given.topics.map((topic) => mask.masked(topic));
    const hasAvro = avroParts(given).length > 0;
    return {
      uri: secrets.masked(`kafka://${brokerList(given.brokers)[0]}?topic=${given.topics.join(',')}`),
      dataset: { namespace, name, otherNames, uri: namespace, connects: hasAvro ? 'anytime' : undefined },
      readsUnder: async (id) => given.topics.some((topic) => topicAddress(given.brokers, topic) === id),
      increments: {
        checkpointRows: given.checkpoint_rows,
        checkpointMs: CHECKPOINT_MS,
        repeatsRows: false,
        runsWithoutState: true,
        acknowledge: async (bookmark: Bookmark): Promise<void> =>
          (await import('./read.ts')).acknowledge(given, bookmark),
      },
      async *read(signal: AbortSignal, readOptions: ReadOptions = {}): AsyncGenerator<Batch> {
        const avro = hasAvro ? await import('./avro/codecs.ts') : undefined;
        const decoders: Decoders =
          avro?.decodersOf(given, { context, signal, resilience: readOptions.resilience }) ?? new Map();
        try {
          const types: Partial<Record<Part, FieldType>> = {};
          for (const [part, decoder] of decoders) types[part] = await decoder.typeIn(given.topics);
          const fields = messageFields(given, types);
          yield emptyBatch(fields);
          yield* (await import('./read.ts')).readMessages(
            given,
            { fields, decoders },
            signal,
            readOptions,
            log,
          );
        } finally {
          await avro?.closeAll(decoders);
        }
      },
      async *probe(signal: AbortSignal): AsyncGenerator<ProbeResult> {
        yield* (await import('./probe.ts')).probeSource(given, signal);
        if (hasAvro) yield* (await import('./avro/codecs.ts')).probeDecoders(given, { context, signal });
      },
    };
  },
});

function endingFaults({ max_messages, idle_timeout }: SourceOptions): OptionFault[] {
  if (max_messages !== undefined || idle_timeout !== undefined) return [];
  const hint = 'A topic has no end. With idle_timeout: 0, a run stops once it has caught up.';
  return [{ path: [], message: 'needs max_messages or idle_timeout', hint }];
}
