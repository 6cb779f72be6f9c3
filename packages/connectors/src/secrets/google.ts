import { FaucetError, isHttpUrl, tryParsePlain } from '@faucet/core';
import { HttpClient } from '@faucet/net';
import { gcsTokens } from '../files/gcs-tokens.ts';
import { type Access, REQUEST_SECONDS, RETRY, textOfSecret } from './manager.ts';

const SCOPES = ['https://www.googleapis.com/auth/cloud-platform'];
/** gcloud's own variable, as for a private endpoint. */
const ENDPOINT = 'CLOUDSDK_API_ENDPOINT_OVERRIDES_SECRETMANAGER';

const HINTS = {
  400: 'The version may be disabled or destroyed.',
  401: 'Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS.',
  403: 'It takes the role roles/secretmanager.secretAccessor, and the Secret Manager API must be enabled.',
  404: "Check the project, the secret's name and the version.",
};

export async function readSecret(name: string, { env, context, signal }: Access): Promise<string> {
  const location = /^projects\/[^/]+\/locations\/([^/]+)/.exec(name)?.[1];
  const endpoint =
    env[ENDPOINT]?.trim() || `https://secretmanager${location ? `.${location}.rep` : ''}.googleapis.com`;
  const version = /\/secrets\/[^/]+\/versions\/[^/]+$/.test(name) ? name : `${name}/versions/latest`;
  const url = URL.parse(`${endpoint.replace(/\/+$/, '')}/v1/${version}:access`);
  if (!isHttpUrl(url))
    throw new FaucetError('CONFIG_INVALID', `${ENDPOINT} is not an http:// or https:// URL`);
  const tokens = gcsTokens({ type: 'application_default', config: {} }, context.secrets, SCOPES);
  const client = new HttpClient(
    { login: { url, tokens }, timeout: REQUEST_SECONDS, retry: RETRY, failure: 'READ_FAILED' },
    context,
  );
  try {
    const { body } = await client.send({ method: 'GET', url, what: url.origin, hints: HINTS }, signal);
    const data = tryParsePlain<{ payload?: { data?: unknown } }>(body.toString())?.payload?.data;
    if (typeof data !== 'string') throw new FaucetError('READ_FAILED', 'the answer holds no secret');
    return textOfSecret(Buffer.from(data, 'base64'));
  } finally {
    await client.close();
  }
}
