import type { Catalog } from '@faucet/config';

const SYSTEMS = [
  'clickhouse',
  'databricks',
  'delta',
  'dynamodb',
  'elasticsearch',
  'kinesis',
  'mongodb',
  'mssql',
  'nats',
  'oracle',
  'pubsub',
  'rabbitmq',
  'redis',
  'redshift',
  'snowflake',
  'spanner',
  'sqs',
];
const CHANGE_CAPTURE = ['mongodb-cdc', 'mssql-cdc', 'oracle-cdc'];
const PROTOCOLS = ['graphql', 'grpc', 'webhook', 'websocket', 'xml'];

/** faucet-stream's types that faucet lacks. Unlisted, `mssql` would pass for a slip of `mysql`. */
export const unsupportedTypes: Catalog['unsupportedTypes'] = {
  source: [...SYSTEMS, ...CHANGE_CAPTURE, ...PROTOCOLS],
  sink: [...SYSTEMS, 'singer'],
  transform: ['cross_join', 'tree_flatten', 'wasm', 'zip_columns'].map((name) => ({
    name,
    instead: 'A "custom" transform runs your own JavaScript on each record.',
  })),
  state: ['redis'],
};
