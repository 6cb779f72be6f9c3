import type { Secrets } from '@faucet/core';
import { tryParsePlain } from '@faucet/core';

const SECRET_MEMBERS = ['private_key', 'private_key_id', 'client_secret', 'refresh_token'];
const WHERE_FROM = 'Give the whole of the JSON key file that Google Cloud made for the service account.';

export type Credentials = Readonly<Record<string, unknown>>;

export function parseKey(text: string): Credentials | undefined {
  const key = tryParsePlain(text.trim());
  return key === undefined ? undefined : Object(key);
}

/** Why this text is not a service account's key, in words that quote none of it. */
export function keyProblem(text: string): { message: string; hint: string } | undefined {
  const key = parseKey(text);
  if (key === undefined) return { message: 'is not valid JSON', hint: syntaxHint(text.trim()) };
  const missing = ['client_email', 'private_key'].find((member) => typeof key[member] !== 'string');
  if (key.type === 'service_account' && missing === undefined) return undefined;
  return {
    message: `is not a service account's key: it has no ${missing ?? '"type": "service_account"'}`,
    hint: `${WHERE_FROM} Other kinds of credentials go through application_default.`,
  };
}

function syntaxHint(text: string): string {
  if (text.endsWith('.json')) return 'For a file, use the auth type service_account_key_path.';
  if (/^e[wy][A-Za-z0-9+/=\s]+$/.test(text)) return 'It looks like base64. Decode it first.';
  if (/KEY-----\r?\n/.test(text))
    return 'Each \\n in private_key has become a line break. In a shell or a .env file, use single quotes.';
  return WHERE_FROM;
}

/** A message may quote a member of the credentials, or one line of a key, without the rest. */
export function addSecretsOf(credentials: Credentials | undefined, secrets: Secrets): void {
  for (const member of SECRET_MEMBERS) {
    const secret = credentials?.[member];
    if (typeof secret !== 'string') continue;
    for (const each of [secret, ...secret.split('\n').filter((line) => !line.startsWith('-----'))])
      secrets.add(each);
  }
}
