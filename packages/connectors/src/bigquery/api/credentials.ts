import { BigQuery, type BigQueryOptions } from '@google-cloud/bigquery';
import { type AuthClient, PassThroughClient } from 'google-auth-library';
import { clientOf, readKeyFile } from './google-auth.ts';
import type { Connection } from './options.ts';
import { parseKey } from './service-account.ts';

export interface SignedClient {
  readonly client: AuthClient;
  readonly endpoint: string;
  /** Who the requests come from, for people to read. */
  readonly identity: string;
}

export async function signedClient(connection: Connection): Promise<SignedClient> {
  const { project_id, endpoint, auth, secrets, scopes } = connection;
  const bigquery = new BigQuery({
    projectId: project_id,
    apiEndpoint: endpoint,
    scopes,
    ...(await optionsFor(auth)),
  });
  const { client, credentials } = await clientOf(bigquery.authClient, secrets);
  const unnamed = auth.type === 'none' ? 'no credentials' : 'the default credentials';
  return { client, endpoint: bigquery.apiEndpoint, identity: String(credentials.client_email ?? unnamed) };
}

async function optionsFor(auth: Connection['auth']): Promise<BigQueryOptions> {
  switch (auth.type) {
    case 'none':
      return { authClient: new PassThroughClient() };
    case 'application_default':
      return {};
    case 'service_account_key':
      return { credentials: parseKey(auth.config.json) };
    case 'service_account_key_path':
      return { credentials: await readKeyFile(auth.config.path) };
  }
}
