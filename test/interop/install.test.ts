import { execFile } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/bundle.ts';
import { scratchFolder } from '../support/scratch.ts';

const read = (...path) => readFileSync(join(...path), 'utf8');
const blocks = (page, language) =>
  Array.from(
    read(ROOT, 'docs', 'reference', page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms')),
    ([, code]) => code,
  );

const [PACK, FROM_TARBALL, FROM_GIT, FIRST_RUN] = blocks('install.md', 'sh');
const PROGRAMS = Object.fromEntries(
  blocks('library.md', 'ts').map((code) => [/^\/\/ (\S+)/.exec(code)[1], code]),
);
const TSCONFIG = {
  compilerOptions: {
    strict: true,
    exactOptionalPropertyTypes: true,
    skipLibCheck: false,
    target: 'es2022',
    lib: ['es2022'],
    module: 'nodenext',
    typeRoots: [join(ROOT, 'node_modules/@types')],
    types: ['node'],
  },
};
// Types that had become `any` would let these pass.
const MISUSE = `import { emitLineage, runPipeline } from 'faucet';
// @ts-expect-error
await runPipeline('a.yaml', { sources: { a: { read: () => [] } } });
// @ts-expect-error
await emitLineage({ eventType: 'DONE', run: { runId: '' }, job: { namespace: '', name: '' } });
`;

/** As a user's shell: without this repository's tools on the PATH, or what `npm run` tells its scripts. */
async function sh(cwd, script, variables = {}) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package|lifecycle|config_(local_)?prefix)|NODE_PATH)/.test(name),
  );
  const PATH = process.env.PATH.split(':')
    .filter((folder) => !folder.includes('node_modules'))
    .join(':');
  const env = {
    ...Object.fromEntries(inherited),
    PATH,
    npm_config_audit: 'false',
    npm_config_update_notifier: 'false',
    ...variables,
  };
  const { stdout } = await promisify(execFile)('bash', ['-ec', script], { cwd, env }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

/** A repository of the files as they are now, with nothing installed or built. */
async function freshClone() {
  const clone = scratchFolder();
  const listed = await sh(ROOT, 'git ls-files -z --cached --others --exclude-standard');
  for (const name of listed.split('\0').filter((each) => each && existsSync(join(ROOT, each))))
    cpSync(join(ROOT, name), join(clone, name));
  await sh(
    clone,
    'git init -q; git add -A; git -c user.name=test -c user.email=test@example.com commit -qm test',
  );
  return clone;
}

async function installTarball(clone, app) {
  await sh(clone, PACK);
  const TARBALL = join(
    clone,
    readdirSync(clone).find((name) => name.endsWith('.tgz')),
  );
  await sh(app, FROM_TARBALL, { TARBALL });
}

const installGit = (clone, app) => sh(app, FROM_GIT, { REPOSITORY: `git+file://${clone}` });

test.each([
  ['a tarball', installTarball],
  ['a git URL', installGit],
])(
  'installed from %s, the command and the library do what the docs show',
  { timeout: 900_000 },
  async (_, install) => {
    const app = scratchFolder({
      'package.json': '{"type": "module"}',
      'tsconfig.json': JSON.stringify(TSCONFIG),
      'misuse.ts': MISUSE,
      ...PROGRAMS,
    });
    await install(await freshClone(), app);
    const installed = join(app, 'node_modules/faucet');
    expect(readdirSync(installed).filter((name) => !/^(README|LICENSE)/.test(name))).toEqual([
      'dist',
      'package.json',
      'schemas',
    ]);
    expect(JSON.parse(read(installed, 'package.json')).private).toBe(true);

    await sh(app, FIRST_RUN);
    const [, graph, script] = /id="data">(.*?)<\/script>(.*)/s.exec(read(app, 'lineage.html'));
    expect(gunzipSync(Buffer.from(graph, 'base64')).toString()).toContain('my-pipeline');
    expect(script.includes('DecompressionStream')).toBe(true);

    // These drivers are native, and so the only dependencies that are not in the bundle.
    const installedPath = {
      PATH: `${join(app, 'node_modules/.bin')}:${dirname(process.execPath)}:/usr/bin:/bin`,
    };
    await sh(
      app,
      'mkdir sqlite; cd sqlite; faucet init --sink sqlite; faucet run pipeline.yaml',
      installedPath,
    );
    const toDuckdb = `printf 'id\\n7\\n' > t.csv; faucet copy t.csv duckdb:a.duckdb --mode overwrite`;
    const copied = await sh(
      app,
      `${toDuckdb}; faucet copy duckdb:a.duckdb - --table t --to jsonl`,
      installedPath,
    );
    expect(copied).toContain('{"id":7}');
    const withoutBinary = `find node_modules -name duckdb.node -delete; ${toDuckdb} 2>&1 || true`;
    expect(await sh(app, withoutBinary, installedPath)).toMatch(/cannot load DuckDB for .*--omit=optional/s);

    await sh(app, 'node "$TSC"', { TSC: join(ROOT, 'node_modules/typescript/bin/tsc') });
    expect(await sh(app, 'node load.js; node failure.js; node report.js')).toBe('2 rows\nNOT_FOUND\ntrue\n');
    expect(read(app, 'invoices.jsonl')).toBe(blocks('library.md', 'jsonl')[0]);
    const lineage = (args) =>
      sh(app, `node_modules/.bin/faucet lineage ${args} --from events.jsonl --json`).then(JSON.parse);
    expect((await lineage('downstream billing:invoices --column total')).places).toMatchObject([
      { dataset: expect.stringMatching(/invoices\.jsonl$/), column: 'amount' },
      { dataset: 'reports:revenue' },
    ]);

    // Each of these is a promise for ever.
    const evaluate = (expression) => sh(app, `node --input-type=module -e "console.log(${expression})"`);
    expect(await evaluate("Object.keys(await import('faucet')).join(' ')")).toBe(
      'FaucetError emitLineage exactNumber runPipeline\n',
    );
    const declarations = read(installed, 'dist/index.d.ts');
    expect(
      declarations
        .match(/(?<=^export (interface|type) )\w+/gm)
        .sort()
        .join(' '),
    ).toBe(
      'Component EmitOptions Facets Identity LineageEvent LogEntry PipelineConfig RecordSource RunOptions RunSummary',
    );
    expect(declarations).not.toMatch(/\bimport\b/);
    expect(await evaluate("await import('faucet/dist/faucet.js').catch(({ code }) => code)")).toBe(
      'ERR_PACKAGE_PATH_NOT_EXPORTED\n',
    );
    expect(await evaluate("import.meta.resolve('faucet/schemas/config.json')")).toContain(
      '/schemas/config.json',
    );
  },
);
