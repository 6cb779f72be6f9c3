import { configure } from '@faucet/core';
import { expect, test } from 'vitest';
import { toValue } from '../../../test/support/batches.ts';
import { transactionsOf } from '../src/bigquery/write/mirror/dialect.ts';
import { sinks } from '../src/index.ts';

const PLACES = {
  postgres: { connection_url: 'postgres://127.0.0.1:1/app' },
  mysql: { connection_url: 'mysql://127.0.0.1:1/app' },
  sqlite: { database_url: 'app.db' },
  bigquery: {
    project_id: 'acme-1',
    dataset_id: 'app',
    endpoint: 'http://127.0.0.1:1',
    auth: { type: 'none' },
  },
};

test.for(Object.keys(PLACES))(
  '%s refuses the options that do not go with many tables, or with one',
  async (type) => {
    const definition = sinks.find((each) => each.type === type);
    const refused = async (config) => {
      const { options } = configure(definition, toValue({ ...PLACES[type], ...config }));
      return (await definition.check(options)).map(({ path }) => path.join());
    };
    expect(await refused({ write_mode: 'upsert' })).toEqual([]);
    expect(await refused({ write_mode: 'overwrite', deletes: 'soft' })).toEqual([]);
    expect(await refused({ write_mode: 'delete', key: ['id'] })).toEqual(['key', 'write_mode']);
    expect(await refused({ delete_marker: { field: 'op', values: ['d'] } })).toEqual(['delete_marker']);
    expect(await refused({ write_mode: 'append', deletes: 'soft' })).toEqual(['deletes']);
    expect(
      await refused({ [type === 'bigquery' ? 'table_id' : 'table_name']: 't', deletes: 'soft' }),
    ).toEqual(['deletes']);
    if (type !== 'bigquery')
      expect(await refused({ column_mapping: { json: {} } })).toEqual(['column_mapping']);
    if (type === 'postgres') expect(await refused({ write_method: 'insert' })).toEqual(['write_method']);
  },
);

test('BigQuery commits with the bookmark all that a second try would double', () => {
  const tables = (length, isRepeatable, sql = 'x') =>
    Array.from({ length }, () => ({ steps: [sql], stagings: [], mutations: 1, isRepeatable }));
  const groups = transactionsOf([...tables(3, false), ...tables(200, true), ...tables(2, false)]);
  expect(groups.map((group) => group.length)).toEqual([7, 99, 99]);
  expect(groups.map((group) => group.filter((each) => !each.isRepeatable).length)).toEqual([0, 0, 5]);
  expect(transactionsOf(tables(3, true, 'x'.repeat(400_000))).map((group) => group.length)).toEqual([1, 2]);
  expect(() => transactionsOf(tables(100, false))).toThrow('more tables than one BigQuery transaction');
});
