import { didYouMean, FaucetError } from '@faucet/core';
import type { Environment } from '../document/environment.ts';
import type { Problem } from '../document/faults.ts';
import type { Part } from '../document/nodes.ts';
import { readTextFile } from '../document/text-file.ts';
import { malformed } from './managed-secrets.ts';

const MAX_FILE_BYTES = 2 ** 20;

/** What tokens take from outside the config: environment variables, files and managed secrets. */
export class OutsideValues {
  /** What was missing and has a placeholder, such as `env:PG_URL`. */
  readonly placeholders = new Set<string>();
  readonly #files = new Map<string, Part | Problem>();

  constructor(
    private readonly env: Environment,
    private readonly allowsPlaceholders: boolean,
    /** By their tokens' bodies. One that was not fetched has a placeholder. */
    private readonly managedSecrets: ReadonlyMap<string, Part | Problem> = new Map(),
  ) {}

  managed(body: string): Part | Problem {
    const found = this.managedSecrets.get(body);
    if (found !== undefined && !('message' in found && this.allowsPlaceholders)) return found;
    return malformed(body) ?? { ...this.placeholder(body), origin: body };
  }

  /** `argument` is `NAME` or `NAME:-fallback`. As in a shell, the fallback also replaces an empty value. */
  variable(argument: string, secret: boolean): Part | Problem {
    const [, name = '', fallback] = /^(.*?)(?::-(.*))?$/s.exec(argument)!;
    if (!/^[^\s:=]+$/.test(name)) {
      return {
        message: 'this token does not name an environment variable',
        hint: 'Write ${env:NAME}, or ${env:NAME:-fallback}.',
      };
    }
    const value = Object.hasOwn(this.env, name) ? this.env[name] : undefined;
    const text = fallback === undefined ? value : value || fallback;
    if (text !== undefined) return { text, origin: `env:${name}`, secret };
    return this.#missing(`env:${name}`, {
      message: `the environment variable ${name} is not set`,
      hint:
        didYouMean(name, Object.keys(this.env)) ??
        `Set it, put it in .env, or give a fallback: \${env:${name}:-value}.`,
    });
  }

  /** Read once, so that all its uses agree. */
  file(path: string): Part | Problem {
    const contents = this.#files.get(path) ?? this.#read(path);
    this.#files.set(path, contents);
    return contents;
  }

  #read(path: string): Part | Problem {
    try {
      const ifMissing = 'Check the path, which is relative to the current folder.';
      const text = readTextFile(path, { role: 'file', maxBytes: MAX_FILE_BYTES, ifMissing }).trimEnd();
      return { text, origin: `file:${path}`, secret: true };
    } catch (thrown) {
      if (!(thrown instanceof FaucetError)) throw thrown;
      const problem = { message: thrown.message, hint: thrown.hint };
      return thrown.code === 'NOT_FOUND' ? this.#missing(`file:${path}`, problem) : problem;
    }
  }

  #missing(name: string, problem: Problem): Part | Problem {
    return this.allowsPlaceholders ? this.placeholder(name) : problem;
  }

  placeholder(name: string): Part {
    this.placeholders.add(name);
    return { text: `\${${name}}`, placeholder: true };
  }
}
