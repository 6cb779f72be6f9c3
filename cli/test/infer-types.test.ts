import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { pipeline, project, use } from '../../test/support/cli.ts';
import { move, moveAll } from '../../test/support/in-process.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';
import { workbookOf, zipOf } from '../../test/support/workbooks.ts';

const csv = (path) => use('csv', { path, infer_types: true });
const FILLER = '1,1,1,true,2025-01-31,2025-01-31T10:00:00Z\n'.repeat(1500);
const HEADER = 'id,amount,zip,paid,day,at\n';
const FILES = {
  'a.csv': HEADER + FILLER,
  'b.csv.gz': gzipSync(`${HEADER}2,12.50,00501,FALSE,,2025-06-01 12:00:00+02\n`),
};

describeWithPostgres('into a table', () => {
  const database = useDatabase();
  const table = (table_name) =>
    use('postgres', { connection_url: database.url, table_name, column_mapping: 'auto_map' });

  test('a cell in the last file widens its column', async () => {
    await project(pipeline(csv('?.csv*'), table('orders')), FILES).run();
    const types =
      "select string_agg(data_type, ', ' order by ordinal_position) from information_schema.columns where table_name = 'orders'";
    expect(await database.value(types)).toBe(
      'bigint, numeric, text, boolean, date, timestamp with time zone',
    );
    expect(
      await database.value(
        "select (amount, zip, paid, day, at at time zone 'UTC')::text from orders where id = 2",
      ),
    ).toBe('(12.50,00501,f,,"2025-06-01 10:00:00")');
  });

  test("another day's file fits the first day's table, or fails before a code becomes a number", async () => {
    const here = project(undefined, {
      1: 'zip,code,n\n10001,A1,1.5\n',
      2: 'zip,code,n\n,1.50,2\n',
      3: 'zip,code,n\n00501,A2,3\n',
    });
    for (const day of ['1', '2']) await moveAll(csv(here.path(day)), table('days'));
    const { error } = await move(csv(here.path('3')), table('days'));
    expect(error.message).toContain('line 2, column "zip": it is a code');
    expect(await database.query('select * from days order by n')).toEqual([
      { zip: '10001', code: 'A1', n: '1.5' },
      { zip: null, code: '1.50', n: '2' },
    ]);
  });
});

test('stdin is read once', async () => {
  const here = project(pipeline(csv('-'), use('stdout')));
  const { stdout } = await here.start(['run'], { input: 'a,b\n1,TRUE\n,false\n' }).done;
  expect(stdout).toBe('{"a":1,"b":true}\n{"a":null,"b":false}\n');
});

test('a file whose first rows fix its columns gets those that come late', async () => {
  const here = project(undefined, { in: `${'{"a":1,"b":null}\n'.repeat(3)}{"a":1.5,"b":2,"c":"x"}\n` });
  const source = use('jsonl', { path: here.path('in'), infer_types: true, batch_size: 1 });
  const parquet = { type: 'local_path', path: here.path('out.parquet') };
  await moveAll(source, use('csv', { path: here.path('out.csv') }));
  await moveAll(source, use('parquet', { destination: parquet, schema: { sample_size: 1 } }));
  await moveAll(use('parquet', { source: parquet }), use('jsonl', { path: here.path('back') }));
  expect(here.read('out.csv')).toBe('a,b,c\n1,,\n1,,\n1,,\n1.5,2,x\n');
  expect(here.lines('back').at(-1)).toBe('{"a":1.5,"b":2,"c":"x"}');
});

test("the file source takes a zip, Excel's text and a workbook with no options but this", async () => {
  const book = await workbookOf({ S: [['Orders'], [], ['id', 'zip'], [1, '00501']] });
  const files = {
    'a.zip': await zipOf({ 'in.csv': 'id;zip\r\n1;00501' }),
    'a.txt': 'id\tzip\n1\t00501',
    'a.xlsx': book,
  };
  const here = project(undefined, files);
  for (const name of Object.keys(files)) {
    await moveAll(
      use('file', { path: here.path(name), infer_types: true }),
      use('jsonl', { path: here.path('out') }),
    );
    expect(here.records('out')).toEqual([{ id: 1, zip: '00501' }]);
  }
});
