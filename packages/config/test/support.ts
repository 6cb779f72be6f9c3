import { join } from 'node:path';
import { option, Secrets } from '@faucet/core';
import { expect, onTestFinished } from 'vitest';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { ConfigError, loadPipeline, parseClock } from '../src/index.ts';

// Made-up components: this package knows no real ones, and these cover every kind of shape.
const component = (kind, type, options, rest = {}) => ({
  kind,
  type,
  summary: `The ${type} ${kind}.`,
  options: option.object('', options),
  create: () => ({}),
  ...rest,
});
const auth = option
  .wrapped('', {
    none: option.object('', {}),
    bearer: option.object('', { token: option.string().secret() }),
    basic: option.object('', { username: option.string(), password: option.string().secret() }),
  })
  .unsupported('oauth2')
  .optional();
const refusesBadPath = {
  check: ({ path }) =>
    path.includes('bad') ? [{ path: ['path'], message: `cannot use ${path}`, hint: 'Move it.' }] : [],
};

export const catalog = {
  auth: { options: option.wrapped('', { none: option.object('', {}) }) },
  components: [
    component(
      'source',
      'csv',
      {
        path: option.string('The file to read.').syntax('glob'),
        has_headers: option.boolean().default(true),
        batch_size: option.integer('Rows a batch.', { minimum: 0, maximum: 1_000_000 }).default(1000),
        delimiter: option
          .either('', option.string(), option.integer('', { minimum: 1, maximum: 127 }))
          .optional(),
        compression: option.choice('', ['auto', 'none', 'gzip']).unsupported('zstd').default('auto'),
        null_values: option.list('', option.string('', { allowEmpty: true })).default([]),
      },
      refusesBadPath,
    ),
    component('source', 'db', {
      url: option.string(),
      query: option.string().optional(),
      table: option.string().syntax('table').optional(),
      params: option.list('', option.value()).default([]),
      headers: option.map('', option.string()).secret().optional(),
      auth,
    }),
    component('sink', 'jsonl', {
      path: option.string().syntax('path'),
      append: option.boolean().default(false),
    }),
    component('sink', 'csv', { path: option.string() }),
    component('sink', 'stdout', {}),
    component('transform', 'select', { fields: option.list('', option.string(), { nonEmpty: true }) }),
    component('transform', 'set', { values: option.map('', option.value()) }),
    component(
      'transform',
      'rename_keys',
      { pattern: option.string(), replacement: option.string() },
      {
        reservedTokens: (config, key) =>
          key === 'replacement'
            ? ['1', ...Array.from(config.get('pattern').matchAll(/\(\?<(\w+)>/g), (each) => each[1])]
            : [],
      },
    ),
    component(
      'state',
      'file',
      { path: option.string(), key: option.string().secret().optional() },
      refusesBadPath,
    ),
    component('transport', 'file', { path: option.string() }, refusesBadPath),
    component('transport', 'composite', { transports: option.list('', option.component('', 'transport')) }),
  ],
  unsupportedTypes: { source: ['kafka'], transport: ['kafka'] },
  lineage: {
    options: option.object('Lineage.', {
      namespace: option.string(),
      job_name: option.string().default('${name}::${row_id}'),
      transport: option.component('', 'transport'),
    }),
    check: ({ namespace }) => (namespace === 'bad' ? [{ path: ['namespace'], message: 'is taken' }] : []),
  },
};

/** Loads faucet.yaml, or `request.path`, in a scratch folder that also holds `files`. */
export function load(text, { files = {}, ...request } = {}) {
  const folder = scratchFolder({
    ...(text === undefined ? {} : { [request.path ?? 'faucet.yaml']: text }),
    ...files,
  });
  const before = process.cwd();
  process.chdir(join(folder));
  onTestFinished(() => process.chdir(before));
  const clock = parseClock('2024-02-29T23:05:09Z');
  return loadPipeline({ env: {}, clock, secrets: new Secrets(), catalog, ...request });
}

export async function faultsOf(text, request) {
  const error = await load(text, request).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ConfigError);
  return error.faults;
}

/** Each fault on a line: `line:column path: message | hint`. */
export const linesOf = async (text, request) =>
  (await faultsOf(text, request)).map(
    ({ line, column, path, message, hint }) =>
      `${line}:${column} ${path}: ${message}${hint ? ` | ${hint}` : ''}`,
  );

/** A pipeline whose source options start on line 6. */
export const withSource = (type, options, rest = '') =>
  `pipeline:\n  sink: {type: stdout}\n  source:\n    type: ${type}\n    config:\n${options.map((line) => `      ${line}\n`).join('')}${rest}`;

export const withTransform = (step, rest = '') =>
  withSource('csv', ['path: a.csv'], `  transforms:\n    - ${step}\n${rest}`);

export const firstRow = async (text, request) => (await load(text, request)).plan.rows[0];
export const sourceOptions = async (text, request) => (await firstRow(text, request)).source.options;
