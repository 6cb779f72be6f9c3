import { expect, it } from 'vitest';
import { asSubquery } from '../../tables/src/read/sql-text.ts';
import { slotsBetween } from '../src/bigquery/api/sql-text.ts';

// Each ~ is a gap.
const slotsOf = (sql) =>
  slotsBetween(sql.split('~'))
    .map((slot) => slot.problem ?? `${slot.position}${slot.replacesQuotes ? ' unquoted' : ''}`)
    .join(', ');

it.each([
  [`select ~, ?, '~', "~", ? from t where a in unnest(~)`, '0, 2 unquoted, 3 unquoted, 5'],
  [String.raw`select '?\'', r'\'?', """?"?""", /* ? ' */ ~ # '`, '0'],
  ['select `?`, -- ?\n ~', '0'],
  ["select a or'~'", '0 unquoted'],
])('places the gaps of %s', (sql, expected) => {
  expect(slotsOf(sql)).toBe(expected);
});

it.each([
  ...["'%~%'", "'~~'", "b'~'", "'''~'''", "'~"].map((sql) => [sql, 'longer SQL string']),
  ...['t_~', '~_t', 'a.~', '`a.~`', '~~', '1~', '@~'].map((sql) => [sql, 'part of a name']),
  ...['-- ~', '# ~', '/* ~ */'].map((sql) => [sql, 'comment']),
  ["date '~'", 'typed literal'],
])('refuses %s', (sql, problem) => {
  expect(slotsOf(`select ${sql}`)).toContain(problem);
  expect(slotsOf(`select ${sql}`)).not.toMatch(/\d/);
});

it('makes a subquery of a statement that ends in a semicolon and a comment', () => {
  expect(asSubquery("select ';'; -- done;", 'bigquery')).toBe("(\nselect ';'  -- done;\n)");
});
