import {
  ANY,
  ByteWriter,
  Chunk,
  DecodedCells,
  isNonFinite,
  RawCells,
  sourceBatch,
  sourceField,
  TEXT,
  textOf,
} from '@faucet/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ColumnWriter } from '../../files/src/bytes/column-writer.ts';
import { csvEncoding } from '../../files/src/formats/csv/cells/encoding.ts';
import { JSON_ENCODING } from '../../files/src/formats/json/encoding.ts';
import { pageCodec } from '../../files/src/formats/parquet/codecs.ts';
import { parseTypeName } from '../../files/src/formats/parquet/column-type.ts';
import { readParquet } from '../../files/src/formats/parquet/read/read-file.ts';
import { unpackRuns } from '../../files/src/formats/parquet/read/runs.ts';
import { layoutOf } from '../../files/src/formats/parquet/write/elements.ts';
import { FileWriter } from '../../files/src/formats/parquet/write/file-writer.ts';
import { LeafChunk } from '../../files/src/formats/parquet/write/leaf-chunk.ts';
import { rawRuns } from '../../files/src/formats/parquet/write/raw-runs.ts';
import { RowGroupBuilder } from '../../files/src/formats/parquet/write/row-group.ts';
import { Kernels } from '../../files/src/kernels/instance.ts';

// Raw cells go to and from pages with no value made. These hold that equal to the way by value.

const sample = (arbitrary, numRuns = 600) => fc.sample(arbitrary, numRuns);
// A process starts them only after some thousands of rows.
Kernels.get();
const codec = await pageCodec('snappy');

const NUMBERS = [
  'int8',
  'uint8',
  'int32',
  'uint32',
  'int64',
  'uint64',
  'decimal(4,4)',
  'decimal(9,2)',
  'decimal(18,0)',
  'decimal(18,11)',
  'decimal(19,3)',
  'decimal(38,18)',
  'decimal(76,40)',
];
const MOMENTS = [
  'date',
  'timestamp(3)',
  'timestamp(9)',
  'timestamptz(3)',
  'timestamptz(6)',
  'timestamptz(9)',
];

/** Of every size, and most often next to where a carry or a limit is. */
const wholes = fc
  .tuple(
    fc.oneof(
      fc.nat(66).chain((bits) => fc.bigInt(0n, 2n ** BigInt(bits))),
      fc.nat(66).map((bits) => 2n ** BigInt(bits)),
      fc.tuple(fc.nat(20), fc.bigInt(1n, 9n)).map(([power, digit]) => digit * 10n ** BigInt(power)),
      fc
        .tuple(fc.bigInt(0n, 3_000_000n), fc.constantFrom(3n, 6n, 9n))
        .map(([days, digits]) => days * 86_400n * 10n ** digits),
    ),
    fc.bigInt(-1n, 1n),
    fc.constantFrom(1n, -1n),
  )
  .map(([size, step, sign]) => sign * size + step);

const numberTexts = fc.oneof(
  wholes.map(String),
  fc
    .tuple(wholes, fc.integer({ min: 1, max: 19 }))
    .map(([whole, scale]) =>
      String(whole).replace(/\d+/, (digits) =>
        digits.padStart(scale + 1, '0').replace(new RegExp(`\\d{${scale}}$`), '.$&'),
      ),
    ),
  fc.double().map(String),
  fc
    .tuple(fc.double({ min: -1e6, max: 1e6, noNaN: true }), fc.nat(999_983), fc.integer({ min: 15, max: 18 }))
    .chain(([near, part, digits]) =>
      fc.constantFrom(String(near + part / 7), (near + part / 7).toPrecision(digits)),
    ),
  fc.constantFrom(
    '-0',
    '-0.0',
    '007',
    '+1',
    '.5',
    '5.',
    '-',
    '.',
    '-.',
    '1.2.3',
    '1e2',
    '0x1F',
    '0.10000000000000001',
  ),
);

const momentTexts = fc
  .tuple(
    fc
      .oneof(fc.integer({ min: -719_528, max: 2_932_896 }), fc.integer({ min: -107_000, max: 107_000 }))
      .map((days) => new Date(days * 86_400_000).toISOString().slice(0, 10)),
    fc.constantFrom('', '', '', '', '1900-02-29', '2000-02-29', '2025-04-31', '2025-00-01', '2262-04-12'),
    fc.constantFrom('T', ' '),
    fc.constantFrom('00:00:00', '23:59:59', '12:34:56', '01:02:03', '23:59:60', '24:00:00', '12:30'),
    fc.constantFrom('', '', '.5', '.001', '.999999', '.123456789', '.1000000000', '.'),
    fc.constantFrom('', '', 'Z', '+00', '-00:00', '+05:30', '-08', '-03:30', '+0100', '+24', '+01:60'),
  )
  .chain(([day, odd, ...time]) =>
    fc.constantFrom(odd || day, (odd || day) + time.join(''), day + time.join('')),
  );

