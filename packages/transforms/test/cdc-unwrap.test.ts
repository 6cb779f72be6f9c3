import { expect, test } from 'vitest';
import { apply, failureOf, originsOf, records } from './support.ts';

const update = (before, after) => ({ op: 'update', before, after });
const unchanged = { __unchanged_toast__: ['body'] };

test.each([
  ['an insert', {}, { op: 'c', before: null, after: { id: 1 } }, [{ id: 1, __op: 'u' }]],
  ['a delete', {}, { op: 'delete', before: { id: 1 }, after: null }, [{ id: 1, __op: 'd' }]],
  ['a Kafka record', { from: 'value' }, { value: { op: 'c', after: { id: 1 } } }, [{ id: 1, __op: 'u' }]],
  ['a tombstone', { from: 'value' }, { value: null }, []],
  ['DDL', {}, { op: 'ddl' }, []],
  [
    'a changed key',
    {},
    update({ id: 1 }, { id: 2 }),
    [
      { id: 1, __op: 'd' },
      { id: 2, __op: 'u' },
    ],
  ],
  [
    'a change beside the key',
    { key: ['id'] },
    update({ id: 1, n: 1 }, { id: 1, n: 2 }),
    [{ id: 1, n: 2, __op: 'u' }],
  ],
  ['a value that was not logged', {}, update(null, { id: 1, ...unchanged }), [{ id: 1, __op: 'u' }]],
  [
    'one that `before` has',
    {},
    update({ id: 1, body: 'x' }, { id: 1, ...unchanged }),
    [{ id: 1, body: 'x', __op: 'u' }],
  ],
])('unwraps %s', async (_, config, change, expected) => {
  expect(await records('cdc_unwrap', config, [change])).toEqual(expected);
});

test.each([
  [{ op: 'truncate' }, 'met a truncate'],
  [{ op: 'd', before: null }, 'a delete has no row before it'],
  [update({ id: 1 }, { id: 2, ...unchanged }), 'lacks the unchanged value of "body"'],
])('fails where the sink would be left wrong: %j', async (change, words) => {
  expect((await failureOf('cdc_unwrap', {}, [change])).message).toContain(words);
});

test('traces each field to both images, and the marker to the operation', async () => {
  const batch = await apply('cdc_unwrap', {}, [update({ id: 1 }, { id: 2 })]);
  expect(originsOf(batch)).toEqual({
    id: 'after.id extraction, before.id extraction',
    __op: 'op transformation',
  });
  expect(batch.influences.map(({ column, kind }) => `${column} ${kind}`)).toEqual([
    'op filter',
    'after explode',
    'before explode',
  ]);
});
