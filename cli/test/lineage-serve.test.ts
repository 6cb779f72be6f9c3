import { expect, it, vi } from 'vitest';
import { pipeline, project, use } from '../../test/support/cli.ts';
import { lineageServer, runEvent, servedLineage } from '../../test/support/lineage-server.ts';

const linesOf = (text) =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

it('takes a run with a key, forwards it with another, and gives its log back', async () => {
  const next = await lineageServer({ keys: { relay: { write: ['*'] } } });
  const folder = project(
    pipeline(use('csv', { path: 'in.csv' }), use('jsonl', { path: 'out.jsonl' }), { lineage: undefined }),
    {
      'in.csv': 'id\n1\n',
      'next.yaml': `type: http\nconfig:\n  url: ${next.url}\n  auth: { type: bearer, config: { token: "\${env:NEXT_KEY}" } }\n`,
    },
  );
  const keyCommand = (...args) => folder.faucet('lineage', 'key', ...args, '--keys', 'keys.json');
  const added = await keyCommand('add', 'loads', '--write', 'faucet', 'team-*');
  expect(added.stdout).toMatch(/^faucet_[\w-]{43}\n$/);
  const key = added.stdout.trim();
  const flags = ['--store', 'lineage.db', '--keys', 'keys.json', '--forward', 'next.yaml'];
  const server = await servedLineage(folder, flags, { env: { NEXT_KEY: next.keys.tokens.relay } });

  const run = await folder.start(['run'], { env: { OPENLINEAGE_URL: server.url, OPENLINEAGE_API_KEY: key } })
    .done;
  expect(run.code).toBe(0);
  await vi.waitFor(async () => expect(await next.store.head()).toBe(2), 20_000);
  const [listed, dumped] = await Promise.all([
    keyCommand('list'),
    folder.faucet('lineage', 'dump', '--store', 'lineage.db'),
  ]);
  expect(listed.stdout).toMatch(/^loads +write +faucet team-\* +\d{4}-/m);
  expect(linesOf(dumped.stdout).map(({ eventType }) => eventType)).toEqual(['START', 'COMPLETE']);
  expect((await next.store.read(0)).map(({ text }) => `${text}\n`).join('')).toBe(dumped.stdout);

  await keyCommand('revoke', 'loads');
  expect((await server.post(runEvent(), { key })).status).toBe(401);
  server.child.kill('SIGTERM');
  const { code, stderr } = await server.done;
  expect([code, stderr]).toEqual([0, `listening on ${server.url}\nstopped\n`]);
});

it('shows no password of a store that it cannot open', async () => {
  const folder = project();
  const store = `postgres://faucet:hunter2@/lineage?host=${folder.folder}`;
  const { code, stderr } = await folder.faucet('lineage', 'serve', '--store', store);
  expect([code, stderr]).toEqual([1, expect.stringContaining('cannot connect to')]);
  expect(stderr).not.toContain('hunter2');
});
