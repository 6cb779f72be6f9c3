// The kernels change nothing but the time. Batches of a few rows go without them, so those give the right answers here.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { ByteWriter, DecodedCells, sourceField, TEXT } from '@faucet/core';
import fc from 'fast-check';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { COMPILED_KERNELS, compiledKernels } from '../../../scripts/kernels.ts';
import { recordsOf } from '../../../test/support/batches.ts';
import { scanBatches } from '../../files/src/bytes/scan-batches.ts';
import { OrdinaryRows } from '../../files/src/formats/csv/cells/ordinary-rows.ts';
import { CsvScanner } from '../../files/src/formats/csv/scanner.ts';
import { JSON_LINES } from '../../files/src/formats/json/encoder.ts';
import { JsonLinesScanner } from '../../files/src/formats/json/lines-scanner.ts';
import { InferredTable } from '../../files/src/inference/inferred-table.ts';
import { FEWEST_KERNEL_ROWS, Kernels } from '../../files/src/kernels/instance.ts';
import { apply } from '../../transforms/test/support.ts';
import { awkwardText, decoded, LIMITS, scanAll } from './scanning.ts';

const CSV = { ...LIMITS, quote: 34, has_headers: true, null_values: [], repeated_header: 'skip' };
const WITHOUT_KERNELS = { batch_size: FEWEST_KERNEL_ROWS - 1 };

const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
const mostly = (usual, ...rare) =>
  fc.oneof(
    { arbitrary: usual, weight: 40 * rare.length },
    ...rare.map((each) => ({ arbitrary: each, weight: 1 })),
  );
const many = (item) => fc.array(item, { minLength: 20, maxLength: 90 });
const longText = fc.array(awkwardText(['"', 'abcdefghij']), { maxLength: 6 }).map((parts) => parts.join(''));

function jsonOf(batch) {
  const out = new ByteWriter(1);
  JSON_LINES.encode(batch, out);
  return out.drain().toString();
}

async function csvColumn(cells, overrides) {
  const settings = { ...CSV, delimiter: 44, ...overrides };
  const text = `id,v\n${cells.map((cell, row) => `${row},${cell}\n`).join('')}`;
  return scanAll([Buffer.from(text)], new CsvScanner('in.csv', settings), settings);
}

// A process starts them only after some thousands of rows.
beforeAll(() => void Kernels.get());

it('has the kernels as `npm run generate` compiles them', async () => {
  expect(readFileSync(COMPILED_KERNELS, 'utf8')).toBe(await compiledKernels());
});

describe('splitting CSV', () => {
  const cell = mostly(
    fc.oneof(longText.map(quoted), fc.constantFrom('', 'a', '12.5', 'NULL', 'é😀', 'x'.repeat(70))),
    fc.constantFrom('a\\b', '\x01', '5" pipe', '"a"b', '"a"\\', '\\"a"', '"a" ', 'Total', '"grand total"'),
    fc.constantFrom('"open', 'a\rb'),
  );
  const row = mostly(
    fc.array(cell, { minLength: 3, maxLength: 3 }),
    fc.constantFrom(
      [''],
      ['id', 'name', 'note'],
      ['\ufeffid', 'name', 'note'],
      ['note', '', ''],
      ['', '', ''],
    ),
    fc.array(cell, { minLength: 1, maxLength: 5 }),
  );
  const file = fc.record({
    rows: many(row),
    footer: fc.constantFrom([], [['Total', '', '12']], [[''], ['Exported today', '', '']]),
    delimiter: fc.constantFrom(',', '\t', '|'),
    lineBreak: fc.constantFrom('\n', '\r\n'),
    hasLastBreak: fc.boolean(),
    cut: fc.nat(6000),
    settings: fc.record({
      flexible: fc.boolean(),
      null_values: fc.constantFrom([], [''], ['NULL', 'x'.repeat(70)]),
      max_record_bytes: fc.constantFrom(LIMITS.max_record_bytes, LIMITS.max_record_bytes, 220),
    }),
  });

  async function outcomeOf(chunks, settings) {
    const seen = { json: '', lines: [], said: [] };
    const say = (...words) => seen.said.push(words.join());
    try {
      for await (const batch of scanBatches(chunks, new CsvScanner('in.csv', settings, say, say), settings)) {
        seen.json += jsonOf(batch);
        seen.lines.push(...batch.places.numbers);
      }
      return seen;
    } catch (thrown) {
      return thrown.message;
    }
  }

  it('gives the same records, lines, rejects, warnings and errors', async () => {
    await fc.assert(
      fc.asyncProperty(file, async ({ rows, footer, delimiter, lineBreak, hasLastBreak, cut, settings }) => {
        const lines = [['id', 'name', 'note'], ['1', 'a', 'b'], ...rows, ...footer].map((each) =>
          each.join(delimiter),
        );
        const bytes = Buffer.from(lines.join(lineBreak) + (hasLastBreak ? lineBreak : ''));
        const chunks = [bytes.subarray(0, cut), bytes.subarray(cut)];
        const all = { ...CSV, delimiter: delimiter.charCodeAt(0), ...settings };
        expect(await outcomeOf(chunks, all)).toEqual(await outcomeOf(chunks, { ...all, ...WITHOUT_KERNELS }));
      }),
      { numRuns: 400 },
    );
  });

  it('takes all the ordinary rows of a batch in one call', async () => {
    const split = vi.spyOn(OrdinaryRows.prototype, 'split');
    await csvColumn(Array.from({ length: 500 }, (_, row) => quoted(`a "${row}",\nb`)));
    expect(split.mock.results.map(({ value }) => value)).toEqual([500]);
    split.mockRestore();
  });
});

