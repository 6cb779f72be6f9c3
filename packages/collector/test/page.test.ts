import { afterEach, expect, test, vi } from 'vitest';
import { EPOCH, event, graphOf, table } from '../../graph/test/support.ts';
import { Scope } from '../src/access/access.ts';
import { ReaderViews } from '../src/page/reader-views.ts';
import { Views } from '../src/page/views.ts';

const OVERVIEW = { depth: 2, more: [], rows: [], lengths: [] };

afterEach(() => vi.useRealTimers());

test('a view is sent again only when it changes, as when a dataset becomes overdue with no event', async () => {
  const graph = await graphOf([
    event('load', [], [table('orders', { faucet_freshness: { maxAgeSecs: 60 } })]),
  ]);
  vi.useFakeTimers({ now: EPOCH });
  const views = new Views(graph, 0);
  const { digest, view } = views.view(OVERVIEW, undefined);
  expect(view.scene.datasets[0].stale).toBeUndefined();
  vi.advanceTimersByTime(50_000);
  expect(views.view(OVERVIEW, digest)).toEqual({ digest });
  vi.advanceTimersByTime(20_000);
  expect(views.view(OVERVIEW, digest).view.scene.datasets[0].stale).toBe('overdue');
});

test('open pages share a slow refresh for a while, and only within one scope', async () => {
  const graph = await graphOf([event('load', [], ['orders'])]);
  vi.useFakeTimers();
  // A busy server: each question finds a new graph, which takes a second.
  const readers = new ReaderViews({
    async current() {
      vi.advanceTimersByTime(1000);
      return { graph: { ...graph }, skipped: { count: 0 } };
    },
  });
  const first = await readers.recent(Scope.ALL);
  expect(await readers.recent(Scope.ALL)).toBe(first);
  expect(await readers.recent(new Scope(['db']))).not.toBe(first);
  vi.advanceTimersByTime(5000);
  const second = await readers.recent(Scope.ALL);
  expect(second).not.toBe(first);
  expect(await readers.current(Scope.ALL)).not.toBe(second);
});
