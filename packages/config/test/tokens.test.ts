import { stringifyJson } from '@faucet/core';
import fc from 'fast-check';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { parseClock } from '../src/index.ts';
import { nowFormatter } from '../src/tokens/clock.ts';
import { faultsOf, firstRow, linesOf, load, sourceOptions, withSource, withTransform } from './support.ts';

const VARS =
  'name: shop\nvars: {a: "${vars.b}!", b: $<env:X>, n: 1.10, m: {k: [1, "q\\"${row_id}"]}, day: "${now.date}"}\n';
const request = {
  env: { X: 'x', EMPTY: '', TRICK: '${env:X} $<name>: [' },
  files: { 'k.txt': '\ufeffkey \r\n' },
};
const withQuery = (query) => withSource('db', ['url: u', `query: ${JSON.stringify(query)}`], VARS);

describe('tokens', () => {
  it.each([
    ['${env:X} $<env:X> ${secret:X} ${file:k.txt}', 'x x x key'],
    ['${env:NO:-a:-b} ${env:EMPTY:-c} ${env:X:-d}[${env:EMPTY}]', 'a:-b c x[]'],
    ['$${env:X} $$<env:X> $<other> $1 $$ a$<b', '${env:X} $<env:X> $<other> $1 $$ a$<b'],
    ['$$<b ${env:X}>$$', '$$<b x>$$'],
    ['${env:TRICK}', '${env:X} $<name>: ['],
    ['${name} $<name> ${row_id}', 'shop shop row-0'],
    ['${vars.a} ${vars.n} ${vars.m.k.0} ${vars.m} ${vars.day}', 'x! 1.10 1 {"k":[1,"q\\"row-0"]} 2024-02-29'],
    ['${sources.default.config.url} ${sinks.default.type}', 'u stdout'],
    [
      '${now.iso} ${now.unix} ${now.month}${now.hour} ${now.strftime.%y/%j/%-m}',
      '2024-02-29T23:05:09Z 1709247909 0223 24/060/2',
    ],
  ])('resolves %s', async (query, expected) => {
    expect((await sourceOptions(withQuery(query), request)).query).toBe(expected);
  });

  it.each([
    ['${env:NO}', /NO is not set/],
    ['${env:toString}', /toString is not set/],
    ['${env:EMTPY}', /Did you mean "EMPTY"/],
    ['${file:gone}', /"gone" does not exist/],
    ['${HOME}', /unknown token.*\$\{env:HOME\}/],
    ['${rowid}', /Did you mean "row_id"/],
    ['${var.a}', /Did you mean "vars\.a"/],
    ['$<vars.dai>', /not defined.*Did you mean "day"/],
    ['${now.dat}', /Did you mean "date"/],
    ['${now.strftime.%Q}', /unknown strftime directive %Q/],
    ['${env:X', /no closing brace/],
    ['${env:NO:-${env:X}}', /cannot hold another token/],
    ['${sources.default.config.query}', /in terms of itself/],
    ['${backfill.x}', /\$\{backfill\.x\} is not supported/],
  ])('refuses %s', async (query, expected) => {
    const lines = await linesOf(withQuery(query), request);
    expect(lines).toEqual([expect.stringMatching(expected)]);
    expect(lines[0]).toMatch(/^7:14 pipeline\.source\.config\.query/);
  });

  it('passes any value through untouched', async () => {
    const property = fc.asyncProperty(
      fc.string({ unit: fc.constantFrom(...'${}<>:env X\n"#'), minLength: 1 }),
      async (X) => {
        expect((await sourceOptions(withQuery('${vars.b}'), { env: { X } })).query).toBe(X);
      },
    );
    await fc.assert(property, { numRuns: 40 });
  });

  it('gives the folder of the config, not the current one', async () => {
    const options = await sourceOptions(withSource('csv', ['path: ${config.dir}/a']), { path: 'sub/p.yaml' });
    expect(options.path).toBe(`${process.cwd()}/sub/a`);
  });

  it("gives a lone token its option's type", async () => {
    const lines = [
      'path: ${env:N}',
      'batch_size: ${env:N}',
      'has_headers: ${env:B}',
      'delimiter: ${env:N}',
      'null_values: ${vars.words}',
    ];
    const options = await sourceOptions(withSource('csv', lines, 'vars: {words: [a, $<env:B>]}'), {
      env: { N: '59', B: 'False' },
    });
    expect(options).toMatchObject({
      path: '59',
      batch_size: 59,
      has_headers: false,
      delimiter: 59,
      null_values: ['a', 'False'],
    });
  });

  it('works in keys and types, and yields text in a free value', async () => {
    const text = withTransform('{type: $<env:T>, config: {values: {$<env:T>_by: $<env:N>}}}');
    const { transforms } = await firstRow(text, { env: { T: 'set', N: '7' } });
    expect(stringifyJson(transforms[0].options.values)).toBe('{"set_by":"7"}');
  });

  it('gives transforms the clock, also through a var', async () => {
    const text = withTransform('{type: set, config: {values: {a: $<vars.day>, b: $<now.year>}}}', VARS);
    const { transforms } = await firstRow(text, request);
    expect(stringifyJson(transforms[0].options.values)).toBe('{"a":"2024-02-29","b":"2024"}');
  });

  it('keeps the clock out of the name, also through a var', async () => {
    const text = withSource('csv', ['path: a'], VARS.replace('shop', '$<vars.day>'));
    expect(await linesOf(text, request)).toEqual([
      expect.stringMatching(/name: \$\{now\.\*\} has no value here/),
    ]);
  });

  it('lets capture groups win', async () => {
    const step =
      "{type: rename_keys, config: {pattern: $<env:P>, replacement: '$<name>${name}${1}${row_id}'}}";
    const replacement = async (P) =>
      (await firstRow(withTransform(step), { env: { P } })).transforms[0].options.replacement;
    expect(await replacement('(?<name>.)')).toBe('$<name>${name}${1}row-0');
    expect(await replacement('(.)')).toBe('faucetfaucet${1}row-0');
  });

  it('reports a cycle of vars once, and refuses a blow-up', async () => {
    expect(
      await linesOf(withSource('csv', ['path: $<vars.a>'], 'vars: {a: $<vars.b>, b: [$<vars.a>]}')),
    ).toHaveLength(1);
    const levels = Array.from({ length: 30 }, (_, n) => `  v${n + 1}: ${`$<vars.v${n}>`.repeat(9)}`);
    const faults = await faultsOf(
      withSource('csv', ['path: a'], `vars:\n  v0: ${'x'.repeat(99)}\n${levels.join('\n')}`),
    );
    expect(faults.map((fault) => fault.message)).toEqual([expect.stringContaining('limit of 8 MiB')]);
  });
});

