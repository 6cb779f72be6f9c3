// Loopback servers for configs that run as they are written. Each `env` has the variables that a user would set.
import { join } from 'node:path';
import { inject } from 'vitest';
import { askEmulator } from './bigquery-emulator.ts';
import { startFakeBigQuery } from './fake-bigquery.ts';
import { startApi } from './http-api.ts';
import { s3Folder } from './s3.ts';
import { scratchFolder } from './scratch.ts';

const services = inject('services');

export const KAFKA_ENV = { KAFKA_BROKERS: services.KAFKA_BROKER };

/** A project of the emulator with the dataset `warehouse`. The key's token service is the fake. */
export async function bigQueryProject(project) {
  await askEmulator('datasets', { datasetReference: { datasetId: 'warehouse' } }, project);
  const tokens = await startFakeBigQuery();
  const key = tokens.serviceAccountKey();
  return {
    BIGQUERY_EMULATOR_HOST: services.BIGQUERY_URL,
    GOOGLE_APPLICATION_CREDENTIALS: join(scratchFolder({ 'key.json': key }), 'key.json'),
    GCP_KEY_JSON: key,
    GCP_PROJECT: project,
    TOKEN_URL: tokens.url,
  };
}

/** A new bucket of SeaweedFS with these objects. `under` gives what all objects in a folder hold. */
export async function s3Bucket(bucket, objects) {
  const { rclone, url } = s3Folder();
  await rclone('copy', scratchFolder(objects), `store:${bucket}`);
  const credentials = Object.entries(services).filter(([name]) => name.startsWith('AWS_'));
  return {
    url,
    env: Object.fromEntries(credentials),
    under: (folder) => rclone('cat', `store:${bucket}/${folder}`),
  };
}

/** An API with a page for each of these orders at /v1/orders. It takes the token that /oauth/token gives. */
export async function ordersApi(orders) {
  const token = 'some-token';
  const api = await startApi(({ path, query, headers }) => {
    if (path === '/oauth/token') return { json: { access_token: token, expires_in: 3600 } };
    if (headers.authorization !== `Bearer ${token}`) return { status: 401 };
    if (path !== '/v1/orders') return { status: 404 };
    const at = Number(query.cursor ?? 0);
    return { json: { data: [orders[at]], next: at + 1 < orders.length ? String(at + 1) : null } };
  });
  return { ...api, env: { API_URL: `${api.url}/v1`, API_TOKEN: token, TOKEN_URL: `${api.url}/oauth/token` } };
}
