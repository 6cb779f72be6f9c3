import { spawnSync } from 'node:child_process';
import { startS3 } from '../../scripts/services/s3.ts';
import { type Comparison, toFile, use } from '../contenders.ts';
import { digestOfBytes } from '../digests.ts';
import { duckdbProgram } from '../duckdb.ts';
import type { Contender } from '../measure.ts';
import type { Workbench } from '../workbench.ts';

/** The yardsticks are DuckDB for the format and rclone for S3, joined by a pipe. */
export default async function s3(
  bench: Workbench,
  onEnd: (stop: () => unknown) => void,
): Promise<Comparison[]> {
  const { url, bucket, rclone, env, stop } = await startS3();
  onEnd(stop);
  const variables = Object.entries({ ...env, DUCKDB: duckdbProgram(), CLIENT: rclone }).map((pair) =>
    pair.join('='),
  );
  const withEnv = (command: readonly string[]): string[] => [
    'env',
    '-i',
    `PATH=${process.env.PATH}`,
    ...variables,
    ...command,
  ];
  const shell = (script: string): string[] => withEnv(['bash', '--norc', '-o', 'pipefail', '-c', script]);
  const run = (script: string): string => bench.run(shell(script));
  const convert = (from: string, to: string): string =>
    `"$DUCKDB" -c "copy (from read_csv('${from}', all_varchar = true)) to '${to}' (format json)"`;
  run(`"$CLIENT" copy orders.csv store:${bucket}/in`);

  const place = { bucket, endpoint_url: url };
  const reads = bench.faucet('s3-jsonl', {
    source: use('s3', { ...place, prefix: 'in/', file_format: { type: 'csv', null_values: [''] } }),
    sink: use('jsonl', { path: 'output' }),
  });
  const writes = bench.faucet('csv-s3', {
    source: use('csv', { path: 'orders.csv', null_values: [''] }),
    sink: use('s3', { ...place, prefix: 'out/' }),
  });
  const digest = (): string => digestOfBytes(bench, 'output');
  const toBucket = (name: string, command: string[]): Contender => ({
    name,
    command,
    // It fails while there is nothing to delete.
    reset: () => spawnSync('env', shell(`"$CLIENT" delete store:${bucket}/out`)),
    digest: () => run(`"$CLIENT" cat store:${bucket}/out | md5sum`),
  });
  const download = `"$CLIENT" cat store:${bucket}/in/orders.csv | ${convert('/dev/stdin', 'output')}`;
  const upload = `${convert('orders.csv', '/dev/stdout')} | "$CLIENT" rcat store:${bucket}/out/orders.jsonl`;
  return [
    {
      subject: toFile(bench, 'S3 CSV -> JSONL', withEnv(reads), digest),
      yardstick: toFile(bench, 'rclone and DuckDB', shell(download), digest),
    },
    {
      subject: toBucket('CSV -> S3 JSONL', withEnv(writes)),
      yardstick: toBucket('DuckDB and rclone', shell(upload)),
    },
  ];
}
