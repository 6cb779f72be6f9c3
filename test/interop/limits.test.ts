import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { pipeline, project, use } from '../support/cli.ts';
import { startScript } from '../support/http-api.ts';

const MiB = 2 ** 20;
const CPU_SECONDS = 15;
const REPORT_PEAK = `process.on('exit', () => require('fs').writeFileSync('peak', String(process.resourceUsage().maxRSS)));`;
const SINK = use('jsonl', { path: 'out.jsonl' });

/** Runs the CLI with a small heap and little CPU time. `feed` is a shell command that gives its stdin. */
async function capped(config, { files, args = ['run'], feed = 'true', peakMiB = 200 } = {}) {
  const { start, read, exists } = project(config, { ...files, 'peak.cjs': REPORT_PEAK });
  const result = await start(args, {
    env: { NODE_OPTIONS: '--max-old-space-size=160 --require ./peak.cjs' },
    wrapper: `ulimit -t ${CPU_SECONDS}; { ${feed}; } 2>/dev/null | "$@"`,
  }).done;
  expect(exists('peak'), `it was killed: ${result.stderr}`).toBe(true);
  expect(read('peak') / 1024).toBeLessThan(peakMiB);
  expect(result.stderr.length).toBeLessThan(2000);
  expect(exists('out.jsonl')).toBe(false);
  return result;
}

const refusal = (code, words) => ({ code, stderr: expect.stringContaining(words) });
const reading = (type, options = {}) => pipeline(use(type, { path: '-', ...options }), SINK);
const numbered = (count, spell) => Array.from({ length: count }, (_, index) => spell(index));
const nested = (depth) => `${'['.repeat(depth)}${']'.repeat(depth)}`;

describe('a config', () => {
  test('over 8 MiB', async () => {
    expect(await capped('a: 1\n'.repeat(2 * MiB))).toMatchObject(refusal(1, 'limit of 8 MiB'));
  });

  test('that never ends', async () => {
    const endless = { args: ['run', '/dev/stdin'], feed: 'yes "a: 1"' };
    expect(await capped(undefined, endless)).toMatchObject(refusal(1, 'limit of 8 MiB'));
  });

  test('whose aliases multiply', async () => {
    const levels = numbered(30, (at) => `  a${at + 1}: &a${at + 1} [${`*a${at}, `.repeat(9)}]\n`);
    const config = `vars:\n  a0: &a0 x\n${levels.join('')}`;
    expect(await capped(config)).toMatchObject(refusal(1, 'aliases expand past the limit of 100,000 values'));
  });

  test('whose tokens multiply', async () => {
    const vars = Object.fromEntries(numbered(40, (at) => [`a${at + 1}`, `\${vars.a${at}}`.repeat(2)]));
    const config = { ...reading('csv', { path: '${vars.a40}' }), vars: { a0: 'x'.repeat(64), ...vars } };
    expect(await capped(config)).toMatchObject(refusal(1, 'limit of 8 MiB'));
  });

  test.each([600, 100_000])('nested %i deep', async (depth) => {
    expect(await capped(`vars: ${nested(depth)}`)).toMatchObject(refusal(1, 'limit of 512 levels'));
  });

  test('with over 1 MiB of SQL', async () => {
    const source = use('sqlite', { database_url: 'sqlite:in.db', query: `select ${'1+'.repeat(MiB / 2)}1` });
    expect(await capped(pipeline(source, SINK))).toMatchObject(refusal(1, 'limit of 1 MiB'));
  });
});

// These inputs have no end, so only the limit can stop the run.
test.each([
  ['csv', 'an open quote', `printf 'a,b\\n1,"'; yes 2,3`],
  ['csv', 'a row', `echo a,b; yes 1, | tr -d '\\n'`],
  ['csv', 'a header', `yes a | tr -d '\\n'`],
  ['jsonl', 'a line', `printf '{"a":"'; yes | tr -d '\\n'`],
  ['json', 'a record', `printf '[{"a":['; yes 1234567,`],
])('%s with %s of over 64 MiB', async (type, _what, feed) => {
  const result = await capped(reading(type), { feed, peakMiB: 400 });
  expect(result).toMatchObject(refusal(1, 'over the limit of 67,108,864 bytes'));
  expect(result.stderr).toContain('max_record_bytes');
});

test.each([
  ['jsonl', `{"a":${nested(MiB)}}`],
  ['json', `[{"a":${nested(512)}}]`],
])('%s nested past 512 levels', async (type, text) => {
  const result = await capped(reading(type, { path: 'in' }), { files: { in: text } });
  expect(result).toMatchObject(refusal(1, 'in line 1: JSON is nested past the limit of 512 levels'));
});

test.each([
  ['a CSV header', 'csv', numbered(1_000_000, (at) => `c${at}`).join(), []],
  ['one JSON record', 'jsonl', `{${numbered(500_000, (at) => `"c${at}":1`).join()}}`, []],
  ['a key to each record', 'jsonl', numbered(10_001, (at) => `{"c${at}":1}`).join('\n'), []],
  ['flatten', 'jsonl', numbered(10_001, (at) => `{"a":{"c${at}":1}}`).join('\n'), [use('flatten')]],
])('over 10,000 columns from %s', async (_what, type, text, transforms) => {
  const config = pipeline(use(type, { path: 'in' }), SINK, { transforms });
  expect(await capped(config, { files: { in: text } })).toMatchObject(refusal(1, 'limit of 10,000 columns'));
});

test('an HTTP answer that expands to 4 GiB', async () => {
  const body = Buffer.concat(Array(1024).fill(gzipSync(Buffer.alloc(4 * MiB, ' '))));
  const api = await startScript({ headers: { 'content-encoding': 'gzip' }, body });
  const result = await capped(pipeline(use('rest', { base_url: api.url, path: '/' }), SINK), {
    peakMiB: 450,
  });
  expect(result).toMatchObject(refusal(1, 'limit of 256 MiB'));
  expect(api.requests).toHaveLength(1);
});

test('an event of over 32 MiB is skipped, and the next is read', async () => {
  const next = {
    eventTime: '2026-01-01T00:00:00Z',
    job: { namespace: 'n', name: 'j' },
    inputs: [{ namespace: 'n', name: 'orders' }],
    outputs: [{ namespace: 'n', name: 'report' }],
  };
  const result = await capped(undefined, {
    args: ['lineage', 'downstream', 'orders', '--from', '/dev/stdin'],
    feed: `printf '{"a":"'; head -c ${200 * MiB} /dev/zero | tr '\\0' x; echo '"}'; echo '${JSON.stringify(next)}'`,
    peakMiB: 250,
  });
  expect(result).toMatchObject(refusal(0, 'line 1: the event is over the limit of 32 MiB'));
  expect(result.stdout).toContain('report');
});
