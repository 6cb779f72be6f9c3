import { beforeAll, describe, expect, inject, it, onTestFinished, vi } from 'vitest';
import { Link } from '../../packages/connectors/src/mysql/connection/link.ts';
import { bulkCases, csv } from '../support/bulk-cases.ts';
import { move, moveAll } from '../support/in-process.ts';
import { freshMysql, linesFrom } from '../support/mysql.ts';
import { records } from '../support/row-blocks.ts';

const TYPES = [
  ['tinyint', 'integer'],
  ['bigint unsigned', 'integer'],
  ['bigint', 'integer'],
  ['bit(8)', 'integer'],
  ['year', 'integer'],
  ['decimal(6,2)', 'number'],
  ['float', 'number'],
  ['double', 'double'],
  ['double', 'fraction'],
  ['longtext', 'text'],
  ['char(4) character set utf8mb3', 'text'],
  ['blob', 'bytes'],
  ['json', 'json'],
  ['date', 'moment'],
  ['datetime(3)', 'moment'],
  ['timestamp(6) null', 'moment'],
];

/** Lets the server take each load, and reports a warning for all but the first few. */
function warnAfter(count = 0) {
  const { loadData } = Link.prototype;
  const spy = vi.spyOn(Link.prototype, 'loadData').mockImplementation(async function (...args) {
    const warningStatus = Number(spy.mock.calls.length > count);
    return { ...(await loadData.apply(this, args)), warningStatus };
  });
  onTestFinished(() => spy.mockRestore());
  return spy.mock.calls;
}

describe.each(['MYSQL_URL', 'MYSQL8_URL'])('LOAD DATA on %s', (variable) => {
  const url = inject('services')[variable];
  const fresh = (setup) => freshMysql(setup, url);
  // MySQL has it off by default.
  beforeAll(() => void linesFrom(url, 'set global local_infile = 1'));

  bulkCases(fresh, TYPES, 'hex(concat(v))', warnAfter);

  it('loses and doubles no row when a later one of many loads is taken back, and names a bad row in it', async () => {
    const db = fresh('create table t (id int primary key, v text)');
    const ids = Array.from({ length: 12_000 }, (_, id) => id);
    const file = (all) => csv(['id,v', ...all.map((id) => `${id},${String(id).padEnd(99, 'é')}`)]);
    const into = db.use({ table_name: 't', batch_size: 300 });
    const { error } = await move(file(ids.with(4321, 7)), into);
    expect([error.message, db.sql('select count(*) from t')]).toEqual([
      expect.stringContaining('line 4323'),
      '0',
    ]);
    const loads = warnAfter(3);
    await moveAll(file(ids), into);
    expect(loads.length).toBeGreaterThan(3);
    expect(db.sql(`select count(*), sum(v = rpad(id, 99, 'é')) from t`)).toBe('12000|12000');
  });

  it('works out the defaults and generated columns of each row', async () => {
    const db = fresh(`create table t (v int, next int default (v + 1), twice int as (v * 2) stored,
      id char(36) not null default (uuid()), at datetime not null default current_timestamp)`);
    await moveAll(records({ v: 1 }, { v: 2 }), db.use({ table_name: 't' }));
    expect(db.sql('select sum(next), sum(twice), count(distinct id), min(year(at)) > 2000 from t')).toBe(
      '5|6|2|1',
    );
  });

  it('leaves no gap in the numbers that the server gives rows', async () => {
    const db = fresh('create table t (id int auto_increment primary key, v int)');
    const into = db.use({ table_name: 't', batch_size: 2 });
    await moveAll(records(...[1, 2, 3, 4].map((v) => ({ v }))), into);
    await moveAll(records(...[5, 6, 7, 8].map((v) => ({ id: null, v }))), into);
    expect(db.sql('select count(*) from t where id = v')).toBe('8');
  });
});
