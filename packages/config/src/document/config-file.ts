import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, extname, isAbsolute, join } from 'node:path';
import { didYouMean, FaucetError, grouped, LIMITS, quoted } from '@faucet/core';
import { ConfigError, type FaultLog, fatal } from './faults.ts';
import { deepMerge } from './merge.ts';
import { childOf, isNull, type KeyPath, type Node, type Place, stringOf, without } from './nodes.ts';
import { type ParseContext, parseConfig } from './parse.ts';
import { soundBlocksOf } from './sound-blocks.ts';
import { readTextFile } from './text-file.ts';

const EXTENSIONS = ['.yaml', '.yml', '.json'];
const DEEPEST_NESTING = 32;
const MOST_READS = 1000;
/** The first of these that exists is the default. `faucet init` writes the last. */
const DEFAULT_FILES = ['faucet.yaml', 'faucet.yml', 'faucet.json', 'pipeline.yaml'];

export function defaultConfigFile(): string | undefined {
  return DEFAULT_FILES.find(existsSync);
}

export function findConfigFile(): string {
  const found = defaultConfigFile();
  if (found !== undefined) return found;
  throw new FaucetError(
    'NOT_FOUND',
    `there is no faucet.yaml, faucet.yml, faucet.json or pipeline.yaml in ${process.cwd()}`,
    { hint: 'Name a config file, or make one with `faucet init`.' },
  );
}

function similarConfig(path: string): string | undefined {
  const folder = dirname(path);
  try {
    const configs = readdirSync(folder).filter((name) => EXTENSIONS.includes(extname(name)));
    return didYouMean(extname(path) === '' ? `${basename(path)}.yaml` : basename(path), configs);
  } catch {
    return undefined;
  }
}

/** The config, with the files that it extends and includes merged in. If `isLenient`, without the parts that cannot be read. */
export function readConfigFile(path: string, faults: FaultLog, givenText?: string, isLenient = false): Node {
  const files = new ConfigFiles(faults, isLenient);
  if (givenText !== undefined) return files.extended(path, givenText);
  const text = readConfigText(
    path,
    (existsSync(path) ? undefined : similarConfig(path)) ??
      'Check the path, or make a config with `faucet init`.',
  );
  return files.within(path, text, () => files.extended(path, text));
}

function readConfigText(path: string, ifMissing: string): string {
  const text = readTextFile(path, { role: 'config file', maxBytes: LIMITS.configBytes, ifMissing });
  if (EXTENSIONS.includes(extname(path).toLowerCase())) return text;
  throw new FaucetError('CONFIG_INVALID', `the config file ${quoted(path)} is not named as YAML or JSON`, {
    hint: 'Its name must end in .yaml, .yml or .json.',
  });
}

/** The files of one config. The limits hold for them together, and a file counts each time it is named. */
class ConfigFiles implements ParseContext {
  yamlTokens = 0;
  aliasedValues = 0;
  aliasedCharacters = 0;
  readonly #open: { readonly path: string; readonly real: string }[] = [];
  #reads = 0;
  #bytes = 0;

  constructor(
    readonly faults: FaultLog,
    private readonly isLenient: boolean,
  ) {}

  include(name: string, at: Place): Node {
    return this.#follow(name, at, (path, text) => this.#parse(path, text, at.path));
  }

  /** A whole config: the files that it extends from left to right, then its own keys. */
  extended(path: string, text: string): Node {
    const own = this.isLenient ? this.#parseLeniently(path, text) : this.#parse(path, text, []);
    if (isNull(own))
      throw fatal(own.at, {
        message: 'the config is empty',
        hint: '`faucet init` writes one to start from.',
      });
    const named = childOf(own, 'extends');
    if (own.kind !== 'map' || named === undefined) return own;
    const bases = (named.kind === 'list' ? named.items : isNull(named) ? [] : [named]).flatMap((each) => {
      try {
        return this.#base(each);
      } catch (thrown) {
        if (this.isLenient) return [];
        throw thrown;
      }
    });
    return {
      ...[...bases, without(own, 'extends')].reduce<Node | undefined>(deepMerge, undefined)!,
      at: own.at,
    };
  }

  within(path: string, text: string, read: () => Node): Node {
    const real = realpathSync(path);
    this.#checkLimits(path, real, text);
    this.#open.push({ path, real });
    try {
      return read();
    } finally {
      this.#open.pop();
    }
  }

  #base(named: Node): Node {
    const name = stringOf(named);
    if (!name) throw fatal(named.at, { message: 'must be the path of a config, or a list of them' });
    const base = this.#follow(name, named.at, (...file) => this.extended(...file));
    if (base.kind !== 'map') throw fatal(base.at, { message: 'must be a map of keys and values' });
    return base;
  }

  #parseLeniently(path: string, text: string): Node {
    const { yamlTokens } = this;
    return soundBlocksOf(text, (part) => {
      this.yamlTokens = yamlTokens;
      // YAML takes the usual slips of JSON, such as a trailing comma.
      return parseConfig(path, part, 'yaml', [], this);
    });
  }

  #parse(path: string, text: string, under: KeyPath): Node {
    return parseConfig(path, text, extname(path).toLowerCase() === '.json' ? 'json' : 'yaml', under, this);
  }

  /** What keeps the file from being read is a fault of the place that names it. */
  #follow(name: string, at: Place, read: (path: string, text: string) => Node): Node {
    const path = isAbsolute(name) ? name : join(dirname(at.file), name);
    try {
      const text = readConfigText(
        path,
        /\$[{<]/.test(name)
          ? 'Files are put together before tokens are replaced. Use profiles to vary a config.'
          : 'The path starts at the folder of the file that names it.',
      );
      return this.within(path, text, () => read(path, text));
    } catch (thrown) {
      if (thrown instanceof ConfigError || !(thrown instanceof FaucetError)) throw thrown;
      throw fatal(at, { message: thrown.message, hint: thrown.hint });
    }
  }

  #checkLimits(path: string, real: string, text: string): void {
    const start = this.#open.findIndex((file) => file.real === real);
    if (start >= 0) {
      const cycle = [...this.#open.slice(start).map((file) => file.path), path].join(' -> ');
      throw new FaucetError('CONFIG_INVALID', `files name each other in a cycle: ${cycle}`);
    }
    const refuse = (limit: string): never => {
      throw new FaucetError(
        'LIMIT_EXCEEDED',
        `with ${quoted(path)}, the config is past the limit of ${limit}`,
      );
    };
    this.#bytes += Buffer.byteLength(text);
    if (this.#open.length >= DEEPEST_NESTING) refuse(`${DEEPEST_NESTING} files within each other`);
    if (++this.#reads > MOST_READS) refuse(`${grouped(MOST_READS)} files`);
    if (this.#bytes > LIMITS.configBytes) refuse(`${LIMITS.configBytes / 2 ** 20} MiB`);
  }
}
