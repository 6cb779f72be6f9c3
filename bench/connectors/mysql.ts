import { mysqlClient, startMysql } from '../../scripts/services/mysql.ts';
import { type Comparison, toFile, use } from '../contenders.ts';
import { digestOfJsonLines } from '../digests.ts';
import type { Contender } from '../measure.ts';
import { csvSource, typesIn } from '../orders.ts';
import type { Workbench } from '../workbench.ts';

export const SERVER_SETTINGS = ['--innodb-buffer-pool-size=1G', '--innodb-log-file-size=1G'];

export const columnsOf = (bench: Workbench): string =>
  `(${typesIn('mysql', bench).map((pair) => pair.join(' '))}) character set utf8mb4`;
export const recordOf = ({ columns }: Workbench): string =>
  `json_object(${columns.map(({ name }) => `'${name}', ${name}`)})`;

export function loadData({ columns }: Workbench, table: string): string {
  const fields = columns.map(({ name, isSparse }) => (isSparse ? `@${name}` : name));
  // LOAD DATA would take an empty number for 0.
  const nulls = columns
    .filter(({ isSparse }) => isSparse)
    .map(({ name }) => `${name} = nullif(@${name}, '')`);
  return `load data local infile 'orders.csv' into table ${table} character set utf8mb4
    fields terminated by ',' optionally enclosed by '"' escaped by '' ignore 1 lines
    ${nulls.length > 0 ? `(${fields}) set ${nulls}` : ''}`;
}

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
  sql(
    `create database shop; create table shop.orders ${columnsOf(bench)}; ${loadData(bench, 'shop.orders')}`,
  );

  const connection_url = `${url}/shop`;
  const reads = bench.faucet('mysql-jsonl', {
    source: use('mysql', { connection_url, table: 'orders' }),
    sink: use('jsonl', { path: 'output' }),
  });
  const writes = bench.faucet('csv-mysql', {
    source: csvSource(bench),
    sink: use('mysql', { connection_url, table_name: 'target' }),
  });
  const record = recordOf(bench);
  const dump = ['sh', '-c', '"$@" > output', 'sh', ...client(`select ${record} from shop.orders`)];
  const digest = (): string => digestOfJsonLines(bench, 'output');
  const toTable = (name: string, command: string[]): Contender => ({
    name,
    command,
    reset: () => sql(`create or replace table shop.target ${columnsOf(bench)}`),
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
      yardstick: toTable('mariadb LOAD DATA', client(loadData(bench, 'shop.target'))),
      target: 1.3,
    },
  ];
}
