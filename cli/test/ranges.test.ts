// Threads change nothing but the time. Here the "threads" run in this one, on copies, so that ranges can be tiny.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { defineSource } from '@faucet/core';
import { fileSource } from '@faucet/files/connector/source.ts';
import { readFormat } from '@faucet/files/formats/all/index.ts';
import { readFooter } from '@faucet/files/formats/parquet/read/footer.ts';
import { readParquet } from '@faucet/files/formats/parquet/read/read-file.ts';
import { transforms as allTransforms } from '@faucet/transforms';
import { statelessTransforms } from '@faucet/transforms/stateless.ts';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { usableCores } from '../../packages/config/src/cores.ts';
import { RunFields } from '../../packages/lineage/src/fields/run-fields.ts';
import { jsonLinesOf } from '../../test/support/batches.ts';
import { use } from '../../test/support/cli.ts';
import { configured, move } from '../../test/support/in-process.ts';
import { scratchFolder } from '../../test/support/scratch.ts';
import { packed } from '../src/threads/messages.ts';
import { rangeWorkerFor } from '../src/worker/job.ts';

const ARRIVAL_BYTES = 160;

/** The `file` source, over a text that arrives in small pieces. */
function sourceOf(name, text, config, arrivalBytes = ARRIVAL_BYTES) {
  const { definition, options } = configured('source', use('file', { path: name, ...config }));
  const bytes = Buffer.from(text);
  const pieces = () =>
    Array.from({ length: Math.ceil(bytes.length / arrivalBytes) }, (_, index) =>
      bytes.subarray(index * arrivalBytes, (index + 1) * arrivalBytes),
    );
  const file = { name, path: name, size: bytes.length, open: async () => Readable.from(pieces()) };
  const location = { uri: name, dataset: { namespace: 'file', name }, list: () => [file] };
  const own = defineSource({
    ...definition,
    createTables: undefined,
    create: (_, { log }) => fileSource(location, readFormat(options, log)),
  });
  return { definition: own, options, create: (context) => own.create(options, context) };
}

function threadsHere(count, tally) {
  const lent = (job) => {
    const worker = rangeWorkerFor(structuredClone(packed(job)));
    let last = Promise.resolve();
    return {
      run(parts, room) {
        last = last.then(async () => {
          const result = await worker.run(structuredClone(parts), room);
          tally[result ? 'done' : 'undone']++;
          if (result?.output.pages) tally.paged++;
          return structuredClone(result);
        });
        return last;
      },
      giveBack() {},
    };
  };
  return {
    takesLightWork: true,
    rangeBytes: 2 * ARRIVAL_BYTES,
    lend: (job) => Array.from({ length: count }, () => lent(job)),
  };
}

/** Its pages depend on which thread made them, but its rows and their statistics do not. */
async function parquetIn(path) {
  const bytes = readFileSync(path);
  const input = { name: path, size: bytes.length, read: async (start, end) => bytes.subarray(start, end) };
  const rows = [];
  for await (const batch of readParquet(input, { concurrency: 1 }, new AbortController().signal))
    rows.push(...jsonLinesOf(batch));
  const chunks = (await readFooter(input)).row_groups.flatMap(({ columns }) => columns);
  return [rows, chunks.map(({ meta_data }) => [meta_data.num_values, meta_data.statistics])];
}

/** All that a user could tell of a run. */
async function outcomeOf(
  folder,
  { name, text, config, arrivalBytes, transforms, sink, hasLetters },
  threads,
) {
  const [out, letters] = [join(folder, `out.${sink}`), join(folder, 'letters.jsonl')];
  for (const path of [out, letters]) rmSync(path, { force: true });
  const fields = new RunFields(3);
  const observer = ({ counts }) => ({
    read: (batch) => fields.read(batch),
    written: (batch, stored) => fields.written(batch, stored),
    needsEveryBatch: () => counts.written < 3,
    ended() {},
  });
  const deadLetters = hasLetters
    ? {
        sink: configured('sink', use('jsonl', { path: letters })),
        include_original_payload: true,
        unmasked: true,
        on_batch_error: 'propagate',
      }
    : undefined;
  const parquet = { schema: { sample_size: 3 }, on_invalid_value: hasLetters ? 'error' : 'null' };
  const options =
    sink === 'parquet' ? { destination: { type: 'local_path', path: out }, ...parquet } : { path: out };
  const result = await move(sourceOf(name, text, config, arrivalBytes), use(sink, options), {
    transforms,
    threads,
    row: { deadLetters },
    observers: [observer],
  });
  const textIn = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : '');
  const lettersWritten = textIn(letters).split('\n').filter(Boolean).map(JSON.parse);
  return {
    error: result.error?.message,
    output: sink === 'parquet' && existsSync(out) ? await parquetIn(out) : textIn(out),
    letters: lettersWritten.map(({ error, payload }) => [error.message, payload]),
    logged: result.logged.filter(({ level }) => level !== 'debug'),
    ...(!result.error && {
      counts: result.counts,
      valuesAdjusted: result.valuesAdjusted,
      fields: [fields.input.fields(), fields.output.fields()],
    }),
  };
}

const mostly = (usual, ...rare) =>
  fc.oneof({ arbitrary: usual, weight: 120 }, ...rare.map((each) => ({ arbitrary: each, weight: 1 })));
const note = mostly(
  fc.constantFrom('plain', 'é😀', '', '=1+1', 'a,b'),
  fc.constant('two\nlines'),
  fc.constant('"quoted"\n7,8,9\n10,11,12\n13,14,15\n'),
);
const amount = mostly(fc.constantFrom('1.50', '12', '-0.10'), fc.constant('007'), fc.constant('123456.789'));
const record = fc.record({ id: fc.nat(999), amount, note });
const records = fc.array(record, { minLength: 80, maxLength: 120 });

