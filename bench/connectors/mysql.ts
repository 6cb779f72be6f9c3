import { mysqlClient, startMysql } from '../../scripts/services/mysql.ts';
import { type Comparison, toFile, use } from '../contenders.ts';
import type { Contender } from '../measure.ts';
import { digestOfJsonLines, ORDER_COLUMNS } from '../orders.ts';
import type { Workbench } from '../workbench.ts';

export const SERVER_SETTINGS = ['--innodb-buffer-pool-size=1G', '--innodb-log-file-size=1G'];
export const COLUMNS = `(id bigint, customer_email text, note text, amount decimal(12,2), created_at datetime(6),
  paid char(1), payload json) character set utf8mb4`;

export const loadData = (table: string): string =>
  `load data local infile 'orders.csv' into table ${table} character set utf8mb4
   fields terminated by ',' optionally enclosed by '"' escaped by '' ignore 1 lines`;

export default async function mysql(
  bench: Workbench,
  onEnd: (stop: () => unknown) => void,
): Promise<Comparison[]> {
  const { url, stop } = await startMysql(SERVER_SETTINGS);
  onEnd(stop);
  const client = (script: string): string[] => [
    ...mysqlClient(url),
    '--quick',
    '--local-infile',
    '-e',
    script,
  ];
  const sql = (script: string): string => bench.run(client(script));
  sql(`create database shop; create table shop.orders ${COLUMNS}; ${loadData('shop.orders')}`);

  const connection_url = `${url}/shop`;
  const reads = bench.faucet('mysql-jsonl', {
    source: use('mysql', { connection_url, table: 'orders' }),
    sink: use('jsonl', { path: 'output' }),
  });
  const writes = bench.faucet('csv-mysql', {
    source: use('csv', { path: 'orders.csv' }),
    sink: use('mysql', { connection_url, table_name: 'target' }),
  });
  const record = `json_object(${ORDER_COLUMNS.map((name) => `'${name}', ${name}`)})`;
  const dump = ['sh', '-c', '"$@" > output', 'sh', ...client(`select ${record} from shop.orders`)];
  const digest = (): string => digestOfJsonLines(bench, 'output');
  const toTable = (name: string, command: string[]): Contender => ({
    name,
    command,
    reset: () => sql(`create or replace table shop.target ${COLUMNS}`),
    digest: () => sql(`select count(*), sum(crc32(json_compact(${record}))) from shop.target`),
  });
  return [
    {
      subject: toFile(bench, 'MariaDB -> JSONL', reads, digest),
      yardstick: toFile(bench, 'mariadb json_object', dump, digest),
      target: 1.2,
    },
    {
      subject: toTable('CSV -> MariaDB', writes),
      yardstick: toTable('mariadb LOAD DATA', client(loadData('shop.target'))),
      target: 1.3,
    },
  ];
}
