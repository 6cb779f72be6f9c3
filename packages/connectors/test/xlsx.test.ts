import { describe, expect, test } from 'vitest';
import { workbookOf, zipOf } from '../../../test/support/workbooks.ts';
import { readFiles, refusal } from './formats.ts';

const read = async (sheets, keys = {}, extras = {}, reject = undefined) =>
  readFiles({ 'in.xlsx': await workbookOf(sheets, extras) }, keys, reject);
const TABLE = [
  ['id', 'name'],
  [1, 'Ann'],
  [2, 'Bo'],
];
const RECORDS = [
  { id: 1, name: 'Ann' },
  { id: 2, name: 'Bo' },
];
const shared = (index) => ({ attributes: 't="s"', xml: `<v>${index}</v>` });

describe('cells', () => {
  test.each([
    [14, 45_351, '2024-02-29'],
    [14, 59, '1900-02-28'],
    [14, 60, 60],
    [14, 45_351.5, '2024-02-29T12:00:00'],
    [22, 45_351, '2024-02-29T00:00:00'],
    ['[$-409]d\\ mmm\\ yyyy;@', 43_889, '2024-02-29', '<workbookPr date1904="1"/>'],
    ['mm:ss.0', '0.43751157407407409', '10:30:01'],
    [46, 1.5, '36:00:00'],
    ['00000', 501, '00501'],
    ['000\\-00\\-0000', 12_345_678, '012-34-5678'],
    ['0.00" days"', '1.1000000000000001', 1.1],
    ['[Red]#,##0.00_);0.0E+00', '1E-3', 0.001],
    ['General', 7, 7],
    ['0%', 0.25, 0.25],
  ])('the format %j makes %j into %j', async (format, number, expected, properties = '') => {
    const cell = { attributes: 's="1"', xml: `<v>${number}</v>` };
    expect((await read({ S: [['v'], [cell]] }, {}, { formats: [format], properties })).records).toEqual([
      { v: expected },
    ]);
  });

  test('text has its runs and escapes, and no phonetic guide', async () => {
    const strings = [
      '<x:r><x:t>a &amp; </x:t></x:r><x:r><x:rPr><x:b/></x:rPr><x:t>"東京"</x:t></x:r><x:rPh><x:t>トウキョウ</x:t></x:rPh>',
      '<x:t>x\r\ny_x000D__x005F_x0041_&#x1F600;<![CDATA[<&amp;>]]>\\</x:t>',
    ];
    const { records } = await read({ S: [['v'], [shared(0)], [shared(1)]] }, {}, { strings });
    expect(records).toEqual([{ v: 'a & "東京"' }, { v: 'x\ny\r_x0041_😀<&amp;>\\' }]);
  });

  test('many rows keep their text, and a last one widens its column', async () => {
    const strings = Array.from({ length: 9000 }, (_, index) => `<x:t>é😀東${index}</x:t>`);
    const rows = strings.map((_, index) => [index, shared(index), index === 8999 ? 'A1' : index]);
    const { records, kinds } = await read(
      { S: [['id', 'text', 'code'], ...rows] },
      { infer_types: true },
      { strings },
    );
    expect(kinds).toEqual({ id: 'integer', text: 'text', code: 'text' });
    expect(records).toEqual(rows.map(([id, , code]) => ({ id, text: `é😀東${id}`, code: String(code) })));
  });

  test('formulas give their saved values, and errors their text', async () => {
    const row = [
      { xml: '<f>1+1</f><v>2</v>' },
      { attributes: 't="str"', xml: '<f>""</f><v></v>' },
      { attributes: 't="b"', xml: '<f>TRUE</f><v>1</v>' },
      { attributes: 't="e"', xml: '<f>NA()</f><v>#N/A</v>' },
    ];
    const sheets = { S: [['a', 'b', 'c', 'd'], row] };
    expect(await read(sheets)).toMatchObject({
      records: [{ a: 2, b: null, c: true, d: '#N/A' }],
      warnings: [expect.stringContaining('null_values')],
    });
    expect((await read(sheets, { excel: { null_values: ['#N/A'] } })).records[0].d).toBe(null);
  });

  test('a formula with no saved value fails its row', async () => {
    const sheets = { S: [...TABLE, [3, { xml: '<f>A1</f><v/>' }]] };
    await expect(read(sheets)).rejects.toMatchObject(
      refusal('row 4, column "name": the formula has no saved', 'save it'),
    );
    const rejected = [];
    const { records } = await read(sheets, { infer_types: true }, {}, (_, text) => rejected.push(text));
    expect([records, rejected]).toEqual([RECORDS, ['["3"]']]);
  });
});