const quotedCell = (text) => (/[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
const csvLine = record.map(({ id, amount, note }) => `${id},${amount},${quotedCell(note)}`);
const csvFile = fc
  .record({
    lines: fc.array(mostly(csvLine, fc.constantFrom('', ',,', 'Total,5,', 'a note', '1,2,3,4')), {
      minLength: 120,
      maxLength: 160,
    }),
    lineEnd: fc.constantFrom('\n', '\r\n'),
    footer: fc.constantFrom('', 'Total,99,', 'Exported on Monday'),
    csv: fc.constantFrom({}, {}, { flexible: true }, { skip_footer: 1 }, { null_values: [''] }),
  })
  .map(({ lines, lineEnd, footer, csv }) => ({
    name: 'in.csv',
    text: ['id,amount,note', '1,2.00,x', ...lines, footer].join(lineEnd),
    config: { csv },
  }));

const nested = record.map((each) => ({ ...each, note: [{ id: 1 }, { id: 2 }, { id: each.note }] }));
const jsonRecord = mostly(
  record,
  nested,
  record.map((each) => ({ ...each, late: true })),
  fc.constant({ id: 1 }),
).map((each) => JSON.stringify(each));
const jsonLinesFile = fc
  .array(mostly(jsonRecord, fc.constantFrom('', '{"id":')), { minLength: 60, maxLength: 90 })
  .map((lines) => ({ name: 'in.jsonl', text: lines.join('\n'), config: {} }));
const jsonFile = fc
  .tuple(fc.array(jsonRecord, { minLength: 60, maxLength: 90 }), fc.constantFrom(',', ',\n  '), records)
  .map(([lines, comma, others]) => ({
    name: 'in.json',
    text: `{"data":[${lines.join(comma)}],"others":${JSON.stringify(others.slice(0, 30))}}`,
    config: { json: { records_path: '$.data' } },
  }));

const STEPS = [
  use('cast', { fields: { id: 'int', amount: 'decimal' } }),
  use('filter', { path: 'id', op: 'gt', value: 100, on_mismatch: 'no_match' }),
  use('hash', { fields: ['note'], salt: 'pepper' }),
  use('set', { values: { rate: 0.1, tags: { a: [1] } } }),
  use('rename_field', { fields: { amount: 'total' } }),
];

describe.each([
  ['CSV', csvFile],
  ['JSON Lines', jsonLinesFile],
  ['a JSON array', jsonFile],
])('%s', (_, files) => {
  test('gives the same bytes, letters, errors, counts and fields with threads as without', async () => {
    const folder = scratchFolder();
    const tally = { done: 0, undone: 0, paged: 0 };
    const choices = fc.record({
      transforms: fc.subarray(STEPS),
      sink: fc.constantFrom('jsonl', 'csv', 'parquet'),
      hasLetters: fc.boolean(),
      infer_types: fc.boolean(),
      count: fc.integer({ min: 1, max: 3 }),
    });
    await fc.assert(
      fc.asyncProperty(files, choices, async (file, { infer_types, count, ...rest }) => {
        const run = { ...file, ...rest, config: { ...file.config, infer_types } };
        const alone = await outcomeOf(folder, run, undefined);
        expect(await outcomeOf(folder, run, threadsHere(count, tally))).toEqual(alone);
      }),
      { numRuns: 25 * Number(process.env.FAUCET_TEST_FUZZ ?? 1), endOnFailure: true },
    );
    expect(tally.done).toBeGreaterThan(10);
    expect(tally.paged).toBeGreaterThan(0);
    expect(tally.undone).toBeGreaterThan(0);
  });
});

test('sparse records give the same with threads as without', async () => {
  const folder = scratchFolder();
  const tally = { done: 0, undone: 0 };
  const rareKeys = (row) => ({ [row === 300 ? 'late' : `k${(row * 7) % 40}`]: row });
  const texts = records.map((some) =>
    Array.from({ length: 600 }, (_, row) => JSON.stringify({ ...rareKeys(row), ...some[row % 80] })).join(
      '\n',
    ),
  );
  await fc.assert(
    fc.asyncProperty(texts, fc.subarray(STEPS), fc.boolean(), async (text, transforms, hasLetters) => {
      const run = { name: 'in.jsonl', text, arrivalBytes: 3000, transforms, sink: 'jsonl', hasLetters };
      const alone = await outcomeOf(folder, run, undefined);
      expect(await outcomeOf(folder, run, threadsHere(2, tally))).toEqual(alone);
    }),
    { numRuns: 12 * Number(process.env.FAUCET_TEST_FUZZ ?? 1), endOnFailure: true },
  );
  expect(tally.done).toBeGreaterThan(10);
  expect(tally.undone).toBeGreaterThan(0);
});

test('a worker thread has every transform that a run may give it', () => {
  expect(new Set(statelessTransforms)).toEqual(new Set(allTransforms.filter((each) => each.isStateless)));
});

test.each([
  [{ 'cpu.max': '100000 100000\n' }, 1],
  [{ 'cpu.max': '50000 100000\n' }, 1],
  [{ 'cpu/cpu.cfs_quota_us': '150000\n', 'cpu/cpu.cfs_period_us': '100000\n' }, 1],
  [{ 'cpu.max': 'max 100000\n' }, undefined],
  [{ 'cpu/cpu.cfs_quota_us': '-1\n', 'cpu/cpu.cfs_period_us': '100000\n' }, undefined],
])("a container's CPU limit of %j bounds the threads and the rows that run at once", (files, count) => {
  expect(usableCores(scratchFolder(files))).toBe(count ?? usableCores(scratchFolder()));
});
