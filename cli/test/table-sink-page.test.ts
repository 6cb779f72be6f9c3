// The sink that docs/contributing/writing-a-table-sink.md shows, taken from the page.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ROOT } from '../../scripts/bundle.ts';
import { checkSink } from '../../test/connectors/suite/sink-checks.ts';
import { checkTableSink } from '../../test/connectors/suite/table-checks.ts';
import { blocksOf } from '../../test/support/doc-blocks.ts';
import { scratchFolder } from '../../test/support/scratch.ts';
import { catalog } from '../src/catalog.ts';

const { text } = blocksOf('docs/contributing/writing-a-table-sink.md').find(
  ({ language }) => language === 'ts',
);
// Inside the package, so that its imports resolve as a real connector's do.
const folder = join(ROOT, 'packages/connectors/.cache', `table-sink-${process.pid}`);
mkdirSync(folder, { recursive: true });
writeFileSync(join(folder, 'sink.ts'), text);
const { jsonTablesSink: definition } = await import(join(folder, 'sink.ts'));

function open() {
  const path = join(scratchFolder(), 'db.json');
  return {
    sink: { path, table_name: 't' },
    dataset: { namespace: `json-tables:${path}`, name: 't' },
    stored() {
      const tables = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')).tables : [];
      const { columns, rows = [] } = tables.find(({ name }) => name === 't') ?? {};
      return rows.map(
        (row) => `{${columns.map(({ name }, at) => `${JSON.stringify(name)}:${row[at] ?? null}`)}}`,
      );
    },
  };
}

describe('the table sink in the manual', () => {
  beforeAll(() => void catalog.components.push(definition));
  afterAll(() => {
    catalog.components.splice(catalog.components.indexOf(definition), 1);
    rmSync(folder, { recursive: true });
  });

  test('is at most 300 lines, and type-checks', () => {
    expect(text.trimEnd().split('\n').length).toBeLessThanOrEqual(300);
    const config = { extends: join(ROOT, 'tsconfig.base.json'), files: ['sink.ts'] };
    writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config));
    const { stdout, status } = spawnSync(join(ROOT, 'node_modules/.bin/tsc'), ['-p', folder], {
      encoding: 'utf8',
    });
    expect([stdout, status]).toEqual(['', 0]);
  });

  const harness = { sink: definition.type, lacks: ['generated columns', 'a place in the CLI'] };
  const subject = { harness, definition, capabilities: definition.capabilities, open, isThorough: false };
  checkSink(subject);
  checkTableSink(subject);
});
