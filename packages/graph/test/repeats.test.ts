import fc from 'fast-check';
import { expect, test } from 'vitest';
import { JsonPool } from '../src/sources/json-pool.ts';
import { RepeatParser } from '../src/sources/repeats.ts';
import { eventsOfSeed } from './random-events.ts';

function outcomeOf(parse, text) {
  try {
    return JSON.stringify(parse(text));
  } catch {
    return 'not JSON';
  }
}

test('gives what JSON.parse does, also for damaged repeats', () => {
  const texts = eventsOfSeed(3, 30).map((each) => JSON.stringify(each));
  const parser = new RepeatParser(new JsonPool());
  const parse = (text) => parser.parse(text);
  for (const text of [...texts, ...texts]) expect(outcomeOf(parse, text)).toBe(text);
  const insert = fc.constantFrom('', '"', '\\', '}', '.0', '0', ' ', '"facets":{},', '"inputs":[],');
  fc.assert(
    fc.property(
      fc.constantFrom(...texts),
      fc.noBias(fc.nat()),
      insert,
      fc.nat(2),
      (text, place, inserted, cut) => {
        const at = place % text.length;
        const damaged = text.slice(0, at) + inserted + text.slice(at + cut);
        expect(outcomeOf(parse, damaged)).toBe(outcomeOf(JSON.parse, damaged));
      },
    ),
    { numRuns: 500 },
  );
});

test('parses repeated facets once, and only in place of a dataset', () => {
  const parser = new RepeatParser(new JsonPool());
  const dataset = { namespace: 'db', name: 'a', facets: { schema: { fields: [{ name: 'id' }] } } };
  const [first, second] = [1, 2].map((run) => parser.parse(JSON.stringify({ run, inputs: [dataset] })));
  expect(second.inputs[0].facets).toBe(first.inputs[0].facets);
  const elsewhere = { inputs: [], job: dataset };
  expect(parser.parse(JSON.stringify(elsewhere))).toEqual(elsewhere);
  expect(() => parser.parse(JSON.stringify({ inputs: [dataset] }).replace(']}}', ']}}.0'))).toThrow();
});
