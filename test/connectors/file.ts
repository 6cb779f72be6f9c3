import { inject } from 'vitest';
import { PLACES } from '../support/places.ts';
import { decodeCsv } from './csv.ts';
import { filePlace, linesIn } from './suite/file-place.ts';
import type { Harness, Place } from './suite/harness.ts';
import { csvText, jsonLines } from './suite/tables.ts';

const SECRET = '${secret:SUITE_SECRET}';

/** A folder of JSON Lines, to which each `seed` adds a file. */
function folderPlace(kind, configOf, withSecret): Place {
  const place = PLACES[kind].open();
  const config = configOf(place);
  let seeds = 0;
  return {
    source: config,
    sink: config,
    dataset: { namespace: place.namespace, name: place.name },
    incremental: { incremental: { by: 'file' } },
    seed: (table) => place.put({ [`rows-${seeds++}.jsonl`]: jsonLines(table) }),
    stored: async () => Object.values(await place.files()).flatMap(linesIn),
    breakSource: () => place.put({ 'torn.jsonl': '"torn' }).then(() => undefined),
    withSecret: () => ({ source: { ...config, ...withSecret }, sink: { ...config, ...withSecret } }),
  };
}

const preset = (type, kind, configOf, withSecret): Harness => ({
  source: type,
  sink: type,
  variant: 'json_lines',
  services: [kind],
  open: () => folderPlace(kind, configOf, withSecret),
});

export default [
  {
    source: 'file',
    variant: 'folder',
    open: () => folderPlace('local', ({ url }) => ({ path: url }), { path: `${SECRET}/` }),
  },
  { sink: 'file', open: () => filePlace('rows.csv', { encode: csvText, decode: decodeCsv }) },
  preset(
    'gcs',
    'gcs',
    ({ name, options }) => ({ bucket: inject('services').GCS_BUCKET, prefix: `${name}/`, ...options.gcs }),
    { bucket: `no-${SECRET}` },
  ),
  preset(
    'azure-blob',
    'azure',
    ({ name }) => ({ container: inject('services').AZURE_CONTAINER, prefix: `${name}/` }),
    {
      auth: { type: 'sas_token', config: { sas_token: `sv=2021-12-02&sig=${SECRET}` } },
      account: 'shoplake',
      get endpoint() {
        return inject('services').AZURE_URL;
      },
    },
  ),
  preset(
    'sftp',
    'sftp',
    ({ url, name, options }) => {
      const { hostname, port, username, password } = new URL(url);
      return {
        host: hostname,
        port: Number(port),
        username,
        path: `${name}/`,
        auth: { type: 'password', config: { password } },
        ...options.sftp,
      };
    },
    { auth: { type: 'password', config: { password: SECRET } } },
  ),
] satisfies Harness[];
