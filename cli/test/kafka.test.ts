// What needs no broker. The rest is in test/interop.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { pipeline, project, use } from '../../test/support/cli.ts';
import { move } from '../../test/support/in-process.ts';

const source = (more) =>
  use('kafka', { brokers: 'localhost', topics: ['a'], group_id: 'g', idle_timeout: 1, ...more });
const sink = (more) => use('kafka', { brokers: 'localhost', topic: { type: 'fixed', name: 'b' }, ...more });
const avro = { type: 'confluent_avro', schema_registry: { url: 'http://localhost' } };

test('what is not supported is named', async () => {
  const config = pipeline(
    source({ value_format: { type: 'confluent_protobuf', schema_registry: { url: 'http://localhost' } } }),
    sink({ transactional_id_prefix: 'x', commit_token_topic: 'y' }),
  );
  const { stderr } = await project(config).faucet('validate');
  for (const name of ['confluent_protobuf', 'transactional_id_prefix', 'commit_token_topic'])
    expect(stderr).toContain(`"${name}" is not supported`);
});

test.each([
  [source({ idle_timeout: undefined }), sink(), {}, 'needs max_messages or idle_timeout'],
  [source(), sink({ idempotent: true, acks: 'leader' }), {}, 'needs acks: all'],
  [source(), sink({ value_schema: 'long' }), {}, 'needs value_format'],
  [
    source(),
    sink({
      value_format: avro,
      value_schema: { type: 'record', name: 'R', fields: [{ name: 'a', type: 'lng' }] },
    }),
    {},
    'no type lng',
  ],
  [source(), sink(), { delivery: 'exactly_once' }, 'exactly_once cannot be given'],
])('a config that cannot work is refused: %#', async (from, to, rest, message) => {
  const { code, stderr } = await project(pipeline(from, to, rest)).faucet('validate');
  expect([code > 0, stderr]).toEqual([true, expect.stringContaining(message)]);
});

test('into a table it is exactly once with no state block', async () => {
  const table = use('postgres', { connection_url: 'postgres://localhost/x', table_name: 't' });
  const { stdout, stderr } = await project(pipeline(source(), table)).faucet('validate');
  expect(stdout + stderr).toContain('exactly once');
});

test.each([
  ['says nothing', () => {}, 'no answer from Kafka'],
  ['hangs up', (socket) => socket.end(), 'cannot connect to Kafka'],
])('a peer that %s fails the run', async (_, answer, message) => {
  const server = createServer((socket) => socket.on('error', () => {}).on('data', () => answer(socket)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const session_timeout = message.startsWith('no answer') ? 0.2 : 30;
  const { error } = await move(
    source({ brokers: `127.0.0.1:${server.address().port}`, session_timeout }),
    use('stdout'),
  );
  expect(error).toMatchObject({ code: 'CONNECTION_FAILED', message: expect.stringContaining(message) });
});
