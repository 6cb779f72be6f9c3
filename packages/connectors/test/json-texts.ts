import fc from 'fast-check';

const STRINGS = ['""', '"a"', '"é😀, long enough"', '"\\"\\\\\\b\\f\\n\\r\\t"', '"\\u00E9"', '"\\/"', '" "'];
const SCALARS = [
  ...STRINGS,
  '0',
  '-0',
  '12.50',
  '1E+400',
  '-3e-2',
  '12345678901234567890.1234567890123456',
  'true',
  'false',
  'null',
];
const NAMES = [
  '""',
  '"a"',
  '"\\u0062"',
  '"é\\""',
  '"name_1"',
  '"name_2"',
  '"a:"',
  '"fifteen letters"',
  '"sixteen letters."',
  '"a name that takes up three blocks of 16"',
  '"\\ud800"',
  ...'cdefghijkl',
];

/** Records as text, with this white space anywhere, and their keys in any order. */
export function recordTexts(spaces) {
  const padded = (text) =>
    fc.tuple(fc.constantFrom(...spaces), text, fc.constantFrom(...spaces)).map((parts) => parts.join(''));
  const name = fc.constantFrom(...NAMES.map((each) => (each.length === 1 ? `"${each}"` : each)));
  const objectOf = (value, maxLength) =>
    fc
      .uniqueArray(fc.tuple(padded(name), padded(value)), { selector: ([key]) => key.trim(), maxLength })
      .map((members) => `{${members.map((member) => member.join(':')).join()}}`);
  const scalar = fc.constantFrom(...SCALARS);
  const list = fc.array(padded(scalar), { maxLength: 2 }).map((items) => `[${items.join()}]`);
  const record = objectOf(fc.oneof(scalar, scalar, list, objectOf(list, 2), fc.constant('{ }')), 16);
  // Records that repeat are found by their leads.
  return fc.array(padded(record), { minLength: 1, maxLength: 4 }).map((texts) => [...texts, ...texts]);
}

export const anyRecords = fc.oneof(recordTexts(['']), recordTexts(['', '', '', ' ', '\n\t', '\r\n']));
