import { beforeAll, describe, expect, inject, it } from 'vitest';
import { bulkCases } from '../support/bulk-cases.ts';
import { moveAll } from '../support/in-process.ts';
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

describe.each(['MYSQL_URL', 'MYSQL8_URL'])('LOAD DATA on %s', (variable) => {
  const url = inject('services')[variable];
  const fresh = (setup) => freshMysql(setup, url);
  // MySQL has it off by default.
  beforeAll(() => void linesFrom(url, 'set global local_infile = 1'));

  bulkCases(fresh, TYPES, 'hex(concat(v))');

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
