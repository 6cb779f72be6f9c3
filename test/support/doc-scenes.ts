// What the docs' configs and commands take for granted, and what must come of them.
import { execFileSync } from 'node:child_process';
import { gunzipSync } from 'node:zlib';
import { expect, inject } from 'vitest';
import { queryEmulator } from './bigquery-emulator.ts';
import { startRegistry } from './fake-schema-registry.ts';
import { startApi } from './http-api.ts';
import { ICEBERG_ENV } from './iceberg.ts';
import { messagesIn, newTopic, topicWith } from './kafka.ts';
import { freshMysql } from './mysql.ts';
import { rclone } from './places.ts';
import { scratchFolder } from './scratch.ts';
import { bigQueryProject, KAFKA_ENV, ordersApi, s3Bucket } from './user-servers.ts';

const toParquet = (path) =>
  `{pipeline: {source: {type: postgres, config: {connection_url: "\${env:PG_URL}", table: orders}},
    sink: {type: parquet, config: {destination: {type: local_path, path: ${path}}}}}}`;

const WITH_SLACK = {
  start: async () => ({ env: { SLACK_WEBHOOK_URL: (await startApi(() => ({ body: 'ok' }))).url } }),
};

const TO_ICEBERG = `{pipeline: {source: {type: postgres, config: {connection_url: "\${env:PG_URL}", table: customers}},
  sink: {type: iceberg, config: {catalog: {uri: "\${env:ICEBERG_URL}"}, namespace: shop, table: customers}}}}`;

const WITH_ORDERS_CSV = { setup: '{ echo id,amount; echo 1,12.50; } > orders.csv' };

/**
 * By a config's place. `needs` is the variable of a service, and `start` seeds that and gives variables for the run.
 * `setup` is shell commands, and `flags` are the run's. `check` gets the shell, the database and what `start` gave.
 */
