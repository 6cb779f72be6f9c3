import { FaucetError } from '@faucet/core';
import fc from 'fast-check';
import { expect } from 'vitest';

/** FAUCET_TEST_FUZZ multiplies the number of cases. */
const SCALE = Number(process.env.FAUCET_TEST_FUZZ ?? 1);

const SYNTAX = [...'"\'\\,;:{}[]$<>*&!|#?@.-0e \t\n\r\0', '\r\n', '\ufeff', 'é', '😀', '__proto__', '1e999'];
const NOT_UTF8 = [Buffer.of(0xff), Buffer.of(0xc3), Buffer.of(0xed, 0xa0, 0x80)];

/** The bytes of a valid sample after a few edits, which put in syntax, these words, or parts of the sample. */
export function mutated(samples, words = []) {
  const place = fc.noBias(fc.nat(2 ** 20));
  const edit = fc.record({
    at: place,
    removed: fc.constantFrom(0, 0, 0, 1, 1, 1, 2, 5, 20, Infinity),
    added: fc.oneof(
      { weight: 12, arbitrary: fc.constantFrom('', ...SYNTAX) },
      { weight: 12, arbitrary: fc.constantFrom('', ...words) },
      { weight: 5, arbitrary: fc.record({ from: place, length: fc.nat(30) }) },
      { weight: 1, arbitrary: fc.constantFrom(...NOT_UTF8) },
    ),
  });
  const apply = (bytes, { at, removed, added }) => {
    const start = at % (bytes.length + 1);
    const inserted =
      added.from === undefined
        ? Buffer.from(added)
        : bytes.subarray(added.from % (bytes.length + 1)).subarray(0, added.length);
    return Buffer.concat([bytes.subarray(0, start), inserted, bytes.subarray(start + removed)]);
  };
  return fc
    .tuple(fc.constantFrom(...samples), fc.array(edit, { minLength: 1, maxLength: 3 }))
    .map(([sample, edits]) => edits.reduce(apply, Buffer.from(sample)));
}

function placesIn(value, path = []) {
  const members = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  return members.flatMap(([key, member]) => [[...path, key], ...placesIn(member, [...path, key])]);
}

/** A valid document in which a few values are gone, or are of another kind. */
export function misshapen(samples, values = []) {
  const odd = [undefined, null, true, -1, 0.5, 1e308, '', '__proto__', [], [null], [[]], [{}], {}];
  const edit = fc.tuple(fc.noBias(fc.nat(2 ** 20)), fc.constantFrom(...odd, { toString: 1 }, ...values));
  return fc
    .tuple(fc.constantFrom(...samples), fc.array(edit, { minLength: 1, maxLength: 3 }))
    .map(([sample, edits]) => {
      const document = JSON.parse(JSON.stringify(sample));
      for (const [at, value] of edits) {
        const places = placesIn(document);
        const path = places[at % places.length];
        path.slice(0, -1).reduce((parent, key) => parent[key], document)[path.at(-1)] =
          structuredClone(value);
      }
      return document;
    });
}

export const chunkSizes = fc.constantFrom(1, 2, 3, 7, 16);

export const inChunks = (bytes, size) =>
  Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
    bytes.subarray(at * size, (at + 1) * size),
  );

/** What the work gives, or undefined if it is refused as it should be. Anything else is thrown. */
export async function unlessRefused(work, message = /./) {
  try {
    return await work();
  } catch (thrown) {
    if (!(thrown instanceof FaucetError) || thrown.code === 'INTERNAL') throw thrown;
    expect(thrown.message).toMatch(message);
    expect(thrown.message).not.toMatch(/\bundefined\b|\bNaN\b|\[object /);
    return undefined;
  }
}

/** `check` gives undefined for input that was refused. Some must be, and some not, or the cases show little. */
export async function fuzz(cases, arbitraries, check) {
  const outcomes = new Set();
  const property = fc.asyncProperty(...arbitraries, async (...given) => {
    outcomes.add((await check(...given)) === undefined ? 'refused' : 'read');
  });
  await fc.assert(property, { numRuns: cases * SCALE });
  expect([...outcomes].sort()).toEqual(['read', 'refused']);
}

export const FUZZ_OPTIONS = { timeout: 60_000 * SCALE };
