import { describe, expect, it } from 'vitest';
import { selectRows } from '../src/index.ts';
import { linesOf, load } from './support.ts';

const CONFIG = `pipeline:
  source: {type: csv, config: {path: a}, tags: [daily]}
  sources: {old: {type: csv, config: {path: a}, status: archived}}
  sink: {type: stdout}
matrix:
  - {id: eu/a}
  - {id: eu/b, parent: eu/a, tags: [money]}
  - {id: us, status: mandatory}
  - {id: old, source: {ref: old}, tags: [money, gone]}
  - {id: next, source: {status: draft}, depends_on: [old, eu/b]}
`;
const idsOf = async (selection) =>
  (await selectRows((await load(CONFIG)).plan, selection)).rows.map((row) => row.id).join(' ');

describe('selectRows', () => {
  it.each([
    [{}, 'eu/a eu/b us'],
    [{ skip: ['none*'] }, 'eu/a eu/b us'],
    [{ select: ['us', 'eu/a'] }, 'eu/a us'],
    [{ select: ['us', 'eu/a'], skip: ['e*'] }, 'us'],
    [{ select: ['old'] }, 'old'],
    [{ only: ['eu/*', 'o*'] }, 'eu/a eu/b old'],
    [{ status: ['archived'] }, 'eu/a eu/b us old'],
    [{ tag: ['daily'] }, 'eu/a eu/b us'],
    [{ tag: ['money'], includeParents: 'eligible' }, 'eu/a eu/b'],
    [{ tag: ['gone'], status: ['archived'], select: ['us'] }, 'us old'],
    [{ select: ['next'], includeParents: 'all' }, 'eu/a eu/b old next'],
  ])('%j gives %s', async (selection, ids) => {
    expect(await idsOf(selection)).toBe(ids);
  });

  it.each([
    [{ select: ['uss'] }, 'Did you mean "us"?'],
    [{ skip: ['uss'] }, 'Did you mean "us"?'],
    [{ only: ['x*'] }, 'The rows are'],
    [{ skip: ['*'] }, 'The rows are'],
    [{ tag: ['mony'] }, 'Did you mean "money"?'],
    [{ tag: ['gone'] }, 'Add --status archived'],
    [{ select: ['eu/b'] }, '--include-parents eligible or --select eu/a'],
    [{ select: ['next'], includeParents: 'eligible' }, '--include-parents all'],
    [{ skip: ['eu/a'], includeParents: 'all' }, 'Do not skip "eu/a"'],
  ])('refuses %j', async (selection, hint) => {
    await expect(idsOf(selection)).rejects.toMatchObject({ hint: expect.stringContaining(hint) });
  });

  it('has tags of one spelling', async () => {
    expect(await linesOf(CONFIG.replace('daily', 'Daily'))).toEqual([
      expect.stringMatching(/^2:\d+ pipeline.source.tags\[0\]: "Daily" cannot be a tag/),
    ]);
  });
});
