// What keeps the work of one flow from growing with the others. The benchmark has the times.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { replaceFile } from '../../packages/files/src/locations/local/commit/staged-file.ts';
import { WorkFile } from '../../packages/files/src/locations/local/commit/work-files.ts';
import { commitState } from '../../packages/runtime/src/state/bookmark-keeper.ts';
import { statesIn } from '../../packages/runtime/src/state/sink-rights.ts';
import { testContext } from '../../test/support/batches.ts';
import { use } from '../../test/support/cli.ts';
import { configured } from '../../test/support/in-process.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';
import { scratchFolder } from '../../test/support/scratch.ts';

const NEVER = new AbortController().signal;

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
});
