import { expect, it, vi } from 'vitest';
import { FILE_LINEAGE, pipeline, project, use } from '../../test/support/cli.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';

/** `npm run test:crash` sets 4,000,000. */
const ROWS = Number(process.env.FAUCET_TEST_SHARD_ROWS ?? 2400);
const PARTITIONS = 12;
const CHUNK = Math.ceil(ROWS / PARTITIONS);
const PARENT_RUN = '01930000-0000-7000-8000-000000000001';
const PATIENCE = { timeout: 60_000 + ROWS / 10 };

describeWithPostgres('four shard processes', () => {
  const db = useDatabase();

  it('load every row once when one is killed and retried', { timeout: 3 * PATIENCE.timeout }, async () => {
    // Row 9.5 chunks in is in the third partition of shard 1. Reading it waits for a lock that the test holds.
    const gate = Math.floor(9.5 * CHUNK);
    await db.query(`create table origin as select id, md5(id::text) as note from generate_series(1, ${ROWS}) id;
      alter table origin add primary key (id)`);
    const holder = await db.connect();
    await holder.query('select pg_advisory_lock(7)');
    const postgres = (config) => use('postgres', { connection_url: db.url, ...config });
    const query = `select id, note from origin where id between \${partition.start} and \${partition.end}
      and (id <> ${gate} or pg_advisory_xact_lock_shared(7)::text = '') order by id`;
    const config = pipeline(postgres({ query }), postgres({ table_name: 'target' }), {
      lineage: { ...FILE_LINEAGE, include_column_lineage: false },
      execution: { max_concurrent: 1 },
      partition: {
        kind: 'integer',
        bounds: 'inclusive',
        from: 1,
        to: { from_source: postgres({ query: 'select max(id) from origin' }), value_path: '$.max' },
        chunk_size: CHUNK,
      },
    });
    // None of the three tables exists yet: the target, the store's and the sink's own.
    config.pipeline.state = use('postgres', { url: db.url, ensure_table: true });
    const here = project(config);
    const start = (index) =>
      here.start(['run', '--shard', 'auto/4', '--output', 'json'], {
        env: { JOB_COMPLETION_INDEX: String(index), OPENLINEAGE_PARENT_ID: `airflow/dag.load/${PARENT_RUN}` },
      });

    const shards = [0, 1, 2, 3].map(start);
    const waiting = `select count(*)::int from pg_locks where locktype = 'advisory' and objid = 7 and not granted
      and database = (select oid from pg_database where datname = current_database())`;
    await vi.waitUntil(async () => (await db.value(waiting)) === 1, PATIENCE);
    shards[1].child.kill('SIGKILL');
    const ended = await Promise.all(shards.map(({ done }) => done));
    expect(
      ended.map(({ code, signal }) => signal ?? code),
      ended.map(({ stderr }) => stderr).join(''),
    ).toEqual([0, 'SIGKILL', 0, 0]);
    expect(await db.value('select count(*)::int from target')).toBe(ROWS - CHUNK);

    // As if it had also died between the commit of its second partition and the save of that state.
    expect(
      await db.query(`delete from faucet_state where key like '%::${5 * CHUNK + 1}' returning key`),
    ).toHaveLength(1);
    await holder.query('select pg_advisory_unlock(7)');
    const retried = await start(1).done;
    expect(retried.code, retried.stderr).toBe(0);
    expect(JSON.parse(retried.stdout).rows).toMatchObject([
      { id: 'row-0::partition::0001', status: 'ok', finished_earlier: true, rows_out: 0 },
      { id: 'row-0::partition::0005', status: 'ok', finished_earlier: true, rows_out: 0 },
      { id: 'row-0::partition::0009', status: 'ok', finished_earlier: false, rows_out: CHUNK },
    ]);
    const differences =
      '(table origin except all table target) union all (table target except all table origin)';
    expect(await db.value(`select count(*)::int from (${differences}) each`)).toBe(0);

    const completed = here.events().filter(({ eventType }) => eventType === 'COMPLETE');
    const identities = completed.map(({ job, run, inputs, outputs }) =>
      JSON.stringify([job.name, run.facets.parent.run.runId, inputs[0].name, outputs[0].name]),
    );
    expect(new Set(completed.map(({ run }) => run.runId)).size).toBe(PARTITIONS);
    expect([...new Set(identities)]).toEqual([expect.stringMatching(`${PARENT_RUN}.*between \\* and \\*`)]);
  });
});
