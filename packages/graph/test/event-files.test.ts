import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { readEventSources } from '../src/index.ts';
import { documentSplitter } from '../src/sources/splitters.ts';

async function read(files, names = Object.keys(files)) {
  const folder = scratchFolder(files);
  const short = (location) => location.replace(`${folder}/`, '');
  const result = { events: [], locations: [], problems: [] };
  const onProblem = ({ location, message }) => result.problems.push(`${short(location)}: ${message}`);
  const paths = names.map((name) => join(folder, name));
  for await (const { event, location } of readEventSources(paths, onProblem)) {
    result.events.push(event);
    result.locations.push(short(location));
  }
  return result;
}

const EVENTS = [{ a: 'é}"\\', b: [{ c: 1 }] }, { a: '😀'.repeat(40_000) }, { a: 3 }];
const LINES = EVENTS.map((event) => JSON.stringify(event)).join('\n');
const PRETTY = JSON.stringify(EVENTS, null, 2);

test.each([
  ['lines.jsonl', `${LINES}\n`],
  ['windows.jsonl', `\ufeff\r\n${LINES.replaceAll('\n', '\r\n\r\n')}`],
  ['utf16.jsonl', Buffer.from(`\ufeff${LINES}`, 'utf16le')],
  ['utf16be.jsonl', Buffer.from(`\ufeff${LINES}`, 'utf16le').swap16()],
  ['cr.jsonl', LINES.replaceAll('\n', '\r')],
  ['cr.json', EVENTS.map((event) => JSON.stringify(event, null, 1).replaceAll('\n', '\r')).join('\r')],
  ['lines.jsonl.gz', gzipSync(LINES)],
  ['array.json', JSON.stringify(EVENTS)],
  ['pretty.json', `\ufeff${PRETTY.replaceAll('\n', '\r\n')}`],
  ['pretty.json.gz', gzipSync(PRETTY)],
  ['objects.json', EVENTS.map((event) => JSON.stringify(event, null, '\t')).join('\n')],
])('%s gives the same events', async (name, content) => {
  expect(await read({ [name]: content })).toMatchObject({ events: EVENTS, problems: [] });
});

test('bad lines are reported by number, the first and the last too', async () => {
  expect(await read({ e: '{"a":"cu\n{"a":1}\n[INFO] hello\n7\n{"a":2}\n{"a":' })).toEqual({
    events: [{ a: 1 }, { a: 2 }],
    locations: ['e line 2', 'e line 5'],
    problems: [
      'e line 1: not valid JSON; it may have been cut off',
      'e line 3: not valid JSON',
      'e line 4: not a JSON object',
      'e line 6: not valid JSON; it may have been cut off',
    ],
  });
});

test('a CRLF across two chunks ends one line', async () => {
  const first = `{"a":"${'x'.repeat(512 * 1024 - 9)}"}`;
  expect((await read({ e: `${first}\r\n{}\r{}` })).locations).toEqual(['e line 1', 'e line 2', 'e line 3']);
});

test.each([
  ['{"rows":NaN}', 'JSON has no NaN'],
  ['{"a":1,}', 'Remove the comma before'],
  ['{"a":1},', 'Remove the comma after'],
  ["{'a':1}", 'JSON has double quotes'],
  ['```json', 'JSON has no comments or code fences'],
  ['{\0"\0', 'as UTF-16 does'],
])('the line %j is skipped with its cause', async (line, cause) => {
  expect((await read({ e: line })).problems).toEqual([expect.stringContaining(cause)]);
});

test('an array gives its good items', async () => {
  expect(await read({ e: '[\n{"a":1},\nnull, {"a":2},\n{"a":"x\n},\n{"a":3},\n{"a":' })).toMatchObject({
    locations: ['e line 2', 'e line 3', 'e line 6'],
    problems: [3, 4, 7].map((line) => expect.stringContaining(`e line ${line}: not valid JSON`)),
  });
});

test('gzip that is cut short gives what came before', async () => {
  const { events, problems } = await read({ 'e.gz': gzipSync(`${LINES}\n`).subarray(0, -8) });
  expect(events[0]).toEqual(EVENTS[0]);
  expect(problems[0]).toBe('e.gz: the gzip data is cut short');
});

test('an event over the limit is skipped', async () => {
  expect(await read({ e: `{"a":"${'é'.repeat(17 * 2 ** 20)}"}\n{"a":1}` })).toMatchObject({
    events: [{ a: 1 }],
    problems: ['e line 1: the event is over the limit of 32 MiB'],
  });
});

test('a folder gives its event files in order of name', async () => {
  const files = { 'd/b.json': '{}', 'd/a/z.ndjson': '{}', 'd/.x.json': '{}', 'd/n.txt': 'x', 'e/n.txt': '' };
  expect(await read(files, ['d', 'e'])).toMatchObject({
    locations: ['d/a/z.ndjson line 1', 'd/b.json line 1'],
    problems: ['e: the folder has no .json, .jsonl or .ndjson file'],
  });
  await expect(read(files, ['d', 'absent'])).rejects.toMatchObject({ code: 'NOT_FOUND' });
});

test('a document splits the same wherever its chunks end', () => {
  const objects = fc.array(fc.dictionary(fc.string(), fc.jsonValue()));
  fc.assert(
    fc.property(objects, fc.nat(2), fc.integer({ min: 1, max: 9 }), (items, indent, size) => {
      const text = JSON.stringify(items, null, indent);
      const found = [];
      const splitter = documentSplitter((piece) => found.push(JSON.parse(piece)));
      const bytes = Buffer.from(text);
      for (let at = 0; at < bytes.length; at += size) splitter.write(bytes.subarray(at, at + size));
      splitter.end();
      expect(found).toEqual(JSON.parse(text));
    }),
  );
});
