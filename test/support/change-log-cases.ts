import { expect, test, vi } from 'vitest';
import { project, use } from './cli.ts';

export const eventually = (check) => vi.waitFor(check, { timeout: 40_000, interval: 50 });

const asText = (rows) =>
  rows
    .map((row) => JSON.stringify(Object.values(row).map((cell) => (cell === null ? null : String(cell)))))
    .sort();

/**
 * A mirror of all of `source`'s tables into the schema `copy` of `target`. A database is `{url, query(sql)}`, where
 * a query may have several statements and gives the last one's rows, and a source also has its connector's `type`.
 */
export function mirrorOf(source, target, { config = {}, sink = {}, ...rest } = {}) {
  const configOf = (changes = {}) => ({
    name: 'mirror',
    pipeline: {
      source: use(source.type, {
        connection_url: source.url,
        tables: ['*'],
        changes: 'log',
        ...config,
        ...changes,
      }),
      sink: use('postgres', { connection_url: target.url, schema: 'copy', ...sink }),
      ...rest,
    },
  });
  const app = project(configOf());
  return {
    ...app,
    reconfigure: (changes) => app.configure(configOf(changes)),
    /** The rows that a run reads, by table. */
    async counts(...args) {
      const { rows } = JSON.parse((await app.run('--output', 'json', ...args)).stdout);
      return Object.fromEntries(
        rows[0].tables.map(({ table, rows_in }) => [table.split('.').at(-1), rows_in]),
      );
    },
    /** Each table's copy has the source's rows, in the source's columns. */
    async expectEqual(...tables) {
      for (const table of tables) {
        const rows = await source.query(`select * from ${table}`);
        const columns = rows.length === 0 ? '*' : Object.keys(rows[0]).map((name) => `"${name}"`);
        const copied = await target.query(`select ${columns} from copy.${table}`);
        expect(asText(copied), table).toEqual(asText(rows));
      }
    },
  };
}

/**
 * The cases that hold for every change log. `server.open()` gives a new `{source, target}`, and `server.loseLog(source)`
 * takes away the log that a mirror has yet to read. `server.sql` spells what the dialects spell differently:
 * `largeText` (a type), `largeValue` (1 MB that does not compress), `numbers(n)` (a table of `n` from 1) and
 * `retype(table, column, type)`.
 */
