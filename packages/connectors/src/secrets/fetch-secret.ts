import { abortable, type ComponentContext, FaucetError, messageOf, quoted, type Secrets } from '@faucet/core';
import type { Environment, ReadSecret } from './manager.ts';

/** For one secret, with its sign-in and its retries. */
const DEADLINE_SECONDS = 30;

const MANAGERS = {
  vault: { label: 'Vault', load: () => import('./vault.ts') },
  'aws-sm': { label: 'AWS Secrets Manager', load: () => import('./aws.ts') },
  'gcp-sm': { label: 'Google Secret Manager', load: () => import('./google.ts') },
} satisfies Record<string, { label: string; load(): Promise<{ readSecret: ReadSecret }> }>;

/** By command or library call. A user and a password are then of one version, however often a config is loaded. */
const fetched = new WeakMap<Secrets, Map<string, Promise<string>>>();

/** The whole of a secret, as text. Its manager is asked once. */
export function fetchSecret(
  manager: keyof typeof MANAGERS,
  name: string,
  env: Environment,
  context: ComponentContext,
  signal?: AbortSignal,
): Promise<string> {
  const known = fetched.get(context.secrets) ?? new Map<string, Promise<string>>();
  const id = `${manager}:${name}`;
  if (!known.has(id)) fetched.set(context.secrets, known.set(id, ask(manager, name, env, context, signal)));
  return known.get(id)!;
}

async function ask(
  manager: keyof typeof MANAGERS,
  name: string,
  env: Environment,
  context: ComponentContext,
  cancelled: AbortSignal | undefined,
): Promise<string> {
  const { label, load } = MANAGERS[manager];
  const { readSecret } = await load();
  const deadline = new AbortController();
  const timedOut = new FaucetError('TIMED_OUT', `no answer within ${DEADLINE_SECONDS} s`);
  const timer = setTimeout(() => deadline.abort(timedOut), DEADLINE_SECONDS * 1000);
  const signal = AbortSignal.any([deadline.signal, ...(cancelled ? [cancelled] : [])]);
  try {
    return await abortable(readSecret(name, { env, context, signal }), signal);
  } catch (thrown) {
    const { code, hint } =
      thrown instanceof FaucetError ? thrown : { code: 'READ_FAILED' as const, hint: undefined };
    throw new FaucetError(
      code,
      `cannot read the secret ${quoted(name)} from ${label}: ${messageOf(thrown)}`,
      { hint },
    );
  } finally {
    clearTimeout(timer);
  }
}
