import { once } from 'node:events';
import { createServer } from 'node:http';
import { configure } from '@faucet/core';
import { httpTransport } from '@faucet/lineage/transports/http.ts';
import { expect, it, onTestFinished, vi } from 'vitest';
import { testContext } from '../../../test/support/batches.ts';
import { lineageServer, runEvent } from '../../../test/support/lineage-server.ts';

const named = (name, changes) => runEvent({ job: { namespace: 'etl', name }, ...changes });
const soon = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });

/** A collector whose answer to each job's name a test decides. */
async function faultyCollector(statusOf) {
  const collector = { statusOf, asked: 0, taken: [] };
  const server = createServer(async (request, response) => {
    const { name } = JSON.parse((await request.toArray()).join('')).job;
    const status = collector.statusOf(name);
    collector.asked++;
    if (status === 200) collector.taken.push(name);
    response.writeHead(status).end();
  }).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  collector.transports = () => configure(httpTransport, new Map([['url', url]])).create(testContext());
  return collector;
}

it.each([400, 401, 500, 503])(
  'loses nothing while the collector answers %i to all, and goes on after a restart',
  async (status) => {
    const collector = await faultyCollector(() => 200);
    const first = await lineageServer({ forward: await collector.transports() });
    await first.post(named('a'));
    await soon(async () =>
      expect(await (await first.request('/metrics')).text()).toMatch(/outcome="sent"} 1/),
    );
    collector.statusOf = () => status;
    await first.post([named('b'), named('c')]);
    await soon(() => expect(first.logged.join()).toContain(`will keep trying: HTTP ${status}`));
    expect(await (await first.request('/metrics')).text()).toMatch(/forward_backlog{.*} 2/);
    await first.stop();
    collector.statusOf = () => 200;
    const second = await lineageServer({ store: first.location, forward: await collector.transports() });
    await soon(() => expect(collector.taken).toEqual(['a', 'b', 'c']));
    expect(await second.store.deadLetterCounts()).toEqual([]);
  },
);

it('sets aside an event that the collector alone refuses, and goes on', async () => {
  const collector = await faultyCollector((name) => Number(name) || 200);
  const server = await lineageServer({ forward: await collector.transports() });
  await server.post(['400', 'a', '500', '403', 'b'].map((name) => named(name)));
  await soon(() => expect([...new Set(collector.taken)]).toEqual(['a', 'b']));
  expect(await server.store.deadLetterCounts()).toMatchObject([{ count: 3, namespace: 'etl' }]);
});

it('forwards from one replica, and from another once that has stopped', async () => {
  const collector = await faultyCollector(() => 200);
  const first = await lineageServer({ forward: await collector.transports() });
  // Until it has forwarded one, the second might take the task.
  await first.post(named('own'));
  await soon(() => expect(collector.taken).toEqual(['own']));
  const second = await lineageServer({ store: first.location, forward: await collector.transports() });
  await second.post(named('a'));
  await soon(async () => expect(await (await first.request('/metrics')).text()).toMatch(/outcome="sent"} 2/));
  await first.stop();
  await second.post(named('b'));
  await soon(() => expect(collector.taken).toEqual(['own', 'a', 'b']));
});

it('removes an old run only once it is forwarded', async () => {
  const collector = await faultyCollector(() => 503);
  const first = await lineageServer();
  // The graph rests on the first run and the last.
  await first.post([2001, 2002, 2003].map((year) => named('a', { eventTime: `${year}-01-01T00:00:00Z` })));
  await first.stop();
  const second = await lineageServer({ store: first.location, forward: await collector.transports() });
  await soon(() => expect(collector.asked).toBeGreaterThan(1));
  collector.statusOf = () => 200;
  await soon(() => expect(collector.taken).toEqual(['a', 'a', 'a']));
  await second.stop();
  const third = await lineageServer({ store: first.location, forward: await collector.transports() });
  await soon(() => expect(third.logged).toContain('removed 1 event older than 400 days'));
});
