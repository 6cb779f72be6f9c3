import { expect, test } from 'vitest';
import { jsonPathFaults, jsonPathMatches, parseJson, parseJsonPath, stringifyJson } from '../src/index.ts';

const document = parseJson(`{
  "data": [{"id": 9007199254740993, "tags": ["a"]}, {"id": 2, "gone": true}, {"id": 3.0, "gone": null}],
  "links": [{"rel": "self", "href": "/1"}, {"rel": "next", "href": "/2"}],
  "@odata.nextLink": "n", "$top": 1, "__proto__": {"x": null}
}`);

test.each([
  ['$.data[0].id', '[9007199254740993]'],
  ['data[-1].id', '[3.0]'],
  ['$.data[-1:].id', '[3.0]'],
  ['$.data[:2].id', '[9007199254740993,2]'],
  ['$.data[*].id', '[9007199254740993,2,3.0]'],
  ['$.data[*].tags', '[["a"]]'],
  ['$.links[0].*', '["self","/1"]'],
  ['$..href', '["/1","/2"]'],
  ["$..['href']", '["/1","/2"]'],
  ["$['@odata.nextLink']", '["n"]'],
  ['["@odata.nextLink"]', '["n"]'],
  ['$top', '[1]'],
  ['__proto__.x', '[null]'],
  ["$.links[?(@.rel == 'next')].href", '["/2"]'],
  ['$.links[?@.rel!="next"].href', '["/1"]'],
  ['$.data[?(@.id==3)].id', '[3.0]'],
  ['$.data[?(@.gone)].id', '[2,3.0]'],
  ['$.data[?(@.gone == null)].id', '[3.0]'],
  ['$.data[9].id', '[]'],
  ['$.data.id', '[]'],
])('%s gives %s', (path, matches) => {
  expect(stringifyJson(jsonPathMatches(document, parseJsonPath(path)!))).toBe(matches);
});

test('$ is the whole value', () => {
  expect(jsonPathMatches(document, parseJsonPath('$')!)).toEqual([document]);
});

test.each(['', '.a', '$.', '$..', '$...a', '$.a[', '$.a[1,2]', '$.a[?(@.b > 1)]', '$.a[?(@.b == next)]'])(
  '%j is refused',
  (path) => {
    expect(jsonPathFaults(path, ['key_path'])).toMatchObject([{ path: ['key_path'] }]);
  },
);
