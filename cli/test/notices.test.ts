import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/bundle.ts';
import { CLI } from '../../test/support/cli.ts';

const read = (...path) => readFileSync(join(...path), 'utf8');

test('the bundle comes with the licences of the packages in it', () => {
  const notices = read(CLI, '../THIRD-PARTY-NOTICES.txt');
  // The command's, a driver, the lineage page's, and one whose licence is in its readme.
  for (const name of ['commander', '@aws-sdk/client-s3', 'd3-zoom', 'pg-types'])
    expect(notices).toMatch(new RegExp(`^${name} \\d`, 'm'));
  expect(notices).toContain(read(ROOT, 'cli/node_modules/commander/LICENSE').trim());
  expect(notices).toMatch(/^pg-types .*\n=+\n\nNo licence file.*\n\n.*\n\nCopyright/m);
  expect(notices).not.toMatch(/^(@faucet\/\S+|vitest) \d/m);
});
