import { readFile, realpath } from 'node:fs/promises';
import { join, relative } from 'node:path';
import type { Plugin } from 'esbuild';

const ROOT = join(import.meta.dirname, '..');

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
      contents: `import './cli/src/commands/program.ts'; import './cli/src/commands/run.ts'; export * from ${JSON.stringify(`./${path}`)};`,
      resolveDir: ROOT,
    }));
  },
};

async function libraryFile(path: string): Promise<{ path: string }> {
  return { path: await realpath(join(ROOT, 'packages/config/node_modules', path)) };
}

/** Three libraries that start-up needs, each without the part that makes it slow to load. */
const lighterLibraries: Plugin = {
  name: 'lighter-libraries',
  setup(bundler): void {
    // Its build for Node is the same code as CommonJS, which cannot be trimmed.
    bundler.onResolve({ filter: /^yaml$/ }, () => libraryFile('yaml/browser/index.js'));
    // faucet takes only the look-up of a BOM from it, which has a file of its own, apart from the decoders.
    bundler.onResolve({ filter: /^@exodus\/bytes\/encoding-lite\.js$/ }, () =>
      libraryFile('@exodus/bytes/fallback/encoding.api.js'),
    );
    // commander would use it for a subcommand that is another program, and faucet has none.
    bundler.onResolve({ filter: /^node:child_process$/ }, ({ path, importer }) =>
      /node_modules[\\/]commander[\\/]/.test(importer) ? { path, namespace: 'unused' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: '' }));
  },
};

/** pg makes a `Response` to learn whether it runs on Cloudflare, and for that Node 20 loads all of `fetch`. */
const pgOnNode: Plugin = {
  name: 'pg-on-node',
  setup(bundler): void {
    bundler.onLoad({ filter: /[\\/]pg[\\/]lib[\\/]stream\.js$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8')).replace('if (isCloudflareRuntime())', 'if (false)'),
    }));
  },
};

export const START_UP_PLUGINS: readonly Plugin[] = [oneChunkAtStartUp, lighterLibraries, pgOnNode];
