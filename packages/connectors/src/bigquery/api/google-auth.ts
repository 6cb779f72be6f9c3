// Signing in to Google Cloud, for BigQuery and Cloud Storage alike.

import { readFile } from 'node:fs/promises';
import { FaucetError, messageOf, type Secrets } from '@faucet/core';
import { failing } from '@faucet/files/bytes/file-errors.ts';
import { proxyAgents, proxySecrets } from '@faucet/net';
import { type AuthClient, type GoogleAuth, JWT } from 'google-auth-library';
import { addSecretsOf, type Credentials, keyProblem, parseKey } from './service-account.ts';

/** Finds the credentials. The first request exchanges them for a token. */
export async function clientOf(
  auth: GoogleAuth<AuthClient>,
  secrets: Secrets,
): Promise<{ client: AuthClient; credentials: Credentials }> {
  const client = await auth.getClient().catch((thrown: unknown) => {
    const problem = thrown instanceof SyntaxError ? 'their file is not valid JSON' : messageOf(thrown);
    throw new FaucetError('PERMISSION_DENIED', `cannot load the default credentials: ${problem}`, {
      hint: 'Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS.',
    });
  });
  const credentials = (auth.jsonContent ?? {}) as Credentials;
  addSecretsOf(credentials, secrets);
  for (const secret of proxySecrets()) secrets.add(secret);
  useProxies(client);
  if (client instanceof JWT && typeof credentials.token_uri === 'string')
    askForTokensAt(credentials.token_uri, client);
  return { client, credentials };
}

export async function readKeyFile(path: string): Promise<Credentials> {
  const text = await readFile(path, 'utf8').catch(failing('read', path));
  const problem = keyProblem(text);
  if (problem !== undefined) throw new FaucetError('CONFIG_INVALID', `${path} ${problem.message}`, problem);
  return parseKey(text)!;
}

/** In place of the library's own reading of the proxy variables, which differs from that of faucet's other clients. */
function useProxies(client: AuthClient): void {
  const agents = proxyAgents({ keepAlive: true });
  if (agents === undefined) return;
  client.transporter.defaults.agent = ({ protocol }) =>
    protocol === 'https:' ? agents.httpsAgent : agents.httpAgent;
  // Credentials that impersonate an account sign in with another client first.
  const { sourceClient } = client as { sourceClient?: AuthClient };
  if (sourceClient !== undefined) useProxies(sourceClient);
}

/** A key names its token service, as for a private endpoint, but the library always asks the public one. */
function askForTokensAt(tokenUri: string, client: JWT): void {
  const usual = String(client.endpoints.oauth2TokenUrl);
  const request = client.transporter.request.bind(client.transporter);
  client.transporter.request = (options) =>
    request(options?.url === usual ? { ...options, url: tokenUri } : options);
}
