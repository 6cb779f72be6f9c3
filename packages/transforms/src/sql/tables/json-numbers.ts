import {
  type Batch,
  type Cell,
  type Column,
  FaucetError,
  isList,
  isShortestDouble,
  Numeral,
  parseJson,
  rowError,
} from '@faucet/core';
import type { ColumnUses } from '../analysis/column-uses.ts';
import { fold } from '../analysis/names.ts';

const MAY_HAVE_LONG_NUMBER = /^\s*[[{].*(?:[\d.]{16}|\d[eE])/s;

/** DuckDB's JSON parser keeps any integer, and reads any other number as a double. */
function isChanged(value: Cell): boolean {
  if (value instanceof Numeral) return /[.e]/i.test(value.text) && !isShortestDouble(value);
  return value instanceof Map ? [...value.values()].some(isChanged) : isList(value) && value.some(isChanged);
}

function jsonIn(text: string): Cell {
  try {
    return MAY_HAVE_LONG_NUMBER.test(text) ? parseJson(text) : null;
  } catch (thrown) {
    if (thrown instanceof FaucetError || thrown instanceof SyntaxError) return null;
    throw thrown;
  }
}

/** Throws a RowError for a number that the query would take out of JSON, and that would lose digits on the way. */
export function checkJsonNumbers(
  { field, cells }: Column,
  uses: ColumnUses,
  { places, rowCount }: Batch,
): void {
  const { kind, element } = field.type;
  const members = uses.jsonMembersOf(field.name);
  const mayBeJson =
    ['any', 'json', 'text'].includes(kind) || (kind === 'array' && element?.kind !== 'decimal');
  if (members.length === 0 || !mayBeJson) return;
  for (let row = 0; row < rowCount; row++) {
    const cell = cells.at(row);
    if (cell instanceof Numeral && kind !== 'json') continue;
    const value = typeof cell === 'string' ? jsonIn(cell) : cell;
    const isLost =
      value instanceof Map && !members.includes(undefined)
        ? [...value].some(([name, member]) => isChanged(member) && members.includes(fold(name)))
        : isChanged(value);
    if (!isLost) continue;
    throw rowError('TRANSFORM_FAILED', {
      places,
      row,
      column: field.name,
      problem: 'sql would lose digits of a number in it, since DuckDB reads a fraction in JSON as a float',
      hint: 'Make the number a field with a flatten, explode or json_parse step before the query.',
    });
  }
}
