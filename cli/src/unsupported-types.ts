import type { Catalog } from '@faucet/config';

const SYSTEMS = [
  'azure-blob',
  'clickhouse',
  'databricks',
  'delta',
  'duckdb',
  'dynamodb',
  'elasticsearch',
  'gcs',
  'iceberg',
  'kinesis',
  'mongodb',
  'mssql',
  'nats',
  'oracle',
  'pubsub',
  'rabbitmq',
  'redis',
  'redshift',
  'sftp',
  'snowflake',
  'spanner',
  'sqs',
];
const CHANGE_CAPTURE = ['mongodb-cdc', 'mssql-cdc', 'mysql-cdc', 'oracle-cdc'];
const PROTOCOLS = ['graphql', 'grpc', 'webhook', 'websocket', 'xml'];

/** faucet-stream's types that faucet lacks. Unlisted, `mssql` would pass for a slip of `mysql`. */
export const unsupportedTypes: Catalog['unsupportedTypes'] = {
  source: [
    {
      name: 'file',
      instead:
        'Name the format as the type: "csv", "jsonl", "json" or "parquet". The keys under "csv" go beside "path".',
    },
    ...SYSTEMS,
    ...CHANGE_CAPTURE,
    ...PROTOCOLS,
  ],
  sink: [
    {
      name: 'file',
      instead:
        'Name the format as the type: "jsonl", "csv" or "parquet". Write "append: true" for "if_exists: append", and "write_headers" for "csv.has_headers".',
    },
    ...SYSTEMS,
    'singer',
  ],
  transform: ['cross_join', 'sql', 'tree_flatten', 'wasm', 'zip_columns'].map((name) => ({
    name,
    instead: 'A "custom" transform runs your own JavaScript on each record.',
  })),
  state: ['redis'],
};
