import { abortable, FaucetError, messageOf, type Secrets } from '@faucet/core';
import type { Tokens } from '@faucet/net';
import { type AuthClient, GoogleAuth } from 'google-auth-library';
import { clientOf, readKeyFile } from '../bigquery/api/google-auth.ts';
import { parseKey } from '../bigquery/api/service-account.ts';
import type { GcsSettings } from './gcs.ts';

const SCOPES = ['https://www.googleapis.com/auth/devstorage.read_write'];

/** Google's library keeps a token, and renews it before it expires. */
export function gcsTokens(auth: GcsSettings['auth'], secrets: Secrets, scopes: string[] = SCOPES): Tokens {
  let client: Promise<AuthClient> | undefined;
  async function signIn(): Promise<AuthClient> {
    const credentials =
      auth.type === 'service_account_json_file'
        ? await readKeyFile(auth.config.path)
        : auth.type === 'service_account_json_inline'
          ? parseKey(auth.config.json)
          : undefined;
    return (await clientOf(new GoogleAuth({ scopes, credentials }), secrets)).client;
  }
  async function token(): Promise<string> {
    client ??= signIn();
    const { token } = await (await client).getAccessToken().catch((cause: { status?: number }) => {
      const isRefusal = (cause.status ?? 500) < 500;
      const message = `cannot sign in to Google Cloud: ${messageOf(cause)}`;
      throw new FaucetError(isRefusal ? 'PERMISSION_DENIED' : 'CONNECTION_FAILED', message, {
        retryable: !isRefusal,
      });
    });
    secrets.add(token!);
    return `Bearer ${token}`;
  }
  return {
    header: 'authorization',
    value: (signal) => abortable(token(), signal),
    forget() {
      client = undefined;
    },
    settle: async () => {},
  };
}