export const CONFIG_SCENES = {
  'docs/connectors/bigquery.md: BigQuery': {
    needs: 'BIGQUERY_URL',
    start: async () => ({ env: await bigQueryProject('docs-project') }),
  },
  'docs/connectors/mysql.md: MySQL and MariaDB': {
    needs: 'MYSQL_URL',
    start: () => ({
      env: { MYSQL_URL: freshMysql("create table products as select 1 as id, 'mug' as name").url },
    }),
  },
  'docs/connectors/bigquery.md: Reading': {
    needs: 'BIGQUERY_URL',
    async start() {
      const env = await bigQueryProject('my-project');
      const rows = `select 1 as id, timestamp '2024-12-31 23:59:59Z' as created_at, 'paid' as status
        union all select 2, timestamp '2025-01-01 00:00:00Z', 'shipped'
        union all select 3, timestamp '2025-02-01 00:00:00Z', 'open'`;
      await queryEmulator(`create table warehouse.orders as ${rows}`, 'my-project');
      return { env };
    },
    check: ({ read }) =>
      expect(read('output.jsonl')).toBe('{"id":2,"created_at":"2025-01-01T00:00:00Z","status":"shipped"}\n'),
  },
  'docs/reference/configuration.md: A row for each record': {
    setup: `echo '{"id": 1}' > tickets.jsonl; echo '{"text": "Thanks"}' > comments-1.jsonl`,
  },
  'docs/connectors/avro.md: Avro': WITH_ORDERS_CSV,
  'docs/connectors/excel.md: Excel': WITH_ORDERS_CSV,
  'docs/reference/csv.md: CSV and TSV': WITH_ORDERS_CSV,
  'docs/reference/inferred-types.md: Inferred types': WITH_ORDERS_CSV,
  'docs/reference/configuration.md: Params': { flags: '--param region=eu --param days=30' },
  'docs/connectors/http.md: HTTP APIs': {
    start: () => ordersApi([{ id: 1 }, { id: 2 }]),
    check: ({ read }) => expect(read('output.jsonl')).toBe('{"id":1}\n{"id":2}\n'),
  },
  'docs/connectors/iceberg.md: Iceberg': { needs: 'ICEBERG_URL', start: () => ({ env: ICEBERG_ENV }) },
  'docs/connectors/iceberg.md: Reading': {
    needs: 'ICEBERG_URL',
    start: () => ({ env: ICEBERG_ENV }),
    setup: `echo '${TO_ICEBERG}' > seed.yaml; faucet run seed.yaml`,
    check: ({ read }) => expect(read('output.jsonl')).toBe('{"id":1,"email":"ada@example.com"}\n'),
  },
  'docs/connectors/kafka.md: Kafka': {
    needs: 'KAFKA_BROKER',
    async start() {
      await topicWith(['{"id": 1}', '{"id": 2}'], { name: 'orders' });
      return { env: KAFKA_ENV };
    },
    check: async ({ shop }) =>
      expect(await shop.query('select value from order_messages order by "offset"')).toEqual([
        { value: { id: 1 } },
        { value: { id: 2 } },
      ]),
  },
  'docs/connectors/kafka.md: Avro': {
    needs: 'KAFKA_BROKER',
    setup: `echo '{"id":1,"total":12.50}' > input.jsonl`,
    async start() {
      await newTopic({ name: 'payments' });
      return { env: { ...KAFKA_ENV, SCHEMA_REGISTRY_URL: (await startRegistry()).url } };
    },
    check: async () =>
      expect((await messagesIn('payments')).map(({ value }) => value.toString('hex'))).toEqual([
        '000000000102020404e2',
      ]),
  },
  'docs/connectors/kafka.md: Writing': {
    needs: 'KAFKA_BROKER',
    async start() {
      // The broker unpacks the messages, as kafkajs cannot read zstd.
      await newTopic({ name: 'sales', 'compression.type': 'uncompressed' });
      return { env: KAFKA_ENV };
    },
    check: async ({ read }) =>
      expect((await messagesIn('sales')).map(({ key, value }) => [String(key), JSON.parse(value)])).toEqual([
        ['1', JSON.parse(read('input.jsonl'))],
      ]),
  },
  'docs/connectors/parquet.md: Parquet': {
    setup: `echo '${toParquet('data/a.parquet')}' > seed.yaml; faucet run seed.yaml`,
  },
  'docs/connectors/s3.md: S3': {
    needs: 'S3_URL',
    async start() {
      const bucket = await s3Bucket('shop-lake', { 'drops/a.csv': 'id;total\n1;19,90\n' });
      return { bucket, env: { ...bucket.env, AWS_ENDPOINT_URL: bucket.url } };
    },
    flags: '--clock 2025-03-01',
    check: async ({ bucket }) =>
      expect(String(gunzipSync(await bucket.under('orders/day=2025-03-01')))).toBe(
        '{"id":"1","total":"19,90"}\n',
      ),
  },
  'docs/connectors/gcs.md: Google Cloud Storage': {
    needs: 'GCS_URL',
    async start() {
      const { GCS_URL } = inject('services');
      await fetch(`${GCS_URL}/storage/v1/b`, { method: 'POST', body: '{"name": "shop-lake"}' });
      const upload = `${GCS_URL}/upload/storage/v1/b/shop-lake/o?uploadType=media&name=drops/a.csv`;
      await fetch(upload, { method: 'POST', body: 'id\n1\n' });
      return { env: { GCS_URL } };
    },
    setup: `sed -i "s|^\\( *\\)bucket: .*|&\\n\\1auth: {type: anonymous}\\n\\1storage_host: $GCS_URL|
      s|^\\( *\\)path: gs:.*|&\\n\\1gcs: {auth: {type: anonymous}, storage_host: '$GCS_URL'}|" faucet.yaml`,
  },
  'docs/connectors/azure-blob.md: Azure Blob Storage': {
    needs: 'AZURE_URL',
    async start() {
      await rclone('copy', scratchFolder({ 'drops/a.csv': 'id\n1\n' }), 'azure:shop-lake');
      const { AZURE_URL, AZURE_STORAGE_CONNECTION_STRING } = inject('services');
      return { env: { AZURE_URL, AZURE_STORAGE_CONNECTION_STRING } };
    },
  },
  'docs/connectors/sftp.md: SFTP': {
    needs: 'SFTP_URL',
    start() {
      const { SFTP_URL, SFTP_KNOWN_HOSTS } = inject('services');
      const { port, password } = new URL(SFTP_URL);
      return { env: { SFTP_URL, SFTP_KNOWN_HOSTS, SFTP_PORT: port, SFTP_PASSWORD: password } };
    },
    setup: `mkdir ~/.ssh; cp "$SFTP_KNOWN_HOSTS" ~/.ssh
      sed -i "s|^\\( *\\)host: .*|\\1host: 127.0.0.1\\n\\1port: $SFTP_PORT|" faucet.yaml`,
  },
  'docs/guide/production.md: Alerts': WITH_SLACK,
  'docs/reference/alerts.md: Alerts': WITH_SLACK,
  'docs/reference/secrets.md: Secret managers': {
    needs: 'VAULT_ADDR',
    start() {
      const { VAULT_ADDR, VAULT_TOKEN } = inject('services');
      return { env: { VAULT_ADDR, VAULT_TOKEN, VAULT_URL: VAULT_ADDR } };
    },
    setup: `curl -sf -H "X-Vault-Token: $VAULT_TOKEN" -d '{"data": {"url": "'"$PG_URL"'"}}' "$VAULT_ADDR/v1/secret/data/shop"`,
  },
  'docs/reference/transforms.md: cast': {
    setup: `echo '{"price": "1.234,50", "day": "1/02/2024", "seen": "Feb 1 2024 9:30 PM", "sent": "2024-02-01 09:30:00+01"}' > input.jsonl`,
  },
};

