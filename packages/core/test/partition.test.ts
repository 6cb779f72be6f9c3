import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Grid, textOf } from '../src/index.ts';

function tokensOf(options, ...names) {
  const grid = new Grid(options);
  return grid.split(grid.end).map(({ tokens }) => names.map((name) => textOf(tokens.get(name))).join(' '));
}
const days = (from, to, timezone, chunk_size = '1d') => ({
  kind: 'timestamp',
  from,
  to,
  timezone,
  chunk_size,
});

it('keeps every digit of integer bounds, inclusive or not', () => {
  const range = { kind: 'integer', from: 9007199254740993n, to: 9007199254740997n, chunk_size: 2n };
  expect(tokensOf({ ...range, bounds: 'inclusive' }, 'id', 'start', 'end')).toEqual([
    '0000 9007199254740993 9007199254740994',
    '0001 9007199254740995 9007199254740996',
    '0002 9007199254740997 9007199254740997',
  ]);
  expect(tokensOf({ ...range, bounds: 'half_open' }, 'index', 'start', 'end')).toEqual([
    '0 9007199254740993 9007199254740995',
    '1 9007199254740995 9007199254740997',
  ]);
});

it('ends offsets at the total', () => {
  const options = { kind: 'offset', total: 25n, chunk_size: 10n };
  expect(tokensOf(options, 'offset', 'limit')).toEqual(['0 10', '10 10', '20 5']);
  expect(tokensOf({ ...options, total: 0n }, 'offset')).toEqual([]);
});

it('follows the calendar for days, and elapsed time for hours', () => {
  const spring = days('2025-03-08', '2025-03-11', 'America/New_York');
  expect(tokensOf(spring, 'id', 'start', 'end_date', 'end_unix')).toEqual([
    '20250308T050000Z 2025-03-08T00:00:00-05:00 2025-03-09 1741496400',
    '20250309T050000Z 2025-03-09T00:00:00-05:00 2025-03-10 1741579200',
    '20250310T040000Z 2025-03-10T00:00:00-04:00 2025-03-11 1741665600',
  ]);
  expect(tokensOf({ ...spring, chunk_size: '24h' }, 'start').at(-1)).toBe('2025-03-10T01:00:00-04:00');
  expect(tokensOf(days('2025-10-26', '2025-10-27', 'Europe/Berlin', '3600'), 'id')).toHaveLength(25);
  expect(tokensOf(days('2025-10-19T22:00:00Z', '2025-11-03', 'Europe/Berlin', '1w'), 'end')).toEqual([
    '2025-10-27T00:00:00+01:00',
    '2025-11-03T00:00:00+01:00',
  ]);
});

it('steps over a midnight and a whole day that never were', () => {
  expect(tokensOf(days('2018-11-04', '2018-11-06', 'America/Sao_Paulo'), 'start')).toEqual([
    '2018-11-04T01:00:00-02:00',
    '2018-11-05T00:00:00-02:00',
  ]);
  expect(tokensOf(days('2011-12-29', '2012-01-01', 'Pacific/Apia'), 'start_date', 'end_date')).toEqual([
    '2011-12-29 2011-12-31',
    '2011-12-31 2012-01-01',
  ]);
});

it('keeps microseconds, also before 1970', () => {
  const options = days('1969-12-31T23:59:58.000001Z', '1969-12-31T23:59:59.5Z', 'UTC', '1s');
  expect(tokensOf(options, 'start_unix', 'end')).toEqual([
    '-2 1969-12-31T23:59:59.000001Z',
    '-1 1969-12-31T23:59:59.500Z',
  ]);
});

it('covers the range once, with the same chunks wherever the range ends', () => {
  const number = (min, max) => fc.bigInt({ min, max });
  fc.assert(
    fc.property(
      number(-(2n ** 70n), 2n ** 70n),
      number(1n, 40n),
      number(1n, 200n),
      number(0n, 200n),
      (from, chunk_size, length, growth) => {
        const grid = new Grid({ kind: 'integer', from, to: from, chunk_size, bounds: 'half_open' });
        const [early, late] = [grid.split(from + length), grid.split(from + length + growth)];
        expect([from, ...early.map(({ end }) => end)]).toEqual([
          ...early.map(({ start }) => start),
          from + length,
        ]);
        expect(early.slice(0, -1)).toEqual(late.slice(0, early.length - 1));
        expect(late[early.length - 1]).toMatchObject({ id: early.at(-1).id, start: early.at(-1).start });
      },
    ),
  );
});
