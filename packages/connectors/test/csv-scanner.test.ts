import { gzipSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { asUtf8 } from '../../files/src/bytes/text-encoding.ts';
import { CsvScanner } from '../../files/src/formats/csv/scanner.ts';
import { awkwardText, decoded, everyChunking, LIMITS, linesOf, scanAll, written } from './scanning.ts';

const DEFAULTS = {
  ...LIMITS,
  delimiter: undefined,
  quote: 34,
  has_headers: true,
  flexible: false,
  trim: false,
  skip_rows: undefined,
  null_values: [],
};

function scan(chunks, overrides = {}) {
  const settings = { ...DEFAULTS, ...overrides };
  return scanAll(asUtf8(chunks, settings.encoding ?? 'utf-8'), new CsvScanner('in.csv', settings), settings);
}
const read = async (text, overrides) =>
  linesOf(await scan([Buffer.from(text)], overrides)).map((line) => JSON.parse(line));
const failure = (text, overrides) =>
  read(text, overrides).then(
    () => expect.unreachable(),
    (error) => error,
  );
const cellsOf = (batches) => linesOf(batches).map((line) => Object.values(JSON.parse(line)));

const REFERENCE = {
  relax_quotes: true,
  relax_column_count: true,
  skip_empty_lines: true,
  record_delimiter: ['\r\n', '\n', '\r'],
};
const HEADERLESS = { has_headers: false, flexible: true };

describe('against csv-parse', () => {
  it('reads well-formed files alike, at every chunk boundary', async () => {
    const file = fc.record({
      rows: fc.array(fc.array(fc.tuple(awkwardText(), fc.boolean()), { minLength: 3, maxLength: 3 }), {
        minLength: 1,
        maxLength: 4,
      }),
      delimiter: fc.constantFrom(',', ';', '\t', '|'),
      lineBreak: fc.constantFrom('\n', '\r\n', '\r', '\n\n'),
      hasBom: fc.boolean(),
      hasLastBreak: fc.boolean(),
      batch_size: fc.constantFrom(0, 1, 2, 1000),
    });
    await fc.assert(
      fc.asyncProperty(file, async ({ rows, delimiter, lineBreak, hasBom, hasLastBreak, batch_size }) => {
        const cell = ([text, isQuoted]) =>
          isQuoted || /^\s*$|[,;|\t"\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
        const lines = [['x', 'y', 'z'], ...rows.map((row) => row.map(cell))].map((cells) =>
          cells.join(delimiter),
        );
        const bytes = Buffer.from(
          (hasBom ? '\ufeff' : '') + lines.join(lineBreak) + (hasLastBreak ? lineBreak : ''),
        );
        const expected = parse(bytes, { ...REFERENCE, delimiter, bom: true, columns: true }).map((each) =>
          JSON.stringify(each),
        );
        expect(expected).toHaveLength(rows.length);
        for (const chunks of everyChunking(bytes))
          expect(linesOf(await scan(chunks, { batch_size }))).toEqual(expected);
      }),
      { numRuns: 80 },
    );
  });

  it('trims alike, at every chunk boundary', async () => {
    const padding = fc.constantFrom('', ' ', ' \t');
    const text = fc.oneof(
      awkwardText().map((each) => `"${each.replaceAll('"', '""')}"`),
      fc.constantFrom('', 'a b', 'é'),
    );
    const cell = fc.tuple(padding, text, padding).map((parts) => parts.join(''));
    const rows = fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 3 });
    await fc.assert(
      fc.asyncProperty(rows, async (given) => {
        const bytes = Buffer.from(given.join('\n'));
        const expected = parse(bytes, { trim: true });
        for (const chunks of everyChunking(bytes))
          expect(cellsOf(await scan(chunks, { ...HEADERLESS, delimiter: 44, trim: true }))).toEqual(expected);
      }),
    );
  });

  it('reads any mix of quotes and breaks alike, or refuses a quote that swallows lines', async () => {
    const noise = fc.string({ unit: fc.constantFrom(...'aab,,,""\n\r', 'é'), maxLength: 16 });
    await fc.assert(
      fc.asyncProperty(noise, async (text) => {
        let expected = 'refused';
        try {
          expected = parse(text, REFERENCE);
        } catch {}
        for (const chunks of everyChunking(Buffer.from(text))) {
          const got = await scan(chunks, { ...HEADERLESS, delimiter: 44 }).then(
            cellsOf,
            (error) => error.message,
          );
          if (/runs into the lines after it/.test(got)) expect(text).toMatch(/"[^"]*\n.*"[^,\r\n"]/s);
          else expect(/is never closed/.test(got) ? 'refused' : got).toEqual(expected);
        }
      }),
      { numRuns: 1000 },
    );
  });

  it('copies raw cells exactly as it would write their values, in CSV that csv-parse reads back', async () => {
    const cell = fc.oneof(
      awkwardText().map((text) => `"${text.replaceAll('"', '""')}"`),
      fc.constantFrom('', 'NULL', '"NULL"', 'a"b', '"a"b', '"a"b"', '\\'),
    );
    await fc.assert(
      fc.asyncProperty(fc.array(cell, { minLength: 2, maxLength: 5 }), async (cells) => {
        const [, batch] = await scan([Buffer.from(cells.join(','))], {
          ...HEADERLESS,
          delimiter: 44,
          null_values: ['NULL'],
        });
        expect(written(batch)).toEqual(written(decoded(batch)));
        expect(parse(written(batch).csv)).toEqual([cellsOf([batch])[0].map((value) => value ?? '')]);
      }),
      { numRuns: 500 },
    );
  });
});

