import { mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/bundle.ts';
import { project, use } from '../../test/support/cli.ts';
import { moveAll } from '../../test/support/in-process.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';

/** `npm run test:crash` sets 200 faults, which gives each sink 50 kills. */
const KILLS = Math.ceil(Number(process.env.FAUCET_TEST_FAULTS ?? 4) / 4);
const NODE_OPTIONS = `--require ${JSON.stringify(join(ROOT, 'test/support/kill-switch.cjs'))}`;

/** Kills a run at a seeded step, again and again, while files arrive in no order of names. Gives their rows' ids. */
async function loadThroughKills(sink) {
  const source = use('file', { path: 'in/', batch_size: 2, incremental: { by: 'file', checkpoint_rows: 4 } });
  const here = project({ pipeline: { source, sink, state: use('file', { path: 'state' }) } });
  mkdirSync(here.path('in'));
  const ids = [];
  function arrive() {
    const name = `in/${(ids.length * 7919) % 10_007}.csv`;
    here.write(
      `${name}.part`,
      `id,day\n${[0, 1, 2].map((day) => `${ids.push(ids.length + 1)},${day}\n`).join('')}`,
    );
    renameSync(here.path(`${name}.part`), here.path(name));
  }
  async function run(killAt) {
    arrive();
    arrive();
    const { done } = here.start(['run'], { env: { NODE_OPTIONS, KILL_AT: String(killAt) } });
    // This one comes before or after the listing.
    await new Promise((resolve) => setTimeout(resolve, killAt * 3)).then(arrive);
    const { code, signal, stderr } = await done;
    expect(signal ?? code, stderr).toBeOneOf(['SIGKILL', 0]);
    return signal !== null;
  }
  await run(0);
  const steps = Number(here.read('steps'));
  const picks = fc.sample(fc.noBias(fc.nat(steps)), 10 * KILLS);
  for (let kills = 0; kills < KILLS; ) kills += Number(await run(picks.pop() + 1));
  await here.run();
  return { here, ids };
}

describeWithPostgres('files that arrive while faucet is killed', () => {
  const db = useDatabase();
  const options = { timeout: 60_000 + KILLS * 10_000 };

  test('are each stored once in a table', options, async () => {
    const { ids } = await loadThroughKills(use('postgres', { connection_url: db.url, table_name: 'target' }));
    expect(await db.value('select array_agg(id::int order by id::int) from target')).toEqual(ids);
  });

  test('are each stored once in Hive folders', options, async () => {
    const { here, ids } = await loadThroughKills(
      use('file', { path: 'out/', format: 'csv', partition_by: ['day'] }),
    );
    await moveAll(use('file', { path: here.path('out') }), use('jsonl', { path: here.path('all.jsonl') }));
    expect(
      here
        .records('all.jsonl')
        .map(({ id }) => Number(id))
        .sort((a, b) => a - b),
    ).toEqual(ids);
  });
});
