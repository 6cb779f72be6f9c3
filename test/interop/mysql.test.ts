import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { describe, expect, inject, it, onTestFinished } from 'vitest';
import { mysqlClient, startMysql } from '../../scripts/services/mysql.ts';
import { pipeline, project, use } from '../support/cli.ts';
import { startProxy } from '../support/faulty-proxy.ts';
import { move, moveAll } from '../support/in-process.ts';
import { freshMysql as fresh, mysqlUrl } from '../support/mysql.ts';
import { fromParquet, parquetFolder } from '../support/parquet.ts';
import { drift, fileState, RETRIES, records } from '../support/row-blocks.ts';
import { linesOf, tableCases } from '../support/table-cases.ts';

/** A type, a literal of it, and the JSON that it is read as. */
const VALUES = [
  ['bigint unsigned', '18446744073709551615', '18446744073709551615'],
  ['bigint', '-9223372036854775808', '-9223372036854775808'],
  ['int(5) zerofill', '7', '7'],
  ['decimal(6,2) zerofill', '1.5', '1.50'],
  ['decimal(65,30)', '0.333333333333333333333333333333', '0.333333333333333333333333333333'],
  ['float', '1.2345678', '1.2345678'],
  ['double', '0.30000000000000004e0', '0.30000000000000004'],
  ['bit(1)', '1', 'true'],
  ['bit(64)', '18446744073709551615', '18446744073709551615'],
  ['year', '2155', '2155'],
  ['date', "'1000-01-01'", '"1000-01-01"'],
  ['datetime(6)', "'9999-12-31 23:59:59.000010'", '"9999-12-31T23:59:59.00001"'],
  ['datetime(3)', "'2025-01-10 00:00:00'", '"2025-01-10T00:00:00"'],
  ['timestamp(3) null', "'2025-03-30 02:30:00.5'", '"2025-03-30T02:30:00.5Z"'],
  ['time(2)', "'-838:59:58.5'", '"-838:59:58.5"'],
  ['char(5)', "'ab'", '"ab"'],
  ['text', "'😀\\\\\\'\\0'", '"😀\\\\\'\\u0000"'],
  ['varchar(5) character set latin1', "'é€'", '"é€"'],
  ['varchar(5) collate utf8mb4_bin', "''", '""'],
  ["enum('a''b','c')", "'a''b'", '"a\'b"'],
  ["set('a','b')", "'b,a'", '"a,b"'],
  ['blob', "x'00ff5c0a'", '"AP9cCg=="'],
  ['json', `'{"n":9007199254740993}'`, '{"n":9007199254740993}'],
  ['point', 'point(1, 2)', '"AAAAAAEBAAAAAAAAAAAA8D8AAAAAAAAAQA=="'],
];

/** A type, and JSON that MySQL would change or refuse in it. */
const CHANGED = [
  ['int', '1.5'],
  ['tinyint', '128'],
  ['int unsigned', '-1'],
  ['int', '"12abc"'],
  ['decimal(5,2)', '1.005'],
  ['float', '0.123456789'],
  ['float(5,2)', '1.005'],
  ['double', '9007199254740993'],
  ['double', '"NaN"'],
  ['year', '25'],
  ['bit(3)', '8'],
  ['date', '"2025-01-01T10:00:00"'],
  ['date', '"0000-00-00"'],
  ['date', '"infinity"'],
  ['datetime', '"2025-01-01T10:00:00.5"'],
  ['datetime', '"2025-01-01T10:00:00+02:00"'],
  ['timestamp null', '"2040-01-01T00:00:00Z"'],
  ['time', '"10:00:00.5"'],
  ['varchar(3)', '"abc "'],
  ['char(3)', '"a "'],
  ['varchar(3) character set utf8mb3', '"😀"'],
  ["enum('a')", '"A"'],
  ["enum('a')", '1'],
  ["set('a','b')", '"b,a"'],
  ['binary(3)', '"AA=="'],
];

const columnsOf = (cases) => cases.map(([type], index) => `c${index} ${type}`);

