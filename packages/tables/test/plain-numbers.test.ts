import { BY_VALUE, Numeral } from '@faucet/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { doubleOf, plainDouble } from '../src/sql/bulk/plain-numbers.ts';
import { survivesDouble } from '../src/sql/result-batches.ts';

const cellOf = (text) => [new DataView(new TextEncoder().encode(`7${text}7`).buffer), 1, text.length + 1];
const isPlain = (text) => plainDouble(...cellOf(text)) !== BY_VALUE;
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
  expect(texts.filter((text) => isPlain(text) && doubleOf(...cellOf(text)) !== Number(text))).toEqual([]);
});

test('nearly every double is copied as it is printed', () => {
  expect(fc.sample(doubles, 3000).filter((double) => isPlain(String(double))).length).toBeGreaterThan(2900);
});
