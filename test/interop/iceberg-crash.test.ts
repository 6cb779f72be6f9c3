import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, inject, test } from 'vitest';
import { ROOT } from '../../scripts/bundle.ts';
import { pipeline, project, use } from '../support/cli.ts';
import { startProxy } from '../support/faulty-proxy.ts';
import { useIceberg } from '../support/iceberg.ts';
import { freshSqlite } from '../support/sqlite.ts';

/** The kills of all three modes together. */
const FAULTS = Number(process.env.FAUCET_TEST_FAULTS ?? 6);
const KILL_SWITCH = `--require ${JSON.stringify(join(ROOT, 'test/support/kill-switch.cjs'))}`;
const MODES = {
  append: {},
  upsert: { write_mode: 'upsert', key: ['id'] },
  overwrite: { write_mode: 'overwrite' },
};

describe.runIf(inject('services').ICEBERG_URL)('a load into Iceberg that is killed again and again', () => {
  const newTable = useIceberg();

  test.for(Object.keys(MODES))(
    'loses and doubles nothing in %s',
    { timeout: 120_000 + FAULTS * 20_000 },
    async (mode) => {
      const [db, table] = [freshSqlite(), newTable()];
      db.sql('create table origin (id integer primary key, version integer, note text)');
      const proxy = await startProxy(table.uri);
      const isIncremental = mode !== 'overwrite';
      const config = pipeline(
        use('sqlite', {
          database_url: db.path,
          table: 'origin',
          ...(isIncremental && { incremental: { cursor_field: 'version' } }),
        }),
        use('iceberg', table.config({ catalog: { uri: proxy.url }, ...MODES[mode] })),
        isIncremental ? { delivery: 'exactly_once' } : {},
      );
      if (isIncremental) config.pipeline.state = use('file', { path: 'state' });
      const here = project(config);

      /** What the source has held, of which the table must equal one. */
      const versions = ['[]'];
      function grow() {
        const version = versions.length;
        db.sql(`insert into origin (version, note) select ${version}, 'new' from generate_series(1, 20);
        update origin set version = ${version}, note = 'changed' || ${version} where ${mode !== 'append'} and id % 7 = ${version % 7}`);
        versions.push(
          `[${db.lines("select json_object('id', id, 'version', version, 'note', note) from origin order by id")}]`,
        );
      }
      const storedVersion = async () => versions.indexOf(JSON.stringify(await table.rows()));
      const runUntil = (step, env) =>
        here.start(['run'], { env: { NODE_OPTIONS: KILL_SWITCH, KILL_AT: String(step), ...env } });

      let [kills, stored, steps] = [0, 0, 0];
      for (const draw of fc.sample(fc.noBias(fc.nat(9999)), 4 * FAULTS)) {
        if (kills >= FAULTS / 3) break;
        grow();
        // Every other kill comes as the catalog gets the commit, which then lands with nobody to hear of it.
        const isAtCommit = kills % 2 === 1;
        const { child, done } = runUntil(isAtCommit || steps === 0 ? 0 : 1 + (draw % steps));
        proxy.fault = (bytes) =>
          void (isAtCommit && bytes.includes('"requirements"') && child.kill('SIGKILL'));
        const { code, signal, stderr } = await done;
        if (signal === 'SIGKILL') kills++;
        else expect(code, stderr).toBe(0);
        if (code === 0) steps = Number(here.read('steps'));
        const now = await storedVersion();
        expect(now).toBeGreaterThanOrEqual(code === 0 ? versions.length - 1 : stored);
        stored = now;
      }
      expect(kills).toBeGreaterThanOrEqual(FAULTS / 3);
      proxy.fault = () => undefined;
      grow();
      await here.run();
      expect(await storedVersion()).toBe(versions.length - 1);
    },
  );
});
