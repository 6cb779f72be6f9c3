import { percentDecoded } from '@faucet/core';
import { badConnection, type Given, type GivenParameters, type Parameters } from './parameters.ts';

/** Not `URL`, which refuses several hosts, a masked port and a user with no host, and reads + as a space. */
const URL_PARTS = /^postgres(?:ql)?:\/\/(?:([^:/?]*)(?::([^/?]*))?@)?([^/?]*)\/?([^?]*)\??(.*)$/s;
const HOST_AND_PORT = /^(?:\[([^\]]*)\]|([^:]*)):?(.*)$/s;
/** An @ after the host means that the password has a / or ?, and part of it would pass for a host. */
const STRAY_AT = /^[^/]*\/\/[^/?]*(?:\/[^?]*|\?[^=]*)@/;
const ESCAPING = 'In a password, write / as %2F, ? as %3F, # as %23, & as %26 and @ as %40.';

export const isPostgresUrl = (text: string): boolean => URL_PARTS.test(text);

export function checkUrlSyntax(url: string): void {
  const query = URL_PARTS.exec(url)?.[5];
  if (query === undefined) throw badConnection('the URL must start with postgres:// or postgresql://');
  if (STRAY_AT.test(url) || url.includes('#')) throw badConnection('it is not a valid URL', ESCAPING);
  if (query.split('&').some((pair) => pair !== '' && !pair.includes('=')))
    throw badConnection('the URL has a parameter with no =', ESCAPING);
}

/** What the URL says, by libpq's names. A parameter after the ? outranks the same one before it. */
export function urlParameters(url: string): GivenParameters {
  const [, user, password, servers = '', dbname, query = ''] = URL_PARTS.exec(url) ?? [];
  const addresses = servers.split(',').map((server) => HOST_AND_PORT.exec(server)!);
  const host = addresses.map(([, bracketed, plain]) => bracketed ?? plain).join();
  const port = addresses.map((parts) => parts[3]).join();
  const given = new Map<string, Given>();
  const set = (name: string, value: string): unknown =>
    given.set(name, { value, label: `${name} in the URL` });
  for (const [name, text] of Object.entries({ user, password, host, port, dbname }))
    if (text) set(name, percentDecoded(text));
  for (const pair of query.split('&').filter(Boolean)) {
    const [name = '', value = ''] = pair.split(/=(.*)/s).map(percentDecoded);
    // JDBC's spelling and an old one, both of which libpq takes.
    if (name === 'ssl' && value === 'true') set('sslmode', 'require');
    else if (name === 'requiressl') set('sslmode', value.startsWith('1') ? 'require' : 'prefer');
    else set(name, value);
  }
  return given;
}

/** The URL with these parameters in place of its own. */
export function withParameters(url: string, parameters: Parameters): string {
  const pairs = Object.entries(parameters).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
  return `${url}${url.includes('?') ? '&' : '?'}${pairs.join('&')}`;
}
