import { join } from 'node:path';
import { SCAN_LIMITS } from '@faucet/core/components/connector-options.ts';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { ResultRows } from '../../tables/src/sql/bulk/result-rows.ts';
import { openHandle } from '../src/sqlite/driver.ts';
import { SqliteSession } from '../src/sqlite/session.ts';

const rows = new ResultRows({ ...SCAN_LIMITS, on_invalid_value: 'error' });

test.each([
  ['rows', (session) => session.rows('select id from t')],
  [
    'a stream',
    async (session) => {
      for await (const _ of session.stream({ sql: 'select id from t', values: [] }, rows));
    },
  ],
])('a session that waited for a lock to read %s leaves none of its own behind', async (_, read) => {
  const path = join(scratchFolder(), 'locks.db');
  const other = await openHandle(path);
  await other.exec('create table t (id integer)');
  const file = { path, mayCreate: false, lockTimeoutMs: 30_000 };
  const session = await SqliteSession.open(file, 'inspect', 'reading', new AbortController().signal);
  await read(session);

  await other.exec('begin exclusive');
  const reading = read(session);
  await new Promise((resolve) => setTimeout(resolve, 100));
  await other.exec('commit');
  await reading;
  await session.close();
  await expect(other.exec('begin exclusive; commit')).resolves.toBeUndefined();
  other.close();
});
