import { type ComponentContext, nameMask, type OptionFault, option, percentDecoded } from '@faucet/core';
import type { Database } from '@faucet/tables/sql/engine.ts';

const DEFAULT_PORT = 3306;
const SSL_MODES = ['disabled', 'preferred', 'required', 'verify_ca', 'verify_identity'] as const;
const PARAMETERS = ['ssl-mode', 'ssl-ca', 'ssl-cert', 'ssl-key', 'socket', 'charset'];

export const connectionUrlOption = option
  .string(
    'mysql://user:password@host:port/database. After a ? it takes ssl-mode, ssl-ca, ssl-cert, ssl-key and socket.',
  )
  .syntax('url')
  .example('mysql://root@localhost/app');

export interface Server {
  readonly host: string;
  readonly port: number;
  readonly user: string;
  readonly password: string;
  readonly database: string;
  readonly sslMode: (typeof SSL_MODES)[number];
  /** By their names in PARAMETERS. */
  readonly parameters: ReadonlyMap<string, string>;
}

/** The driver never sees the URL, so no parameter in it can turn on one of the driver's own options. */
export function serverOf(text: string): Server {
  const url = new URL(text);
  const parameters = new Map(
    Array.from(url.searchParams, ([name, value]) => [name.replace(/^ssl_?(?=[a-z])/, 'ssl-'), value]),
  );
  const sslMode = parameters.get('ssl-mode') ?? (parameters.has('ssl-ca') ? 'verify_identity' : 'preferred');
  return {
    host: url.hostname || 'localhost',
    port: Number(url.port || DEFAULT_PORT),
    user: percentDecoded(url.username),
    password: percentDecoded(url.password),
    database: percentDecoded(url.pathname.slice(1)),
    sslMode: sslMode.toLowerCase() as Server['sslMode'],
    parameters,
  };
}

export function checkConnectionUrl(url: string): OptionFault[] {
  const fault = (message: string, hint?: string): OptionFault[] => [
    { path: ['connection_url'], message, hint },
  ];
  if (!/^(mysql|mariadb):\/\//.test(url)) return fault('must start with mysql:// or mariadb://');
  // An @ after the host means that the password has a / ? or #, and part of it would pass for a host.
  const hasStrayAt = /^[^/]*\/\/[^/?#]*(?:[/#][^?]*|\?[^=]*)@/.test(url);
  // A URL for a Unix socket may have a user and no host.
  if (hasStrayAt || url.includes('#') || !URL.canParse(url.replace('@/', '@localhost/')))
    return fault('is not a valid URL', 'In a password, write / as %2F, ? as %3F, # as %23 and @ as %40.');
  if (!URL.canParse(url)) return fault('needs a host', 'With socket, write localhost.');
  const { parameters, sslMode } = serverOf(url);
  if ([...parameters.keys()].some((name) => !PARAMETERS.includes(name)))
    return fault('has a parameter that is not supported', `It takes ${PARAMETERS.join(', ')}.`);
  if ((parameters.get('charset') ?? 'utf8mb4') !== 'utf8mb4')
    return fault('can have no charset but utf8mb4', "The server converts each column's text.");
  if (!SSL_MODES.includes(sslMode)) return fault(`must have an ssl-mode of ${SSL_MODES.join(', ')}`);
  return parameters.has('ssl-ca') && !sslMode.startsWith('verify')
    ? fault('has an ssl-ca, which only verify_ca and verify_identity use')
    : [];
}

const LONGEST_NAME = 64;

export function mysqlDatabase(url: string, context: ComponentContext): Database {
  const server = serverOf(url);
  const masked = nameMask(context).masked(url);
  // Not `URL`, which refuses a masked port. A URL that is a secret as a whole still gives its host and database.
  const [, host = server.host, port = '', path] =
    /^\w+:\/\/(?:[^/?]*@)?(\[[^\]]*\]|[^:/?]+):?([^/?]*)\/?([^?]*)/.exec(masked) ?? [];
  const name = path === undefined ? server.database : percentDecoded(path);
  const namespace = `mysql://${host}:${port || server.port}`;
  const uri = `${namespace}/${encodeURIComponent(name)}`;
  return {
    dialect: 'mysql',
    label: 'MySQL',
    uri: context.secrets.maskedUrl(url),
    address: { namespace, uri: uri.includes('*') ? undefined : uri },
    name,
    id: (table) =>
      `mysql://${server.host.replace(/^(127\.0\.0\.1|\[::1\])$/, 'localhost')}:${server.port}/${table.schema ?? server.database}.${table.name}`,
    tableOf(written) {
      const [, schema, table = written] = /^([^.]+)\.([^.]+)$/.exec(written) ?? [];
      return { schema, name: table };
    },
    nameOf: ({ schema = server.database, name: table }) =>
      `${schema === server.database ? name : schema}.${table}`,
    nameRule: (name) =>
      name.length > LONGEST_NAME || /^$|[\0\ud800-\udfff]|[ \t\n\r]$/.test(name)
        ? `have 1 to ${LONGEST_NAME} characters, with no emoji and no space at its end`
        : undefined,
    listing: `select table_schema, table_name from information_schema.tables
      where table_schema = coalesce(database(), table_schema) and table_type <> 'SEQUENCE'
        and table_schema not in ('mysql', 'sys', 'information_schema', 'performance_schema') order by 1, 2`,
    triggers:
      'select 1 from information_schema.triggers where event_object_schema = ? and event_object_table = ?',
    connect: async (...purpose) => (await import('./session.ts')).MysqlSession.open(server, ...purpose),
  };
}
