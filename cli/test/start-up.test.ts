import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/bundle.ts';
import { CLI, pipeline, project, use } from '../../test/support/cli.ts';

const DRIVER =
  /^(pg|undici|kafkajs|hyparquet|libsql|mysql2|libpg-query|google|gaxios|@(aws-sdk|smithy|libsql|google-cloud)\/)/;

const FILES = {
  'in.csv': 'id\n1\n',
  'register.mjs': "(await import('node:module')).register('./hooks.mjs', import.meta.url);",
  'hooks.mjs': `import { appendFileSync } from 'node:fs';
    export const load = (url, context, next) => (appendFileSync('loaded', url + '\\n'), next(url, context));`,
};

/** The drivers with code in any file of the bundle that the command loads. */
async function driversLoadedBy(source, ...args) {
  const here = project(pipeline(source, use('jsonl', { path: 'out.jsonl' })), FILES);
  const { code } = await here.start(args, { env: { NODE_OPTIONS: '--import=./register.mjs' } }).done;
  const loaded = here.lines('loaded').map((url) => basename(url));
  const { outputs } = JSON.parse(readFileSync(join(CLI, '../../metafile.json'), 'utf8'));
  const packages = Object.entries(outputs)
    .filter(([path]) => loaded.includes(basename(path)))
    .flatMap(([, { inputs }]) => Object.keys(inputs))
    .flatMap((path) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? []);
  return { code, drivers: [...new Set(packages)].filter((name) => DRIVER.test(name)) };
}

const CSV = use('csv', { path: 'in.csv' });

test('a CSV run loads no driver', async () => {
  expect(await driversLoadedBy(CSV, 'run')).toEqual({ code: 0, drivers: [] });
});

test('validate loads no driver, whatever the config uses', async () => {
  const examples = join(ROOT, 'cli/examples');
  const files = readdirSync(examples).map((name) => join(examples, name));
  expect(await driversLoadedBy(CSV, 'validate', '--no-secrets', ...files)).toEqual({ code: 0, drivers: [] });
});

test('a run loads the driver that it uses', async () => {
  // No server listens in that folder.
  const missing = { connection_url: `postgres:///shop?host=${project().folder}`, table: 'orders' };
  expect((await driversLoadedBy(use('postgres', missing), 'run')).drivers).toContain('pg');
});
