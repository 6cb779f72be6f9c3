import { rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import type { Sample } from '../measure.ts';
import { printMove, type Servers, spelt, TABLES, tableNames } from './servers.ts';

/** Both end with the rows and the primary keys. */
export function firstCopy(servers: Servers): void {
  const { source, target } = servers;
  const tables = tableNames(TABLES);
  servers.seed('whole', tables, source.rows);
  const withJobs = (program: string): string =>
    `${join(dirname(source.psql), program)} --jobs ${availableParallelism()}`;
  // Jobs need a folder. Compressing and syncing it would only slow the yardstick.
  const dump = `${withJobs('pg_dump')} --format directory --compress 0 --no-sync --file dump --schema whole ${source.url}`;
  const restore = `${withJobs('pg_restore')} --exit-on-error --dbname ${target.url} dump`;
  const [ours, theirs]: [Sample[], Sample[]] = [[], []];
  for (let round = 0; round < servers.rounds; round++) {
    if (round > 0) servers.retire('whole');
    target.sql('drop schema if exists whole, whole_copy cascade');
    theirs.push(servers.time('pg_dump', ['sh', '-c', `${dump} && ${restore}`]));
    rmSync(join(source.folder, 'dump'), { recursive: true });
    ours.push(servers.time('The first copy', servers.mirror('whole')));
  }
  servers.check('whole', tables);
  printMove(`First copy of ${TABLES} tables, ${spelt(servers.rows)} rows`, ours, {
    name: 'pg_dump and pg_restore, a job for each core',
    samples: theirs,
    target: 1,
  });
  const verify = servers.mirror('whole').map((word) => (word === 'run' ? 'verify' : word));
  printMove('Verifying that copy', [servers.time('Verify', verify)], {
    name: 'the first copy',
    samples: ours,
    target: 1,
  });
  checkRepair(servers, verify);
  servers.check('whole', tables);
  servers.retire('whole');
}

/** Among all the rows, one changed cell must be found, and one row written. */
function checkRepair({ source, target }: Servers, verify: readonly string[]): void {
  target.sql('update whole_copy.t0 set amount = amount + 0.01 where id = 1');
  const { tables }: { tables: { different: number; written: number }[] } = JSON.parse(
    source.run([...verify, '--repair', '--json']),
  );
  const total = (key: 'different' | 'written'): number => tables.reduce((sum, table) => sum + table[key], 0);
  if (total('different') !== 1 || total('written') !== 1)
    throw new Error(`verify found ${total('different')} changed rows, and wrote ${total('written')}`);
}

export function largeTransaction(servers: Servers): void {
  const { source } = servers;
  servers.seed('large', ['t0'], 0);
  source.run(servers.mirror('large'));
  source.sql(`insert into large.t0
    select id + ${source.rows} * copy, customer_email, note, amount, created_at, paid, payload
    from generate_series(0, ${TABLES - 1}) copy, lateral (select *, copy as _ from orders offset 0) orders`);
  const sample = servers.time('The large transaction', servers.mirror('large'));
  servers.check('large', ['t0']);
  printMove(`One transaction of ${spelt(servers.rows)} rows`, [sample]);
  servers.retire('large');
}

/** There are 1,000 tables for 5M rows, and never more. */
export function manyTables(servers: Servers): void {
  const tables = tableNames(Math.min(1000, Math.ceil(servers.rows / 5000)));
  servers.seed('many', tables, 100);
  const copy = servers.time('The copy of many tables', servers.mirror('many'));
  servers.source.sql(
    tables.map((name) => `update many.${name} set paid = not paid where id = 1;`).join('\n'),
  );
  const changes = servers.time('The changes to many tables', servers.mirror('many'));
  servers.check('many', tables);
  printMove(`First copy of ${spelt(tables.length)} small tables`, [copy]);
  printMove('A change to each of those', [changes]);
  servers.retire('many');
}
