import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { readPage } from '../../../test/support/doc-blocks.ts';
import { transforms } from '../src/index.ts';
import { lines } from './support.ts';

const [TABLE] = /^\| Transform .*?\n\n/ms.exec(readPage('docs/reference/transforms.md'));
const codeIn = (cell) => Array.from(cell.matchAll(/`(.*?)`/g), ([, code]) => code);
const ROWS = TABLE.match(/^\| \[?`.*/gm).map((row) => row.split('|').slice(1, -1).map(codeIn));

test("the docs' table has every transform", () => {
  expect(ROWS.map(([[type]]) => type).sort()).toEqual(transforms.map(({ type }) => type).sort());
});

// The rows whose result is in words have a block of their own further down.
const SHOWN = ROWS.filter(([, , , outputs]) => outputs[0]?.startsWith('{'));

test.each(SHOWN)("%s gives what the docs' table shows", async ([type], [config = ''], inputs, outputs) => {
  const given = await lines(type, parse(`{${config}}`), parse(`[${inputs}]`));
  const shortened = given.map((line) => line.replace(/\b([0-9a-f]{6})[0-9a-f]{58}\b/, '$1...'));
  expect(shortened).toEqual(outputs.map((output) => JSON.stringify(parse(output))));
});
