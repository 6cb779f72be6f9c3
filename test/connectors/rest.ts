// The server is a loopback one of our own. test/interop/rest.test.ts pages a real one.
import { parseJson, stringifyJson } from '@faucet/core';
import { startApi } from '../support/http-api.ts';
import type { Harness, Place } from './suite/harness.ts';
import { jsonRows } from './suite/tables.ts';

const PAGE_ROWS = 500;

async function endpoint(batchMode = 'Array'): Promise<Place> {
  const rows = [];
  let brokenFrom = Infinity;
  const api = await startApi(({ method, query, headers, text }) => {
    if (headers.authorization) return { status: 401, json: { refused: headers.authorization } };
    const from = method === 'POST' ? rows.length : Number(query.offset ?? 0);
    if (from >= brokenFrom) return { status: 500 };
    if (method !== 'POST') return { body: `{"rows":[${rows.slice(from, from + PAGE_ROWS)}]}` };
    rows.push(...[parseJson(text)].flat().map((row) => stringifyJson(row)));
  });
  const pagination = { type: 'Offset', offset_param: 'offset', limit_param: 'limit', limit: PAGE_ROWS };
  const source = {
    base_url: api.url,
    path: 'v1/rows',
    records_path: '$.rows[*]',
    pagination,
    retry_backoff: 0,
  };
  const sink = { url: `${api.url}/v1/rows`, batch_mode: { type: batchMode } };
  return {
    source,
    sink,
    dataset: { namespace: api.url, name: '/v1/rows' },
    seed: (table) => rows.push(...jsonRows(table)),
    stored: () => rows,
    incremental: { replication_method: { type: 'Incremental' }, replication_key: 'id' },
    breakSource() {
      brokenFrom = 3 * PAGE_ROWS;
    },
    breakSink() {
      brokenFrom = rows.length + 1;
    },
    withSecret(secret) {
      const auth = { type: 'bearer', config: { token: secret } };
      return {
        source: { ...source, auth, path: `v1/rows?key=${secret}` },
        sink: { ...sink, auth, url: `${sink.url}?key=${secret}` },
      };
    },
  };
}

export default [
  { source: 'rest', sink: 'http', open: () => endpoint() },
  { sink: 'http', variant: 'Individual', isInterop: true, open: () => endpoint('Individual') },
] satisfies Harness[];
