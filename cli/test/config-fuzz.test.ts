import { readdirSync, readFileSync } from 'node:fs';
import { Secrets } from '@faucet/core';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { loadPipeline, parseClock } from '../../packages/config/src/index.ts';
import { FUZZ_OPTIONS, fuzz, misshapen, mutated, unlessRefused } from '../../test/support/fuzz.ts';
import { catalog } from '../src/catalog.ts';

const folder = new URL('../examples/', import.meta.url);
const EXAMPLES = readdirSync(folder)
  .filter((name) => name.endsWith('.yaml'))
  .map((name) => readFileSync(new URL(name, folder), 'utf8').replace(/^ *#.*\n/gm, ''));
const TOKENS = [
  '${env:A}',
  '${vars.a}',
  '${vars.b}',
  '${now.date}',
  '${now.strftime.%Y}',
  '$<name>',
  '$${x}',
];

const load = (text) =>
  loadPipeline({
    path: 'faucet.yaml',
    text,
    env: { A: '1' },
    envFile: false,
    placeholders: true,
    paramPlaceholders: true,
    clock: parseClock('2024-02-29T23:05:09Z'),
    secrets: new Secrets(),
    catalog,
  });

const loadAndShow = (text) =>
  unlessRefused(async () => {
    const { plan, composed, publicConfig } = await load(text);
    return [composed(), ...plan.rows.map(({ id }) => publicConfig(id))];
  });

const withValue = (value, a = 'x') =>
  JSON.stringify({
    vars: { a, b: { c: '${vars.a}' } },
    pipeline: {
      source: { type: 'csv', config: { path: 'in.csv' } },
      transforms: [{ type: 'set', config: { values: { value } } }],
      sink: { type: 'stdout' },
    },
  });

describe('a damaged config is loaded or clearly refused', FUZZ_OPTIONS, () => {
  test('its text', async () => {
    const words = [
      ...TOKENS,
      '&a ',
      '*a',
      '<<: ',
      '- ',
      '? ',
      '!!int ',
      '!x ',
      '---\n',
      '|\n',
      '%YAML 1.1\n',
    ];
    await fuzz(40, [mutated(EXAMPLES, words).map(String)], loadAndShow);
  });

  test('its values', async () => {
    const configs = misshapen(
      EXAMPLES.map((text) => parse(text)),
      TOKENS,
    );
    await fuzz(40, [configs.map((config) => JSON.stringify(config))], loadAndShow);
  });

  test('its tokens', async () => {
    const template = mutated(
      [...TOKENS, TOKENS.join('/')],
      ['${', '$<', 'vars.', 'param.', 'now.', '%', '.c'],
    );
    await fuzz(60, [template.map(String), fc.constantFrom('x', ...TOKENS)], (value, a) =>
      loadAndShow(withValue(value, a)),
    );
  });
});

test('a config that was pasted with its code fence is told so', async () => {
  await expect(load(`\`\`\`yaml\n${EXAMPLES[0]}\`\`\`\n`)).rejects.toMatchObject({
    faults: [{ line: 1, message: 'invalid YAML: this is a code fence' }],
  });
});

// Were the time to grow faster than the text, these would take hours.
test('a long run of token openings is read in one pass', async () => {
  const value = '${'.repeat(300_000);
  const { plan } = await load(withValue(value));
  expect(plan.rows[0].transforms[0].options.values.get('value')).toBe(value);
});

test('a syntax error on a long line of spaces is placed in one pass', async () => {
  await expect(load(`a: [${' '.repeat(2 ** 20)}}`)).rejects.toMatchObject({ faults: [{ line: 1 }] });
});
