import { expect, it } from 'vitest';
import { FUZZ_OPTIONS, fuzz, mutated, unlessRefused } from '../../../test/support/fuzz.ts';
import { jsonPathMatches, parseJson, parseJsonPath, stringifyJson } from '../src/index.ts';

const DOCUMENT = '{"a":[{"b":-1.5e3,"c":"x\\u00e9\\n"},{"b":null}],"d.e":true}';

it('takes just the damaged JSON that JSON.parse takes', FUZZ_OPTIONS, async () => {
  await fuzz(500, [mutated([DOCUMENT], ['null', '\\u', '\\ud800', 'E+', '[]']).map(String)], async (text) => {
    const ours = await unlessRefused(() => stringifyJson(parseJson(text)), /^invalid JSON: expected/);
    if (ours === undefined) expect(() => JSON.parse(text)).toThrow();
    else expect(JSON.parse(ours)).toEqual(JSON.parse(text));
    return ours;
  });
});

it('follows or refuses a damaged JSONPath', FUZZ_OPTIONS, async () => {
  const samples = ['$.a[*].b', "$['d.e']", '$..b[-1]', 'a[0:2]', "$.a[?(@.c == 'x')].b", '$.a[?@.b!=-1.5]'];
  const root = parseJson(DOCUMENT);
  await fuzz(500, [mutated(samples, ['..', '[?(', ')]', '==', '[*]']).map(String)], (text) => {
    const path = parseJsonPath(text);
    const found = path && jsonPathMatches(root, path);
    for (const value of found ?? []) expect(stringifyJson(root)).toContain(stringifyJson(value));
    return found;
  });
});

// Were the time to grow faster than the text, this would take hours.
it('refuses a JSONPath with a long run of spaces', () => {
  const spaces = ' '.repeat(2 ** 20);
  for (const start of ['$[?', '$[?(@.a', '$[?(@.a == 1'])
    expect(parseJsonPath(start + spaces)).toBeUndefined();
});
