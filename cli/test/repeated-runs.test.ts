import { RESILIENCE, readOption } from '@faucet/core';
import { describe, expect, it, vi } from 'vitest';
import { toValue } from '../../test/support/batches.ts';
import { pipeline, project, use } from '../../test/support/cli.ts';
import { startProxy } from '../../test/support/faulty-proxy.ts';
import { configured, move } from '../../test/support/in-process.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';
import { catalog } from '../src/catalog.ts';

const RETRIES = readOption(RESILIENCE, toValue({ retry: { backoff: 'none' } }), catalog.components);

describeWithPostgres('repeated runs', () => {
  const db = useDatabase();
  const postgres = (config, url = db.url) => use('postgres', { connection_url: url, ...config });
  const rowsOf = (table) =>
    db.value(`select coalesce(string_agg(t::text, ' ' order by t::text), '') from ${table} t`);

  /** Gives a function that runs origin into target once more. */
  async function incremental(columns, options, { sink = {}, source = {}, row = {}, url } = {}) {
    await db.query(`drop schema public cascade; create schema public; create table origin (${columns})`);
    const here = project();
    const state = configured('state', use('file', { path: here.folder }));
    const from = postgres({ table: 'origin', incremental: { cursor_field: 'at', ...options }, ...source });
    return Object.assign(
      async (rows, settings) => {
        if (rows) await db.query(`insert into origin values ${rows}`);
        return move(from, postgres({ table_name: 'target', ...sink }, url), {
          row: { state, ...row },
          ...settings,
        });
      },
      { here },
    );
  }

  it('names the table of bookmarks to a user who may not create it, in doctor too', async () => {
    const role = `loader_${process.pid}`;
    await db.query(`drop schema public cascade; create schema public; create role ${role} login;
      create table origin as select 1 as at; create table target (at int);
      grant usage on schema public to ${role}; grant insert on target to ${role}`);
    const url = Object.assign(new URL(db.url), { username: role }).href;
    const here = project({
      pipeline: {
        source: postgres({ table: 'origin', incremental: { cursor_field: 'at' } }),
        sink: postgres({ table_name: 'target' }, url),
        state: use('file', { path: 'state' }),
      },
      delivery: 'exactly_once',
    });
    for (const command of ['doctor', 'run']) {
      const { stdout, stderr } = await here.faucet(command);
      expect(stdout + stderr).toContain('faucet_bookmarks, which the user may not create');
    }
    await db.query(`drop owned by ${role}; drop role ${role}`);
  });

  describe('incremental reads', () => {
    it.each([[[]], [['id']]])(
      'take a later row that ties with the bookmark, once, with the key %j',
      async (key) => {
        const run = await incremental('id int, at timestamptz', { key });
        expect((await run("(1, '2025-01-01 10:00:00.000001Z')")).bookmark.value).toBe(
          '2025-01-01T10:00:00.000001Z',
        );
        expect((await run("(2, '2025-01-01 10:00:00.000001Z')")).counts.read).toBe(1);
        expect(await run()).toMatchObject({ status: 'committed', counts: { read: 0 } });
        expect(await db.value('select array_agg(id order by id) from target')).toEqual([1, 2]);
      },
    );

    it('leave a large bookmark of tied rows as it is until they change', async () => {
      const run = await incremental('id int, at date', {});
      await db.query(
        "insert into origin select id % 100000, '2025-01-01' from generate_series(1, 110000) id",
      );
      const savedAt = () => db.value('select updated_at::text from faucet_bookmarks');
      await run();
      // Writers of other tests that were open at a read are part of its bookmark, so not every run leaves it.
      await vi.waitFor(
        async () => {
          const before = await savedAt();
          expect((await run()).counts.read).toBe(0);
          expect(await savedAt()).toBe(before);
        },
        { timeout: 20_000 },
      );
      expect((await run("(1, '2025-01-01'), (-1, '2025-01-01')")).counts.read).toBe(2);
      expect(Number(await db.value('select count(*) from target'))).toBe(110_002);
    });

    it.each([
      ['bigint', '9007199254740993', '9007199254740994'],
      ['numeric', '1.0', '1.000000000000000000001'],
      ['text', "''", "'it''s'"],
      ['date', "'0044-03-15 BC'", "'12000-01-01'"],
      ['real', '0.1', '0.2'],
    ])('keep a %s cursor exact, and count identical rows', async (type, low, high) => {
      const run = await incremental(`at ${type}`, {}, { source: { batch_size: 1 } });
      for (const rows of [`(${low}), (${low})`, `(${low}), (${high})`, `(${high})`, ''])
        expect((await run(rows)).error).toBeUndefined();
      expect(await rowsOf('target')).toBe(await rowsOf('origin'));
    });

    it('repeat nothing when the source gains a column', async () => {
      const run = await incremental('id int, at int', {});
      await run('(1, 5)');
      await db.query('alter table origin add note text; alter table target add note text');
      await run("(2, 5, 'x')");
      await run();
      expect(await rowsOf('target')).toBe('(1,5,) (2,5,x)');
    });

    it.each([
      ['error', '(1,2025-01-01)', 'row 2, column "at": the cursor is null'],
      ['include', '(1,2025-01-01) (2,)', undefined],
      ['skip', '(1,2025-01-01)', undefined],
    ])('treat a null cursor as on_null: %s says', async (on_null, rows, message) => {
      const run = await incremental('id int, at date', { on_null });
      await run("(1, '2025-01-01')");
      await run('(2, null)');
      expect([(await run()).error?.message, await rowsOf('target')]).toEqual([message, rows]);
    });

    it('take no checkpoint among null cursors, which would forget those given before', async () => {
      const run = await incremental(
        'id int, at int',
        { on_null: 'include', checkpoint_rows: 2 },
        { source: { batch_size: 1, table: 'sorted' } },
      );
      await db.query(
        'create view sorted as select * from origin order by id; create table target (id int constraint no_two check (id <> 2), at int)',
      );
      await run('(3, null)');
      expect((await run('(0, 7), (1, null), (2, null)')).status).toBe('failed');
      await db.query('alter table target drop constraint no_two');
      await run();
      expect(await rowsOf('target')).toBe(await rowsOf('origin'));
    });

    it('catch a row that is written with an old cursor, with lookback and upsert', async () => {
      const run = await incremental(
        'id int, at timestamp',
        { lookback: '5m' },
        { sink: { write_mode: 'upsert', key: ['id'] } },
      );
      await run("(0, '2025-01-01 09:00'), (2, '2025-01-01 10:01')");
      expect((await run("(1, '2025-01-01 10:00')")).error).toBeUndefined();
      expect(await rowsOf('target')).toBe(await rowsOf('origin'));
    });

    it('resume a long load from its last checkpoint', async () => {
      const run = await incremental('at int', { checkpoint_rows: 4 }, { source: { batch_size: 2 } });
      await db.query('create table target (at int constraint small check (at < 9))');
      expect(await run('(generate_series(1, 10))')).toMatchObject({
        status: 'failed',
        counts: { committed: 8 },
      });
      await db.query('alter table target drop constraint small');
      expect((await run()).counts.read).toBe(2);
      expect(await rowsOf('target')).toBe(await rowsOf('origin'));
    });

    it('save no bookmark for --limit or --dry-run, and refuse state that they cannot read', async () => {
      const run = await incremental('at int', {}, { sink: { write_mode: 'upsert', key: ['at'] } });
      await run('(1), (2)', { limit: 1 });
      await run('', { dryRun: true });
      expect(run.here.list()).toEqual([]);
      run.here.write('test%3A%3Arow-0.json', '{"format":3}');
      expect((await run()).error).toMatchObject({
        code: 'STATE_INVALID',
        message: expect.stringContaining('format 3'),
      });
    });

    it('go on from state in format 1', async () => {
      const run = await incremental('id int, at int', { key: ['id'] });
      const given = (digests) => ({ columns: ['id'], digests });
      const context = { cursor_field: 'at', ties: given(['CAqe1ChVnvYCZotM']), nulls: given([]) };
      run.here.write(
        'test%3A%3Arow-0.json',
        JSON.stringify({
          format: 1,
          bookmark: { value: '5', context },
          updated_at: '2025-01-01T00:00:00.000Z',
        }),
      );
      await db.query('create table target as select 1 as id, 5 as at');
      await run('(0, 4), (1, 5), (2, 5)');
      expect(await rowsOf('target')).toBe('(1,5) (2,5)');
    });

    it.each([
      [
        {},
        { sink: { write_mode: 'overwrite' } },
        'overwrite would replace the table with only the newest rows',
      ],
      [{ lookback: '1' }, {}, 'lookback reads rows again'],
      [{}, { row: { state: undefined, delivery: 'at_least_once' } }, 'nowhere to keep its bookmark'],
      [
        {},
        { source: { incremental: null }, row: { delivery: 'exactly_once' } },
        'exactly_once cannot be given',
      ],
    ])('refuse %j with %j', async (options, rest, message) => {
      await expect((await incremental('at int', options, rest))()).rejects.toThrow(message);
    });
  });

  describe('a connection that drops at the commit', () => {
    it.each([
      ['before', undefined, 'failed', ''],
      ['before', RETRIES, 'committed', '(1)'],
      ['after', RETRIES, 'committed', '(1)'],
    ])('%s it reaches the server is settled by asking', async (when, resilience, status, rows) => {
      const proxy = await startProxy(db.url);
      proxy.fault = (bytes) => (proxy.drops === 0 && bytes.includes('commit\0') ? when : undefined);
      const run = await incremental('at int', {}, { url: proxy.url, row: { resilience } });
      await db.query('create table target (at int)');
      expect([(await run('(1)')).status, await rowsOf('target')]).toEqual([status, rows]);
    });

    it('is not retried when nobody can be asked', async () => {
      const proxy = await startProxy(db.url);
      proxy.fault = (bytes) => {
        proxy.isDown = bytes.includes('commit\0');
        return proxy.isDown ? 'after' : undefined;
      };
      const row = { resilience: RETRIES, delivery: 'at_least_once' };
      const { error, logged } = await (await incremental('at int', {}, { url: proxy.url, row }))('(1)');
      expect([error.message, logged, await rowsOf('target')]).toEqual([
        expect.stringContaining('during the commit'),
        [],
        '(1)',
      ]);
    });
  });

  describe('through the CLI', () => {
    it("commits the bookmark with the rows, which outranks the store's, and resets both", async () => {
      await db.query(
        'drop schema public cascade; create schema public; create table origin as select 1 as at',
      );
      const config = pipeline(
        postgres({ table: 'origin', incremental: { cursor_field: 'at' } }),
        postgres({ table_name: 'target' }),
        { delivery: 'exactly_once' },
      );
      config.pipeline.state = use('file', { path: 'state' });
      const here = project(config);
      expect((await here.faucet('validate')).stdout).toContain(
        'exactly once: the bookmark commits with the rows',
      );
      await here.run();
      const stale = here.read('state/faucet%3A%3Arow-0.json');
      await db.query('insert into origin values (2)');
      await here.run();
      // As a crash between the commit and the save leaves it.
      here.write('state/faucet%3A%3Arow-0.json', stale);
      expect(JSON.parse((await here.faucet('state', 'show', '--json')).stdout).states).toMatchObject([
        { key: 'faucet::row-0', bookmark: '2', held_by: 'sink' },
      ]);
      expect(JSON.parse((await here.run('--output', 'json')).stdout).rows).toMatchObject([
        { rows_out: 0, bookmark: '2' },
      ]);
      expect((await here.faucet('state', 'reset')).stdout).toBe('faucet::row-0: cleared\n');
      expect([here.list('state'), await rowsOf('faucet_bookmarks'), await rowsOf('target')]).toEqual([
        [],
        '',
        '(1) (2)',
      ]);
    });

    describe('with the state that the sink has for another table', () => {
      const INCREMENTAL = { table: 'origin', incremental: { cursor_field: 'at' } };
      const PARTITIONED = {
        query: 'select at from origin where at between ${partition.start} and ${partition.end}',
      };
      const PARTITION = { kind: 'integer', from: 1, to: 4, chunk_size: 2, bounds: 'inclusive' };
      const start = async (source, table_name, rest) => {
        await db.query(
          'drop schema public cascade; create schema public; create table origin as select 1 as at',
        );
        const here = project(pipeline(postgres(source), postgres({ table_name }), rest));
        return (store, ...flags) => here.faucet('run', '--state-path', store, ...flags);
      };
      const table = (name) => ['--param-env', `TABLE=${name}`];

      it.each([
        ['bookmark', INCREMENTAL, { delivery: 'exactly_once' }],
        ['partitions', PARTITIONED, { partition: PARTITION }],
      ])("does not take another pipeline's %s for its own", async (_, source, rest) => {
        const run = await start(source, '${env:TABLE}', rest);
        expect(await run('one', ...table('a'))).toMatchObject({ code: 0 });
        await db.query('create table c as table a');
        expect(await run('other', ...table('c'))).toMatchObject({
          code: 1,
          stderr: expect.stringContaining('give this one a name of its own'),
        });
        expect(await run('other', ...table('b'))).toMatchObject({ code: 0 });
        expect(await run('lost', ...table('public.a'))).toMatchObject({ code: 0 });
        expect([await rowsOf('a'), await rowsOf('b'), await rowsOf('c')]).toEqual(['(1)', '(1)', '(1)']);
      });

      it('starts from the first row in a new table', async () => {
        const run = await start(INCREMENTAL, '${env:TABLE}', { delivery: 'exactly_once' });
        await run('state', ...table('a'));
        await db.query('insert into origin values (2)');
        await run('state', ...table('b'));
        expect([await rowsOf('a'), await rowsOf('b')]).toEqual(['(1)', '(1) (2)']);
      });

      it('goes on in the next table of a series, even with no store left', async () => {
        const run = await start(INCREMENTAL, 't${now.year}', { delivery: 'exactly_once' });
        await run('one', '--clock', '2025-01-01');
        await db.query('insert into origin values (2)');
        await run('other', '--clock', '2026-01-01');
        expect([await rowsOf('t2025'), await rowsOf('t2026')]).toEqual(['(1)', '(2)']);
      });
    });

    it.each(['file', 'postgres'])(
      'lets one run hold a key of the %s store, until it is killed',
      async (type) => {
        const config = pipeline(use('csv', { path: '-' }), use('jsonl', { path: 'out/file' }));
        config.pipeline.state = use(
          type,
          type === 'file' ? { path: 'state' } : { url: db.url, ensure_table: true },
        );
        const here = project(config);
        const first = here.start(['run']);
        first.child.stdin.write('a\n1\n');
        await vi.waitUntil(() => here.exists('out'), { timeout: 30_000 });
        expect(await here.start(['run'], { input: 'a\n2' }).done).toMatchObject({
          code: 1,
          stderr: expect.stringContaining('another run holds the state "faucet::row-0"'),
        });
        first.child.kill('SIGKILL');
        await first.done;
        expect(await here.start(['run'], { input: 'a\n3' }).done).toMatchObject({ code: 0 });
        expect([here.read('out/file'), here.list('out')]).toEqual(['{"a":"3"}\n', ['file']]);
      },
    );
  });
});
