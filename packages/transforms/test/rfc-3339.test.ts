import { parseMoment, spellTimestamp } from '@faucet/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { respellUsualTimestamp } from '../src/cast/rfc-3339.ts';

test('the shortcut for usual timestamps gives what parsing and spelling them gives', () => {
  const parts = [
    ['0000-', '1900-', '2023-', '2024-'],
    ['00-', '01-', '02-', '04-', '12-', '13-'],
    ['00', '01', '19', '28', '29', '30', '31', '32'],
    ['T', ' '],
    ['00:00:00', '23:59:59', '24:00:00', '10:60:00'],
    ['', '.', '.0', '.000', '.5', '.120', '.123000', '.1234', '.123456789012'],
    ['Z', '+00:00', '-00:00', '+10:00', '-00:30', '+24:00'],
  ];
  const property = fc.property(fc.tuple(...parts.map((each) => fc.constantFrom(...each))), (chosen) => {
    const moment = parseMoment(chosen.join(''));
    expect(respellUsualTimestamp(chosen.join(''))).toBe(moment && spellTimestamp(moment));
  });
  fc.assert(property, { numRuns: 3000 });
});
