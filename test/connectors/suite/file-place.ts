import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../../support/scratch.ts';
import type { Place } from './harness.ts';

/** A local file, in the format that `encode` makes of a table and `decode` reads from bytes. */
export function filePlace(name, { encode, decode, sourceOptions = {} }): Place {
  const folder = scratchFolder({ plain: '' });
  const path = join(folder, name);
  const belowAFile = { path: join(folder, 'plain', '${secret:SUITE_SECRET}', name) };
  return {
    source: { path, ...sourceOptions },
    sink: { path },
    dataset: { namespace: 'file', name: path },
    seed: async (table) => writeFileSync(path, await encode(table)),
    stored: () => (existsSync(path) ? decode(readFileSync(path)) : []),
    breakSource: () => appendFileSync(path, '"torn'),
    breakSink() {
      for (const each of readdirSync(folder))
        if (each !== name) rmSync(join(folder, each), { recursive: true });
    },
    withSecret: () => ({ source: belowAFile, sink: belowAFile }),
  };
}

export const linesIn = (bytes) => String(bytes).split('\n').slice(0, -1);
