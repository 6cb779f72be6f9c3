// Files pass between faucet and openpyxl, XlsxWriter, fastavro, pyarrow and DuckDB.
import { describe, expect, test } from 'vitest';
import { pipeline, project, use } from '../support/cli.ts';
import { move, moveAll } from '../support/in-process.ts';
import { usePython } from '../support/parquet-peers.ts';

const arrow = usePython();
const python = usePython(
  'formats',
  `import fastavro, json, openpyxl, uuid, xlsxwriter
from datetime import *
from decimal import Decimal
def show(value): print(json.dumps(value, default=str))
`,
);

const file = (here, name, keys = {}) => use('file', { path: here.path(name), ...keys });
async function linesIn(here, name, keys = {}) {
  await moveAll(file(here, name, keys), file(here, 'read.jsonl', { allow_empty: true }));
  return here.lines('read.jsonl');
}
const errorOf = async (here, name) => (await move(file(here, name), file(here, 'read.jsonl'))).error;

const TYPED = `id,big,amount,paid,day,at,zoned,zip,Note 1
1,9007199254740993,-12.50,true,2024-02-29,2024-02-29T10:00:01.5,2024-02-29T10:00:00+01:00,00501,=1+1
2,,0.01,false,1899-12-31,2024-02-29T10:00:00.000001,,10001," <é😀>\r\n_x0041_"
`;
const typed = (here) => file(here, 'typed.csv', { infer_types: true });

describe('xlsx', () => {
  test('what openpyxl and XlsxWriter write, in both epochs', async () => {
    const here = project();
    python(
      here,
      `head = ['id', 'name', 'day', 'at', 'zip', 'paid']
row = [1, 'Zoë 😀', date(2024, 2, 29), datetime(2024, 2, 29, 10, 0, 1), 501, True]
for is1904 in (False, True):
    book = openpyxl.Workbook()
    if is1904: book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    for each in (['Orders'], [], head, row): book.active.append(each)
    book.active.merge_cells('A1:F1')
    book.active['E4'].number_format = '00000'
    book.create_sheet('Empty')
    book.save(f'o{is1904}.xlsx')
    with xlsxwriter.Workbook(f'x{is1904}.xlsx', {'date_1904': is1904}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 1, head)
        for at, code in enumerate(['0', '@', 'dd/mm/yyyy', 'd mmm yy h:mm AM/PM', '00000', 'General']):
            sheet.write(2, at + 1, row[at], book.add_format({'num_format': code}))
        sheet.write_formula(2, 1, '=2-1', None, 1)
        sheet.write_rich_string(2, 2, 'Zoë', book.add_format({'bold': True}), ' 😀')
book = openpyxl.Workbook()
for each in (['a'], ['=1+1']): book.active.append(each)
book.save('unsaved.xlsx')
with xlsxwriter.Workbook('zeros.xlsx') as book: book.add_worksheet().write_column(0, 0, ['a', '=1+1'])`,
    );
    const line =
      '{"id":1,"name":"Zoë 😀","day":"2024-02-29","at":"2024-02-29T10:00:01","zip":"00501","paid":true}';
    expect(await linesIn(here, '[ox]*.xlsx', { infer_types: true })).toEqual(Array(4).fill(line));
    for (const name of ['unsaved.xlsx', 'zeros.xlsx'])
      expect((await errorOf(here, name)).hint).toContain('save it');
  });

  test('openpyxl finds every value that faucet wrote, and no formula', async () => {
    const here = project(undefined, { 'typed.csv': TYPED });
    here.configure(pipeline(typed(here), file(here, 'out.xlsx', { excel: { sheet: 'A & B' } })));
    await here.run();
    const [kinds, , ...rows] = python(
      here,
      `sheet = openpyxl.load_workbook('out.xlsx')['A & B']
show([cell.data_type for cell in sheet[2]])
for row in sheet.values: show([openpyxl.utils.escape.unescape(cell) if type(cell) is str else cell for cell in row])`,
    );
    expect(kinds.join('')).toBe('nsnbdddss');
    expect(rows).toEqual([
      [
        1,
        '9007199254740993',
        -12.5,
        true,
        '2024-02-29 00:00:00',
        '2024-02-29 10:00:01.500000',
        '2024-02-29 09:00:00',
        '00501',
        '=1+1',
      ],
      [2, null, 0.01, false, '1899-12-31', '2024-02-29T10:00:00.000001', null, '10001', ' <é😀>\r\n_x0041_'],
    ]);
    const back = (await linesIn(here, 'out.xlsx')).map((line) => JSON.parse(line));
    expect([back[0].zoned, back[1]['Note 1']]).toEqual(['2024-02-29T09:00:00Z', rows[1][8]]);
  });

  test('text that no cell holds fails, and leaves no file', async () => {
    const here = project(undefined, { 'in.csv': `a\nx\n${'x'.repeat(32_768)}\n` });
    const { error } = await move(file(here, 'in.csv', { batch_size: 1 }), file(here, 'out.xlsx'));
    expect([error.message, here.list()]).toEqual([expect.stringContaining('32,767 characters'), ['in.csv']]);
  });
});

