import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { pipeline, project, use } from '../support/cli.ts';
import { fromKafka, groupOffsets, topicWith, uniqueName } from '../support/kafka.ts';
import { describeWithPostgres, useDatabase } from '../support/postgres.ts';

const KILL_SWITCH = fileURLToPath(new URL('../support/kill-switch.cjs', import.meta.url));
const KILLS = Number(process.env.FAUCET_TEST_FAULTS ?? 12);
const MESSAGES = 24;

describeWithPostgres('Kafka into Postgres, killed with SIGKILL', () => {
  const database = useDatabase();

  test.each([
    ['exactly_once', use('file', { path: 'state' })],
    ['at_least_once', undefined],
  ])(
    '%s holds wherever the run dies',
    async (delivery, state) => {
      const messages = Array.from({ length: MESSAGES }, (_, id) => ({
        value: String(id),
        partition: id % 2,
      }));
      const topic = await topicWith(messages, { partitions: 2 });

      /** Runs until step `killAt`, and then again to the end. Gives the steps of a run that was not killed. */
      async function loadWithKill(killAt) {
        const [table_name, group_id] = [`${delivery}_${killAt}`, uniqueName()];
        const source = fromKafka(topic, { group_id, batch_size: 4, checkpoint_rows: 8 });
        const config = pipeline(source, use('postgres', { connection_url: database.url, table_name }), {
          name: table_name,
          delivery,
        });
        const folder = project({ ...config, pipeline: { ...config.pipeline, state } });
        const loaded = async () =>
          (await database.value('select to_regclass($1)', [table_name])) === null
            ? []
            : (await database.query(`select value from ${table_name} order by value`)).map(
                ({ value }) => value,
              );

        const first = await folder.start(['run'], {
          env: { KILL_AT: killAt, NODE_OPTIONS: `--require "${KILL_SWITCH}"` },
        }).done;
        expect(first.signal ?? first.code, first.stderr).toBe(killAt === 0 ? 0 : 'SIGKILL');
        const moved = (await groupOffsets(topic, group_id)).reduce(
          (sum, offset) => sum + Math.max(0, offset),
          0,
        );
        const before = (await loaded()).length;
        expect(moved, `the group is ahead of the table after step ${killAt}`).toBeLessThanOrEqual(before);

        await folder.run();
        const rows = await loaded();
        expect(delivery === 'exactly_once' ? rows : [...new Set(rows)], `step ${killAt}`).toEqual([
          ...messages.keys(),
        ]);
        expect(await groupOffsets(topic, group_id)).toEqual(['12', '12']);
        return { before, steps: killAt === 0 && Number(folder.read('steps')) };
      }

      // The first run may have to wait for the brokers and create tables, which takes more steps.
      await project(pipeline(fromKafka(topic, { group_id: uniqueName() }), use('stdout'))).run();
      const { steps } = await loadWithKill(0);
      const progress = new Set();
      for (let kill = 1; kill <= KILLS; kill++)
        progress.add((await loadWithKill(Math.ceil((0.85 * steps * kill) / KILLS))).before);
      expect(progress.size, 'the kills fell between different commits').toBeGreaterThan(2);
    },
    60_000 + KILLS * 30_000,
  );
});
