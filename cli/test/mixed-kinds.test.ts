import { expect, test } from 'vitest';
import { pipeline, project, use } from '../../test/support/cli.ts';

test.each([
  ['bytes', 'string', 'abcd', 'out.parquet', 'its type is text, and was bytes'],
  ['string', 'bytes', 'abcd', 'out.avro', 'its type is bytes, and was text'],
  [
    'timestamp',
    'timestamptz',
    '2024-01-01T00:00:00',
    'out.parquet',
    'its type is timestamptz, and was timestamp',
  ],
])(
  'a column of %s in one file and %s in the next is refused',
  async (first, second, value, target, problem) => {
    const here = project(undefined, { 'a.csv': `a\n${value}\n` });
    for (const [index, type] of [first, second].entries()) {
      const destination = { type: 'local_path', path: `in/${index}.parquet` };
      const sink = use('parquet', { destination, column_types: { a: type } });
      here.write('make.json', JSON.stringify(pipeline(use('csv', { path: 'a.csv' }), sink)));
      expect(await here.faucet('run', 'make.json')).toMatchObject({ code: 0 });
    }
    expect(await here.faucet('copy', 'in/', target)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(problem),
    });
    expect(here.list()).not.toContain(target);
  },
);
