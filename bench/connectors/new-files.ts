import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Comparison, use } from '../contenders.ts';
import type { Workbench } from '../workbench.ts';

/** The least that any loader must do: get each file's name, size and time. */
const LIST = `const fs = require('node:fs');
  const versions = fs.readdirSync('drops').sort().map((name) => fs.statSync('drops/' + name)).map((file) => [file.size, file.mtimeMs]);
  fs.writeFileSync('listed', String(versions.length));`;

/** One file for ten of the workbench's rows has been loaded, and each run finds one more. */
export default function newFiles(bench: Workbench): Comparison[] {
  let count = 0;
  const addFile = (): void =>
    writeFileSync(join(bench.folder, `drops/orders-${count}.csv`), `id\n${count++}\n`);
  mkdirSync(join(bench.folder, 'drops'));
  while (count < bench.rows / 10) addFile();
  const name = `One new file among ${count.toLocaleString('en')}`;
  const command = bench.faucet('new-files', {
    source: use('file', { path: 'drops/', incremental: { by: 'file' } }),
    sink: use('postgres', { connection_url: bench.url, table_name: 'dropped' }),
  });
  bench.run(command);
  const missed = (found: string): string => `${count - Number(found)} missed`;
  return [
    {
      subject: {
        name,
        command,
        reset: addFile,
        digest: () => missed(bench.sql('select count(*) from dropped')),
      },
      yardstick: {
        name: 'Listing them in Node',
        command: [process.execPath, '-e', LIST],
        reset: () => {},
        digest: () => missed(readFileSync(join(bench.folder, 'listed'), 'utf8')),
      },
      target: 2,
    },
  ];
}
