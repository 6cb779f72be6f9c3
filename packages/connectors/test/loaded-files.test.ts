import { LoadedFiles } from '@faucet/files/incremental/loaded-files.ts';
import { expect, test } from 'vitest';

const file = (index, changedMs = 2) => ({ path: `drops/${index}.csv`, size: 5, modifiedMs: 1, changedMs });

test.each([0, 1, 2, 1024, 5000])('a bookmark of %i files knows each of them, and no other', (count) => {
  const first = new LoadedFiles(undefined);
  const indexes = Array.from({ length: count + 50 }, (_, index) => index);
  for (const index of indexes.slice(0, count)) first.add(file(index), undefined, true);
  const loaded = new LoadedFiles(first.bookmark());
  expect(indexes.filter((index) => loaded.hasListing(file(index)))).toEqual(indexes.slice(0, count));
  expect(indexes.filter((index) => loaded.hasName(file(index, 3)))).toEqual(indexes.slice(0, count));
  expect(indexes.filter((index) => loaded.hasListing(file(index, 3)))).toEqual([]);
});
