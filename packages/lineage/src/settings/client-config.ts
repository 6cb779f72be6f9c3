// The settings of OpenLineage's own clients: openlineage.yml, over the OPENLINEAGE__* variables.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ComponentContext, FaucetError, type Plain, quoted, secretsInUrl } from '@faucet/core';
import { brokerFaults, topicFaults } from '@faucet/net/kafka/index.ts';
import { parse } from 'yaml';
import { checkHttpOptions, type HttpOptions } from '../transports/http-options.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

type Settings = Record<string, unknown>;

const PREFIX = 'OPENLINEAGE__';
const FILE_NAME = 'openlineage.yml';
/** Of a URL that is already the whole endpoint. */
const USUAL_ENDING = /\/api\/v1\/(openlineage\/)?lineage\/?(\?|$)/;

const isSettings = (value: unknown): value is Settings =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const settingsIn = (value: unknown): Settings => (isSettings(value) ? value : {});
const textIn = (value: unknown): string | undefined =>
  typeof value === 'string' ? value.trim() || undefined : undefined;

function refuse(problem: string, hint?: string): never {
  throw new FaucetError('CONFIG_INVALID', problem, { hint });
}

function merged(under: unknown, over: unknown): unknown {
  if (!isSettings(under) || !isSettings(over)) return over ?? under;
  const keys = new Set([...Object.keys(under), ...Object.keys(over)]);
  return Object.fromEntries(Array.from(keys, (key) => [key, merged(under[key], over[key])]));
}

/** Every scalar stays text, so that a key such as `0123` keeps its spelling. */
function parsed(text: string, source: string): unknown {
  try {
    return parse(text, { schema: 'failsafe', logLevel: 'error' });
  } catch {
    // The parser's message quotes the text, which may hold a key.
    return refuse(`${source} is not valid YAML or JSON`);
  }
}

