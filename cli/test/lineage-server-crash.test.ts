import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, vi } from 'vitest';
import { project } from '../../test/support/cli.ts';
import { runEvent, servedLineage } from '../../test/support/lineage-server.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';

const KILLS = Number(process.env.FAUCET_TEST_SERVER_KILLS ?? 2);
const WRITERS = 16;
const TIMEOUT_MS = 60_000 + KILLS * 15_000;

/** A writer sends again only what was not acknowledged, so an acknowledged event that is lost stays lost. */
async function survivesKills(store) {
  const folder = project();
  const acknowledged = [];
  const unanswered = Array(WRITERS).fill(undefined);

  async function write(server, writer, goesOn) {
    while (unanswered[writer] !== undefined || goesOn) {
      unanswered[writer] ??= Array.from({ length: 1 + (writer % 3) }, () =>
        runEvent({ padding: 'x'.repeat(writer * 500) }),
      );
      const events = unanswered[writer];
      const response = await server.post(events.length === 1 ? events[0] : events).catch(() => {});
      if (response === undefined) return;
      expect(response.status).toBe(200);
      acknowledged.push(...events.map(({ run }) => run.runId));
      unanswered[writer] = undefined;
      await response.text().catch(() => {});
    }
  }
  const writeAll = (server, goesOn) => Promise.all(unanswered.map((_, at) => write(server, at, goesOn)));

  for (let kill = 0; kill < KILLS; kill++) {
    const server = await servedLineage(folder, ['--store', store]);
    const before = acknowledged.length;
    const writing = writeAll(server, true);
    await vi.waitUntil(() => acknowledged.length > before, { timeout: 30_000, interval: 2 });
    await sleep((kill * 37) % 150);
    server.child.kill('SIGKILL');
    await Promise.all([writing, server.done]);
  }
  const last = await servedLineage(folder, ['--store', store]);
  await writeAll(last, false);
  const log = (await (await last.request('/api/v1/events')).text()).trimEnd().split('\n');
  expect(log.map((line) => JSON.parse(line).run.runId).sort()).toEqual(acknowledged.sort());
  last.child.kill('SIGTERM');
  expect((await last.done).code).toBe(0);
}

const TITLE = `loses and doubles no acknowledged event, killed ${KILLS} times under ${WRITERS} writers`;

it(`on SQLite, ${TITLE}`, () => survivesKills('lineage.db'), TIMEOUT_MS);

describeWithPostgres('on PostgreSQL', () => {
  const database = useDatabase();
  it(TITLE, () => survivesKills(database.url), TIMEOUT_MS);
});
