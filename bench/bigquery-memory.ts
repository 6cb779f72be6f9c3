import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { use } from './contenders.ts';
import { ORDER_COLUMNS } from './orders.ts';
import { printRow, printTable } from './report.ts';
import type { Workbench } from './workbench.ts';

export const BIGQUERY_MEMORY = 'Postgres -> BigQuery';

const TYPES = ['INT64', 'STRING', 'STRING', 'NUMERIC', 'TIMESTAMP', 'BOOL', 'JSON'];
const FIELDS = ORDER_COLUMNS.map((name, index) => ({ name, type: TYPES[index] }));
const ROW_START = '{"id":';
/** Passes for a dataset, a table and a finished job alike. */
const ANSWER = JSON.stringify({ schema: { fields: FIELDS }, status: { state: 'DONE' } });

async function countRows(request: IncomingMessage): Promise<number> {
  let rows = 0;
  let tail = '';
  for await (const text of request.setEncoding('latin1')) {
    const joined: string = tail + text;
    rows += joined.split(ROW_START).length - 1;
    tail = joined.slice(1 - ROW_START.length);
  }
  return rows;
}

/** Peak memory for a tenth of the rows and for all, into an endpoint that counts them and keeps nothing. */
export async function printBigQueryMemory(bench: Workbench): Promise<void> {
  let received = 0;
  const server = createServer(async (request, response) => {
    const rows = await countRows(request);
    received += rows;
    response.writeHead(request.url!.includes('/tables/new') ? 404 : 200).end(ANSWER);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  printTable([BIGQUERY_MEMORY, 'Rows', 'Time', 'Peak memory']);
  try {
    for (const table of ['existing', 'new']) {
      for (const rows of [Math.ceil(bench.rows / 10), bench.rows]) {
        received = 0;
        const figures = await load(bench, endpoint, table, rows);
        if (received !== rows) throw new Error(`${BIGQUERY_MEMORY} sent ${received} of ${rows} rows`);
        printRow([`${table} table`, rows.toLocaleString('en-US'), ...figures]);
      }
    }
  } finally {
    server.close();
  }
}

async function load(bench: Workbench, endpoint: string, table_id: string, rows: number): Promise<string[]> {
  const auth = { type: 'none' };
  const command = bench.faucet('bigquery', {
    source: use('postgres', { connection_url: bench.url, query: `select * from orders limit ${rows}` }),
    sink: use('bigquery', { project_id: 'bench', dataset_id: 'bench', table_id, endpoint, auth }),
  });
  await promisify(execFile)('time', ['--format=%e %M', '--output=peak', ...command], { cwd: bench.folder });
  const [seconds, peakKiB] = readFileSync(join(bench.folder, 'peak'), 'utf8').split(' ');
  return [`${seconds} s`, `${(Number(peakKiB) / 1024).toFixed(0)} MiB`];
}
