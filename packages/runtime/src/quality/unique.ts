import type { KeySet } from '@faucet/core';
import { type Value, valueKey } from '@faucet/core';
import { type Check, pathsOf, readerOf } from './check.ts';
import type { RowTest } from './record-checks.ts';

/** Adds each row's key to those seen. As in SQL, a key with a null in it repeats nothing. */
export function uniqueTest(check: Check, seen: KeySet): RowTest {
  const paths = pathsOf(check);
  return (batch) => {
    const readers = paths.map((path) => readerOf(batch, path));
    return (row) => {
      const values: Value[] = readers.map((read) => read(row) ?? null);
      const value = values.length === 1 ? values[0]! : values;
      if (values.includes(null) || seen.add(valueKey(value))) return undefined;
      return { problem: 'an earlier row has the same key', value };
    };
  };
}
