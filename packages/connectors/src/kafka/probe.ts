import { counted, type ProbeResult, probe, quoted } from '@faucet/core';
import { probeConnection } from '@faucet/core/components/probe-connection.ts';
import { brokerList } from '@faucet/net/kafka/index.ts';
import { Cluster } from './cluster.ts';
import { Group } from './group.ts';
import type { Connection } from './options.ts';
import { nameOf, type TopicPartition } from './partitions.ts';
import { edgeOf } from './positions.ts';
import type { SinkOptions } from './sink.ts';
import type { SourceOptions } from './source.ts';

export function probeSource(options: SourceOptions, signal: AbortSignal): AsyncGenerator<ProbeResult> {
  return connected(options, options.session_timeout, signal, async function* (cluster) {
    const partitions: TopicPartition[] = [];
    for (const topic of options.topics) yield await probeTopic(cluster, topic, partitions);
    if (partitions.length > 0) yield await probe('group', () => describeGroup(cluster, options, partitions));
  });
}

export function probeSink(options: SinkOptions, signal: AbortSignal): AsyncGenerator<ProbeResult> {
  return connected(options, options.message_timeout, signal, async function* (cluster) {
    if (options.topic.type === 'from_path') {
      yield { name: 'topic', status: 'skip', message: 'each record names its own' };
      return;
    }
    const result = await probeTopic(cluster, options.topic.name, []);
    const hint = 'A run creates it if the brokers are set to create topics.';
    yield result.code === 'NOT_FOUND' ? { ...result, status: 'warn', hint } : result;
  });
}

function connected(
  connection: Connection,
  seconds: number,
  signal: AbortSignal,
  probes: (cluster: Cluster) => AsyncGenerator<ProbeResult>,
): AsyncGenerator<ProbeResult> {
  return probeConnection(
    {
      name: 'connection',
      open: () => Cluster.connect(connection, seconds, signal),
      about: async () => `Kafka answers at ${brokerList(connection.brokers).join(',')}`,
      close: (cluster) => cluster.close(),
    },
    probes,
  );
}

/** Asks each leader too, since a broker may advertise an address that cannot be reached. */
function probeTopic(cluster: Cluster, topic: string, found: TopicPartition[]): Promise<ProbeResult> {
  return probe('topic', async () => {
    const partitions = await cluster.partitionsOf(topic);
    await cluster.persist(`reach the leaders of ${quoted(topic)}`, () =>
      cluster.askLeaders(partitions, (leader) => leader.ask(async () => [])),
    );
    found.push(...partitions);
    return `${quoted(topic)} has ${counted(partitions.length, 'partition')}`;
  });
}

async function describeGroup(
  cluster: Cluster,
  options: SourceOptions,
  partitions: readonly TopicPartition[],
): Promise<string> {
  const group = new Group(cluster, options.group_id);
  await group.checkUnused();
  const offsets = await group.offsets(partitions);
  const name = quoted(options.group_id);
  if (offsets.size === 0)
    return `${name} has no offsets yet, so a first run starts at the ${options.auto_offset_reset}`;
  const ends = await edgeOf(cluster, partitions, 'end');
  const lag = partitions
    .map(nameOf)
    .reduce((sum, each) => sum + ends.get(each)! - (offsets.get(each) ?? ends.get(each)!), 0n);
  return `${name} is ${counted(Number(lag), 'offset')} behind`;
}
