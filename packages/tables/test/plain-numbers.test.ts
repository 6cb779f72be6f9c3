import { BY_VALUE, Numeral } from '@faucet/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { plainPrintedDouble } from '../src/sql/bulk/plain-numbers.ts';
import { survivesDouble } from '../src/sql/result-batches.ts';

const isPlain = (text) => plainPrintedDouble(Buffer.from(`7${text}7`), 1, text.length + 1) !== BY_VALUE;
const doubles = fc
  .noBias(
    fc.tuple(fc.integer({ min: 2 ** 52, max: 2 ** 53 - 1 }), fc.integer({ min: -68, max: -8 }), fc.boolean()),
  )
  .map(([digits, exponent, isNegative]) => (isNegative ? -digits : digits) * 2 ** exponent);

test('a long fraction is copied only if a double gives it back', () => {
  const texts = fc
    .sample(doubles, 3000)
    .flatMap((double) =>
      [15, 16, 17, 18].flatMap((count) =>
        [...'0149'].map((last) => double.toPrecision(count).slice(0, -1) + last),
      ),
    );
  const edges = [
    '9007199254740993',
    '9007199254740993.0',
    '0.10000000000000001',
    '0.99999999999999999',
    '-0.000000000000000',
  ];
  expect([...texts, ...edges].filter((text) => isPlain(text) && !survivesDouble(new Numeral(text)))).toEqual(
    [],
  );
});

test('nearly every double is copied as it is printed', () => {
  expect(fc.sample(doubles, 3000).filter((double) => isPlain(String(double))).length).toBeGreaterThan(2900);
});
