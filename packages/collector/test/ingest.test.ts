import { expect, it } from 'vitest';
import { lineageServer, runEvent } from '../../../test/support/lineage-server.ts';

it('stores a repeated event once', async () => {
  const { post, store } = await lineageServer();
  const event = runEvent();
  for (const body of [event, [event], JSON.stringify(event, null, 2)])
    expect((await post(body)).status).toBe(200);
  expect((await post({})).status).toBe(400);
  expect((await store.read(0)).map(({ text }) => JSON.parse(text))).toEqual([event]);
  expect(await store.read(1)).toEqual([]);
  expect(await store.deadLetterCounts()).toMatchObject([{ count: 1 }]);
  await store.save('a', 1, Buffer.from('x'));
  expect(await store.load('a', 1)).toEqual(Buffer.from('x'));
  expect(await store.claim('a', 1000)).toBe(true);
});
