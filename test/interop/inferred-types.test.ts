import { expect, test } from 'vitest';
import { project, use } from '../support/cli.ts';
import { moveAll } from '../support/in-process.ts';
import { freshMysql } from '../support/mysql.ts';
import { freshSqlite } from '../support/sqlite.ts';

const HEADER = 'id,amount,huge,ratio,paid,day,at,zoned\n';
const FILES = {
  'a.csv': `${HEADER}1,1e-02,1,0.30000000000000004,TRUE,2024-02-29,2024-02-29,2024-02-29 10:00+0130\n`,
  'b.csv': `${HEADER}2,12.50,9223372036854775808,1.5e+300,,,2024-02-29T10:00:00.5,2024-02-29T10:00:00Z\n`,
  next: `${HEADER}3,1234567890.125,1,1,true,,,\n`,
};

test.each([
  [
    'MySQL',
    freshMysql,
    [
      [1, 0.01, 1, 0.30000000000000004, 1, '2024-02-29', '2024-02-29T00:00:00', '2024-02-29T08:30:00'],
      [2, 12.5, 2 ** 63, 1.5e300, null, null, '2024-02-29T10:00:00.5', '2024-02-29T10:00:00'],
    ],
  ],
  [
    'SQLite',
    freshSqlite,
    [
      [1, 0.01, 1, 0.30000000000000004, true, '2024-02-29', '2024-02-29', '2024-02-29 10:00+0130'],
      [2, 12.5, 2 ** 63, 1.5e300, null, null, '2024-02-29T10:00:00.5', '2024-02-29T10:00:00Z'],
    ],
  ],
])('%s holds every inferred type, and the finer numbers of the next day', async (_, fresh, rows) => {
  const [here, database] = [project(undefined, FILES), fresh()];
  for (const path of ['?.csv', 'next'])
    await moveAll(
      use('csv', { path: here.path(path), infer_types: true }),
      database.use({ table_name: 't', column_mapping: 'auto_map' }),
    );
  await moveAll(
    database.use({ query: 'select * from t order by id' }),
    use('jsonl', { path: here.path('out') }),
  );
  expect(here.read('out')).toContain('"huge":9223372036854775808');
  const found = here.records('out').map(Object.values);
  expect([found.slice(0, 2), found[2][1]]).toEqual([rows, 1234567890.125]);
});
