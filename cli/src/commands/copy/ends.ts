// The two sides of `faucet copy`: what a path or a URL names.

import { asText } from '@faucet/config';
import { percentDecoded, quoted, secretsInUrl } from '@faucet/core';
import { UsageError } from '../../exit-codes.ts';

export type Role = 'source' | 'target';

export type Options = Readonly<Record<string, unknown>>;

/** A system of tables that a URL can name. */
export interface Database {
  /** The type of its source and sink. */
  readonly type: string;
  /** The option that names a sink's table. */
  readonly tableKey: string;
  /** Its sink has the option `schema`. */
  readonly hasSchemas?: boolean;
  /** Its source has no option `tables`. */
  readonly readsOneTable?: boolean;
  /** The options that reach it. The URL is config text. */
  options(url: string, role: Role): Options;
  /** The source's `table` for a name that was typed. */
  sourceTable?(url: string, name: string): string;
}

const server = (type: string): Database => ({
  type,
  tableKey: 'table_name',
  options: (connection_url) => ({ connection_url }),
});

const POSTGRES = { ...server('postgres'), hasSchemas: true };

const BIGQUERY_URL = /^bigquery:\/\/([^/?]+)(?:\/([^/?]+))?\/?(?:\?(.*))?$/is;

const BIGQUERY: Database = {
  type: 'bigquery',
  tableKey: 'table_id',
  readsOneTable: true,
  options(url, role) {
    const [, project_id, dataset_id, query] = BIGQUERY_URL.exec(url) ?? [];
    const {
      auth = 'application_default',
      location,
      endpoint,
      ...others
    } = Object.fromEntries(new URLSearchParams(query));
    if (project_id === undefined || (role === 'target' && !dataset_id) || Object.keys(others).length > 0)
      throw new UsageError(
        `the ${role} is not the URL of a BigQuery dataset`,
        'Write bigquery://PROJECT/DATASET. After a ? it takes location, endpoint and auth=none.',
      );
    return { project_id, ...(role === 'target' && { dataset_id }), location, endpoint, auth: { type: auth } };
  },
  sourceTable(url, name) {
    const dataset = BIGQUERY_URL.exec(url)?.[2];
    return dataset === undefined || name.includes('.') ? name : `${dataset}.${name}`;
  },
};

/** By the URL's scheme. Anything else is a path for the `file` source or sink, which knows the places. */
const DATABASES = new Map<string, Database>([
  ['postgres', POSTGRES],
  ['postgresql', POSTGRES],
  ['mysql', server('mysql')],
  ['sqlite', { type: 'sqlite', tableKey: 'table_name', options: (database_url) => ({ database_url }) }],
  [
    'duckdb',
    { type: 'duckdb', tableKey: 'table_name', hasSchemas: true, options: (database) => ({ database }) },
  ],
  ['bigquery', BIGQUERY],
]);

const PLACES = /^(s3a?|gs|az|abfss?|wasbs|sftp|https?)$/;
const URL_PARTS = /^([^:]*:\/\/)(?:([^/?]*)@)?([^/?]*)([^?]*)(?:\?(.*))?$/s;

export interface End {
  readonly role: Role;
  readonly database: Database | undefined;
  readonly isUrl: boolean;
  /** The path as it was typed, or a URL's path. */
  readonly path: string;
  /** As a config writes it: with nothing that was typed read as a token, and a token for each secret. */
  readonly text: string;
  /** The values of those tokens, by the names of their variables. */
  readonly secrets: ReadonlyMap<string, string>;
}

export function endOf(typed: string, role: Role): End {
  const scheme = /^([a-z][a-z\d+]*):/i.exec(typed)?.[1]?.toLowerCase() ?? '';
  const database = DATABASES.get(scheme);
  const secrets = new Map<string, string>();
  const url = ['', 'sqlite', 'duckdb'].includes(scheme) ? null : URL_PARTS.exec(typed);
  if (url === null) return { role, database, isUrl: false, path: typed, text: asText(typed), secrets };
  if (database === undefined && !PLACES.test(scheme))
    throw new UsageError(
      `the ${role} is a ${quoted(scheme)} URL, which copy does not know`,
      `It takes a path, -, and URLs of ${[...DATABASES.keys()].join(', ')}, s3, gs, az, sftp and https.`,
    );

  const [, start, login, host = '', path = '', query] = url;
  // The rest of such a password would pass for a host or a path, and so reach messages.
  const hasBadPort = /:(?!\d*(,|$))/.test(host.replace(/\[[^\]]*\]/g, ''));
  if ((hasBadPort && /@/.test(path + query)) || (database && path.includes('@') && /:/.test(login ?? host)))
    throw new UsageError(
      `cannot tell where the password of the ${role} ends`,
      'In a password write / as %2F and ? as %3F, and after the host write @ as %40.',
    );
  const hidden = (name: string, value: string): string => {
    const variable = `${role}_${name}`.toUpperCase().replace(/\W/g, '_');
    secrets.set(variable, value);
    return `\${secret:${variable}}`;
  };
  const isWeb = scheme.startsWith('http');
  const loginText = (given: string): string => {
    const [, user = '', password] = /^([^:]*)(?::(.*))?$/s.exec(given)!;
    // A web address may have a token in place of a user.
    if (!password) return isWeb ? hidden('login', given) : asText(given);
    return `${asText(user)}:${hidden('password', encodeURIComponent(percentDecoded(password)))}`;
  };
  const pairText = (pair: string): string => {
    const [value] = secretsInUrl(`${start}host?${pair}`);
    const name = pair.slice(0, pair.indexOf('='));
    return value === undefined ? asText(pair) : `${asText(name)}=${hidden(`query_${name}`, value)}`;
  };
  const text = [
    start,
    login === undefined ? '' : `${loginText(login)}@`,
    asText(host + path),
    // Any part of a web address's query may be a signature.
    query === undefined
      ? ''
      : `?${isWeb ? hidden('query', query) : query.split('&').map(pairText).join('&')}`,
  ].join('');
  return { role, database, isUrl: true, path: isWeb ? percentDecoded(path) : path, text, secrets };
}
