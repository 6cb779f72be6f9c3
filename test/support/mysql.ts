import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { inject, onTestFinished } from 'vitest';
import { mysqlClient } from '../../scripts/services/mysql.ts';
import { use } from './cli.ts';

/** FAUCET_TEST_MYSQL_URL names another server, such as MySQL itself, by a superuser with no password. */
export const mysqlUrl = process.env.FAUCET_TEST_MYSQL_URL ?? inject('services')?.MYSQL_URL;

export function linesFrom(url, input) {
  const [program, ...args] = mysqlClient(url);
  return execFileSync(program, args, { input, encoding: 'utf8', maxBuffer: Infinity })
    .split('\n')
    .slice(0, -1);
}

/** A database that MariaDB's own client makes and reads, as `tableCases` takes it. */
export function freshMysql(setup = '', serverUrl = mysqlUrl) {
  const name = `faucet_test_${randomBytes(6).toString('hex')}`;
  const url = `${serverUrl}/${name}`;
  const lines = (text) => linesFrom(url, text);
  onTestFinished(() => void linesFrom(serverUrl, `drop database if exists ${name}`));
  linesFrom(serverUrl, `create database ${name} character set utf8mb4; use ${name}; ${setup}`);
  return {
    name,
    url,
    lines,
    sql: (text) => lines(text).join(' ').replaceAll('\t', '|'),
    /** Ends every other connection to it. */
    disconnect() {
      const ids = lines(
        'select id from information_schema.processlist where db = database() and id <> connection_id()',
      );
      lines(ids.map((id) => `kill ${id};`).join(''));
    },
    use: (config) => use('mysql', { connection_url: url, ...config }),
    namespace: `mysql://${new URL(url).host}`,
    nameOf: (table) => `${name}.${table}`,
  };
}
