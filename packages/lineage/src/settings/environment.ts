import {
  type ComponentContext,
  type Logger,
  type Plain,
  type Plan,
  readOption,
  secretsInUrl,
  valueOfPlain,
} from '@faucet/core';
import { checkHttpOptions, type HttpOptions } from '../transports/http-options.ts';
import { transports } from '../transports/registry.ts';
import type { Transport } from '../transports/transport.ts';
import { clientTransports, type Environment, endpointOf } from './client-config.ts';
import { type LineageSettings, lineageBlock } from './settings.ts';

export type { Environment };

const DEFAULT_NAMESPACE = 'faucet';

/** Only `true` turns lineage off, as in the reference clients. `log` is told of a value such as `1`. */
export function isLineageDisabled(env: Environment, log?: Logger): boolean {
  const value = env.OPENLINEAGE_DISABLED?.trim().toLowerCase() || 'false';
  if (value !== 'true' && value !== 'false')
    log?.warn('OPENLINEAGE_DISABLED is ignored: it is neither true nor false.');
  return value === 'true';
}

/** Full mode for each row of a pipeline that has no lineage block. */
export function defaultSettings(
  plan: Plan,
  env: Environment,
  transport: Plain,
  { secrets }: ComponentContext,
): Map<string, LineageSettings> {
  const namespace = env.OPENLINEAGE_NAMESPACE?.trim() || DEFAULT_NAMESPACE;
  return new Map(
    plan.rows.map(({ id }) => {
      const block = { mode: 'full', namespace, job_name: `${secrets.masked(plan.name)}::${id}`, transport };
      return [id, readOption(lineageBlock.options, valueOfPlain(block), transports)];
    }),
  );
}

/** The transport that OpenLineage's own clients would use here, as a config would give it. A bad one is a warning. */
export function transportOfEnvironment(env: Environment, context: ComponentContext): Plain | undefined {
  const found = clientTransports(env, context);
  if (found === undefined) return transportOfUrl(env, context);
  return found.length > 1 ? { type: 'composite', config: { transports: found } } : found[0];
}

function transportOfUrl(env: Environment, { log, secrets }: ComponentContext): Plain | undefined {
  const base = env.OPENLINEAGE_URL?.trim();
  if (!base) return undefined;
  const token = env.OPENLINEAGE_API_KEY?.trim();
  const url = endpointOf(base, env.OPENLINEAGE_ENDPOINT?.trim() || undefined);
  for (const secret of [token ?? '', ...secretsInUrl(base), ...secretsInUrl(url)]) secrets.add(secret);
  const auth = token ? ({ type: 'bearer', config: { token } } as const) : null;
  const [fault] = checkHttpOptions({ url, auth: auth ?? undefined } as HttpOptions);
  if (fault === undefined) return { type: 'http', config: { url, auth } };
  const variable = { url: 'OPENLINEAGE_URL ', auth: 'OPENLINEAGE_API_KEY ' }[String(fault.path[0])];
  const problem = variable
    ? variable + fault.message
    : 'OPENLINEAGE_URL and OPENLINEAGE_API_KEY both hold credentials';
  log.warn(`No lineage is sent: ${problem}.`, { hint: fault.hint });
  return undefined;
}

/** That transport, where there is no pipeline. */
export async function environmentTransports(
  env: Environment,
  context: ComponentContext,
): Promise<readonly Transport[] | undefined> {
  const transport = transportOfEnvironment(env, context);
  if (transport === undefined) return undefined;
  const block = valueOfPlain({ namespace: DEFAULT_NAMESPACE, transport });
  return readOption(lineageBlock.options, block, transports).transport.create(context);
}
