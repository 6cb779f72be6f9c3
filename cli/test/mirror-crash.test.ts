import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';
import { ROOT } from '../../scripts/bundle.ts';
import { bank } from '../../test/support/bank.ts';
import { mirrorOf } from '../../test/support/change-log-cases.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';

/** `npm run test:crash` sets 200. */
const KILLS = Number(process.env.FAUCET_TEST_FAULTS ?? 3);
const KILL_SWITCH = `--require ${JSON.stringify(join(ROOT, 'test/support/kill-switch.cjs'))}`;
/** What faucet sends as each part of its work begins, and within how many steps of that it is killed. */
const PHASES = [
  { name: 'snapshot', after: 'to stdout', steps: 60 },
  { name: 'log', after: 'START_REPLICATION|copy pg_temp.faucet_changes', steps: 150 },
  { name: 'commit', after: 'set constraints all immediate', steps: 24 },
];
/** The target is dropped this often, so that first copies are killed too. */
const KILLS_IN_LIFE = 40;
const [UNDEFINED_TABLE, DEADLOCK] = ['42P01', '40P01'];

describeWithPostgres('a mirror of a database that is being written', () => {
  const db = useDatabase();

  it('is in step whenever it is read, however often it is killed', {
    timeout: 60_000 + KILLS * 10_000,
  }, async ({ skip }) => {
    skip((await db.value('show wal_level')) !== 'logical');
    const workload = bank('postgres', { ddlEvery: 40 });
    const { sumIn, total } = workload;
    await db.query(workload.setup);
    const mirror = mirrorOf({ type: 'postgres', url: db.url }, db);
    onTestFinished(() =>
      db.query(
        'select pg_drop_replication_slot(slot_name) from pg_replication_slots where database = current_database() and not active',
      ),
    );
    const [writer, reader] = [await db.connect(), await db.connect()];
    const totals = new Set();
    let isOver = false;

    async function write() {
      const sql = workload.next();
      // A copy locks its tables, and the server may end either side of a deadlock.
      while (
        await writer.query(sql).then(
          () => false,
          (error) => (error.code === DEADLOCK ? writer.query('rollback') : Promise.reject(error)),
        )
      );
    }
    async function read() {
      try {
        totals.add(Number((await reader.query(sumIn('copy.'))).rows[0].total));
      } catch (error) {
        if (![UNDEFINED_TABLE, DEADLOCK].includes(error.code)) throw error;
      }
    }
    async function repeat(work, pauseMs) {
      for (; !isOver; await sleep(pauseMs)) await work();
    }
    async function kill() {
      let kills = 0;
      for (const [turn, draw] of fc.sample(fc.noBias(fc.nat(9999)), 3 * KILLS + 9).entries()) {
        if (kills === KILLS || isOver) break;
        const { name, after, steps } = PHASES[kills % PHASES.length];
        const env = { NODE_OPTIONS: KILL_SWITCH, KILL_AFTER: after, KILL_AT: String(1 + (draw % steps)) };
        const flags = turn % 2 === 1 ? ['--follow'] : turn % 20 === 10 ? ['--full-refresh'] : [];
        const { code, signal, stderr } = await mirror.start(['run', ...flags], { env }).done;
        expect(signal ?? code, stderr).toBeOneOf(['SIGKILL', 0]);
        expect([...totals], `after kill ${kills}, in the ${name}`).toBeOneOf([[], [total]]);
        if (signal === null) continue;
        if (++kills % KILLS_IN_LIFE === 0 && kills < KILLS)
          await db.query('drop schema if exists copy cascade');
      }
      expect(kills).toBe(KILLS);
    }
    const ends = (work) =>
      work.finally(() => {
        isOver = true;
      });
    await Promise.all([kill(), repeat(write, 25), repeat(read, 10)].map(ends));

    await mirror.run();
    await read();
    expect([...totals]).toEqual([total]);
    for (const table of workload.tables) {
      const names = (await reader.query(`select * from ${table} limit 0`)).fields.map(({ name }) => name);
      const [ours, theirs] = ['public', 'copy'].map((schema) => `select ${names} from ${schema}.${table}`);
      expect(
        await db.query(`(${ours} except all ${theirs}) union all (${theirs} except all ${ours})`),
        table,
      ).toEqual([]);
    }
    const { code, stdout, stderr } = await mirror.faucet('verify');
    expect(code, stdout + stderr).toBe(0);
  });
});
