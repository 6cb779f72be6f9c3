import { literalPattern } from './pattern.ts';

export const MASK = '***';

const SECRET_NAME = /pass(word|wd|phrase)?|pwd|secret|token|credential|signature|auth|(^|[^a-z])sig$|key$/i;
const URL_PARTS = /^([a-z][a-z0-9+.-]*:\/\/)(?:([^/?]*)@)?([^?]*)(?:\?(.*))?$/is;
/** A path with a query, to be joined to a base URL. */
const URL_REFERENCE = /^([^\s?]*)\?([^\s=]+=.*)$/s;
/** A shorter secret is scrubbed only where it stands alone, so `app` leaves `append` readable. */
const SHORTEST_DISTINCTIVE_SECRET = 8;

interface UrlParts {
  readonly scheme: string;
  readonly userInfo: string | undefined;
  readonly address: string;
  readonly query: readonly string[];
}

// `URL` would normalise, and dataset names keep a URL as it was configured.
function splitUrl(url: string): UrlParts | undefined {
  const match = URL_PARTS.exec(url);
  if (match === null) return undefined;
  return { scheme: match[1]!, userInfo: match[2], address: match[3]!, query: match[4]?.split('&') ?? [] };
}

function splitReference(text: string): UrlParts | undefined {
  const match = URL_REFERENCE.exec(text);
  if (match === null || match[1]!.includes('://')) return undefined;
  return { scheme: '', userInfo: undefined, address: match[1]!, query: match[2]!.split('&') };
}

/** Whether the name of a header suggests that its value is a credential. */
export function suggestsCredential(name: string): boolean {
  return SECRET_NAME.test(name) || /key|cookie|session|jwt/i.test(name);
}

function secretValueOf(queryPair: string): string | undefined {
  const equals = queryPair.indexOf('=');
  return equals > 0 && SECRET_NAME.test(queryPair.slice(0, equals)) ? queryPair.slice(equals + 1) : undefined;
}

/** The URL without `user:password@`, and with secret-named query values masked. */
export function publicUrl(url: string): string {
  const parts = splitUrl(url) ?? splitReference(url);
  if (parts === undefined) return url;
  const query = parts.query.map((pair) =>
    secretValueOf(pair) === undefined ? pair : `${pair.slice(0, pair.indexOf('='))}=${MASK}`,
  );
  return `${parts.scheme}${parts.address}${query.length > 0 ? `?${query.join('&')}` : ''}`;
}

/** The password and the secret-named query values of a URL, as written. */
export function secretsInUrl(url: string): string[] {
  const parts = splitUrl(url) ?? splitReference(url);
  if (parts === undefined) return [];
  const password = parts.userInfo?.match(/:(.*)/s)?.[1];
  return [password, ...parts.query.map(secretValueOf)].filter((value): value is string => Boolean(value));
}

/** A part of a URL without its escapes. A stray % stays as it is. */
export function percentDecoded(text: string): string {
  return new URLSearchParams(`_=${text.replace(/[+&]/g, encodeURIComponent)}`).get('_')!;
}

function spellingsOf(secret: string): string[] {
  return [secret, percentDecoded(secret)].flatMap((plain) => [
    plain,
    encodeURIComponent(plain.toWellFormed()),
    new URLSearchParams({ s: plain }).toString().slice(2),
    JSON.stringify(plain).slice(1, -1),
  ]);
}

function standaloneMatcher(spelling: string): string {
  return `(?<![A-Za-z0-9])${literalPattern(spelling)}(?![A-Za-z0-9])`;
}

/** Every secret that a pipeline was given, and the two ways of keeping them out of what it says. */
export class Secrets {
  readonly #shortPatterns = new Set<string>();
  readonly #distinctive = new Set<string>();
  readonly #maskedForms = new Map<string, string>();

  add(secret: string): void {
    if (secret.trim() === '') return;
    for (const spelling of spellingsOf(secret)) {
      if (spelling.length < SHORTEST_DISTINCTIVE_SECRET) this.#shortPatterns.add(standaloneMatcher(spelling));
      else this.#distinctive.add(spelling);
    }
  }

  /** For free text, such as an error from a driver. */
  scrub(text: string): string {
    // Longest first, so that a secret which contains another goes whole.
    const distinctive = [...this.#distinctive].sort((a, b) => b.length - a.length);
    const scrubbed = distinctive.reduce((rest, spelling) => rest.replaceAll(spelling, MASK), text);
    if (this.#shortPatterns.size === 0) return scrubbed;
    return scrubbed.replace(new RegExp([...this.#shortPatterns].join('|'), 'g'), MASK);
  }

  /** Records how a config value reads with the secrets that were substituted into it masked. */
  addMaskedForm(configValue: string, masked: string): void {
    this.#maskedForms.set(configValue, masked);
  }

  /** For names built from a config value. Unlike `scrub`, it leaves a mere lookalike of a secret alone. */
  masked(configValue: string): string {
    return this.#maskedForms.get(configValue) ?? configValue;
  }

  /** A configured URL as a name. One that is a secret as a whole still gives its host and path. */
  maskedUrl(url: string): string {
    const masked = this.masked(url);
    return publicUrl(splitUrl(masked) === undefined ? url : masked);
  }
}
