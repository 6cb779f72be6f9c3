import { describe, expect, test } from 'vitest';
import { CsvScanner } from '../../files/src/formats/csv/scanner.ts';
import { readFiles, refusal } from './formats.ts';
import { decoded, everyChunking, LIMITS, linesOf, scanAll, written } from './scanning.ts';

const read = (text, csv = {}) => readFiles({ 'in.csv': text }, { csv });
const rowsOf = async (text, csv) => (await read(text, csv)).records.map(Object.values);
const TABLE = 'id,name,qty\n1,Ann,2\n2,Bo,3\n';
const RECORDS = [
  { id: '1', name: 'Ann', qty: '2' },
  { id: '2', name: 'Bo', qty: '3' },
];

describe('around the table', () => {
  test.each([
    ['a title', `Orders\n${TABLE}`],
    ['a padded title and an empty row', `Orders,,\r\n,,\r\n${TABLE}`],
    ['a title with a comma, over semicolons', `Orders, March\n\n${TABLE.replaceAll(',', ';')}`],
    ['labels with their values', `Statement,,\nAccount:,12345,\nClient:,Acme,\n,,\n${TABLE}`],
    ['empty rows above', `,,\n,,\n${TABLE}`],
    ['a note', `${TABLE}"For information only."\n`],
    ['padded notes', `${TABLE},,\nSource: the ledger,,\nConfidential,,`],
    ["psql's count", `${TABLE}(2 rows)\n`],
    ['a total under ids', `${TABLE}Total,,5\n`],
    ['a total in quotes', `${TABLE}"Total","","5"\n`],
    ['empty rows below', `${TABLE},,\r\n,,\r\n,,\r\n`],
  ])('passes over %s, and says so', async (_, text) => {
    expect(await read(text)).toMatchObject({
      records: RECORDS,
      warnings: [expect.stringContaining('passing over')],
    });
  });

  test.each([
    [`Orders,,\n,,\n${TABLE},,\nFor information only.,,\n,,\n`, undefined],
    [`${TABLE}9,Checked,by\n,,\nthe,audit,team\n,,\n`, 2],
  ])('finds the same table in %j at every chunk boundary', async (text, skip_footer) => {
    const settings = { ...LIMITS, quote: 34, has_headers: true, null_values: [], skip_footer };
    for (const chunks of everyChunking(Buffer.from(text)))
      expect(
        linesOf(await scanAll(chunks, new CsvScanner('in.csv', settings))).map((line) => JSON.parse(line)),
      ).toEqual(RECORDS);
  });

  test.each([
    ['an empty row between records', 'a,b\n1,2\n,\n3,4\n', 3],
    ['a last record with one cell', 'name,qty\nAnn Lee,1\nBo Chan,\n', 2],
    ['a last record whose id is no number', 'id,qty\n1,1\nn/a,\n', 2],
    ["a database's last row of nulls", 'a,b\n1,2\n,\n', 2],
    ['a total under names, when told', 'region,qty\nNorth,1\nTotal,1\n', 2, { skip_footer: 0 }],
    ['a name like a total, between others', 'firm,qty\nBP,1\nTotal,1\nEni,1\n', 3],
    ['only the records over a grand total', 'region,qty\nNorth,1\nGrand Total,1\n', 1],
    ['only the records over a total that stands apart', 'region,qty\nNorth,1\n,\nTotal,1\n', 1],
    ['the first row of a pandas series', ',0\nname,Ann\nage,31\n', 2],
    ['a header with an index column', ',name,city\nx,Ann,Oslo\n', 1],
    [
      'only the records of joined files, when told',
      'a,b\r\n1,2\r\n\ufeffa,b\r\n3,4\r\na,b\r\n',
      2,
      { repeated_header: 'skip' },
    ],
    ['a row like the header, when told', 'a,b\na,b\n', 1, { repeated_header: 'keep' }],
    ['a value like the name of the only column', 'name\nname\n', 1],
    ['empty rows, when told', 'a,b\n1,2\n,\n,\n', 3, { skip_footer: 0 }],
  ])('keeps %s', async (_, text, count, csv = {}) => {
    expect(await rowsOf(text, csv)).toHaveLength(count);
  });

  test.each([
    [`${TABLE}3`, 'line 4: the row has 1 cell', 'skip_footer'],
    ['name,qty\nAnn,1\n,\nBo Chan,\n', 'line 3: the rest of the file may be records', 'skip_footer'],
    ['region,qty\nNorth,1\nTotal,1\n', 'line 3: the rest of the file may be records', 'skip_footer'],
    ['Guests,,\nAl,vegan,late\nBo,,\nCy,,\n', 'only the first column has a name', 'skip_rows'],
    ['a,b\n1,2\na,b\n3,4\n', 'line 3: it repeats the header of line 1', 'repeated_header'],
    ['name\nSmith, John\nDoe, Jane\n', 'the header has no delimiter', 'skip_rows'],
  ])('refuses %j, which could be either', async (text, message, hint) => {
    await expect(read(text)).rejects.toMatchObject(refusal(message, hint));
  });
});

describe('dialects', () => {
  test('the rows settle a header that has two delimiters', async () => {
    expect(await rowsOf('Name;Price, net, EUR\nAnn;1,5\nBo;2\n')).toEqual([
      ['Ann', '1,5'],
      ['Bo', '2'],
    ]);
  });

  test('a backslash before a quote fails, and names the key that reads it', async () => {
    const text = String.raw`id,note,path
1,"say \"hi\" now",C:\new\
2,"a\\b, ""c"" \d","5\""`;
    await expect(read(text)).rejects.toMatchObject(refusal('line 2', 'escape'));
    expect(await rowsOf(text, { escape: '\\' })).toEqual([
      ['1', 'say "hi" now', 'C:\\new\\'],
      ['2', 'a\\b, "c" \\d', '5"'],
    ]);
  });

  test("MySQL's and Postgres's text", async () => {
    const text = '1\ta\\\tb\t\\N\n2\t"x\\\ny\r\\0\t\\\\N\n3\tc\\td\\ne\t\n';
    const csv = { has_headers: false, quote: 'none', escape_sequences: true };
    const { records, batches } = await readFiles({ 'in.tsv': text }, { csv });
    expect(records.map(Object.values)).toEqual([
      ['1', 'a\tb', null],
      ['2', '"x\ny\r\0', '\\N'],
      ['3', 'c\td\ne', ''],
    ]);
    expect([...batches[1].places.numbers]).toEqual([1, 2, 4]);
    expect(written(batches[1])).toEqual(written(decoded(batches[1])));
  });

  test.each([
    ['in.tsv', 'a,x\tb\n1,5\t2\n', { 'a,x': '1,5', b: '2' }],
    ['in.txt', Buffer.from('\ufeffa\tb\r\né\t2\r\n', 'utf16le'), { a: 'é', b: '2' }],
    ['in.json', '{"a":1}\n{"a":2}\n', { a: 1 }],
  ])('%s is known by its extension', async (name, text, first) => {
    expect((await readFiles({ [name]: text })).records[0]).toEqual(first);
  });
});
