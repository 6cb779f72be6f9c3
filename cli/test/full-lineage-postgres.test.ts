import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { FaucetError } from '../../packages/core/src/index.ts';
import { freePort } from '../../scripts/services/free-port.ts';
import { createComponent } from '../../test/support/batches.ts';
import { use } from '../../test/support/cli.ts';
import { schemaOf, typesOf } from '../../test/support/events.ts';
import {
  descriptionsOf,
  fullProject,
  here,
  namesOf,
  tagsOf,
  tracesOf,
} from '../../test/support/full-lineage.ts';
import { configured } from '../../test/support/in-process.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';

const jsonl = use('jsonl', { path: here('out.jsonl') });

afterEach(() => vi.unstubAllEnvs());

test.each([
  ['postgresql://u:p@DB.example.com/my%20app', {}, 'postgres://DB.example.com:5432', 'my app'],
  ['postgres://u@[::1]:6432/app?sslmode=require', {}, 'postgres://[::1]:6432', 'app'],
  ['postgres://u@/app?host=/run/postgresql&port=5433', {}, 'postgres://localhost:5433', 'app'],
  ['postgres://', { PGHOST: 'db', PGPORT: '5434', PGDATABASE: 'shop' }, 'postgres://db:5434', 'shop'],
  ['postgres://loader:p@db', {}, 'postgres://db:5432', 'loader'],
  ['postgres://db/app?dbname=shop', { PGDATABASE: 'other' }, 'postgres://db:5432', 'shop'],
  ['postgres://a:5433,b:5434/app', {}, 'postgres://a:5433', 'app'],
  ['postgres:///app?hostaddr=::1', {}, 'postgres://[::1]:5432', 'app'],
])('%s is named with no connection', async (connection_url, env, namespace, database) => {
  for (const name of ['PGHOST', 'PGPORT', 'PGDATABASE']) vi.stubEnv(name, env[name]);
  const { definition } = configured('source', use('postgres'));
  const { dataset } = await createComponent(definition, { connection_url, table: 'sales.Orders' });
  expect(dataset).toMatchObject({ namespace, name: `${database}.sales.Orders` });
});