describe('writing JSON Lines', () => {
  it('writes the cells of JSON as their values would be written', async () => {
    const value = fc.oneof(longText, fc.jsonValue({ maxDepth: 2 }));
    const record = fc.record({ a: value, 'b "é"': value, ['k'.repeat(40)]: value }, { requiredKeys: [] });
    await fc.assert(
      fc.asyncProperty(many(record), fc.constantFrom('', ' ', '\t'), async (records, gap) => {
        const text = records
          .map((each) => `${JSON.stringify(each, null, gap).replaceAll('\n', '')}\n`)
          .join('');
        for (const { columns, ...rest } of await scanAll(
          [Buffer.from(text)],
          new JsonLinesScanner('in', LIMITS),
        ))
          expect(jsonOf({ ...rest, columns: [...columns] })).toBe(jsonOf(decoded({ ...rest, columns })));
      }),
    );
  });

  it('puts values of any size among raw cells', async () => {
    const [, batch] = await csvColumn(Array.from({ length: 40 }, () => 'y'.repeat(9000)));
    const sizes = [0, 100, 5000, 300_000, 5_000_000];
    const values = Array.from({ length: 40 }, (_, row) =>
      row in sizes ? 'é'.repeat(sizes[row]) : row % 2 ? null : undefined,
    );
    const wider = {
      ...batch,
      columns: [{ field: sourceField('x', TEXT), cells: new DecodedCells(values) }, ...batch.columns],
    };
    expect(jsonOf(wider) === jsonOf(decoded(wider))).toBe(true);
  });
});

describe('inference', () => {
  const two = (most) => fc.nat(most).map((number) => String(number).padStart(2, '0'));
  const joined = (...parts) =>
    fc
      .tuple(...parts.map((part) => (Array.isArray(part) ? fc.constantFrom(...part) : part)))
      .map((all) => all.join(''));
  const date = joined(['2024', '2023', '0000', '0001', '9999'], ['-'], two(13), ['-'], two(32));
  const time = joined(
    ['2024-01-31', '0001-01-01'],
    ['T', ' ', '_'],
    two(24),
    [':59', ':60'],
    [':07', ':60', ''],
    ['', '.5', '.123456', '.1234567', '.'],
    ['', 'Z', 'z', '+01', '-15:59', '+16', '+01:60', '+0130', '+1', '+01:3x', '+01 '],
  );
  const number = joined(
    ['', '', '-', '+'],
    ['0', '7', '07', '123', '1234', '', '123456789012345'],
    ['', '.5', '.50', '.123', '.', '.1.1', 'e5'],
  );
  const others = fc.constantFrom(
    'true',
    'TRUE',
    'True',
    'tRue',
    'false',
    'FALSE',
    'False',
    'fALSE',
    'Falsey',
    '',
    '"',
    'NULL',
  );
  const usual = ['123', '123.45', 'true', '2024-01-31', '2024-01-31T10:00:00', '2024-01-31 10:00:00+00'];

  it('finds the same of a column, whatever its last cell is', async () => {
    const like = usual.map((first, index) =>
      fc.tuple(fc.constant(first), fc.oneof([number, number, others, date, time, time][index], others)),
    );
    await fc.assert(
      fc.asyncProperty(
        fc.oneof(...like),
        fc.boolean(),
        fc.constantFrom([], ['NULL']),
        async ([first, last], isQuoted, null_values) => {
          const cells = [...Array(39).fill(first), isQuoted || last === '"' ? quoted(last) : last];
          const findingsWith = async (limits) => {
            const table = new InferredTable();
            for (const batch of await csvColumn(cells, { ...limits, null_values })) table.add(batch);
            return table.findings;
          };
          expect(await findingsWith({ batch_size: 20 })).toEqual(await findingsWith(WITHOUT_KERNELS));
        },
      ),
      { numRuns: 1500 },
    );
  });
});

describe('transforms on raw cells', () => {
  const cells = many(
    fc.oneof(
      longText.map(quoted),
      fc.nat(200).map((length) => 'z'.repeat(length)),
      fc.constantFrom('', 'a', '"a"'),
    ),
  );

  it("hash gives Node's SHA-256 for every length of text", async () => {
    const before = Kernels.get().bytes.subarray(0, 2048).toString('hex');
    await fc.assert(
      fc.asyncProperty(cells, fc.constantFrom('', 'sälz', 's'.repeat(55)), async (given, salt) => {
        const [, batch] = await csvColumn(given, { null_values: [''] });
        const hashed = await apply('hash', { fields: ['v'], ...(salt && { salt }) }, batch);
        const expected = recordsOf(batch).map(({ id, v }) => ({
          id,
          v:
            v === null
              ? v
              : createHash('sha256')
                  .update(salt + v)
                  .digest('hex'),
        }));
        expect(recordsOf(hashed)).toEqual(expected);
        expect(jsonOf(hashed)).toBe(expected.map((each) => `${JSON.stringify(each)}\n`).join(''));
      }),
    );
    expect(Kernels.get().bytes.subarray(0, 2048).toString('hex')).not.toBe(before);
  });

  it('filter keeps the rows that it keeps by value', async () => {
    const operands = fc.array(fc.constantFrom('a', '', 'z', '"', 'é'), { minLength: 1 });
    await fc.assert(
      fc.asyncProperty(cells, operands, fc.constantFrom('in', 'not_in'), async (given, value, op) => {
        const [, batch] = await csvColumn(given, { null_values: ['', 'z'] });
        const kept = async (input) => recordsOf(await apply('filter', { path: 'v', op, value }, input));
        expect(await kept(batch)).toEqual(await kept(decoded(batch)));
      }),
    );
  });
});
