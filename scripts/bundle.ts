import { chmod, copyFile, cp, mkdir, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BuildOptions, build, type Metafile, type Plugin, transform } from 'esbuild';
import { catalog } from '../cli/src/catalog.ts';
import { validatorSources } from '../packages/config/src/index.ts';
import { START_UP_PLUGINS } from './start-up-plugins.ts';
import { thirdPartyNotices } from './third-party-notices.ts';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

const CLI_ENTRY = 'cli/src/commands/main.ts';
const WORKER_ENTRY = 'cli/src/worker/main.ts';
export const LIBRARY_ENTRY = 'cli/src/library/index.ts';

const VALIDATORS = 'validators';
const SQL_PARSER = 'packages/sql-lineage/node_modules/libpg-query/wasm/libpg-query.wasm';
const ZSTD = 'packages/files/node_modules/@structured-world/structured-zstd';
/** The library reads one of these from beside its chunk. */
const ZSTD_BUILDS = ['simd', 'scalar'].map((build) => join(build, 'structured_zstd_wasm_bg.wasm'));

// The bundled CommonJS libraries still call `require` for Node's own modules.
const REQUIRE_SHIM =
  "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);";

const FOR_NODE = {
  absWorkingDir: ROOT,
  bundle: true,
  // Less text to parse at start-up.
  minifyWhitespace: true,
  minifySyntax: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  banner: { js: REQUIRE_SHIM },
  logLevel: 'warning',
} satisfies BuildOptions;

/** Compiles the config's validators now, so that no command loads Ajv. Each is a file, read only if a config needs it. */
async function writeValidators(folder: string): Promise<void> {
  const sources = await validatorSources(catalog);
  await mkdir(folder);
  await writeFile(join(folder, 'schemas.jsonl'), [...sources.keys()].join('\n'));
  const written = Array.from(sources.values(), async (source, index) => {
    const { code } = await transform(source, { minify: true, format: 'cjs' });
    await writeFile(join(folder, `${index}.cjs`), code);
  });
  await Promise.all(written);
}

/** Google's HTTP client imports this CommonJS module on use, and as a chunk it would have only a default export. */
const proxyAgentByName: Plugin = {
  name: 'proxy-agent-by-name',
  setup(bundler): void {
    bundler.onResolve({ filter: /^https-proxy-agent$/ }, ({ path, kind, resolveDir }) =>
      kind === 'dynamic-import' ? { path, namespace: 'by-name', pluginData: resolveDir } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'by-name' }, ({ path, pluginData }) => ({
      contents: `export { HttpsProxyAgent } from '${path}';`,
      resolveDir: pluginData,
    }));
  },
};

/** Only what the page calls is kept of the workspace's packages: the rest of them needs Node. */
const onlyWhatIsCalled: Plugin = {
  name: 'only-what-is-called',
  setup(bundler): void {
    bundler.onResolve({ filter: /^\..*\.ts$/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, path),
      sideEffects: false,
    }));
  },
};

/** The script and styles of the lineage page, which the viewer reads from beside its chunk. */
async function bundlePage(folder: string): Promise<Metafile> {
  const { metafile } = await build({
    metafile: true,
    absWorkingDir: ROOT,
    entryPoints: [
      { in: 'packages/viewer/page/main.ts', out: 'page' },
      { in: 'packages/viewer/page/styles/index.css', out: 'page' },
    ],
    outdir: folder,
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2023',
    external: ['node:*', '@faucet/net', 'yaml'],
    plugins: [onlyWhatIsCalled],
    logLevel: 'warning',
  });
  return metafile;
}

/** A bundle of its own: as an entry of the main one, it would cut the chunks that every run loads into more files. */
async function bundleWorker(folder: string): Promise<void> {
  await build({ ...FOR_NODE, entryPoints: { worker: WORKER_ENTRY }, outdir: folder });
}

/** Builds the CLI and the library into a folder, and gives the CLI's entry. What is imported on use becomes a chunk of its own. */
export async function bundle(folder: string, metafilePath?: string): Promise<string> {
  await rm(folder, { recursive: true, force: true });
  const { metafile } = await build({
    metafile: true,
    ...FOR_NODE,
    entryPoints: { faucet: CLI_ENTRY, index: LIBRARY_ENTRY },
    outdir: folder,
    chunkNames: 'chunks/[name]-[hash]',
    splitting: true,
    // libpg-query reads its WASM file from the folder of the chunk that it ends up in.
    define: { __dirname: 'import.meta.dirname', VALIDATORS_FOLDER: JSON.stringify(VALIDATORS) },
    // libsql and DuckDB are native, so they are installed beside the bundle.
    // ssh2 tries two native add-ons, and does without them.
    external: ['pg-native', 'libsql', '@duckdb/*', 'cpu-features', '*.node'],
    plugins: [...START_UP_PLUGINS, proxyAgentByName],
  });
  if (metafilePath !== undefined) await writeFile(metafilePath, JSON.stringify(metafile));
  await writeValidators(join(folder, 'chunks', VALIDATORS));
  await copyFile(join(ROOT, SQL_PARSER), join(folder, 'chunks', basename(SQL_PARSER)));
  for (const file of ZSTD_BUILDS) await cp(join(ROOT, ZSTD, file), join(folder, 'chunks', file));
  await bundleWorker(join(folder, 'chunks'));
  const page = await bundlePage(join(folder, 'chunks'));
  await writeFile(join(folder, 'THIRD-PARTY-NOTICES.txt'), thirdPartyNotices(ROOT, [metafile, page]));
  const entry = join(folder, 'faucet.js');
  await chmod(entry, 0o755);
  return entry;
}
