import fc from 'fast-check';
import { expect, it } from 'vitest';
import { cellsAtRows, DecodedCells } from '../src/index.ts';

const ROWS = Array.from({ length: 64 }, (_, row) => row);

const answers = (cells, rows) => ({
  byRow: rows.map((_, row) => [cells.at(row), cells.isAbsent(row), cells.nextPresent(row)]),
  hasAbsent: cells.hasAbsent(),
  values: cells.values(),
});

it('a column of few values answers as a plain list of them does', () => {
  const someRows = fc.oneof(fc.subarray(ROWS, { maxLength: 4 }), fc.subarray(ROWS), fc.constant(ROWS));
  fc.assert(
    fc.property(someRows, fc.array(fc.nat(63), { maxLength: 64, size: 'max' }), (rows, taken) => {
      const valueAt = (row) => (row % 3 === 0 ? null : String(row));
      const sparse = cellsAtRows(ROWS.length, rows, rows.map(valueAt));
      const plain = new DecodedCells(ROWS.map((row) => (rows.includes(row) ? valueAt(row) : undefined)));
      expect(answers(sparse, ROWS)).toEqual(answers(plain, ROWS));
      expect(answers(sparse.take(taken), taken)).toEqual(answers(plain.take(taken), taken));
    }),
  );
});