describe('Avro', () => {
  const logical = (type, logicalType, more = {}) => ({ type, logicalType, ...more });
  /** Each field's schema, its value in Python, and the JSON that faucet must make of that. */
  const FIELDS = {
    least: ['long', '-2**63', '-9223372036854775808'],
    odd: ['long', '2**53 + 1', '9007199254740993'],
    single: ['float', '0.1', '0.1'],
    nan: ['double', "float('nan')", '"NaN"'],
    bytes: ['bytes', "b'\\x00\\xff'", '"AP8="'],
    suit: [{ type: 'enum', name: 'Suit', symbols: ['A', 'B'] }, "'B'", '"B"'],
    money: [logical('bytes', 'decimal', { precision: 38, scale: 2 }), "Decimal('-128.00')", '-128.00'],
    fixed: [
      logical('fixed', 'decimal', { name: 'F', size: 4, precision: 9, scale: 1 }),
      "Decimal('1.5')",
      '1.5',
    ],
    day: [logical('int', 'date'), 'date(1, 1, 1)', '"0001-01-01"'],
    time: [logical('long', 'time-micros'), 'time(1, 2, 3, 4)', '"01:02:03.000004"'],
    at: [logical('long', 'timestamp-millis'), '-1', '"1969-12-31T23:59:59.999Z"'],
    local: [logical('long', 'local-timestamp-micros'), '1', '"1970-01-01T00:00:00.000001"'],
    id: [logical('string', 'uuid'), 'uuid.UUID(int=1)', '"00000000-0000-0000-0000-000000000001"'],
    either: [['null', 'int', 'string'], "'é'", '"é"'],
    lists: [{ type: 'map', values: { type: 'array', items: 'Suit' } }, "{'k': ['A']}", '{"k":["A"]}'],
    chain: [
      { type: 'record', name: 'Link', fields: [{ name: 'next', type: ['null', 'Link'] }] },
      "{'next': {'next': None}}",
      '{"next":{"next":null}}',
    ],
  };
  const fields = Object.entries(FIELDS);
  const LINE = `{${fields.map(([name, [, , json]]) => `"${name}":${json}`)}}`;

  test('what fastavro writes, with each codec, is read exactly and survives being written again', async () => {
    const here = project();
    const schema = {
      type: 'record',
      name: 'a.Row',
      fields: fields.map(([name, [type]]) => ({ name, type })),
    };
    python(
      here,
      `row = {${fields.map(([name, [, value]]) => `'${name}': ${value}`)}}
for codec in ('null', 'deflate', 'snappy', 'zstandard', 'bzip2'):
    with open(codec + '.avro', 'wb') as out: fastavro.writer(out, ${JSON.stringify(schema)}, [row] * 50, codec, sync_interval=500)
open('short.avro', 'wb').write(open('null.avro', 'rb').read()[:-20])`,
    );
    expect(await linesIn(here, '{null,deflate,snappy,zstandard}.avro')).toEqual(Array(200).fill(LINE));
    expect((await errorOf(here, 'bzip2.avro')).code).toBe('NOT_SUPPORTED');
    expect((await errorOf(here, 'short.avro')).detail).toContain('cut short');
    await moveAll(file(here, 'null.avro'), file(here, 'again.avro'));
    expect(await linesIn(here, 'again.avro')).toEqual(Array(50).fill(LINE));
  });

  test.each(['null', 'deflate', 'snappy', 'zstd'])(
    'fastavro reads what faucet wrote with %s',
    async (codec) => {
      const here = project(undefined, { 'typed.csv': TYPED });
      await moveAll(typed(here), file(here, 'out.avro', { avro: { codec } }));
      const script =
        "for row in fastavro.reader(open('out.avro', 'rb')): show([str(each) for each in row.values()])";
      expect(python(here, script)).toEqual([
        [
          '1',
          '9007199254740993',
          '-12.50',
          'True',
          '2024-02-29',
          '2024-02-29 10:00:01.500000',
          '2024-02-29 09:00:00+00:00',
          '00501',
          '=1+1',
        ],
        [
          '2',
          'None',
          '0.01',
          'False',
          '1899-12-31',
          '2024-02-29 10:00:00.000001',
          'None',
          '10001',
          ' <é😀>\r\n_x0041_',
        ],
      ]);
      expect((await linesIn(here, 'out.avro'))[0]).toContain('"Note 1":');
    },
  );
});

