import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { afterAll, beforeAll, describe, inject, onTestFinished } from 'vitest';

const serverUrl = inject('postgresUrl');

/** `describe`, skipped when there is no PostgreSQL to test against. */
export const describeWithPostgres = describe.skipIf(!serverUrl);

async function connect(url) {
  const client = new pg.Client({ connectionString: url });
  client.on('error', () => {});
  await client.connect();
  return client;
}

async function onServer(sql) {
  const client = await connect(serverUrl);
  await client.query(sql).finally(() => client.end());
}

let databasesMade = 0;

/** A database of its own for the tests of the enclosing `describe`, on the real server. */
export function useDatabase(setupSql = '') {
  // The names sort in the order made, so that a sorted answer is the same in every run.
  const name = `faucet_test_${String(databasesMade++).padStart(4, '0')}${randomBytes(4).toString('hex')}`;
  const url = serverUrl && Object.assign(new URL(serverUrl), { pathname: `/${name}` }).href;
  let client;
  beforeAll(async () => {
    await onServer(`create database ${name}`);
    client = await connect(url);
    await client.query(setupSql);
  });
  afterAll(async () => {
    await client?.end();
    await onServer(`drop database if exists ${name} with (force)`);
  });
  return {
    name,
    url,
    /** The rows of the last statement. */
    query: async (sql, values) => [await client.query(sql, values)].flat().at(-1).rows,
    /** The first cell of the first row. */
    value: async (sql, values) => (await client.query({ text: sql, values, rowMode: 'array' })).rows[0]?.[0],
    /** Another connection, closed when the test ends. */
    async connect() {
      const other = await connect(url);
      onTestFinished(() => other.end());
      return other;
    },
  };
}
