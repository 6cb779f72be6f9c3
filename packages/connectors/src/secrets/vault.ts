import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  FaucetError,
  headerValueFaults,
  isHttpUrl,
  isMap,
  secretsInUrl,
  stringifyJson,
  tryParseJson,
  tryParsePlain,
} from '@faucet/core';
import { type Answer, HttpClient } from '@faucet/net';
import { type Access, type Environment, REQUEST_SECONDS, RETRY } from './manager.ts';

const HINTS = {
  403: 'Check that VAULT_TOKEN has not expired, and that its policy may read this path.',
  404: 'Check the mount, the path and VAULT_NAMESPACE, and that the latest version is not deleted.',
  503: 'Vault may be sealed.',
};

interface Mount {
  readonly data?: { readonly path?: string; readonly options?: { readonly version?: string } | null };
}

/** Gives the secret's fields as a JSON object. */
export async function readSecret(name: string, { env, context, signal }: Access): Promise<string> {
  const address = env.VAULT_ADDR?.trim() ?? '';
  for (const secret of secretsInUrl(address)) context.secrets.add(secret);
  const base = URL.parse(address.replace(/\/*$/, '/v1/'));
  if (!isHttpUrl(base))
    throw new FaucetError(
      'CONFIG_INVALID',
      `VAULT_ADDR is not ${address ? 'an http:// or https:// URL' : 'set'}`,
      {
        hint: 'Set it like https://vault.example.com:8200.',
      },
    );
  const token = await tokenOf(env);
  context.secrets.add(token);
  const namespace = env.VAULT_NAMESPACE?.trim();
  const headers = Object.entries({
    'x-vault-token': token,
    'x-vault-request': 'true',
    ...(namespace && { 'x-vault-namespace': namespace }),
  });
  const client = new HttpClient(
    { login: { url: base, headers }, timeout: REQUEST_SECONDS, retry: RETRY, failure: 'READ_FAILED' },
    context,
  );
  const get = (path: string, accepts?: (answer: Answer) => boolean): Promise<Answer> => {
    const url = new URL(path.split('/').map(encodeURIComponent).join('/'), base);
    return client.send({ method: 'GET', url, what: base.origin, hints: HINTS, accepts }, signal);
  };
  try {
    return fieldsIn(await get(await apiPathOf(name.replace(/^\//, ''), get)));
  } finally {
    await client.close();
  }
}

/** `vault login` and Vault Agent leave their token in a file. */
async function tokenOf({ VAULT_TOKEN, HOME }: Environment): Promise<string> {
  const saved = async (): Promise<string> =>
    HOME ? readFile(join(HOME, '.vault-token'), 'utf8').catch(() => '') : '';
  const token = VAULT_TOKEN?.trim() || (await saved()).trim();
  const [fault] = headerValueFaults(token, []);
  if (fault !== undefined) throw new FaucetError('CONFIG_INVALID', `the token ${fault.message}`, fault);
  if (token === '')
    throw new FaucetError('PERMISSION_DENIED', 'VAULT_TOKEN is not set', {
      hint: 'Set it, or run: vault login.',
    });
  return token;
}

/** The API of KV version 2 has `data/` after the mount, which `vault kv get` lets people leave out. */
async function apiPathOf(
  path: string,
  get: (path: string, accepts: (answer: Answer) => boolean) => Promise<Answer>,
): Promise<string> {
  if (path.split('/')[1] === 'data') return path;
  const { body } = await get(`sys/internal/ui/mounts/${path}`, ({ status }) =>
    [400, 403, 404].includes(status),
  );
  const { path: mount = '', options } = tryParsePlain<Mount>(body.toString())?.data ?? {};
  const rest = path.slice(mount.length);
  const lacksData = options?.version === '2' && path.startsWith(mount) && !rest.startsWith('data/');
  return lacksData ? `${mount}data/${rest}` : path;
}

function fieldsIn({ body }: Answer): string {
  const answer = tryParseJson(body);
  const data = isMap(answer) ? answer.get('data') : undefined;
  const fields = isMap(data) && isMap(data.get('metadata')) && data.has('data') ? data.get('data') : data;
  if (isMap(fields)) return stringifyJson(fields);
  throw new FaucetError('READ_FAILED', 'the answer holds no secret', {
    hint: "Check that VAULT_ADDR is the address of Vault's API.",
  });
}
