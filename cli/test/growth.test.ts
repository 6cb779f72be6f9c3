// What keeps the work of one flow from growing with the others. The benchmark has the times.
import { once } from 'node:events';
import { mkdirSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { tryParsePlain } from '@faucet/core';
import { expect, it, onTestFinished, vi } from 'vitest';
import { writeJournal } from '../../packages/files/src/locations/local/commit/journal.ts';
import { replaceFile } from '../../packages/files/src/locations/local/commit/staged-file.ts';
import { WorkFile } from '../../packages/files/src/locations/local/commit/work-files.ts';
import { localSelection } from '../../packages/files/src/locations/local/input.ts';
import { Connections } from '../../packages/net/src/http/connections.ts';
import { commitState } from '../../packages/runtime/src/state/bookmark-keeper.ts';
import { parseSharingTexts, stringifySharingTexts } from '../../packages/runtime/src/state/long-texts.ts';
import { statesIn } from '../../packages/runtime/src/state/sink-rights.ts';
import { testContext } from '../../test/support/batches.ts';
import { use } from '../../test/support/cli.ts';
import { configured } from '../../test/support/in-process.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';
import { scratchFolder } from '../../test/support/scratch.ts';

const NEVER = new AbortController().signal;
const DIGESTS = 'aB3+/'.repeat(200_001);

it("clears a killed run's files from a large folder, also those of a file that is written later", async () => {
  const folder = join(scratchFolder(), 'out');
  mkdirSync(folder);
  for (let index = 0; index < 500; index++) writeFileSync(join(folder, `other-${index}`), '');
  for (const name of ['a', 'b']) {
    const left = new WorkFile(join(folder, name), 'tmp');
    writeFileSync(left.path, '');
    await left.abandon();
  }
  for (const name of ['a', 'b', 'c']) await replaceFile(join(folder, name), name);
  expect(readdirSync(folder).filter((name) => !name.startsWith('other-'))).toEqual(['a', 'b', 'c']);
});

it.each([
  [`{"a": "${DIGESTS}", "b":[{"c":"${DIGESTS}="}], "d": 1}`],
  [`{"${DIGESTS}": 1, "a": ["${DIGESTS}"]}`],
  [`{"a": "b:\\"${DIGESTS}", "c": "${DIGESTS}\\n", "d": "${DIGESTS}\\""}`],
  [`{"a": "${DIGESTS}`],
  [`{"a": "${DIGESTS}"`],
])('reads a large state as JSON.parse does (%#)', (json) => {
  expect(JSON.stringify(parseSharingTexts(json)) === JSON.stringify(tryParsePlain(json))).toBe(true);
});

it('writes a large state as JSON.stringify does', () => {
  const state = { a: DIGESTS, b: [{ c: `${DIGESTS}=` }, `${DIGESTS}"`], d: undefined, e: 1 };
  expect(stringifySharingTexts(state) === JSON.stringify(state)).toBe(true);
});

it.each(['file', 'link'])(
  'lists a %s that is being appended to with the size that has been committed',
  async (kind) => {
    const path = join(scratchFolder(), 'rows.jsonl');
    const dropped = kind === 'file' ? path : join(scratchFolder(), 'link.jsonl');
    if (dropped !== path) symlinkSync(path, dropped);
    writeFileSync(path, '{"id":1}\n{"id":2}\n');
    const lock = new WorkFile(path, 'lock');
    await writeJournal(lock.path, {
      kind: 'append',
      inode: statSync(path).ino,
      sizeBefore: 9,
      sizeAfter: 18,
    });
    const location = localSelection(
      { path: dirname(dropped), recursive: false, mayBeEmpty: true },
      testContext(),
    );
    async function listed() {
      const found = [];
      for (const file of await location.listWanted(() => true))
        if (file.path === dropped) found.push([file.size, await text(await file.open())]);
      return found;
    }
    expect(await listed()).toEqual([[9, '{"id":1}\n']]);
    await lock.remove();
    expect(await listed()).toEqual([[18, '{"id":1}\n{"id":2}\n']]);
  },
);

it('hands a connection on to the next client, unless an answer was left unread', async () => {
  let connections = 0;
  const server = createServer((request, response) =>
    request.url === '/endless' ? response.write('a') : response.end('a'),
  ).on('connection', () => connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  async function get(path) {
    const client = new Connections(undefined, true);
    const url = new URL(`http://127.0.0.1:${server.address().port}${path}`);
    const { body } = await client.request({ method: 'GET', url, headers: [], signal: NEVER });
    if (path === '/endless') body.on('error', () => {});
    else expect(await text(body)).toBe('a');
    await client.close();
    await nextTurn();
  }
  for (const path of ['/', '/', '/endless']) await get(path);
  expect(connections).toBe(1);
  await get('/');
  expect(connections).toBe(2);
});

describeWithPostgres("a table sink's states", () => {
  const db = useDatabase();

  it.each(['postgres', 'sqlite'])("are listed in %s only for the row's table and its key", async (type) => {
    const place =
      type === 'postgres' ? { connection_url: db.url } : { database_url: join(scratchFolder(), 'db') };
    const sink = await configured('sink', use(type, { ...place, table_name: 'mine' })).create(testContext());
    const tables = { 'p::a': 'renamed', 'p::a@1': 'mine', 'p::b': 'other', 'q::a': 'mine' };
    for (const [key, table] of Object.entries(tables))
      await commitState(sink, { key, json: JSON.stringify({ table }) }, NEVER);
    const keys = async (prefix) => [...(await statesIn(sink, NEVER, prefix)).keys()].sort();
    expect(await keys('p::a')).toEqual(['p::a', 'p::a@1', 'q::a']);
    expect(await keys()).toEqual(['p::a@1', 'q::a']);
    expect((await sink.states.list('', NEVER)).size).toBe(4);
  });

  it('keep every character of one that is sent in pieces', async () => {
    const sink = await configured(
      'sink',
      use('postgres', { connection_url: db.url, table_name: 'pieces' }),
    ).create(testContext());
    // One of the two has a surrogate pair across the end of a piece.
    for (const key of ['a', 'ab']) {
      const json = `"${key}${'😀'.repeat(200_000)}'\\\\"`;
      await commitState(sink, { key, json }, NEVER);
      expect((await sink.states.read(key, NEVER)) === json).toBe(true);
    }
  });

  it('are read afresh, however large, once anyone has changed them', async () => {
    const sink = await configured(
      'sink',
      use('postgres', { connection_url: db.url, table_name: 'large' }),
    ).create(testContext());
    await commitState(sink, { key: 'large', json: JSON.stringify({ files: DIGESTS }) }, NEVER);
    const previous = await sink.states.read('large', NEVER);
    await commitState(
      sink,
      { key: 'large', json: JSON.stringify({ files: `${DIGESTS}a` }), previous },
      NEVER,
    );
    const next = await sink.states.read('large', NEVER);
    expect(next.length).toBe(previous.length + 1);
    await db.query(`update faucet_bookmarks set value = '{}' where key = 'large'`);
    await expect(commitState(sink, { key: 'large', json: '1', previous: next }, NEVER)).rejects.toThrow(
      /another run/,
    );
    expect(await sink.states.read('large', NEVER)).toBe('{}');
  });
});