describe('DuckDB', () => {
  const NAMES = ['t.csv', 't.tsv.gz', 't.jsonl.zst', 't.json', 't.parquet'];
  const ROWS =
    "select * from (values (1, 12.25, 'a\t\"é\",', date '2024-02-29', true), (2, null, 'b', null, false)) t(id, n, s, d, b)";

  test('and faucet read what the other wrote, in each format', async () => {
    const here = project();
    const options = ['', "(format csv, delimiter '\\t')", '(format json)', '(format json, array true)', ''];
    arrow(
      here,
      NAMES.map((name, at) => `db.sql(r'''copy (${ROWS}) to 'in-${name}' ${options[at]}''')`).join('\n'),
    );
    for (const name of NAMES)
      await moveAll(file(here, `in-${name}`, { infer_types: true }), file(here, `out-${name}`));
    const found = arrow(
      here,
      `for name in ${JSON.stringify(NAMES)}: show(db.sql(f"select id, n::double, s, d, b from 'out-{name}'").fetchall())`,
    );
    expect(found).toEqual(
      NAMES.map(() => [
        [1, 12.25, 'a\t"é",', '2024-02-29', true],
        [2, null, 'b', null, false],
      ]),
    );
  });

  test('reads the files of a run with no rows, as openpyxl and fastavro do', async () => {
    const here = project(undefined, { 'none.jsonl': '' });
    for (const name of ['o.parquet', 'o.json', 'o.xlsx', 'o.avro']) {
      await moveAll(file(here, 'none.jsonl'), file(here, name));
      expect(await linesIn(here, name)).toEqual([]);
    }
    expect(arrow(here, `show(db.sql("from 'o.parquet'").fetchall())`)).toEqual([[]]);
    const script =
      "show(list(openpyxl.load_workbook('o.xlsx').active.values)); show(list(fastavro.reader(open('o.avro', 'rb'))))";
    expect(python(here, script).flat(2).filter(Boolean)).toEqual([]);
  });
});

describe("what a Parquet file's writer notes of its columns", () => {
  test("Arrow's durations keep their units", async () => {
    const here = project();
    arrow(
      here,
      `pq.write_table(pa.table({'n': [90], 's': pa.array([90], pa.duration('s')), 'ms': pa.array([-90_000_500], pa.duration('ms')),
    'list': pa.array([[1, 0]], pa.list_(pa.duration('ns')))}), 'in.parquet')`,
    );
    expect(await linesIn(here, 'in.parquet')).toEqual([
      '{"n":90,"s":"PT1M30S","ms":"PT-25H-0.5S","list":["PT0.000000001S","PT0S"]}',
    ]);
  });

  test("a day in Spark's old calendar is refused, as is an INT96 that overflowed", async () => {
    const here = project();
    arrow(
      here,
      `pq.write_table(pa.table({'d': [date(2024, 1, 1), date(1, 1, 1)]}, metadata={'org.apache.spark.legacyDateTime': ''}), 'old.parquet')
pq.write_table(pa.table({'t': [datetime(1970, 1, 1)]}), 'far.parquet', use_deprecated_int96_timestamps=True, compression='none')
stored = lambda nanos, day: nanos.to_bytes(8, 'little', signed=True) + day.to_bytes(4, 'little', signed=True)
whole = open('far.parquet', 'rb').read()
open('far.parquet', 'wb').write(whole.replace(stored(0, 2440588), stored(-32509551616000, -105862232)))`,
    );
    expect((await errorOf(here, 'old.parquet')).message).toContain('row 2, column "d": the file is in Spark');
    expect((await errorOf(here, 'far.parquet')).message).toContain('out of range');
  });

  test('a column of nulls takes its type from a later file', async () => {
    const here = project();
    arrow(
      here,
      "for name, value in (('a', None), ('b', 'x')): pq.write_table(pa.table({'v': [value]}), name + '.parquet')",
    );
    for (const name of ['out.parquet', 'out.avro']) {
      await moveAll(file(here, '?.parquet'), file(here, name));
      expect(await linesIn(here, name)).toEqual(['{"v":null}', '{"v":"x"}']);
    }
  });
});
