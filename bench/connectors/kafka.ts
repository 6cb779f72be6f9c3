import { join } from 'node:path';
import { ROOT } from '../../scripts/bundle.ts';
import { startKafka } from '../../scripts/services/kafka.ts';
import { type Comparison, toFile, use } from '../contenders.ts';
import { digestOfBytes } from '../digests.ts';
import type { Contender } from '../measure.ts';
import type { Workbench } from '../workbench.ts';

/** Against Kafka's Java client, which moves each line as bytes and reads no JSON. */
export default async function kafka(
  bench: Workbench,
  onEnd: (stop: () => unknown) => void,
): Promise<Comparison[]> {
  const {
    brokers: { plaintext: brokers },
    classPath,
    stop,
  } = await startKafka();
  onEnd(stop);
  const java = (...args: string[]): string[] => [
    'java',
    '-cp',
    `${classPath}:.`,
    'KafkaPeer',
    brokers,
    ...args,
  ];
  bench.run(['javac', '-cp', classPath, '-proc:none', '-d', '.', join(ROOT, 'test/support/KafkaPeer.java')]);
  const lines = use('jsonl', { path: 'kafka.jsonl' });
  bench.run(bench.faucet('kafka-lines', { source: use('csv', { path: 'orders.csv' }), sink: lines }, null));
  bench.run(java('produce', 'orders', 'kafka.jsonl', 'none'));

  // Each round has a new topic or group, so its config is written anew, under the same name.
  let round = 0;
  const reading = (): string[] =>
    bench.faucet('kafka-jsonl', {
      source: use('kafka', {
        brokers,
        topics: ['orders'],
        group_id: `g${round++}`,
        auto_offset_reset: 'earliest',
        idle_timeout: 0,
      }),
      transforms: [use('select', { fields: ['value'] })],
      sink: use('jsonl', { path: 'output', append: true }),
      state: use('memory', {}),
    });
  const fromTopic = toFile(bench, 'Kafka -> JSONL', reading(), () => {
    bench.run(['sed', '-i', 's/^{"value"://; s/}$//', 'output']);
    return digestOfBytes(bench, 'output');
  });

  function toTopic(name: string, commandFor: (topic: string) => string[]): Contender {
    const command = commandFor('none');
    let topic = '';
    return {
      name,
      command,
      reset(): void {
        topic = `t${round++}`;
        command.splice(0, command.length, ...commandFor(topic));
      },
      digest(): string {
        bench.run(java('consume', topic, 'output'));
        return digestOfBytes(bench, 'output');
      },
    };
  }
  const writing = (name: string): string[] =>
    bench.faucet('jsonl-kafka', {
      source: lines,
      sink: use('kafka', { brokers, topic: { type: 'fixed', name } }),
    });

  return [
    {
      subject: { ...fromTopic, reset: () => [fromTopic.reset(), reading()] },
      yardstick: toFile(bench, 'Java consumer', java('consume', 'orders', 'output'), () =>
        digestOfBytes(bench, 'output'),
      ),
    },
    {
      subject: toTopic('JSONL -> Kafka', writing),
      yardstick: toTopic('Java producer', (topic) => java('produce', topic, 'kafka.jsonl', 'none')),
    },
  ];
}
