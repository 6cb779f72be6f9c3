import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { move } from './in-process.ts';
import { scratchFolder } from './scratch.ts';

export const fromParquet = (path, config = {}) => ({
  type: 'parquet',
  config: { source: { type: 'local_path', path }, ...config },
});

export const toParquet = (path, config = {}) => ({
  type: 'parquet',
  config: { destination: { type: 'local_path', path }, ...config },
});

/** A scratch folder, with moves between JSON Lines and the Parquet files in it. */
export function parquetFolder(files = {}) {
  const folder = scratchFolder(files);
  const path = (name) => join(folder, name);
  const linesOf = (name) => readFileSync(path(name), 'utf8').split('\n').slice(0, -1);
  const tryRead = (name, config, settings) =>
    move(fromParquet(path(name), config), { type: 'jsonl', config: { path: path('read.jsonl') } }, settings);
  return {
    folder,
    path,
    linesOf,
    tryRead,
    async read(name, config) {
      const { error } = await tryRead(name, config);
      if (error) throw error;
      return linesOf('read.jsonl');
    },
    /** The lines go in two at a time. */
    write(name, lines, config, settings) {
      const input = join(
        scratchFolder({ 'in.jsonl': lines.map((line) => `${line}\n`).join('') }),
        'in.jsonl',
      );
      const source = { type: 'jsonl', config: { path: input, batch_size: 2 } };
      return move(source, toParquet(path(name), config), settings);
    },
  };
}