describeWithPostgres('full lineage with Postgres', () => {
  const db = useDatabase(`
    create table stock (sku text, qty int); insert into stock values ('SKU-RECORD', 3);
    create table customers (id int, email varchar(80), profile jsonb);
    comment on table customers is 'People who buy.'; comment on column customers.email is 'Where we write';
    insert into customers values (1, 'a@example.com', '{"city": "Ulm"}');
    create table orders (id int, customer_id int, amount numeric(10, 2), status text);
    insert into orders values (1, 1, 9.5, 'paid');
    create table documents (id serial, data jsonb);
    create schema other; create table other.stock (code text); insert into other.stock values ('x');
    create function complain(text) returns int language plpgsql as
      $$ begin raise 'bad %', $1 using errcode = '23514'; end $$;
    create function hidden() returns bigint language plpgsql as 'begin return (select count(*) from orders); end'`);
  const source = (config) => use('postgres', { connection_url: db.url, ...config });
  const table = (table_name, config) => source({ table_name, ...config });
  const named = (name) => `${db.name}.${name}`;
  const reportOf = (query, options) => fullProject(source({ query }), jsonl, options).report();

  test('the built CLI traces a query through the transforms into a new table', async () => {
    const query = `with paid as (select customer_id, amount * 100 as cents from orders where status = 'paid') -- a note
      select c.id, md5(c.email) as who, sum(p.cents) as total
      from customers c join paid p on p.customer_id = c.id group by c.id, c.email`;
    const made = fullProject(source({ query }), table('spend'), {
      transforms: [
        use('cast', { fields: { id: 'string', total: 'string' } }),
        use('rename_field', { fields: { who: 'buyer' } }),
      ],
    });
    expect((await made.run()).stderr).not.toMatch(/warn/i);
    const [start, last] = made.events();
    expect([start.inputs, start.outputs]).toEqual([[], []]);
    const { host } = new URL(db.url);
    expect(
      [...last.inputs, ...last.outputs].map(({ namespace, name }) => `${namespace} ${name}`).sort(),
    ).toEqual(
      ['customers', 'orders', 'spend'].map((name) => `postgres://${host} ${named(`public.${name}`)}`),
    );
    expect(tracesOf(last)).toEqual({
      id: 'customers.id TRANSFORMATION',
      buyer: 'customers.email TRANSFORMATION masking (md5(c.email))',
      total: 'orders.amount AGGREGATION (amount * ?; sum(p.cents))',
      '*': expect.stringMatching(
        /^customers.email GROUP_BY, customers.id (JOIN \+ GROUP_BY|GROUP_BY \+ JOIN), orders.customer_id JOIN, orders.status FILTER$/,
      ),
    });
    const customers = last.inputs.find(({ name }) => name.endsWith('customers'));
    expect(schemaOf(customers)).toEqual({ id: 'integer', email: 'character varying(80)', profile: 'jsonb' });
    expect(customers.facets.documentation.description).toBe('People who buy.');
    expect(customers.inputFacets).toBeUndefined();
    expect(schemaOf(last.outputs[0])).toEqual({ id: 'text', buyer: 'text', total: 'text' });
    expect(last.outputs[0].facets).toMatchObject({
      dataSource: { uri: `postgres://${host}/${db.name}` },
      lifecycleStateChange: { lifecycleStateChange: 'CREATE' },
    });
    expect(last.job.facets.sql).toMatchObject({
      dialect: 'postgres',
      query: expect.stringContaining('status = ?)\n'),
    });
  });

  test.each([
    [
      'with p as (select qty from stock), q as (select qty n from p) select n from q',
      { n: 'stock.qty IDENTITY' },
    ],
    [
      'select s.* from (select sku, qty*2 d from stock) s',
      { sku: 'stock.sku IDENTITY', d: 'stock.qty TRANSFORMATION (qty*?)' },
    ],
    ['select sku from stock', { sku: 'stock.sku IDENTITY' }],
    ['select sku from stock limit 0', { sku: 'stock.sku IDENTITY' }],
  ])('%s', async (query, traces) => {
    const { last } = await reportOf(query);
    expect(namesOf(last.inputs)).toEqual([named('public.stock')]);
    expect(tracesOf(last)).toEqual(traces);
    expect(schemaOf(last.inputs[0])).toEqual({ sku: 'text', qty: 'integer' });
    expect(Object.values(schemaOf(last.outputs[0]))).not.toContain(undefined);
  });

  test('select distinct * gives an event that grows in step with the columns', async () => {
    const sizeFor = async (width) => {
      await db.query(
        `create table wide${width} (${Array.from({ length: width }, (_, index) => `c${index} int`)})`,
      );
      const { last } = await reportOf(`select distinct * from wide${width}`);
      expect(last.outputs[0].facets.columnLineage.dataset).toHaveLength(width);
      expect(tracesOf(last).c7).toBe(`wide${width}.c7 IDENTITY`);
      return JSON.stringify(last).length;
    };
    expect(await sizeFor(200)).toBeLessThan(2 * (await sizeFor(100)));
  });

  test("transforms compose with the query's edges", async () => {
    const query = `select profile, case when id > 0 then email end as mail, md5(email) as digest, id + 1 as next from customers`;
    const { last } = await reportOf(query, {
      transforms: [
        use('flatten'),
        use('filter', { path: 'next', op: 'gt', value: 0 }),
        use('coalesce', { field: 'either', from: ['digest', 'mail'] }),
        use('redact', { fields: ['mail'] }),
        use('drop', { fields: ['next', 'digest'] }),
      ],
    });
    const chosen = 'case when id > ? then email end';
    expect(tracesOf(last)).toMatchObject({
      profile__city: 'customers.profile TRANSFORMATION (profile.city)',
      mail: `customers.email TRANSFORMATION masking (${chosen}), customers.id CONDITIONAL masking (${chosen})`,
      either: `customers.email TRANSFORMATION (md5(email), ${chosen}), customers.id CONDITIONAL (${chosen})`,
      '*': 'customers.id FILTER',
    });
  });

  test('the search path decides a name, the same read or written, and START gives only what is certain', async () => {
    const connection_url = `${db.url}?options=${encodeURIComponent('-c search_path=other,public')}`;
    const copy = await fullProject(
      source({ connection_url, table: 'stock' }),
      table('copied', { connection_url }),
    ).report();
    expect([copy.first.inputs, copy.first.outputs]).toEqual([[], []]);
    expect(namesOf([...copy.last.inputs, ...copy.last.outputs])).toEqual([
      named('other.stock'),
      named('other.copied'),
    ]);
    expect(copy.last.inputs[0].inputFacets.inputStatistics.rowCount).toBe(1);

    const back = await fullProject(
      source({ table: 'other.copied' }),
      table('stock', { schema: 'other' }),
    ).report();
    for (const { inputs, outputs } of back.events)
      expect(namesOf([...inputs, ...outputs])).toEqual([named('other.copied'), named('other.stock')]);
    expect(back.last.inputs[0].facets.schema).toEqual(copy.last.outputs[0].facets.schema);
    expect(back.last.outputs[0].facets.lifecycleStateChange).toBeUndefined();
  });

  test('a JSON column is fed by every field, also in a run that fails before it stores any', async () => {
    const dataset = { columns: { sku: { tags: { kind: 'key' } } } };
    const packed = { data: 'stock.qty TRANSFORMATION, stock.sku TRANSFORMATION' };
    const made = (transforms) =>
      fullProject({ ...source({ table: 'stock' }), dataset }, table('documents'), { transforms });
    const { last } = await made([]).report();
    expect([tracesOf(last), schemaOf(last.outputs[0]), tagsOf(last.outputs[0])]).toEqual([
      packed,
      { data: 'jsonb' },
      ['data kind=key'],
    ]);
    const failed = await made([use('cast', { fields: { sku: 'int' } })]).report();
    expect([failed.last.eventType, tracesOf(failed.last)]).toEqual(['FAIL', packed]);
    expect(failed.text).not.toContain('SKU-RECORD');
  });

  test("notes on a query's columns reach its tables and its output", async () => {
    const query =
      'select c.email as contact, md5(c.email) as who, o.amount * 2 as twice, c.id from customers c, orders o';
    const columns = {
      contact: { tags: { pii: 'email' } },
      'orders.amount': { tags: { money: 'eur' }, description: 'Gross' },
      twice: { description: 'Doubled' },
    };
    const { last, warnings } = await fullProject(
      { ...source({ query }), dataset: { columns, name: 'one' } },
      jsonl,
    ).report();
    expect(last.inputs.map(tagsOf)).toEqual([['email pii=email'], ['amount money=eur']]);
    expect(tagsOf(last.outputs[0])).toEqual(['contact pii=email', 'twice money=eur']);
    expect(descriptionsOf(last.outputs[0])).toEqual({ contact: 'Where we write', twice: 'Doubled' });
    expect(warnings).toEqual([
      expect.stringContaining('its query reads 2 tables, so only namespace and columns apply'),
    ]);
  });

  test('a query that cannot be traced is one input, named by its fingerprint', async () => {
    const queryWith = (text) =>
      `select x from xmltable('/a' passing '<a>${text}</a>' columns x text path '.')`;
    const [one, other] = [await reportOf(queryWith('LITERAL')), await reportOf(queryWith('other'))];
    expect(namesOf(one.last.inputs)).toEqual([
      expect.stringMatching(/^faucet_test_\w+\.query_[0-9a-f]{12}$/),
    ]);
    expect(namesOf(other.last.inputs)).toEqual(namesOf(one.last.inputs));
    expect(tracesOf(one.last).x).toMatch(/^query_\w+\.x IDENTITY$/);
    expect(one.last.run.facets.extractionError).toMatchObject({
      failedTasks: 1,
      errors: [{ task: 'source' }],
    });
    expect(one.warnings).toHaveLength(1);
    expect(one.text).not.toContain('LITERAL');
  });

  test('a gap in a trace is said, and the rest is kept', async () => {
    const { last } = await reportOf('select sku, hidden() as n from stock');
    expect(tracesOf(last)).toEqual({ sku: 'stock.sku IDENTITY', n: '' });
    expect(last.run.facets.extractionError.errors[0].errorMessage).toContain('hidden');
  });

  test('no literal, parameter, constant, record value or secret is in an event', async () => {
    vi.stubEnv('SCHEMA', 'Tenant_Secret');
    await db.query(`create schema tenant_secret; create table tenant_secret.stock as table public.stock`);
    const query = `select sku, 'LITERAL' as l, 424242 as n /* COMMENT */ from \${secret:SCHEMA}.stock where sku <> $1`;
    const { last, text } = await fullProject(source({ query, params: ['PARAMETER'] }), jsonl, {
      transforms: [
        use('set', { values: { c: 'CONSTANT' } }),
        use('filter', { path: 'sku', op: 'ne', value: 'CONSTANT' }),
      ],
    }).report();
    expect([last.eventType, ...namesOf(last.inputs)]).toEqual(['COMPLETE', named('***.stock')]);
    expect(text).not.toMatch(/LITERAL|424242|COMMENT|PARAMETER|CONSTANT|SKU-RECORD|tenant_secret/i);
  });

  test.each([
    [`select 'LITERAL'::int`, 'a value does not fit its type'],
    [`select 'LITERAL'::regclass`, 'relation ? does not exist (SQLSTATE 42P01)'],
    [`select sku::regclass from stock`, 'relation ? does not exist'],
    [`select current_setting('a" LITERAL "b')`, 'parameter ?'],
    [`select sku from stock order by 424242`, 'position ? is not in select list'],
    [`select complain(sku) from stock`, 'the server raised an error (SQLSTATE 23514)'],
    [`select sku from stock where 'LITERAL' 'LITERAL'`, 'syntax error'],
    [`select sku from Stok where sku = 'LITERAL'`, 'relation "stok" does not exist'],
  ])('the failure of %s quotes names only', async (query, message) => {
    const { last, text } = await reportOf(query);
    expect(last.run.facets.errorMessage.message).toContain(message);
    expect(text).not.toMatch(/LITERAL|424242|SKU-RECORD|query_/i);
  });

  test('a run that cannot connect has START and FAIL, with the names that are certain', async () => {
    const connection_url = `postgres://app:hunter2hunter2@127.0.0.1:${await freePort()}/app`;
    const made = fullProject(
      source({ connection_url, query: 'select 1' }),
      table('public.t', { connection_url }),
    );
    const { events, last, text } = await made.report();
    expect(typesOf(events)).toEqual(['START', 'FAIL']);
    for (const { inputs, outputs } of events)
      expect([inputs, namesOf(outputs)]).toEqual([[], ['app.public.t']]);
    expect(last.run.facets.errorMessage.message).toContain('ECONNREFUSED 127.0.0.1');
    expect(text).not.toContain('hunter2');
  });

  test('lineage takes no connection that the run needs', async () => {
    const role = `${db.name}_limited`;
    await db.query(`create role ${role} login password 'a password' connection limit 2;
      create table limited (sku text); grant all on stock, limited to ${role}`);
    onTestFinished(() => db.query(`drop owned by ${role}; drop role ${role}`));
    const connection_url = Object.assign(new URL(db.url), { username: role, password: 'a password' }).href;
    const query = 'select sku from stock, generate_series(1, 20000)';
    const { last } = await fullProject(
      source({ connection_url, query }),
      table('limited', { connection_url }),
    ).report();
    expect([last.eventType, tracesOf(last)]).toEqual(['COMPLETE', { sku: 'stock.sku IDENTITY' }]);
  });

  test('heartbeats and ABORT never rename a dataset', async () => {
    const stop = new AbortController();
    const query = `select sku, repeat('x', 20000) as pad, pg_sleep(0.02)::text as z from stock, generate_series(1, 3000)`;
    const lineage = { emit_on: { running: true }, heartbeat_interval: 0.02 };
    const made = fullProject(source({ query }), jsonl, { lineage });
    const reporting = made.report({ signal: stop.signal });
    await vi.waitFor(() => expect(made.read('events.jsonl')).toContain('columnLineage'), 20_000);
    stop.abort(new FaucetError('CANCELLED', 'stopped'));
    const { events, last } = await reporting;
    expect([last.eventType, tracesOf(last).sku]).toEqual(['ABORT', 'stock.sku IDENTITY']);
    expect(new Set(events.flatMap(({ inputs }) => namesOf(inputs)))).toEqual(
      new Set([named('public.stock')]),
    );
  });
});