describe.runIf(mysqlUrl)('mysql', () => {
  tableCases(fresh);

  it('carries every type exactly, into a table of the same types and into a new one', async () => {
    const db = fresh(`create table t (${columnsOf(VALUES)}); create table same like t;
      insert into t values (${VALUES.map(([, literal]) => literal)}); insert into t values ()`);
    const expected = [VALUES.map(([, , json]) => json), VALUES.map(() => 'null')].map(
      (row) => `{${row.map((json, index) => `"c${index}":${json}`)}}`,
    );
    expect(await linesOf(db.use({ table: 't' }))).toEqual(expected);
    for (const table of ['same', 'made']) {
      await moveAll(db.use({ table: 't' }), db.use({ table_name: table }));
      expect(await linesOf(db.use({ table }))).toEqual(expected);
    }
  });

  const TIMES = `create table t (id int, at datetime); insert into t values (0, '2025-03-29 22:59:59'),
    (1, '2025-03-29 23:00:00'), (2, '2025-03-31 21:59:59'), (3, '2025-03-31 22:00:00')`;

  it('reads the instants of timestamp partitions in another zone', async () => {
    const source = fresh(TIMES).use({
      query: "select id from t where at >= '${partition.start}' and at < ?",
      params: ['${partition.end}'],
    });
    const partition = {
      kind: 'timestamp',
      from: '2025-03-30',
      to: '2025-04-01',
      chunk_size: '1d',
      timezone: 'Europe/Berlin',
    };
    const { stdout } = await project(pipeline(source, use('stdout'), { partition })).run();
    expect(stdout.match(/\d/g).sort()).toEqual(['1', '2']);
  });

  it('fails when the server ignores an offset, and only then', async () => {
    const db = fresh(TIMES);
    const read = (where, ...params) => linesOf(db.use({ query: `select id from t where ${where}`, params }));
    const time = '2025-04-01T00:00:00+02:00';
    expect(await read('id = 3 and length(?) > 0', time)).toEqual(['{"id":3}']);
    expect(await read('at >= ?', '2025-03-31T22:00:00+00:00')).toEqual(['{"id":3}']);
    for (const given of [[`at >= '${time}'`], ['at >= ?', time]]) {
      if (/mariadb/i.test(db.sql('select version()')))
        await expect(read(...given)).rejects.toThrow('ignored the offset');
      else expect(await read(...given)).toEqual(['{"id":3}']);
    }
  });

  it("keeps Parquet's unsigned 64 bits as whole numbers", async () => {
    const [db, files, lines] = [fresh(), parquetFolder(), ['{"n":18446744073709551615}']];
    await files.write('a.parquet', lines, { column_types: { n: 'uint64' } });
    await moveAll(fromParquet(files.path('a.parquet')), db.use({ table_name: 't' }));
    expect(await linesOf(db.use({ table: 't' }))).toEqual(lines);
  });

  it("keeps Parquet's nanoseconds", async () => {
    const [db, files, lines] = [fresh(), parquetFolder(), ['{"at":"2024-01-02T03:04:05.123456789"}']];
    await files.write('a.parquet', lines, { column_types: { at: 'timestamp(9)' } });
    await moveAll(fromParquet(files.path('a.parquet')), db.use({ table_name: 't' }));
    expect(await linesOf(db.use({ table: 't' }))).toEqual(lines);
  });

  it('gives 64 unsigned bits a new column that a later run can fill', async () => {
    const db = fresh('create table t (n bigint unsigned, b bit(64)); insert into t values (1, 1)');
    const made = project();
    const copy = (config) => use('sqlite', { database_url: made.path('copy.db'), ...config });
    await moveAll(db.use({ table: 't' }), copy({ table_name: 't' }));
    db.sql('update t set n = 18446744073709551615, b = 9223372036854775808');
    await moveAll(db.use({ table: 't' }), copy({ table_name: 't' }));
    expect(await linesOf(copy({ table: 't' }))).toEqual([
      '{"n":1,"b":1}',
      '{"n":"18446744073709551615","b":"9223372036854775808"}',
    ]);
  });

  it('refuses each value that the server would change, or stores NULL with a count', async () => {
    const db = fresh(`create table t (${columnsOf(CHANGED)})`);
    const lines = CHANGED.map(([, json], index) => `{"c${index}":${json}}`);
    for (const [index, line] of lines.entries())
      expect((await move(records(line), db.use({ table_name: 't' }))).error?.message, line).toContain(
        `line 1, column "c${index}"`,
      );
    const { valuesAdjusted } = await moveAll(
      records(...lines),
      db.use({ table_name: 't', on_invalid_value: 'null' }),
    );
    expect(valuesAdjusted).toBe(CHANGED.length);
    expect(
      db.sql(`select count(*) from t where coalesce(${CHANGED.map((_, index) => `hex(c${index})`)}) is null`),
    ).toBe(`${CHANGED.length}`);
  });

  it('stores an offset as its instant, a zero in a counter as zero, and no ? for a missing character', async () => {
    const db = fresh(
      'create table t (id int auto_increment primary key, at timestamp null, s text character set latin1)',
    );
    await moveAll(records({ id: 0, at: '2025-01-01T00:30:00+01:00' }), db.use({ table_name: 't' }));
    expect((await move(records({ s: 'ж' }), db.use({ table_name: 't' }))).error.code).toBe('VALUE_REJECTED');
    expect(db.sql('select id, at from t')).toBe('0|2024-12-31 23:30:00');
  });

  it('fails on a zero date, or reads null with a count, also as a cursor', async () => {
    const db = fresh(`create table t (at datetime, day date);
      insert into t values ('2025-01-01', '2025-00-10'), ('0000-00-00 00:00:00', '2025-01-31')`);
    const sink = db.use({ table_name: 'u' });
    expect((await move(db.use({ table: 't' }), sink)).error.message).toContain(
      'row 1, column "day": it is a zero date',
    );
    const source = db.use({
      table: 't',
      on_invalid_value: 'null',
      incremental: { cursor_field: 'at', on_null: 'include' },
    });
    const row = { state: fileState() };
    expect((await moveAll(source, sink, { row })).valuesAdjusted).toBe(2);
    await moveAll(source, sink, { row });
    expect(db.sql('select * from u')).toBe('2025-01-01 00:00:00|NULL NULL|2025-01-31');
  });

  it('widens columns with evolve, and keeps the rest of their definitions', async () => {
    const db = fresh(
      `create table t (n int not null default 3, s varchar(2) collate utf8mb4_bin comment 'it''s \\\\ NOT NULL')`,
    );
    const rows = [{ n: 1, s: 'a' }, { n: 2 ** 40, s: 'longer' }, {}];
    await moveAll(records(...rows), db.use({ table_name: 't', batch_size: 1 }), {
      row: { drift: drift('evolve') },
    });
    expect(db.sql('select * from t')).toBe('1|a 1099511627776|longer 3|NULL');
    const about =
      'select data_type, is_nullable, collation_name, column_comment from information_schema.columns';
    expect(db.sql(`${about} where table_schema = database() order by column_name`)).toBe(
      "bigint|NO|NULL| longtext|YES|utf8mb4_bin|it's \\ NOT NULL",
    );
  });

  it('fails when a change of the table waits for the source of its own run', async () => {
    const db = fresh(
      `create table t (id int auto_increment primary key, v longtext); insert into t (v) values (repeat('x', 1000000));
       ${'insert into t (v) select v from t;'.repeat(5)}`,
    );
    const { error } = await move(
      db.use({ table: 't' }),
      db.use({ table_name: 't', write_mode: 'upsert', key: ['id'] }),
      {
        row: { drift: drift('evolve') },
        transforms: [use('set', { values: { added: 1 } })],
      },
    );
    expect(error.message).toContain('cannot change the table while the source is reading it');
    expect(db.sql('select count(*) from t')).toBe('32');
  });

  it('refuses an engine with no transactions before it writes', async () => {
    const db = fresh('create table t (id int) engine = MyISAM; insert into t values (1)');
    const { error } = await move(records({ id: 2 }), db.use({ table_name: 't', write_mode: 'overwrite' }));
    expect(error.message).toContain('MyISAM, cannot take back');
    expect(db.sql('select * from t')).toBe('1');
  });

  it('tells apart tables whose names differ in case, where the server does', async ({ skip }) => {
    const db = fresh('create table T (a int); create table U (a int)');
    if (db.sql('select @@lower_case_table_names') !== '0') skip();
    db.sql('create table u (b int)');
    for (const table_name of ['t', 'u']) await moveAll(records({ b: 1 }), db.use({ table_name }));
    expect(db.sql('select * from t; select * from u')).toBe('1 1');
    expect((await move(records({ a: 1 }), db.use({ table_name: 'u' }))).error.code).toBe('UNKNOWN_FIELD');
  });

  it('lets two runs create one table', async () => {
    const db = fresh();
    await Promise.all([1, 2].map((id) => moveAll(records({ id }), db.use({ table_name: 't' }))));
    expect(db.sql('select id from t order by id')).toBe('1 2');
  });

  /** Drops the connection once, at the first statement that starts so. */
  async function droppingAt(db, statement, when) {
    const proxy = await startProxy(db.url);
    proxy.fault = (bytes) =>
      proxy.drops === 0 && bytes.toString('latin1', 4, 40).includes(statement) ? when : undefined;
    return db.use({ connection_url: `${proxy.url}?ssl-mode=disabled`, table_name: 't' });
  }

  it('drops the table that it made when its first load fails', async () => {
    const db = fresh();
    expect((await move(records({ id: 1 }), await droppingAt(db, 'insert', 'after'))).error.code).toBe(
      'CONNECTION_FAILED',
    );
    expect(db.sql('show tables')).toBe('');
  });

  it.each(['before', 'after'])('doubles nothing when the connection drops %s the commit', async (when) => {
    const db = fresh('create table origin (id int); insert into origin values (1), (2)');
    const source = db.use({ table: 'origin', incremental: { cursor_field: 'id' } });
    const row = { state: fileState(), delivery: 'exactly_once', resilience: RETRIES };
    const { logged } = await moveAll(source, await droppingAt(db, 'commit', when), { row });
    expect(JSON.stringify(logged)).toContain('during the commit');
    expect(db.sql('select id from t order by id')).toBe('1 2');
  });

  it('tells a user in doctor which right is missing', async () => {
    const db = fresh('create table t (id int primary key)');
    const user = db.name.slice(-12);
    db.sql(`create user '${user}'@'%' identified by 'p@ss/1'; grant select, insert on t to '${user}'@'%'`);
    onTestFinished(() => void db.sql(`drop user '${user}'@'%'`));
    const connection_url = db.url.replace('root', `${user}:p%40ss%2F1`);
    async function doctor(sink) {
      const ends = [{ query: 'select 1 as id' }, sink].map((config) => db.use({ connection_url, ...config }));
      return project(pipeline(...ends)).faucet('doctor');
    }
    expect(await doctor({ table_name: 't' })).toMatchObject({ code: 0 });
    expect((await doctor({ table_name: 't', write_mode: 'upsert', key: ['id'] })).stdout).toContain(
      'UPDATE command denied',
    );
    expect((await doctor({ table_name: 'u' })).stdout).toContain('CREATE command denied');
    expect(db.sql('show tables')).toBe('t');
  });

  it.skipIf(process.env.FAUCET_TEST_MYSQL_URL)(
    'uses TLS when it can, and checks the certificate when told to',
    async () => {
      const db = fresh();
      const query =
        "select variable_value <> '' as tls from information_schema.session_status where variable_name = 'ssl_cipher'";
      const source = (search) => db.use({ connection_url: db.url + search, query });
      expect(await linesOf(source(''))).toEqual(['{"tls":1}']);
      expect(await linesOf(source(`?ssl-ca=${inject('services').MYSQL_CA_FILE}`))).toEqual(['{"tls":1}']);
      expect((await move(source('?ssl-mode=VERIFY_IDENTITY'), use('stdout'))).error.message).toContain(
        'certificate',
      );
    },
  );

  it.each([
    ['IP:127.0.0.1', '127.0.0.1', 'localhost'],
    ['DNS:localhost', 'localhost', '127.0.0.1'],
  ])('takes a certificate for %s from %s, and not from %s', async (names, right, wrong) => {
    const server = await startMysql([], names);
    onTestFinished(server.stop);
    const from = (host, mode) => {
      const connection_url = `${server.url.replace('127.0.0.1', host)}?ssl-mode=${mode}&ssl-ca=${server.caFile}`;
      return project(
        pipeline(use('mysql', { connection_url, query: 'select 1 as n' }), use('stdout')),
      ).faucet('run');
    };
    expect(await from(right, 'verify_identity')).toMatchObject({ code: 0, stdout: '{"n":1}\n' });
    const refused = await from(wrong, 'verify_identity');
    expect(refused).toMatchObject({ code: 1, stdout: '' });
    expect(refused.stderr).toContain("does not match certificate's altnames");
    expect((await from(wrong, 'verify_ca')).code).toBe(0);
  });

  it('gives a new table a hidden key on a server that requires one', async () => {
    const server = await startMysql(['--innodb-force-primary-key']);
    onTestFinished(server.stop);
    const [client, ...args] = mysqlClient(server.url);
    const sql = (input) => execFileSync(client, args, { input, encoding: 'utf8' });
    sql('create database shop');
    const table = { connection_url: `${server.url}/shop` };
    const here = project(
      pipeline(use('csv', { path: 'in.csv' }), use('mysql', { ...table, table_name: 't' })),
      {
        'in.csv': 'id,name\n1,a\n1,a\n',
      },
    );
    for (const command of ['doctor', 'run', 'doctor', 'run'])
      expect((await here.faucet(command)).code).toBe(0);
    expect(sql('select * from shop.t')).toBe('1\ta\n'.repeat(4));
    expect(await linesOf(use('mysql', { ...table, table: 't' }))).toEqual(
      Array(4).fill('{"id":"1","name":"a"}'),
    );
  });

  it('sends no local file to a server that asks for one', async () => {
    const here = project(undefined, { 'private.txt': 'CANARY' });
    const packet = (sequence, ...parts) => {
      const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
      return Buffer.concat([Buffer.from([body.length, 0, 0, sequence]), body]);
    };
    const received = [];
    // A mock with no TLS: it greets, lets anyone in, and answers the first query with a request for the file.
    const server = createServer((socket) => {
      const greeting = [
        [10],
        '8.0.0\0',
        [1, 0, 0, 0],
        'abcdefgh\0',
        [0x8f, 0xa2, 45, 2, 0, 8, 0, 21],
        Array(10).fill(0),
        'ijklmnopqrst\0mysql_native_password\0',
      ];
      socket.on('error', () => {}).write(packet(0, ...greeting));
      socket.on('data', (bytes) => {
        received.push(bytes);
        socket.write(
          received.length === 1
            ? packet(2, [0, 0, 0, 2, 0, 0, 0])
            : packet(1, [0xfb], here.path('private.txt')),
        );
      });
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const connection_url = `mysql://me@127.0.0.1:${server.address().port}/app`;
    const { error } = await move(use('mysql', { connection_url, table: 't' }), use('stdout'));
    expect(error.message).toContain('asked for a local file');
    expect(received[0][4] & 0x80).toBe(0);
    expect(Buffer.concat(received).includes('CANARY')).toBe(false);
    here.configure(
      pipeline(
        use('mysql', { connection_url: `${connection_url}?flags=LOCAL_FILES`, table: 't' }),
        use('stdout'),
      ),
    );
    expect((await here.faucet('validate')).stderr).toContain('has a parameter that is not supported');
  });
});