const commit = (paths) =>
  `git init -q; git add ${paths}; git -c user.name=test -c user.email=test@example.com commit -qm test`;

/** Shell commands to run before one of the docs' that starts so. */
export const BEFORE = {
  'faucet dlq inspect': `echo '{"id": ' >> input.jsonl; faucet run`,
  'faucet state show': 'faucet run',
  'faucet lineage replay': 'cp lineage.jsonl undelivered.jsonl',
  'faucet lineage diff --base': `${commit('*.yaml data')}; sed -i '/type: hash/d' audience.yaml
    sed -i 's/^  sink:/    - { type: drop, config: { fields: [country] } }\\n&/' customers.yaml`,
  'faucet validate --no-secrets pipelines/': 'pushd "$HOME/here"',
  'faucet lineage diff pipelines': `echo id > input.csv; sed -i 's/jsonl/csv/' pipelines/orders.yaml
    ${commit('pipelines input.csv')}; git update-ref refs/remotes/origin/main HEAD; echo id,coupon > input.csv`,
  'faucet lineage view $FROM': 'popd',
};

/** A fake of GitHub's client, which writes its arguments and the body's file to comment.txt. */
export const FAKE_GH = '{ echo "$@"; cat "$5"; } > comment.txt';

/** By page, for commands whose exit code does not show that they worked. Each gets the shell and its `stdout`. */
export const COMMAND_CHECKS = {
  'docs/reference/lineage-queries.md': ({ read }) =>
    expect(read('comment.txt')).toMatch(/^pr comment 7 --body-file lineage\.md\n.*coupon/s),
  'examples/mirror/README.md': ({ here }) =>
    expect(
      execFileSync(
        'sqlite3',
        [`${here}/examples/mirror/copy.db`, 'select email, status from customers, orders'],
        { encoding: 'utf8' },
      ),
    ).toBe('ada@example.com|paid\n'),
  'examples/marquez/README.md': ({ stdout }) =>
    expect(JSON.parse(stdout).graph.map(({ id }) => id)).toContain('job:shop:paid_orders'),
};
