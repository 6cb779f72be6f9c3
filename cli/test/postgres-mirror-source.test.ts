import { DecodedCells, Numeral, Secrets, sourceBatch } from '@faucet/core';
import { expect, onTestFinished, test } from 'vitest';
import { PostgresMirror } from '../../packages/connectors/src/postgres/mirror/database.ts';
import { mirrorOf } from '../../test/support/change-log-cases.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';

// The cases of the log are in test/interop/postgres-mirror.test.ts, which has a server with wal_level logical.
describeWithPostgres('a Postgres source with tables', () => {
  const database = useDatabase(`
    create table pairs (a int, b text, v int, primary key (a, b)); insert into pairs values (1, 'it''s', 1), (1, 'y', 2);
    create table events (id int primary key, at int); insert into events values (1, 1), (2, 2);
    create table old_events () inherits (events); insert into old_events values (1, 9);
    create schema other; create table other.apart (id int)`);
  const source = { ...database, type: 'postgres' };

  test('copies each table from a snapshot, or reads it by its cursor', async () => {
    const per_table = { events: { incremental: { cursor_field: 'at' } } };
    const mirror = mirrorOf(source, database, { config: { changes: undefined }, per_table });
    expect(await mirror.counts()).toEqual({ pairs: 2, events: 2, old_events: 1 });
    await database.query(
      `update only events set at = 3 where id = 1; update pairs set v = 0; delete from old_events`,
    );
    expect(await mirror.counts()).toEqual({ pairs: 2, events: 1, old_events: 0 });
    await mirror.expectEqual('pairs', 'events', 'old_events');

    mirror.reconfigure({ tables: ['events', 'Pairs'] });
    expect((await mirror.faucet('run')).stderr).toMatch(/no table matches "Pairs".*Did you mean "pairs"/s);
  });

  test("a snapshot's readers share it, and can read some keys alone", async () => {
    const { signal } = new AbortController();
    const settings = {
      connection_url: database.url,
      max_connections: 2,
      batch_size: 0,
      max_record_bytes: 1000,
    };
    const mirror = new PostgresMirror(settings, undefined, { secrets: new Secrets() });
    const [table] = await mirror.listTables(
      ({ schema, name }) => `${schema}.${name}` === 'public.pairs',
      signal,
    );
    const snapshot = await mirror.snapshot([table], { inLog: false, readers: 2 }, signal);
    onTestFinished(snapshot.close);
    await database.query('delete from pairs');
    const cells = [new DecodedCells([new Numeral('1')]), new DecodedCells(["it's"])];
    const keys = sourceBatch(
      cells.map((each, index) => ({ field: table.fields[index], cells: each })),
      { numbers: [1] },
    );
    async function names(options) {
      const found = [];
      for await (const { columns } of snapshot.read(table, options)) found.push(...columns[1].cells.values());
      return found.sort();
    }
    expect(await Promise.all([names({ keys }), names()])).toEqual([["it's"], ["it's", 'y']]);
  });
});
