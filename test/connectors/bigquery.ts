import { randomUUID } from 'node:crypto';
import {
  askEmulator,
  createDataset,
  EMULATOR,
  queryEmulator,
  tablesIn,
} from '../support/bigquery-emulator.ts';
import { startProxy } from '../support/faulty-proxy.ts';
import type { Harness } from './suite/harness.ts';

const TYPES = {
  integer: 'INT64',
  decimal: 'NUMERIC',
  float: 'FLOAT64',
  text: 'STRING',
  boolean: 'BOOL',
  date: 'DATE',
  timestamp: 'DATETIME',
  timestamptz: 'TIMESTAMP',
  bytes: 'BYTES',
  json: 'JSON',
};

async function loadJob(load, lines) {
  const part = (body) => `--part\r\ncontent-type: application/json\r\n\r\n${body}\r\n`;
  const { endpoint, project_id } = EMULATOR;
  const response = await fetch(
    `${endpoint}/upload/bigquery/v2/projects/${project_id}/jobs?uploadType=multipart`,
    {
      method: 'POST',
      headers: { 'content-type': 'multipart/related; boundary=part' },
      body: `${part(JSON.stringify({ configuration: { load } }))}${part(lines.join('\n'))}--part--`,
    },
  );
  let job = await response.json();
  while (job.status.state !== 'DONE') job = await askEmulator(`jobs/${job.jobReference.jobId}`);
  if (job.status.errorResult) throw new Error(job.status.errorResult.message);
}

function timeOf(microseconds) {
  const second = new Date(Number(microseconds.slice(0, -6)) * 1000).toISOString().slice(0, 19);
  return `${second}.${microseconds.slice(-6)}Z`;
}

export default {
  source: 'bigquery',
  sink: 'bigquery',
  services: ['bigquery'],
  lacks: ['generated columns', 'table names in any case'],
  openMirror() {
    const dataset = `mirror_${randomUUID().slice(0, 8)}`;
    return {
      sink: { ...EMULATOR, dataset_id: dataset },
      select: (list, table) => queryEmulator(`select ${list} from ${dataset}.${table}`),
      keyOf: async (table) =>
        (await askEmulator(`datasets/${dataset}/tables/${table}`)).tableConstraints?.primaryKey.columns ?? [],
      create: (table, columns, key) =>
        queryEmulator(
          `create table ${dataset}.${table} (${columns.replaceAll('$integer', 'int64').replaceAll('$text', 'string')}, primary key (${key}) not enforced)`,
        ),
    };
  },
  async open() {
    const datasetId = `suite_${randomUUID().slice(0, 8)}`;
    await createDataset(datasetId);
    const proxy = await startProxy(EMULATOR.endpoint);
    const configs = (changes) => {
      const connection = { ...EMULATOR, endpoint: proxy.url, retry_backoff: 0.001, ...changes };
      return {
        source: { ...connection, table: `${datasetId}.items` },
        sink: { ...connection, dataset_id: datasetId, table_id: 'items' },
      };
    };
    const dropRequests = (pattern) => {
      proxy.fault = (bytes) => (pattern.test(bytes) ? 'before' : undefined);
    };
    return {
      ...configs(),
      dataset: { namespace: 'bigquery', name: `${EMULATOR.project_id}.${datasetId}.items` },
      incremental: { incremental: { cursor_field: 'id' } },
      async seed({ kinds, rows }) {
        const schema = { fields: Object.entries(kinds).map(([name, kind]) => ({ name, type: TYPES[kind] })) };
        const destinationTable = { projectId: EMULATOR.project_id, datasetId, tableId: 'items' };
        if (rows.length === 0)
          return askEmulator(`datasets/${datasetId}/tables`, { tableReference: destinationTable, schema });
        const load = {
          destinationTable,
          schema,
          sourceFormat: 'NEWLINE_DELIMITED_JSON',
          writeDisposition: 'WRITE_APPEND',
        };
        // As strings, which the emulator loads exactly, and parses for a JSON column.
        return loadJob(
          load,
          rows.map((row) => JSON.stringify(row)),
        );
      },
      async stored() {
        if (!(await tablesIn(datasetId)).includes('items')) return [];
        const { fields } = (await askEmulator(`datasets/${datasetId}/tables/items`)).schema;
        const cell = (text, at) => [
          fields[at].name,
          text && fields[at].type === 'TIMESTAMP' ? timeOf(text) : text,
        ];
        return (await queryEmulator(`select * from ${datasetId}.items`)).map((row) =>
          Object.fromEntries(row.map(cell)),
        );
      },
      breakSource: () => dropRequests(/pageToken=/),
      breakSink: () => dropRequests(/POST \/upload/),
      withSecret(private_key) {
        const key = {
          type: 'service_account',
          client_email: 'a@acme.example',
          private_key,
          token_uri: proxy.url,
        };
        return configs({ auth: { type: 'service_account_key', config: { json: JSON.stringify(key) } } });
      },
    };
  },
} satisfies Harness;
