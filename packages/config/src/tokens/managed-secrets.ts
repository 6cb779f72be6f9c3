import {
  didYouMean,
  FaucetError,
  isMap,
  quoted,
  type Secrets,
  stringifyJson,
  tryParseJson,
} from '@faucet/core';
import type { Environment } from '../document/environment.ts';
import type { Problem } from '../document/faults.ts';
import { childrenOf, entriesOf, type Node, type Part, type Scalar } from '../document/nodes.ts';
import { MANAGER_PREFIX, scan } from './scan.ts';

export type SecretManager = 'vault' | 'aws-sm' | 'gcp-sm';

/** Gives the whole of one secret as text, or throws a FaucetError that quotes none of it. */
export type FetchSecret = (manager: SecretManager, name: string, env: Environment) => Promise<string>;

const MANAGED = new RegExp(`^(${MANAGER_PREFIX}):([^#]*)(?:#(.*))?$`, 's');
/** Stands for a managed secret while the text around it is read. */
const MARKER = '\0';
const URL_LOGIN = /[a-z][a-z\d+.-]{0,30}:\/\/[^\s/?#@:]*:[^\s/?#@]*@/gi;

export function isManaged(origin: Part['origin']): boolean {
  return typeof origin === 'string' && MANAGED.test(origin);
}

function textsIn(node: Node): Scalar[] {
  if (node.kind === 'scalar') return [node];
  return [...Array.from(entriesOf(node).values(), ({ key }) => key), ...childrenOf(node).flatMap(textsIn)];
}

/** What each token of a secret manager in the config gives, by its body. */
export async function fetchManagedSecrets(
  root: Node,
  fetchSecret: FetchSecret,
  env: Environment,
  secrets: Secrets,
): Promise<Map<string, Part | Problem>> {
  const bodies = textsIn(root)
    .flatMap(({ text }) => scan(text))
    .flatMap((piece) => (typeof piece === 'object' && /[}>]$/.test(piece.written) ? piece.body : []))
    .filter((body) => isManaged(body) && !/\$[{<]/.test(body) && malformed(body) === undefined);
  const fetched = Array.from(new Set(bodies), async (body): Promise<[string, Part | Problem]> => {
    const [, manager, name, field] = MANAGED.exec(body)!;
    try {
      const whole = await fetchSecret(manager as SecretManager, name!, env);
      // `echo` ends the secret that it is piped from with a line break.
      const text = field === undefined ? whole.replace(/\r?\n$/, '') : fieldOf(whole, name!, field);
      secrets.add(text);
      return [body, { text, origin: body, secret: true }];
    } catch (thrown) {
      if (!(thrown instanceof FaucetError)) throw thrown;
      return [body, { code: thrown.code, message: secrets.scrub(thrown.message), hint: thrown.hint }];
    }
  });
  return new Map(await Promise.all(fetched));
}

/** What is wrong with a token, as far as that shows without asking its manager. */
export function malformed(body: string): Problem | undefined {
  const [, manager, name = '', field] = MANAGED.exec(body)!;
  const [isWellFormed, form] = {
    vault: [/^\/?[^/\s][^/]*(\/[^/]+)+$/.test(name) && !/(^|\/)\.\.?(\/|$)/.test(name), 'MOUNT/PATH#FIELD'],
    'aws-sm': [/^[\w/+=.@!:-]+$/.test(name), 'NAME#FIELD'],
    'gcp-sm': [
      /^projects\/\w[\w.:-]*(\/locations\/[a-z\d-]+)?\/secrets\/[\w-]+(\/versions\/[\w-]+)?$/.test(name),
      'projects/PROJECT/secrets/NAME/versions/latest',
    ],
  }[manager as SecretManager];
  if (isWellFormed && field !== '') return undefined;
  return { message: `\${${body}} does not name a secret`, hint: `Write \${${manager}:${form}}.` };
}

function fieldOf(whole: string, name: string, field: string): string {
  const fields = tryParseJson(whole);
  if (!isMap(fields))
    throw new FaucetError('BAD_INPUT', `the secret ${quoted(name)} is no JSON object, so it has no fields`, {
      hint: `For the whole of it, leave out #${field}.`,
    });
  const value = fields.get(field) ?? undefined;
  if (value === undefined)
    throw new FaucetError('NOT_FOUND', `the secret ${quoted(name)} has no field ${quoted(field)}`, {
      hint: fields.has(field) ? 'Its value is null.' : didYouMean(field, fields.keys()),
    });
  return typeof value === 'string' ? value : stringifyJson(value);
}

/** A generated password may hold `/`, `#` or `%`, so a managed secret is encoded in a URL's `user:password@`. */
export function withLoginsEncoded(parts: readonly Part[]): readonly Part[] {
  const isRaw = (part: Part): boolean => isManaged(part.origin) && !part.isFitted;
  if (!parts.some(isRaw)) return parts;
  const texts = parts.map((part) => (isRaw(part) ? MARKER : part.text));
  const logins = [...texts.join('').matchAll(URL_LOGIN)];
  let end = 0;
  return parts.map((part, index) => {
    end += texts[index]!.length;
    const isInLogin = logins.some((login) => login.index < end && end < login.index + login[0].length);
    return isRaw(part) && isInLogin
      ? { ...part, text: encodeURIComponent(part.text.toWellFormed()), isFitted: true }
      : part;
  });
}

/** The unfetched secrets in these options that may say which datasets they name. A password does not. */
export function unfetchedInNames(options: readonly Scalar[]): string[] {
  const parts = options.flatMap(({ parts = [], secret, shape }) =>
    secret && shape?.syntax === undefined ? [] : parts,
  );
  const unfetched = parts.filter((part) => part.placeholder && isManaged(part.origin) && !part.isFitted);
  return [...new Set(unfetched.map(({ origin }) => origin as string))];
}
