import { expect, test, vi } from 'vitest';
import { project } from '../support/cli.ts';
import { brokers, env, messagesIn, newTopic, send } from '../support/kafka.ts';
import { runEvent, servedLineage } from '../support/lineage-server.ts';

const linesAt = async ({ request }, path) => (await (await request(path)).text()).split('\n').slice(0, -1);
const soon = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });

test('reads a topic, goes on where it stopped, and forwards to another', async () => {
  const [topic, copy] = await Promise.all([newTopic({ partitions: 3 }), newTopic()]);
  const events = Array.from({ length: 20 }, () => JSON.stringify(runEvent()));
  await send(topic, [...events.slice(0, 10), events[0], 'not json', { value: null }]);
  const auth = {
    type: 'sasl_plain',
    config: { username: env.KAFKA_USERNAME, password: '${env:KAFKA_PASSWORD}' },
  };
  const transport = { type: 'kafka', config: { brokers: env.KAFKA_SASL_PLAINTEXT_BROKER, topic, auth } };
  const folder = project(undefined, { 'topic.json': JSON.stringify(transport) });

  const first = await servedLineage(folder, ['--store', 'lineage.db', '--kafka', 'topic.json'], { env });
  await soon(async () => {
    expect(await linesAt(first, '/api/v1/events')).toHaveLength(10);
    expect((await linesAt(first, '/api/v1/dead-letters')).map((line) => JSON.parse(line))).toMatchObject([
      { fault: 'it is not valid JSON', sender: expect.stringMatching(/partition \d, offset \d/) },
    ]);
    expect(await linesAt(first, '/metrics')).toContain('faucet_collector_events_total{outcome="repeated"} 1');
  });
  expect(await linesAt(first, '/metrics')).toContain('faucet_collector_kafka_up 1');
  first.child.kill('SIGTERM');
  expect((await first.done).code).toBe(0);

  await send(topic, events.slice(10));
  const urls = ['--kafka', `kafka://${brokers}/${topic}`, '--forward', `kafka://${brokers}/${copy}`];
  const second = await servedLineage(folder, ['--store', 'lineage.db', ...urls]);
  await soon(async () =>
    expect((await linesAt(second, '/metrics')).join('\n')).toContain('outcome="sent"} 20'),
  );
  const log = await linesAt(second, '/api/v1/events');
  expect(log.toSorted()).toEqual(events.toSorted());
  expect(await linesAt(second, '/metrics')).toContain('faucet_collector_events_total{outcome="repeated"} 0');
  expect((await messagesIn(copy)).map(({ value }) => String(value))).toEqual(log);
});
