import { parseArgs } from 'node:util';
import { MACHINE, printTable } from '../report.ts';
import { catchUp, follow } from './changes.ts';
import { firstCopy, largeTransaction, manyTables } from './copies.ts';
import { HEADER, Servers, spelt } from './servers.ts';

const MOVES = {
  copy: firstCopy,
  'catch-up': catchUp,
  follow,
  transaction: largeTransaction,
  tables: manyTables,
};

const { values: flags } = parseArgs({
  options: {
    rows: { type: 'string', default: '5000000' },
    rounds: { type: 'string', default: '1' },
    peer: { type: 'boolean', default: false },
    only: { type: 'string', default: '' },
  },
});

const servers = await Servers.open(Number(flags.rows), Number(flags.rounds));
servers.hasPeer = flags.peer;
try {
  const postgres = servers.source.sql('show server_version').split(' ')[0];
  console.log(`${spelt(servers.rows)} rows, medians of ${flags.rounds}, ${MACHINE}`);
  console.log(`Node ${process.versions.node}, two servers of PostgreSQL ${postgres}`);
  printTable(HEADER);
  for (const [name, move] of Object.entries(MOVES))
    if (new RegExp(flags.only, 'i').test(name)) await move(servers);
  console.log('\nEach target was checked equal to its source.');
} finally {
  await servers.close();
}
