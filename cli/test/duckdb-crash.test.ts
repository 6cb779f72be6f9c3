import { existsSync, watch } from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { project } from '../../test/support/cli.ts';
import { freshDuckdb } from '../../test/support/duckdb.ts';

/** `npm run test:crash` sets 200, of which each mode here takes a twentieth. */
const KILLS = Math.ceil(Number(process.env.FAUCET_TEST_FAULTS ?? 8) / 20);

const MODES = {
  append: { incremental: true },
  upsert: { incremental: true, sink: { write_mode: 'upsert', key: ['id'] } },
  overwrite: { sink: { write_mode: 'overwrite' } },
  delete: { incremental: true, sink: { write_mode: 'delete', key: ['id'] } },
};

// DuckDB writes from its own threads, so a kill comes just after one of the changes that the folder shows.
it.for(Object.keys(MODES))(
  'loses and doubles nothing in %s when it is killed',
  { timeout: 60_000 + KILLS * 20_000 },
  async (mode) => {
    const { incremental, sink } = MODES[mode];
    const here = project();
    const [origin, target] = ['origin', 'target'].map((name) => freshDuckdb(here.path(`${name}.duckdb`)));
    const source = origin.use({
      table: 't',
      batch_size: 10,
      incremental: incremental && { cursor_field: 'version', checkpoint_rows: 20 },
    });
    here.configure({ pipeline: { source, sink: target.use({ table_name: 't', ...sink }) } });
    await origin.sql('create sequence ids; create table t (id int primary key, version int)');
    const ALL = 10_000;
    if (mode === 'delete')
      await target.sql(`create table t as select range::int as id, 0 as version from range(1, ${ALL})`);

    /** Rows come in ties of 7 that straddle batches, checkpoints and runs. For upsert, an old row changes too. */
    const grow = () =>
      origin.sql(`insert into t select id, id // 7 from (select nextval('ids') as id from range(45));
      update t set version = (select max(version) from t) where ${mode === 'upsert'} and id = (select max(id) // 2 from t)`);
    const rowsOf = async (db) =>
      existsSync(db.path) && (await db.sql("from duckdb_tables() where table_name = 't'")).length > 0
        ? db.sql('from t order by id')
        : [];

    /** Gives how many changes it saw, unless it killed the run. */
    async function runUntil(change) {
      let changes = 0;
      const { child, done } = here.start(['run']);
      const watcher = watch(
        here.path('.'),
        (_, name) => /^(target|\.faucet-)/.test(name) && ++changes === change && child.kill('SIGKILL'),
      );
      const { code, signal, stderr } = await done.finally(() => watcher.close());
      if (signal === 'SIGKILL') return undefined;
      expect(code, stderr).toBe(0);
      return changes;
    }

    let [kills, mostChanges] = [0, 12];
    for (const fraction of fc.sample(fc.noBias(fc.nat(999)), 10 * KILLS + 10)) {
      if (kills === KILLS) break;
      const before = await rowsOf(target);
      await grow();
      const changes = await runUntil(1 + Math.floor((fraction / 1000) * mostChanges));
      if (changes === undefined) kills++;
      mostChanges = changes ?? mostChanges + 1;
      // Opening the file replays its log, which every other time is left to the next run.
      if (changes === undefined && kills % 2 === 0) await runUntil(0);
      const rows = await rowsOf(target);
      expect(new Set(rows.map(([id]) => id)).size, 'rows doubled').toBe(rows.length);
      if (mode === 'overwrite') expect([before, await rowsOf(origin)]).toContainEqual(rows);
    }
    expect(kills).toBe(KILLS);
    await runUntil(0);
    const [loaded, given] = [await rowsOf(target), await rowsOf(origin)];
    if (mode === 'delete')
      expect([loaded.length, loaded[0][0]]).toEqual([ALL - 1 - given.length, given.length + 1]);
    else expect(loaded).toEqual(given);
  },
);
