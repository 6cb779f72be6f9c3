import { afterAll, beforeAll, describe, expect, inject, it, onTestFinished, vi } from 'vitest';
import { postgresStore } from '../../packages/connectors/src/postgres/state/state-store.ts';
import { startPgBouncer } from '../../scripts/services/pgbouncer.ts';
import { mirrorInto, table } from '../connectors/suite/mirror-loads.ts';
import { project, use } from '../support/cli.ts';
import { useDatabase } from '../support/postgres.ts';

describe('through PgBouncer in transaction mode', () => {
  const db = useDatabase('create table orders (id int primary key); insert into orders values (1), (2)');
  let pooler;
  beforeAll(async () => {
    pooler = await startPgBouncer(inject('postgresUrl'), 'pa55word', [
      `by_statement = dbname=${db.name} pool_mode=statement`,
    ]);
  });
  afterAll(() => pooler?.stop());

  const pooled = (name = db.name) => `postgres://postgres:pa55word@127.0.0.1:${pooler.port}/${name}`;
  const ofAdvisoryLocks = `from pg_locks l join pg_database d on d.oid = l.database where locktype = 'advisory' and datname = current_database()`;
  const locks = (condition = 'true') => db.value(`select count(*)::int ${ofAdvisoryLocks} and ${condition}`);
  const untilUnlocked = () => vi.waitFor(async () => expect(await locks()).toBe(0), 30_000);

  function copying(table_name, source = { table: 'orders' }, url = pooled()) {
    const incremental = { cursor_field: 'id' };
    return project({
      name: table_name,
      pipeline: {
        source: use('postgres', { connection_url: pooled(), incremental, ...source }),
        sink: use('postgres', { connection_url: pooled(), table_name }),
        state: use('postgres', { url, ensure_table: true }),
      },
    });
  }

  async function lease(url, key) {
    const store = postgresStore.create(
      { url, table: 'faucet_state', ensure_table: true },
      { secrets: new Set() },
    );
    const taken = await store.lease(key, new AbortController().signal);
    onTestFinished(taken.release);
    return taken;
  }

  it('copies each row once, and leaves no lock', async () => {
    const here = copying('copy');
    expect((await here.faucet('doctor')).code).toBe(0);
    await here.run();
    await untilUnlocked();
    await db.query('insert into orders values (3)');
    expect((await here.run()).stderr).not.toMatch(/transaction/);
    await here.run();
    await untilUnlocked();
    expect(await db.value('select array_agg(id order by id) from copy')).toEqual([1, 2, 3]);
    for (const name of ['faucet_state', 'faucet_bookmarks'])
      expect(await db.value(`select count(*)::int from ${name} where key like 'copy%'`)).toBe(1);
  });

  it("takes a mirror's copies and changes, whichever server connection each load is given", async () => {
    const { load } = await mirrorInto('postgres', { connection_url: pooled(), schema: 'mirror' });
    const tables = ['a', 'b', 'c'].map((name) => table(name, { id: 'integer' }));
    await load(tables.map((each) => each.copy([{ id: 0 }])));
    for (const id of [1, 2])
      await load(tables.map((each) => each.changes(['delete', { id: id - 1 }], ['insert', { id }])));
    expect(await db.query('table mirror.a union all table mirror.c')).toEqual([{ id: '2' }, { id: '2' }]);
  });

  it('keeps a second run out until the first is killed', async () => {
    const gate = await db.connect();
    await gate.query('select pg_advisory_lock(7)');
    const here = copying('gated', {
      query: `select * from orders where pg_advisory_xact_lock_shared(7)::text = ''`,
    });
    const first = here.start(['run']);
    await vi.waitFor(async () => expect(await locks('objid = 7 and not granted')).toBe(1), 30_000);
    expect((await here.faucet('run')).stderr).toContain('another run holds the state');
    first.child.kill('SIGKILL');
    await first.done;
    await gate.query('select pg_advisory_unlock(7)');
    await here.run();
    await untilUnlocked();
    expect(await db.query('select id from gated order by id')).toEqual(
      await db.query('select id from orders order by id'),
    );
  });

  it('commits each save at once, and holds the key against a run that is waiting', async () => {
    const holder = await lease(pooled(), 'busy');
    let refusals;
    const waiting = Promise.allSettled([lease(pooled(), 'busy'), lease(db.url, 'busy')]).then((all) => {
      refusals = all.map(({ reason }) => reason?.code);
    });
    for (let count = 0; refusals === undefined; count++) {
      await holder.save(String(count));
      expect(await db.value(`select value from faucet_state where key = 'busy'`)).toBe(count);
    }
    await waiting;
    expect(refusals).toEqual(['STATE_LOCKED', 'STATE_LOCKED']);
    await holder.clear();
    await holder.release();
    expect((await lease(pooled(), 'busy')).stored).toBeUndefined();
  });

  it('holds back no vacuum, and saves nothing once the lock is lost', async () => {
    const holder = await lease(pooled(), 'lost');
    await holder.save('1');
    const ofHolder = `from pg_stat_activity where pid in (select pid ${ofAdvisoryLocks})`;
    await vi.waitFor(async () =>
      expect(await db.query(`select backend_xid, backend_xmin ${ofHolder}`)).toEqual([
        { backend_xid: null, backend_xmin: null },
      ]),
    );
    await db.query(`select pg_terminate_backend(pid, 10000) ${ofHolder}`);
    await expect(holder.save('2')).rejects.toMatchObject({ code: 'CONNECTION_FAILED' });
    await expect(holder.save('3')).rejects.toMatchObject({ code: 'CONNECTION_FAILED' });
    expect((await lease(pooled(), 'lost')).stored).toBe('1');
  });

  it('has doctor say why statement mode cannot work', async () => {
    const { code, stdout } = await copying('never', undefined, pooled('by_statement')).faucet('doctor');
    expect(code).not.toBe(0);
    expect(stdout).toContain('pool_mode to transaction or session');
  });
});