function fromVariables(env: Environment): unknown {
  const names = Object.keys(env).filter((name) => name.startsWith(PREFIX) && env[name]);
  // A variable that gives a whole object outranks those for its parts.
  return names.sort().reduceRight<unknown>((settings, name) => {
    const value = /^\s*[{[]/.test(env[name]!) ? parsed(env[name]!, name) : env[name];
    const keys = name.slice(PREFIX.length).toLowerCase().split('__');
    return merged(
      settings,
      keys.reduceRight<unknown>((inner, key) => ({ [key]: inner }), value),
    );
  }, undefined);
}

function fromFile(env: Environment): unknown {
  const named = textIn(env.OPENLINEAGE_CONFIG);
  const path =
    named ??
    [FILE_NAME, env.HOME && join(env.HOME, '.openlineage', FILE_NAME)].find(
      (each) => each && existsSync(each),
    );
  if (!path) return undefined;
  let text: string;
  try {
    text = readFileSync(path, 'utf8');
  } catch (thrown) {
    return refuse(`${path} cannot be read (${(thrown as NodeJS.ErrnoException).code})`);
  }
  const settings = parsed(text, path) || {};
  return isSettings(settings) ? settings : refuse(`${path} must hold a map of settings`);
}

export function endpointOf(base: string, endpoint: string | undefined): string {
  return URL.parse(endpoint ?? (USUAL_ENDING.test(base) ? '' : 'api/v1/lineage'), base)?.href ?? '';
}

function http(given: Settings, { secrets }: ComponentContext): Plain {
  const base = textIn(given.url) ?? '';
  const url = endpointOf(base, textIn(given.endpoint));
  const login = settingsIn(given.auth);
  const token = textIn(login.apiKey ?? login.api_key ?? login.apikey);
  const headers = Object.entries(settingsIn(given.custom_headers ?? given.headers)).map(
    ([name, value]) => [name, textIn(value) ?? ''] as const,
  );
  for (const secret of [token ?? '', ...secretsInUrl(base), ...secretsInUrl(url)]) secrets.add(secret);
  if (given.auth && (login.type !== 'api_key' || token === undefined))
    refuse('its auth must be of type api_key, with an apiKey');
  const auth = token ? ({ type: 'bearer', config: { token } } as const) : null;
  const [fault] = checkHttpOptions({
    url,
    auth: auth ?? undefined,
    headers: new Map(headers),
  } as unknown as HttpOptions);
  if (fault !== undefined)
    refuse(`${fault.path.length > 0 ? `its ${fault.path[0]} ` : ''}${fault.message}`, fault.hint);
  const seconds = given.timeout ? Number(given.timeout) : Number(given.timeoutInMillis ?? 10_000) / 1000;
  if (!(seconds >= 0.01 && seconds <= 3600)) refuse('its timeout must be from 0.01 to 3600 seconds');
  const compression = textIn(given.compression)?.toLowerCase() === 'gzip' ? 'gzip' : 'none';
  return {
    type: 'http',
    config: { url, auth, headers: Object.fromEntries(headers), timeout_secs: seconds, compression },
  };
}

function file({ log_file_path, location }: Settings): Plain {
  const path = textIn(log_file_path ?? location);
  if (path === undefined || path.includes('://')) refuse('its log_file_path must be a local file');
  return { type: 'file', config: { path } };
}

function kafka(given: Settings): Plain {
  const { 'bootstrap.servers': servers, 'security.protocol': protocol } = settingsIn(
    given.config ?? given.properties,
  );
  if ((textIn(protocol)?.toUpperCase() ?? 'PLAINTEXT') !== 'PLAINTEXT')
    refuse("its Kafka client's security settings are not read");
  const [brokers, topic] = [textIn(servers) ?? '', textIn(given.topic ?? given.topicName) ?? ''];
  if (!brokers || !topic || [...brokerFaults(brokers), ...topicFaults(['topic'], topic)].length > 0)
    refuse('its Kafka transport needs a valid topic and bootstrap.servers');
  return { type: 'kafka', config: { brokers, topic } };
}

/** The keys of each type that are followed, or whose effect faucet has anyway. */
const KEYS: Readonly<Record<string, string>> = {
  http: 'url endpoint auth custom_headers headers timeout timeoutInMillis compression',
  file: 'log_file_path location append',
  kafka: 'topic topicName config properties flush',
  composite: 'transports continue_on_failure continueOnFailure',
  console: '',
  noop: '',
};

function transportsOf(given: Settings, context: ComponentContext, ignored: Set<string>): Plain[] {
  const type = textIn(given.type)?.toLowerCase() ?? '';
  if (!Object.hasOwn(KEYS, type)) refuse(`its transport of type ${quoted(type)} is not supported`);
  const known = `type name ${KEYS[type]}`.split(' ');
  for (const key of Object.keys(given)) if (!known.includes(key)) ignored.add(`transport.${key}`);
  if (type === 'composite')
    return Object.values(given.transports ?? []).flatMap((each) =>
      transportsOf(settingsIn(each), context, ignored),
    );
  if (type === 'noop') return [];
  return [
    type === 'http'
      ? http(given, context)
      : type === 'file'
        ? file(given)
        : type === 'kafka'
          ? kafka(given)
          : { type },
  ];
}

/** The transports of those settings, as a config would give them, or undefined if they name none. Bad ones are a warning. */
export function clientTransports(env: Environment, context: ComponentContext): Plain[] | undefined {
  try {
    const { transport, ...rest } = settingsIn(merged(fromVariables(env), fromFile(env)));
    if (transport === undefined) return undefined;
    const ignored = new Set(Object.keys(rest));
    const found = transportsOf(settingsIn(transport), context, ignored);
    if (ignored.size > 0)
      context.log.warn(
        `Of the OpenLineage client's settings, faucet does not follow ${[...ignored].join(', ')}.`,
      );
    return found;
  } catch (thrown) {
    if (!(thrown instanceof FaucetError)) throw thrown;
    context.log.warn(`No lineage is sent with the OpenLineage client's settings: ${thrown.message}.`, {
      hint:
        thrown.hint ?? `Mend ${FILE_NAME} or the ${PREFIX} variables, or give the pipeline a lineage block.`,
    });
    return [];
  }
}
