import { inject } from 'vitest';

const { BIGQUERY_URL, BIGQUERY_PROJECT } = inject('services');

/** The options that point a source or a sink at the emulator. */
export const EMULATOR = { project_id: BIGQUERY_PROJECT, endpoint: BIGQUERY_URL, auth: { type: 'none' } };

/** Asks the emulator directly, so that faucet is not its own witness. With a body, it is a POST. */
export async function askEmulator(path, body, project = BIGQUERY_PROJECT) {
  const response = await fetch(`${BIGQUERY_URL}/bigquery/v2/projects/${project}/${path}`, {
    method: body ? 'POST' : 'GET',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${path} gave ${response.status}: ${await response.text()}`);
  return response.json();
}

export const createDataset = (datasetId) => askEmulator('datasets', { datasetReference: { datasetId } });

export async function tablesIn(dataset) {
  const { tables = [] } = await askEmulator(`datasets/${dataset}/tables`);
  return tables.map(({ tableReference }) => tableReference.tableId);
}

export async function queryEmulator(query, project) {
  const formatOptions = { useInt64Timestamp: true };
  const { rows = [] } = await askEmulator('queries', { query, useLegacySql: false, formatOptions }, project);
  return rows.map(({ f }) => f.map(({ v }) => v));
}
