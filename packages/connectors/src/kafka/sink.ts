import {
  defineSink,
  emptyBatch,
  jsonPathFaults,
  type LoadOptions,
  messageOf,
  nameMask,
  type OptionFault,
  type OptionType,
  option,
  type ProbeResult,
  type SinkDataset,
  type SinkWriter,
  type StorePlan,
} from '@faucet/core';
import { rowsPerWriteOption } from '@faucet/core/components/connector-options.ts';
import { brokerList, kafkaAuth, kafkaBrokers, topicFaults } from '@faucet/net/kafka/index.ts';
import { avroParts, registryFaults } from './avro/options.ts';
import { connectionFaults, formatOption, namespaceOf, SECONDS, topicAddress } from './options.ts';
import { storedFields } from './stored-fields.ts';

const PATH_KEYS = ['value_path', 'key_path', 'partition_path', 'headers_path'] as const;

const options = option
  .object('', {
    brokers: kafkaBrokers,
    topic: option
      .tagged('Where messages go. The brokers create a missing topic if they are set to.', {
        fixed: { name: option.string('The topic of every message.').example('events') },
        from_path: { path: option.string("A JSONPath to each record's topic.").example('$.topic') },
      })
      .example({ type: 'fixed', name: 'events' }),
    auth: kafkaAuth,
    value_format: formatOption(
      'How to write a value: as JSON, text, the bytes that base64 spells, or Avro with a schema registry.',
      'json',
    ),
    key_format: formatOption('How to write a key.', 'raw_string'),
    value_schema: option
      .value(
        "For confluent_avro: the Avro schema, as YAML or JSON text, to register as `TOPIC-value`. By default, that subject's newest.",
      )
      .optional()
      .example({ type: 'record', name: 'Sale', fields: [{ name: 'id', type: 'long' }] }),
    key_schema: option.value('The same for the key, and `TOPIC-key`.').optional().example('long'),
    value_path: option
      .string('A JSONPath to the value, in place of the whole record. Null there is a tombstone.')
      .optional()
      .example('$.value'),
    key_path: option.string('A JSONPath to the key, which chooses the partition.').optional().example('$.id'),
    partition_path: option.string("A JSONPath to the partition's number.").optional().example('$.partition'),
    headers_path: option.string('A JSONPath to an object of headers.').optional().example('$.headers'),
    on_key_error: option
      .choice(
        'For a missing or null key or partition: fail, leave the record out (a dead letter, with a dlq), or send it without. Only fail also refuses missing headers.',
        ['fail', 'skip', 'round_robin'],
      )
      .default('fail'),
    compression: option
      .choice('Of each batch of messages.', ['none', 'gzip', 'snappy', 'lz4', 'zstd'])
      .default('none'),
    acks: option
      .choice('Which replicas must have a message before it counts as written.', ['all', 'leader', 'none'])
      .default('all'),
    idempotent: option
      .boolean(
        'The brokers drop a batch that a run sends twice. It needs acks: all, and is then the default.',
      )
      .optional()
      .example(true),
    message_timeout: option.number('The seconds to keep trying to deliver a message.', SECONDS).default(30),
    max_in_flight: option
      .integer('The most requests that await one broker. faucet sends one at a time.', { minimum: 1 })
      .default(100),
    batch_size: rowsPerWriteOption,
  })
  .unsupported('linger', 'extra_client_config', 'transactional_id_prefix', 'commit_token_topic');

export type SinkOptions = OptionType<typeof options>;

export const kafkaSink = defineSink({
  type: 'kafka',
  summary: 'Writes each record as a Kafka message. A failed run cannot take them back.',
  capabilities: { canRollBack: false, exactlyOnce: false },
  identifiedBy: ['topic'],
  options,
  check: async (given) => [
    ...(await connectionFaults(given)),
    ...optionFaults(given),
    ...registryFaults(given),
    ...(await schemaFaults(given)),
  ],
  create(given, context) {
    const { secrets } = context;
    const { brokers, topic } = given;
    const mask = nameMask(context);
    const namespace = namespaceOf(brokers, mask);
    const shownTopic = topic.type === 'fixed' ? topic.name : `(from_path:${topic.path})`;
    const name = topic.type === 'fixed' ? mask.masked(topic.name) : '*';
    const plan: StorePlan = (fields) => storedFields(given, emptyBatch(fields));
    const avro = avroParts(given);
    const asksRegistry = avro.some(([part]) => given[`${part}_schema`] === undefined);
    const described: Partial<SinkDataset> =
      avro.length === 0 || topic.type !== 'fixed'
        ? {}
        : {
            connects: asksRegistry ? 'anytime' : undefined,
            async describe(signal) {
              const { describeParts } = await import('./avro/codecs.ts');
              return { name, plan, table: await describeParts(given, topic.name, { context, signal }) };
            },
          };
    return {
      uri: secrets.masked(`kafka://${brokerList(brokers).join(',')}?topic=${shownTopic}`),
      dataset: {
        namespace,
        name,
        uri: namespace,
        plan,
        ...described,
      },
      destination:
        topic.type === 'fixed' ? { id: topicAddress(brokers, topic.name), replaces: false } : undefined,
      rowsPerWrite: given.batch_size,
      open: async (signal: AbortSignal, load: LoadOptions = {}): Promise<SinkWriter> =>
        (await import('./writer.ts')).openWriter(given, signal, context, load),
      async *probe(signal: AbortSignal): AsyncGenerator<ProbeResult> {
        yield* (await import('./probe.ts')).probeSink(given, signal);
        if (avro.length > 0)
          yield* (await import('./avro/codecs.ts')).probeEncoders(given, { context, signal });
      },
    };
  },
});

function optionFaults(given: SinkOptions): OptionFault[] {
  const { topic } = given;
  const faults = [
    ...(topic.type === 'fixed'
      ? topicFaults(['topic', 'name'], topic.name)
      : jsonPathFaults(topic.path, ['topic', 'path'])),
    ...PATH_KEYS.flatMap((key) => jsonPathFaults(given[key], [key])),
  ];
  if (given.idempotent && given.acks !== 'all')
    faults.push({ path: ['idempotent'], message: 'needs acks: all' });
  if (given.value_format.type === 'bytes' && given.value_path === undefined) {
    const hint = 'Set value_path to the field that holds the bytes, such as $.value.';
    faults.push({ path: ['value_format'], message: 'a whole record is not bytes', hint });
  }
  if (given.key_format.type === 'confluent_avro' && given.key_path === undefined)
    faults.push({ path: ['key_format'], message: 'needs key_path' });
  return faults;
}

async function schemaFaults(given: SinkOptions): Promise<OptionFault[]> {
  const faults: OptionFault[] = [];
  for (const part of ['key', 'value'] as const) {
    const [schema, path] = [given[`${part}_schema`], [`${part}_schema`]];
    if (schema === undefined) continue;
    if (given[`${part}_format`].type !== 'confluent_avro') {
      faults.push({ path, message: `needs ${part}_format: {type: confluent_avro}` });
      continue;
    }
    const { messageSchema, schemaText } = await import('./avro/schema.ts');
    try {
      messageSchema([schemaText(schema)]);
    } catch (thrown) {
      const hint =
        thrown instanceof TypeError
          ? 'Each field needs a type. In YAML, write "null" in quotes.'
          : messageOf(thrown);
      faults.push({ path, message: 'is not an Avro schema', hint });
    }
  }
  return faults;
}