/** The texts, and each again with one character changed. */
function withSlips(texts) {
  const slips = sample(
    fc.tuple(fc.nat(), fc.constantFrom('', ' ', '0', '9', ':', '/', '-', '.', 'é')),
    texts.length,
  );
  return texts.flatMap((text, index) => {
    const at = slips[index][0] % (text.length || 1);
    return [text, text.slice(0, at) + slips[index][1] + text.slice(at + 1)];
  });
}

const WORDS = [
  'true',
  'false',
  'TRUE',
  'False',
  't',
  'f',
  'T',
  '1',
  '0',
  '2',
  'yes',
  'null',
  '',
  'a"b',
  'a\nb',
];

function rawCells(texts, encoding) {
  const bounds = new Int32Array(2 * texts.length);
  let at = 0;
  for (const [row, text] of texts.entries()) {
    bounds.set([at, at + Buffer.byteLength(text)], 2 * row);
    at += Buffer.byteLength(text) + 1;
  }
  return new RawCells(new Chunk([Buffer.from(texts.join(','))]), bounds, encoding);
}

const asCsv = (text, row) => (row % 7 === 0 || /["\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
const asJson = (text, row) =>
  row % 5 > 0 && /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?)$/.test(text)
    ? text
    : JSON.stringify(text);

test.each([
  ...[...NUMBERS, 'float', 'double', 'inferred double'].map((name) => [name, numberTexts]),
  ...MOMENTS.map((name) => [name, momentTexts]),
  ['boolean', fc.constantFrom(...WORDS)],
  ['uuid', fc.uuid().chain((text) => fc.constantFrom(text, text.toUpperCase(), text.replace('-', 'a')))],
  [
    'string',
    fc.string({ unit: fc.constantFrom('"', '"', 'a', 'é', ',', 'abcdefg'), maxLength: 30, size: 'max' }),
  ],
])('raw cells make the same %s pages as their values', (name, arbitrary) => {
  const type = parseTypeName(name) ?? { kind: 'double', isInferred: true };
  const texts = withSlips([...sample(arbitrary, 400), ...WORDS]);
  const columns = [
    { field: sourceField('a', TEXT), cells: rawCells(texts.map(asCsv), csvEncoding(0x22, [''])) },
    {
      field: sourceField('a', TEXT),
      cells: rawCells(
        texts.map((text, row) => asCsv(text, row) + (row % 11 === 0 ? 'x' : '')),
        csvEncoding(0x22, ['0', 'true']),
      ),
    },
    { field: sourceField('a', ANY), cells: rawCells(texts.map(asJson), JSON_ENCODING) },
  ];
  for (const column of columns) {
    const run = rawRuns(column, type, true, new ByteWriter());
    expect(texts.some((_, row) => run(row) > row)).toBe(true);
    for (const isChosen of [true, false]) {
      const written = (cells) => {
        const group = new RowGroupBuilder([{ name: 'a', type, isChosen }], 'null', codec);
        const adjusted = group.add(
          sourceBatch([{ ...column, cells }], { numbers: texts.map((_, row) => row + 1) }),
        );
        const [{ pages, meta }] = group.finish().chunks;
        return { adjusted, meta, pages: Buffer.concat(pages).toString('hex') };
      };
      expect(written(column.cells)).toEqual(
        written(new DecodedCells(texts.map((_, row) => column.cells.at(row)))),
      );
    }
  }
});

function storedAs({ type, type_length }, value) {
  if (type === 'BOOLEAN') return Buffer.of(Number(value & 1n));
  if (type === 'BYTE_ARRAY')
    return Buffer.concat([storedAs({ type: 'INT32' }, BigInt(Buffer.byteLength(value))), Buffer.from(value)]);
  if (type === 'FLOAT' || type === 'DOUBLE')
    return new Uint8Array((type === 'FLOAT' ? Float32Array : Float64Array).of(value).buffer);
  const width = type_length ?? (type === 'INT32' ? 4 : 8);
  const bytes = Buffer.from(
    BigInt.asUintN(8 * width, value)
      .toString(16)
      .padStart(2 * width, '0'),
    'hex',
  );
  return type_length === undefined ? bytes.reverse() : bytes;
}

function leafOf(path, layout, values) {
  const leaf = new LeafChunk({ path, definition: 1, repetition: 0 }, layout);
  for (const [row, value] of values.entries()) {
    leaf.addEntry(value === null ? 0 : 1, 0);
    for (const byte of value === null ? [] : storedAs(layout, value)) leaf.values.byte(byte);
    if (row % 97 === 0) leaf.closePage(codec);
  }
  return leaf.finish(codec);
}

const texts = fc.oneof(fc.string({ unit: 'grapheme' }), fc.string({ minLength: 128, maxLength: 300 }));

/** Powers of two and ten with their neighbours, ties between two spellings, and any digits at any size. */
const floats = [
  ...Array.from({ length: 90 }, (_, step) => [2 ** (step - 30), 10 ** (step - 45)])
    .flat()
    .flatMap((power) =>
      [1, -1, 1 + 2 ** -52, 1 - 2 ** -53, 1 + 2 ** -23, 1 - 2 ** -24].map((near) => power * near),
    ),
  ...[0, -0, 2_097_152.25, 1_048_576.75, 2 ** 50 + 0.25, 2 ** 50 + 0.75, 2 ** 49 + 0.125, 0.1, 0.3, 1200],
  ...sample(fc.tuple(fc.noBias(fc.maxSafeInteger()), fc.nat(80), fc.nat(6)), 2000).flatMap(
    ([whole, power, digits]) => [whole / 2 ** power, Number((whole / 2 ** power).toFixed(digits))],
  ),
];

test.each([...NUMBERS, ...MOMENTS, 'boolean', 'string', 'uuid', 'float', 'double'])(
  'a %s column is read as it is inside a struct, which goes by value',
  async (name) => {
    const layout = { ...layoutOf(parseTypeName(name)), repetition_type: 'OPTIONAL' };
    const ends =
      name === 'string' ? [] : [2n ** 31n - 1n, 1n - 2n ** 31n, 2n ** 63n - 1n, 1n - 2n ** 63n, -(2n ** 63n)];
    const isFloat = name === 'float' || name === 'double';
    const values = isFloat
      ? [null, ...floats, Number.NaN, -Infinity]
      : [null, ...ends, ...sample(fc.option(name === 'string' ? texts : wholes))];
    const parts = [];
    const file = new FileWriter(async (bytes) => void parts.push(bytes));
    await file.addGroup({
      rows: values.length,
      chunks: [leafOf(['a'], layout, values), leafOf(['b', 'a'], layout, values)],
    });
    await file.end([
      { name: 'root', num_children: 2 },
      { name: 'a', ...layout },
      { name: 'b', repetition_type: 'REQUIRED', num_children: 1 },
      { name: 'a', ...layout },
    ]);
    const bytes = Buffer.concat(parts);
    const input = {
      name: 'a.parquet',
      size: bytes.length,
      read: async (start, end) => bytes.subarray(start, end),
    };
    const [read, copied, expected] = [[], [], []];
    const out = new ByteWriter();
    for await (const { columns, rowCount } of readParquet(
      input,
      { concurrency: 1, batch_size: 150 },
      new AbortController().signal,
    )) {
      const [flat, nested] = columns.map(({ cells }) => cells);
      const writer = new ColumnWriter(flat, 'text', (to, value) => to.text(textOf(value)));
      for (let row = 0; row < rowCount; row++) {
        writer.write(out, row);
        copied.push(out.drain().toString());
        // A batch with NaN or an infinity goes by value.
        read.push((flat instanceof RawCells || (isFloat && flat.values().some(isNonFinite))) && flat.at(row));
        expected.push(nested.at(row).get('a'));
      }
    }
    expect(read).toHaveLength(values.length);
    expect(read).toEqual(expected);
    expect(copied).toEqual(expected.map(textOf));
  },
);

test.each([
  ['int64', wholes.map((whole) => BigInt.asIntN(64, whole))],
  ['uint64', wholes.map((whole) => BigInt.asUintN(64, whole))],
  ['decimal(22,2)', wholes],
  ['string', fc.string({ unit: fc.constantFrom('a', 'b', 'é', '\0') })],
])('the bounds of a chunk of %s are its least and greatest values', (name, arbitrary) => {
  for (const values of sample(fc.array(arbitrary, { minLength: 1 }), 100)) {
    const { min_value, max_value } = leafOf(['a'], layoutOf(parseTypeName(name)), values).meta.statistics;
    const sorted = values.toSorted((a, b) => (a < b ? -1 : 1));
    expect([min_value, max_value].map(String)).toEqual([sorted[0], sorted.at(-1)].map(String));
  }
});

test('packed numbers of every width are unpacked', () => {
  for (let width = 1; width <= 32; width++) {
    const numbers = sample(fc.bigInt(0n, 2n ** BigInt(width) - 1n), 24);
    const packed = numbers.reduceRight((all, number) => (all << BigInt(width)) | number, 0n);
    const bytes = Buffer.concat([Buffer.of(7), storedAs({ type_length: 3 * width }, packed).reverse()]);
    expect([...unpackRuns(bytes, width, new Uint32Array(21))]).toEqual(numbers.slice(0, 21).map(Number));
  }
});
