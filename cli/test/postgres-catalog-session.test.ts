import { expect, it, onTestFinished, vi } from 'vitest';
import { inCatalogSession } from '../../packages/connectors/src/postgres/catalog/catalog-session.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';

describeWithPostgres('look-ups in the catalog', () => {
  const db = useDatabase();

  it.each([
    [1, 4],
    [2, 2],
  ])('with max_connections %i, four in a row take %i connections', async (max_connections, count) => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
    onTestFinished(() => void vi.useRealTimers());
    const access = { connection_url: `${db.url}?application_name=${max_connections}`, max_connections };
    const backend = () =>
      inCatalogSession(
        access,
        new AbortController().signal,
        async (session) => (await session.query('select pg_backend_pid() as id'))[0].id,
      );
    const ids = [await backend(), await backend(), await backend(), await backend()];
    expect(new Set(ids).size).toBe(count);

    await db.query('select pg_terminate_backend($1, 10000)', [ids[3]]);
    const last = await backend();
    expect(last).not.toBe(ids[3]);
    vi.runAllTimers();
    vi.useRealTimers();
    await expect
      .poll(() => db.query('select from pg_stat_activity where pid = $1', [last]), { timeout: 10_000 })
      .toEqual([]);
  });
});
