import { type ComponentContext, type DatasetAddress, MASK, publicUrl, type Secrets } from '@faucet/core';

const ORIGIN_AND_PATH = /^([a-z]+:\/\/[^/?#]*)([^?#]*)/i;

export interface HttpAddress extends DatasetAddress {
  readonly name: string;
}

/** A configured URL as a name. A webhook's path is its credential, so a URL that is all secret gives only its origin. */
export function shownUrl(url: string, secrets: Secrets, masked = secrets.masked(url)): string {
  if (!masked.startsWith(MASK) || masked === url) return publicUrl(masked);
  const origin = ORIGIN_AND_PATH.exec(publicUrl(url))?.[1];
  return publicUrl(origin === undefined ? masked : `${origin}/${masked}`);
}

export function joinPaths(base: string, path: string): string {
  return path === '' ? base : `${base.replace(/\/+$/, '')}/${path.replace(/^\/+/, '')}`;
}

/** The origin, and the path's template with no query. The URL may be a placeholder, and so not one at all. */
export function httpAddress(
  url: string,
  path: string,
  { secrets, templates }: ComponentContext,
): HttpAddress {
  const shown = shownUrl(url, secrets, templates?.get(url));
  const [, origin = shown, basePath = ''] = ORIGIN_AND_PATH.exec(shown) ?? [];
  const namespace = URL.parse(origin)?.host ? new URL(origin).origin : origin;
  const rest = (templates?.get(path) ?? secrets.masked(path)).replace(/[?#].*/s, '');
  return { namespace, name: joinPaths(basePath, rest) || '/', uri: namespace };
}
