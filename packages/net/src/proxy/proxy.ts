import { unescape as percentDecoded } from 'node:querystring';
import { authorizationIn, FaucetError, isHttpUrl } from '@faucet/core';
import { isExempt } from './no-proxy.ts';

export const PROXY_LOGIN_NEEDED = 407;

export interface HttpProxy {
  /** With no user or password. */
  readonly url: URL;
  /** The variable that names it. */
  readonly variable: string;
  /** What goes to the proxy with each request or tunnel. */
  readonly headers: Readonly<Record<string, string>>;
}

interface Setting {
  readonly variable: string;
  readonly value: string;
}

/** As in curl, the lower-case name wins, and an empty value counts as none. */
function settingOf(name: string): Setting | undefined {
  const variable = [name, name.toUpperCase()].find((each) => process.env[each]?.trim());
  return variable === undefined ? undefined : { variable, value: process.env[variable]!.trim() };
}

function urlIn({ value }: Setting): URL | null {
  return URL.parse(value.includes('://') ? value : `http://${value}`);
}

export function proxySettings(): Setting[] {
  return ['http_proxy', 'https_proxy'].flatMap((name) => settingOf(name) ?? []);
}

/** Undefined if the request goes straight to its server. */
export function proxyFor(target: URL): HttpProxy | undefined {
  const setting = settingOf(target.protocol === 'https:' ? 'https_proxy' : 'http_proxy');
  if (setting === undefined || isExempt(target, settingOf('no_proxy')?.value ?? '')) return undefined;
  const { variable } = setting;
  const url = urlIn(setting);
  // A path is the sign of a slash in the password, and then the host is the user's name.
  if (!isHttpUrl(url) || `${url.pathname}${url.search}${url.hash}`.includes('@')) {
    throw new FaucetError('CONFIG_INVALID', `${variable} is not the http:// or https:// URL of a proxy`, {
      hint: 'Write it like http://proxy:3128, and percent-encode any / ? or # in a password. SOCKS is not supported.',
    });
  }
  const authorization = authorizationIn(url);
  const headers: HttpProxy['headers'] =
    authorization === undefined ? {} : { 'proxy-authorization': authorization };
  return { url: new URL(url.origin), variable, headers };
}

/** The proxies' credentials in each spelling, to scrub: a proxy's error page may quote the request. */
export function proxySecrets(): string[] {
  return proxySettings().flatMap((setting) => {
    const url = urlIn(setting);
    const authorization = url && authorizationIn(url);
    if (!authorization) return [];
    const secret = url.password || url.username;
    return [secret, percentDecoded(secret), authorization.split(' ')[1]!];
  });
}

export function proxyRefusal({ url, variable }: HttpProxy, status: number): FaucetError {
  const hint =
    status === PROXY_LOGIN_NEEDED
      ? `Put the proxy's user and password in ${variable}, as in http://user:password@proxy:3128.`
      : 'Check that the proxy allows this server and can reach it, or list the server in NO_PROXY.';
  return new FaucetError('CONNECTION_FAILED', `the proxy ${url.origin} answered HTTP ${status}`, {
    hint,
    retryable: status >= 500,
    kind: 'connection',
  });
}

export function proxyUnreachable({ url, variable }: HttpProxy, problem: string): FaucetError {
  return new FaucetError('CONNECTION_FAILED', `cannot reach the proxy ${url.origin}: ${problem}`, {
    hint: `Check ${variable}, or list the server in NO_PROXY.`,
    retryable: true,
    kind: 'connection',
  });
}
