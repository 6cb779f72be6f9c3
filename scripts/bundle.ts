import { chmod, copyFile, cp, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type Metafile, type Plugin, transform } from 'esbuild';
import { catalog } from '../cli/src/catalog.ts';
import { validatorSources } from '../packages/config/src/index.ts';
import { thirdPartyNotices } from './third-party-notices.ts';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

export const LIBRARY_ENTRY = 'cli/src/library/index.ts';

const VALIDATORS = 'validators';
const YAML_AS_MODULES = 'packages/config/node_modules/yaml/browser/index.js';
const SQL_PARSER = 'packages/sql-lineage/node_modules/libpg-query/wasm/libpg-query.wasm';
const ZSTD = 'packages/connectors/node_modules/@structured-world/structured-zstd';
/** The library reads one of these from beside its chunk. */
const ZSTD_BUILDS = ['simd', 'scalar'].map((build) => join(build, 'structured_zstd_wasm_bg.wasm'));

// The bundled CommonJS libraries still call `require` for Node's own modules.
const REQUIRE_SHIM =
  "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);";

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

/**
 * esbuild takes an import of a package to reach every file that its index exports from, so `validate` would load all of
 * the runtime. Here each importer gets an index of its own, with only the exports that it mentions.
 */
const onlyWhatIsImported: Plugin = {
  name: 'only-what-is-imported',
  setup(bundler): void {
    bundler.onResolve({ filter: /^@faucet\/(config|lineage|runtime)$/ }, ({ path, importer }) => ({
      path: `${path} for ${relative(ROOT, importer)}`,
      namespace: 'index',
      pluginData: { importer, folder: join(ROOT, 'packages', basename(path), 'src') },
    }));
    bundler.onLoad({ filter: /./, namespace: 'index' }, async ({ pluginData: { importer, folder } }) => {
      const mentioned = new Set((await readFile(importer, 'utf8')).match(/\w+/g));
      const index = await readFile(join(folder, 'index.ts'), 'utf8');
      const contents = index.replace(/^export \{([^}]+)\} from .+$/gm, (statement, names: string) =>
        names.split(',').some((name) => mentioned.has(name.trim().split(' as ').at(-1)!)) ? statement : '',
      );
      return { contents, loader: 'ts', resolveDir: folder };
    });
  },
};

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

/**
 * esbuild makes a chunk of each set of files that the same lazy parts reach, and dozens of chunks load slowly. When each
 * lazy part reaches all that start-up does, that is one set, and what `run` adds is another.
 */
const oneChunkAtStartUp: Plugin = {
  name: 'one-chunk-at-start-up',
  setup(bundler): void {
    bundler.onResolve({ filter: /^@faucet\/|^\..*\.ts$/ }, async ({ path, kind, resolveDir }) => {
      if (kind !== 'dynamic-import') return undefined;
      const found = await bundler.resolve(path, { kind: 'import-statement', resolveDir });
      return { path: relative(ROOT, found.path), namespace: 'lazy' };
    });
    bundler.onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
      contents: `import './cli/src/program.ts'; import './cli/src/commands/run.ts'; export * from ${JSON.stringify(`./${path}`)};`,
      resolveDir: ROOT,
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
    external: ['node:*', 'undici', 'yaml'],
    plugins: [onlyWhatIsCalled],
    logLevel: 'warning',
  });
  return metafile;
}

/** Builds the CLI and the library into a folder, and gives the CLI's entry. What is imported on use becomes a chunk of its own. */
export async function bundle(folder: string, metafilePath?: string): Promise<string> {
  await rm(folder, { recursive: true, force: true });
  const { metafile } = await build({
    metafile: true,
    absWorkingDir: ROOT,
    entryPoints: { faucet: 'cli/src/main.ts', index: LIBRARY_ENTRY },
    outdir: folder,
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    splitting: true,
    // Less text to parse at start-up. Names stay, for stack traces and profiles.
    minifyWhitespace: true,
    minifySyntax: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    banner: { js: REQUIRE_SHIM },
    // libpg-query reads its WASM file from the folder of the chunk that it ends up in.
    define: { __dirname: 'import.meta.dirname', VALIDATORS_FOLDER: JSON.stringify(VALIDATORS) },
    // Its build for Node is CommonJS, which is slower to load and cannot be trimmed.
    alias: { yaml: `./${YAML_AS_MODULES}` },
    // libsql is native, so it is installed beside the bundle.
    external: ['pg-native', 'libsql'],
    plugins: [oneChunkAtStartUp, onlyWhatIsImported, proxyAgentByName],
    logLevel: 'warning',
  });
  if (metafilePath !== undefined) await writeFile(metafilePath, JSON.stringify(metafile));
  await writeValidators(join(folder, 'chunks', VALIDATORS));
  await copyFile(join(ROOT, SQL_PARSER), join(folder, 'chunks', basename(SQL_PARSER)));
  for (const file of ZSTD_BUILDS) await cp(join(ROOT, ZSTD, file), join(folder, 'chunks', file));
  const page = await bundlePage(join(folder, 'chunks'));
  await writeFile(join(folder, 'THIRD-PARTY-NOTICES.txt'), thirdPartyNotices(ROOT, [metafile, page]));
  const entry = join(folder, 'faucet.js');
  await chmod(entry, 0o755);
  return entry;
}
