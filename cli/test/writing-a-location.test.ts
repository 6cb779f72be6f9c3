// Holds docs/contributing/writing-a-location.md true: its code compiles, and passes the connector suite.
import { spawnSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { option, readOption } from '@faucet/core';
import { afterAll, expect, test } from 'vitest';
import { fileSink } from '../../packages/files/src/connector/sink.ts';
import { fileSource } from '../../packages/files/src/connector/source.ts';
import { readOptions, writeOptions } from '../../packages/files/src/formats/parquet/options.ts';
import { parquetReader } from '../../packages/files/src/formats/parquet/read/format.ts';
import { parquetWriter } from '../../packages/files/src/formats/parquet/write/format.ts';
import { ROOT } from '../../scripts/bundle.ts';
import { batchFor, NEVER, recordsIn } from '../../test/connectors/suite/ends.ts';
import { linesIn } from '../../test/connectors/suite/file-place.ts';
import { describeConnector } from '../../test/connectors/suite/index.ts';
import { expectRows, jsonLines, numbered } from '../../test/connectors/suite/tables.ts';
import { testContext, toValue } from '../../test/support/batches.ts';
import { blocksOf } from '../../test/support/doc-blocks.ts';
import { scratchFolder } from '../../test/support/scratch.ts';

const { text } = blocksOf('docs/contributing/writing-a-location.md').find(
  ({ language }) => language === 'ts',
);

// Inside the connectors' package, its imports resolve as they would for a real connector.
const cache = join(ROOT, 'packages/connectors/.cache');
mkdirSync(cache, { recursive: true });
const folder = mkdtempSync(join(cache, 'location-'));
afterAll(() => rmSync(folder, { recursive: true }));
writeFileSync(join(folder, 'archive.ts'), text);
const { archive, archiveSink, archiveSource } = await import(join(folder, 'archive.ts'));

test('the example has at most 120 lines, and its types check', () => {
  expect(text.trimEnd().split('\n').length).toBeLessThanOrEqual(120);
  const config = {
    extends: join(ROOT, 'tsconfig.base.json'),
    files: ['archive.ts'],
    include: [join(ROOT, 'packages/files/src/**/*.d.ts')],
  };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config));
  const { status, stdout } = spawnSync(join(ROOT, 'node_modules/.bin/tsc'), ['-p', folder], {
    encoding: 'utf8',
  });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});

const visibleIn = (path) =>
  (existsSync(path) ? readdirSync(path) : [])
    .filter((name) => !name.startsWith('.'))
    .map((name) => join(path, name));

function open() {
  const path = join(scratchFolder(), 'archive');
  function put(load, content) {
    mkdirSync(join(path, load), { recursive: true });
    writeFileSync(join(path, load, 'rows.jsonl'), content);
  }
  return {
    source: { path },
    sink: { path },
    dataset: { namespace: 'file', name: path },
    seed: (table) => put('1', jsonLines(table)),
    stored: () =>
      visibleIn(path)
        .flatMap(visibleIn)
        .flatMap((file) => linesIn(readFileSync(file))),
    breakSource: () => put('2', '"torn'),
    breakSink() {
      for (const name of readdirSync(path))
        if (name.startsWith('.')) rmSync(join(path, name), { recursive: true });
    },
  };
}

describeConnector(
  { source: 'archive', sink: 'archive', definitions: [archiveSource, archiveSink], open },
  { isThorough: false, canRun: true },
);

test('the example takes Parquet too, in several files', async () => {
  const context = testContext();
  const location = archive(join(scratchFolder(), 'archive'), context);
  const settings = (options, given) => readOption(option.object('', options), toValue(given));
  const format = parquetWriter(settings(writeOptions, { max_rows_per_file: 2 }), context.log);
  const writer = await (await fileSink(location, format, { batch_size: 0 })).open(NEVER);
  await writer.write(batchFor(numbered(1, 5)));
  await writer.commit();
  expect(visibleIn(location.name).flatMap(visibleIn)).toHaveLength(3);
  const source = fileSource(location, parquetReader(settings(readOptions, {})));
  expectRows(await recordsIn(source.read(NEVER)), numbered(1, 5));
});