describe('files as people save them', () => {
  const CLEAN = [{ sku: 'Ä', qty: '1' }];

  it.each([
    ['a BOM and CRLF', '\ufeffsku,qty\r\nÄ,1\r\n'],
    ['blank lines, some with spaces', '\n  \nsku,qty\n\n \t\nÄ,1\n\n'],
    ["Excel's sep line", 'sep=;\r\nsku;qty\r\nÄ;1'],
    ['quoted headers', '"sku"|"qty"\nÄ|1'],
    ['UTF-16LE with a BOM', Buffer.from('\ufeffsku\tqty\r\nÄ\t1\r\n', 'utf16le')],
    ['UTF-16BE with a BOM', Buffer.from('\ufeffsku\tqty\r\nÄ\t1\r\n', 'utf16le').swap16()],
    ['a named encoding', Buffer.from('sku,qty\nÄ,1', 'latin1'), { encoding: 'windows-1252' }],
    ['a BOM that outranks the key', '\ufeffsku,qty\nÄ,1', { encoding: 'windows-1252' }],
    ['padded cells', ' sku , "qty" \r\n "Ä",\t1 ', { trim: true }],
    ['padded cells between tabs', 'sku \t qty\nÄ \t 1', { trim: true }],
    ['a title that is skipped', 'Report "Q1\n\nsku,qty\nÄ,1', { skip_rows: 2 }],
  ])('reads %s', async (_, text, settings) => {
    for (const chunks of everyChunking(Buffer.from(text))) {
      expect(linesOf(await scan(chunks, settings)).map((line) => JSON.parse(line))).toEqual(CLEAN);
    }
  });

  it.each([
    ['a;b\n1;2;3\n 007 ;x', 'line 2: the row has 3 cells, but line 1 has 2', 'flexible'],
    ['a,b\n"1\n2",3\r\n\r\n4\n', 'line 5: the row has 1 cell', 'flexible'],
    ['n,n\n1,2', 'line 1: the header has "n" twice', 'Rename'],
    ['Report\na;b\nx;y', 'line 2: the row has ";", but the header has no delimiter', 'skip_rows'],
    ['Who,,What\nid,name,sku\n1,x,y', 'line 1: column 2 has no name but has a cell below it', 'skip_rows: 1'],
    ['Report,\na,b\nx,y', 'line 1: only the first column has a name', 'skip_rows'],
    ['Report, March\na,b,c\n1,2,3', 'line 2: the row has 3 cells', 'skip_rows'],
    ['# Exported\n# By\na,b\nx,y', 'line 3: the row has 2 cells', 'skip_rows'],
    [gzipSync('a,b\n1,2'), 'line 1: the bytes are not valid text', 'compression: gzip'],
    ['a,b;c\n1,2;3', 'could be the delimiter', 'delimiter'],
    ['a,b\n1,"x\n2,y\n', 'line 2: a quoted cell is never closed', 'quote'],
    ['a,b\n1,"x\n2,"y"\n', 'line 2: a quoted cell runs into the lines after it', 'quote'],
    [Buffer.from('a,b\n1,2\n3,é\n', 'latin1'), 'line 3: the bytes are not valid text', 'encoding'],
    [
      Buffer.from('\ufeffa,b\n1,2\n3,\ud800x\n', 'utf16le'),
      'line 3: the bytes are not valid text',
      'encoding',
    ],
    [Buffer.from('a,b\n1,2\n', 'utf16le'), 'line 1: the header has NUL bytes', 'encoding'],
  ])('refuses %j, naming the line and the cure', async (text, message, cure) => {
    expect(await failure(text)).toMatchObject({
      message: expect.stringContaining(message),
      hint: expect.stringContaining(cure),
    });
  });

  it('keeps spaces, leading zeros, and the order of any names', async () => {
    const batches = await scan([Buffer.from('b;2024;__proto__;\n 007 ;x;y;z')]);
    expect(linesOf(batches)).toEqual(['{"b":" 007 ","2024":"x","__proto__":"y","column_3":"z"}']);
  });

  it('takes only unquoted cells as null', async () => {
    expect(await read('a,b,c,d\n,"",NA,"NA"', { null_values: ['', 'NA'] })).toEqual([
      { a: null, b: '', c: null, d: 'NA' },
    ]);
  });

  it('leaves short rows absent and numbers extra cells when flexible', async () => {
    expect(await read('a,b\n1\n1,2,3\n4,5', { flexible: true })).toEqual([
      { a: '1' },
      { a: '1', b: '2', column_2: '3' },
      { a: '4', b: '5' },
    ]);
  });

  it('declares its fields before any row', async () => {
    const [declared, ...rest] = await scan([Buffer.from('a,b\n')]);
    expect([declared.columns.map(({ field }) => field.name), declared.rowCount, rest]).toEqual([
      ['a', 'b'],
      0,
      [],
    ]);
  });
});

describe('limits', () => {
  it('stops at an unclosed quote without reading on', async () => {
    let chunksRead = 0;
    function* endless() {
      yield Buffer.from('a,b\n1,"');
      for (; ; chunksRead++) yield Buffer.from('2,3\n'.repeat(256));
    }
    await expect(scan(endless(), { max_record_bytes: 10_000 })).rejects.toMatchObject({
      code: 'LIMIT_EXCEEDED',
      message: 'in.csv line 2: the record is over the limit of 10,000 bytes',
    });
    expect(chunksRead).toBeLessThan(12);
  });

  it('refuses more than 10,000 columns', async () => {
    const header = Array.from({ length: 10_001 }, (_, index) => `c${index}`).join(',');
    expect((await failure(header)).message).toContain('10,000 columns');
  });
});