describe('the table', () => {
  test.each([
    ['a merged title', { rows: [['Orders', null], ...TABLE], merges: ['A1:B1'] }],
    [
      'empty rows and columns',
      [[], [null, 'Orders'], [], ...TABLE.flatMap(([a, b]) => [[null, a, null, b, null], []])],
    ],
    ['a total and a note', [...TABLE, ['Total', 3], [], ['For information only.']]],
    ['what its keys say', [['a', 'b'], ...TABLE, [9, 'x']], { skip_rows: 1, skip_footer: 1 }],
  ])('is found despite %s', async (_, sheet, excel = {}) => {
    expect((await read({ S: sheet }, { excel })).records).toEqual(RECORDS);
  });

  test('merged headings name their columns, and a merged cell belongs to each of its rows', async () => {
    const rows = [
      ['Region', 'Sales', null],
      [null, 2023, 2024],
      ['North', 1, 2],
      [null, 3, 4],
      [null, 5, 6],
    ];
    const sheets = { S: { rows, merges: ['A1:A2', 'B1:C1', 'A3:A4'] } };
    const { records } = await read(sheets);
    expect(records[1]).toEqual({ Region: 'North', 'Sales 2023': 3, 'Sales 2024': 4 });
    expect(records.map(({ Region }) => Region)).toEqual(['North', 'North', null]);
    expect((await read(sheets, { excel: { merged_cells: 'first' } })).records[1].Region).toBe(null);
  });

  test('a total under names fails, for it may be one of them', async () => {
    const rows = [
      ['region', 'qty'],
      ['North', 1],
      ['Total', 1],
    ];
    await expect(read({ S: rows })).rejects.toThrow('row 3: the rest of the file may be records');
  });

  test('a value in a column with no name is kept', async () => {
    expect((await read({ S: [...TABLE, [3, 'Cy', 'check']] })).records[2]).toEqual({
      id: 3,
      name: 'Cy',
      column_2: 'check',
    });
  });

  test('a header that may have two rows fails', async () => {
    const rows = [
      ['Who', null, 'What'],
      ['id', 'name', 'sku'],
      [1, 'x', 'y'],
    ];
    await expect(read({ S: rows })).rejects.toMatchObject(refusal('row 1', 'skip_rows'));
  });
});

describe('the workbook', () => {
  test('several sheets with data need a name', async () => {
    const sheets = { Empty: [[null]], Old: [['x'], [1]], Orders: TABLE };
    await expect(read(sheets)).rejects.toMatchObject(refusal('"Old", "Orders"', 'excel.sheet'));
    await expect(read(sheets, { excel: { sheet: 'Order' } })).rejects.toMatchObject(
      refusal('no sheet', '"Orders"'),
    );
    for (const sheet of ['orders', 2])
      expect((await read(sheets, { excel: { sheet } })).records).toEqual(RECORDS);
    expect((await read({ ...sheets, Old: { rows: sheets.Old, state: 'hidden' } })).records).toEqual(RECORDS);
  });

  test('what is no workbook is named', async () => {
    const whole = await workbookOf({ S: TABLE });
    for (const [bytes, message] of [
      ['id,name\n', 'not an xlsx workbook'],
      [Buffer.from('d0cf11e0', 'hex'), 'old .xls'],
      [whole.subarray(0, -30), 'damaged'],
    ])
      await expect(readFiles({ 'in.xlsx': bytes })).rejects.toMatchObject({
        code: 'BAD_INPUT',
        message: expect.stringContaining(message),
      });
  });

  test('a zip is read as a folder, and its checksums count', async () => {
    const files = {
      'b.xlsx': await workbookOf({ S: TABLE }),
      'a.csv': 'id,name\n0,Al',
      'README.txt': 'Hi',
      '__MACOSX/._a.csv': '\0',
    };
    const zip = await zipOf(files);
    expect((await readFiles({ 'in.zip': zip }, { infer_types: true })).records).toEqual([
      { id: 0, name: 'Al' },
      ...RECORDS,
    ]);
    zip[zip.lastIndexOf('a.csv', zip.lastIndexOf('README')) - 30] ^= 1;
    await expect(readFiles({ 'in.zip': zip })).rejects.toMatchObject({
      message: expect.stringContaining('in.zip: a.csv is damaged'),
    });
  });
});