export function changeLogCases(server) {
  const { largeText, largeValue, numbers, retype } = server.sql;

  test('inserts, updates, deletes, key changes and truncates arrive, and large values are kept', async () => {
    const { source, target } = await server.open();
    await source.query(`
      create table items (id int primary key, name varchar(40) not null, amount int not null);
      create table pairs (a int, b varchar(10), note varchar(40), primary key (a, b));
      create table docs (id int primary key, title varchar(40), body ${largeText});
      create table emptied (id int primary key);
      create table keyless (id int, note varchar(40));
      insert into items values (1, 'one', 1), (2, 'two', 2), (3, 'three', 3);
      insert into pairs values (1, 'x', null), (1, 'y', 'kept');
      insert into docs values (1, 'a', ${largeValue}), (2, 'b', ${largeValue}), (3, 'c', ${largeValue});
      insert into emptied values (1), (2);
      insert into keyless values (1, 'same'), (1, 'same'), (2, 'other')`);
    const tables = ['items', 'pairs', 'docs', 'emptied', 'keyless'];
    const mirror = mirrorOf(source, target);
    await mirror.run();
    await mirror.expectEqual(...tables);

    await target.query('alter table copy.items alter name set not null, alter amount set not null');
    await source.query(`
      insert into items values (4, 'four', 4); update items set amount = 20 where id = 2;
      delete from items where id = 1; update items set id = 1 where id = 3;
      insert into items values (3, 'again', 0); delete from items where id = 4;
      update pairs set b = 'z', note = '' where b = 'x';
      update docs set title = 'A' where id = 1; update docs set id = 20 where id = 2;
      update docs set id = 30 where id = 3; update docs set id = 31, title = 'C' where id = 30;
      insert into emptied values (3); truncate table emptied; insert into emptied values (4);
      update keyless set note = 'changed' where id = 2; delete from keyless where id = 1`);
    await mirror.run();
    await mirror.expectEqual(...tables);
    expect(await mirror.counts()).toMatchObject({ items: 0, pairs: 0, docs: 0, emptied: 0 });
  });

  test('after DDL the copy equals the source, old rows included, and keeps its columns', async () => {
    const { source, target } = await server.open();
    const tables = ['added', 'silent', 'dropped', 'renamed', 'retyped', 'readded', 'swapped', 'untouched'];
    for (const table of [...tables, 'unselected', 'gone'])
      await source.query(
        `create table ${table} (id int primary key, v int); insert into ${table} values (1, 1), (2, 2)`,
      );
    const mirror = mirrorOf(source, target, { config: { exclude: ['unselected'] } });
    await mirror.run();
    await source.query(`
      update added set v = 5 where id = 1; alter table added add extra int default 7; insert into added values (3, 3, 8);
      alter table silent add extra varchar(10) default 'old';
      alter table dropped drop column v; insert into dropped values (3);
      update renamed set v = 9 where id = 1; alter table renamed rename column v to w; insert into renamed values (3, 3);
      ${retype('retyped', 'v', 'varchar(20)')}; insert into retyped values (3, 'three');
      alter table readded drop column v; alter table readded add v int;
      create table next (id int primary key, v int); insert into next values (7, 7);
      drop table swapped; alter table next rename to swapped;
      create table created (id int primary key, v int); insert into created values (1, 1);
      alter table unselected add extra int default 1; insert into unselected values (3, 3, 3);
      drop table gone;
      update untouched set v = 0 where id = 2`);
    expect(await mirror.counts()).toMatchObject({ untouched: 1 });
    await mirror.expectEqual(...tables, 'created');
    expect(await target.query('select distinct v from copy.dropped')).toEqual([{ v: null }]);
    expect(await target.query('select id from copy.gone')).toHaveLength(2);
    expect(await target.query(`select to_regclass('copy.unselected') as found`)).toEqual([{ found: null }]);
  });

  test('a log that has been lost fails the run, and --full-refresh mends it', async () => {
    const { source, target } = await server.open();
    await source.query('create table items (id int primary key); insert into items values (1)');
    const mirror = mirrorOf(source, target);
    await mirror.run();
    await source.query('insert into items values (2); delete from items where id = 1');
    await server.loseLog(source);
    const failed = await mirror.faucet('run');
    expect(failed.code).not.toBe(0);
    expect(failed.stderr).toContain('--full-refresh');
    await mirror.run('--full-refresh');
    await source.query('insert into items values (3)');
    await mirror.run();
    await mirror.expectEqual('items');
  });

  test('a large transaction arrives whole in a small heap, after a long stretch of log with nothing for it', async () => {
    const { source, target } = await server.open();
    await source.query(
      `create table items (id int primary key, note varchar(200)); create table other (id int primary key)`,
    );
    const mirror = mirrorOf(source, target, { config: { exclude: ['other'] } });
    await mirror.run();
    await source.query(`insert into other select n from ${numbers(100_000)};
      insert into items select n, repeat('x', 200) from ${numbers(250_000)}`);
    const result = await mirror.start(['run'], { env: { NODE_OPTIONS: '--max-old-space-size=64' } }).done;
    expect(result.code, result.stderr).toBe(0);
    expect(await target.query('select count(*)::int as n from copy.items')).toEqual([{ n: 250_000 }]);
  });

  test('--follow shows only whole transactions, through a kill, DDL and a new table, and stops on SIGTERM', async () => {
    const { source, target } = await server.open();
    await source.query(`
      create table debit (id int primary key, amount int); create table credit (id int primary key, amount int);
      insert into debit select n, 0 from ${numbers(10)}; insert into credit select n, 0 from ${numbers(10)}`);
    const mirror = mirrorOf(source, target);
    const total = `select (select sum(amount) from copy.debit)::int as debit, (select sum(amount) from copy.credit)::int as credit`;
    let transfers = 0;
    /** Writes, and reads the target, until it has what was written when this began. */
    async function keepUp() {
      const wanted = transfers + 20;
      for (let seen = 0; seen < wanted; ) {
        const id = (transfers++ % 10) + 1;
        await source.query(`begin; update debit set amount = amount - 1 where id = ${id};
          update credit set amount = amount + 1 where id = ${id}; commit`);
        const [sums] = await target.query(total).catch(() => []);
        if (following.child.exitCode !== null) throw new Error(following.output.stderr);
        // The tables of the very first copy appear a moment apart.
        if (sums?.debit == null || sums.credit === null) continue;
        expect(sums.debit + sums.credit).toBe(0);
        seen = sums.credit;
      }
    }
    let following = mirror.start(['run', '--follow']);
    await keepUp();
    following.child.kill('SIGKILL');
    await following.done;
    following = mirror.start(['run', '--follow']);
    await keepUp();
    await source.query(`alter table debit add note varchar(10) default 'old'; alter table credit add note varchar(10);
      create table later (id int primary key); insert into later values (1)`);
    await keepUp();
    await source.query('insert into later values (2)');
    await eventually(() => mirror.expectEqual('debit', 'credit', 'later'));
    following.child.kill('SIGTERM');
    expect(await following.done).toMatchObject({ code: 0 });
  });
}