describe('placeholders', () => {
  it('stand for any scalar, are listed, and spare their component its rules', async () => {
    const lines = [
      'path: bad/${file:key.json}',
      ...['batch_size', 'has_headers', 'compression', 'delimiter'].map((key) => `${key}: \${env:V}`),
    ];
    const { placeholders, plan } = await load(
      withSource('csv', lines, 'execution: {max_concurrent: $<secret:C>}'),
      { placeholders: true },
    );
    expect(placeholders).toEqual(['env:C', 'env:V', 'file:key.json']);
    expect(plan.rows[0].source.options.path).toBe('bad/${file:key.json}');
  });

  it('hide no other fault, and cannot pick a type', async () => {
    expect(await linesOf(withSource('csv', ['path: ${env:P}', 'nope: 1']), { placeholders: true })).toEqual([
      expect.stringContaining('unknown key'),
    ]);
    expect(await linesOf(withSource('${env:T}', ['url: u']), { placeholders: true })).toEqual([
      expect.stringContaining('cannot be a placeholder'),
    ]);
  });
});

describe('the clock', () => {
  afterEach(() => vi.unstubAllEnvs());

  it.each(['UTC', 'America/New_York', 'Pacific/Kiritimati'])('reads alike with TZ=%s', async (zone) => {
    vi.stubEnv('TZ', zone);
    const show = async (text, field = 'iso') => (await nowFormatter(parseClock(text)))(field);
    expect(await show('2024-03-10')).toBe('2024-03-10T00:00:00Z');
    expect(await show('2024-03-10 02:30:00')).toBe('2024-03-10T02:30:00Z');
    expect(await show('2024-12-31T23:30:00.250-03:30')).toBe('2024-12-31T23:30:00.250-03:30');
    expect(await show('2024-12-31T23:30:00-03:30', 'strftime.%F %b %z %s %%F')).toBe(
      '2024-12-31 Dec -0330 1735700400 %F',
    );
  });

  it.each([
    '2023-02-29',
    '2024-13-01',
    '2024-01-01T24:00:00Z',
    '01/02/2024',
    '',
    '2024-01-01T00:00:00+25:00',
  ])('refuses %j', (text) => {
    expect(() => parseClock(text)).toThrow(/the clock/);
  });
});
