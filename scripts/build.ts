import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { bundle, LIBRARY_ENTRY, ROOT } from './bundle.ts';

const dist = join(ROOT, 'dist');
await bundle(dist);
// `npm run typecheck` does the checking. The entry's types import nothing, so it is the only file to read.
const flags = ['--ignoreConfig', '--declaration', '--emitDeclarationOnly', '--noCheck', '--noResolve'];
execFileSync(
  process.execPath,
  ['node_modules/typescript/bin/tsc', ...flags, '--outDir', dist, LIBRARY_ENTRY],
  {
    cwd: ROOT,
    stdio: 'inherit',
  },
);
