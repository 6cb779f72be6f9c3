import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import {
  badConnection,
  checkParameter,
  checkTlsVariables,
  environmentParameters,
  type GivenParameters,
  type ParameterName,
  type Parameters,
} from './parameters.ts';
import { checkUrlSyntax, urlParameters } from './url.ts';
import { serviceParameters } from './user-files.ts';

const DEFAULT_PORT = '5432';
const LARGEST_PORT = 65_535;
/** psql's own is fixed when it is built. This is what each system's packages choose. */
export const DEFAULT_SOCKET_FOLDER: string = process.platform === 'linux' ? '/var/run/postgresql' : '/tmp';

export interface Server {
  /** A name, an address or a socket's folder. It is empty only beside a `hostaddr`. */
  readonly host: string;
  /** If not empty, the address to connect to; `host` is then only for the certificate and the password file. */
  readonly hostaddr: string;
  readonly port: string;
}

/** Where a URL leads. */
export interface Connection {
  /** At least one, in the order to try them. */
  readonly servers: readonly Server[];
  readonly database: string;
  readonly user: string;
  /** It speaks the protocol of logical replication. */
  readonly replicates?: boolean;
  readonly sslmode: string;
  readonly parameters: Parameters;
}

export const isSocketFolder = (host: string): boolean => /^[/@]/.test(host);
export const socketIn = (folder: string, port: string): string => `${folder}/.s.PGSQL.${port}`;

/** libpq's order: the URL, then the service that it or PGSERVICE names, then the variables. */
function withDefaults(fromUrl: GivenParameters): GivenParameters {
  const fromEnvironment = environmentParameters();
  const service = fromUrl.get('service') ?? fromEnvironment.get('service');
  return new Map([
    ...fromEnvironment,
    ...(service === undefined ? [] : serviceParameters(service)),
    ...fromUrl,
  ]);
}

function connectionOf(given: GivenParameters): Connection {
  const [hosts, hostaddrs, ports] = [listOf(given, 'host'), listOf(given, 'hostaddr'), listOf(given, 'port')];
  const servers = Array.from({ length: Math.max(hosts.length, hostaddrs.length, 1) }, (_, index): Server => {
    const port = ports[ports.length > 1 ? index : 0]?.trim() || DEFAULT_PORT;
    const hostaddr = hostaddrs[index] ?? '';
    return { host: hosts[index] || (hostaddr ? '' : localHost(port)), hostaddr, port };
  });
  const user = given.get('user')?.value || systemUser();
  const parameters: Parameters = Object.fromEntries(Array.from(given, ([name, { value }]) => [name, value]));
  const sslmode = parameters.sslmode ?? (parameters.sslrootcert === 'system' ? 'verify-full' : 'prefer');
  return { servers, user, database: parameters.dbname || user, sslmode, parameters };
}

/** For names. It checks nothing, since a URL may have a mask or a placeholder for any part. */
export function describeConnection(fromUrl: GivenParameters): Connection {
  try {
    return connectionOf(withDefaults(fromUrl));
  } catch {
    // `validate` reports the service's fault, unless its name is not yet known.
    return connectionOf(new Map([...environmentParameters(), ...fromUrl]));
  }
}

/** What a URL means to psql here and now. Throws for all that faucet cannot honour. It uses no network. */
export function resolveConnection(url: string): Connection {
  checkUrlSyntax(url);
  checkTlsVariables();
  const given = withDefaults(urlParameters(url));
  for (const [name, each] of given) checkParameter(name, each);
  const connection = connectionOf(given);
  checkServers(connection, given);
  checkTls(connection, given);
  return connection;
}

function listOf(given: GivenParameters, name: ParameterName): string[] {
  const value = given.get(name)?.value;
  return value ? value.split(',') : [];
}

function localHost(port: string): string {
  return existsSync(socketIn(DEFAULT_SOCKET_FOLDER, port)) ? DEFAULT_SOCKET_FOLDER : 'localhost';
}

function systemUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no name.
    return process.env.USER ?? '';
  }
}

/** Not `isIP`, which start-up would have to load. An IPv6 address may end in a zone. */
function isIpAddress(text: string): boolean {
  return URL.canParse(/^(\d+\.){3}\d+$/.test(text) ? `http://${text}` : `http://[${text.split('%')[0]}]`);
}

function checkServers({ servers }: Connection, given: GivenParameters): void {
  for (const name of ['host', 'hostaddr', 'port'] as const) {
    const count = listOf(given, name).length;
    if (count > (name === 'port' ? 1 : 0) && count !== servers.length)
      throw badConnection(`${given.get(name)!.label} must have one entry for each server`);
  }
  for (const { hostaddr, port } of servers) {
    if (!/^\d+$/.test(port) || Number(port) < 1 || Number(port) > LARGEST_PORT)
      throw badConnection(`${given.get('port')!.label} must be a number from 1 to ${LARGEST_PORT}`);
    if (hostaddr !== '' && !isIpAddress(hostaddr))
      throw badConnection(`${given.get('hostaddr')!.label} must be an IP address`, 'A name goes in host.');
  }
}

function checkTls({ servers, sslmode, parameters }: Connection, given: GivenParameters): void {
  const label = (name: ParameterName): string => given.get(name)!.label;
  if (parameters.sslrootcert === 'system' && sslmode !== 'verify-full') {
    throw badConnection(
      `${label('sslrootcert')} is system, which needs sslmode=verify-full`,
      'Anyone can get a certificate from a public authority, so its name must be checked.',
    );
  }
  if (parameters.sslnegotiation === 'direct' && !/^(require|verify)/.test(sslmode))
    throw badConnection(`${label('sslnegotiation')} is direct, which needs sslmode=require or stronger`);
  if (sslmode === 'verify-full' && servers.some(({ host }) => host === ''))
    throw badConnection(
      `${label('hostaddr')} needs a host too, for verify-full to check the certificate against`,
    );
  const { ssl_min_protocol_version: least, ssl_max_protocol_version: most } = parameters;
  if (most && (least ?? 'TLSv1.2') > most)
    throw badConnection(`${label('ssl_max_protocol_version')} is below ssl_min_protocol_version`);
}
