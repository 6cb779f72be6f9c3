import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { use } from './cli.ts';
import { scratchFolder } from './scratch.ts';

export const hasSqliteShell = spawnSync('sqlite3', ['-version']).status === 0;

/** A database that the real sqlite3 shell makes and reads, as `tableCases` takes it. */
export function freshSqlite(setup) {
  const path = join(scratchFolder(), 'a #1%.db');
  const lines = (input) =>
    execFileSync('sqlite3', ['-bail', path], { input, encoding: 'utf8', maxBuffer: Infinity })
      .split('\n')
      .slice(0, -1);
  if (setup) lines(setup);
  return {
    path,
    lines,
    sql: (text) => lines(text).join(' '),
    use: (config) => use('sqlite', { database_url: path, ...config }),
    namespace: 'sqlite://local',
    nameOf: (table) => `${path}.${table}`,
  };
}
