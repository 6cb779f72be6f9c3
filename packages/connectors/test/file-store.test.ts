import { chmodSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { testContext } from '../../../test/support/batches.ts';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { fileStore } from '../src/state/file-store.ts';

test('a new state file is private, and one that exists keeps its mode', async () => {
  const folder = scratchFolder();
  const file = join(folder, 'key.json');
  const lease = await (await fileStore.create({ path: folder }, testContext())).lease('key');
  await lease.save('1');
  expect(statSync(file).mode & 0o777).toBe(0o600);
  chmodSync(file, 0o664);
  await lease.save('2');
  await lease.release();
  expect(statSync(file).mode & 0o777).toBe(0o664);
});

test('a state that cannot be read is named', async () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, 'key.json'));
  const store = await fileStore.create({ path: folder }, testContext());
  await expect(store.lease('key')).rejects.toThrow(`cannot read ${folder}/key.json`);
  await expect(store.read('k')).rejects.toThrow(`cannot read ${folder}/key.json`);
});
