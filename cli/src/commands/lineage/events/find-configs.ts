import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { LIMITS } from '@faucet/core';

const CONFIG_NAME = /\.(ya?ml|json)$/i;
const PIPELINE_KEY = /^\ufeff?["']?pipeline["']?\s*:|"pipeline"\s*:\s*\{/m;
const EXTENDING = [/^\ufeff?extends\s*:/m, /^\ufeff?(name|pipeline|matrix|vars|params|lineage)\s*:/m];
/** A file with only one end is a part for others to extend. */
const WHOLE = [PIPELINE_KEY, /\bsources?["']?\s*:/, /\bsinks?["']?\s*:/];

const isPassedOver = (name: string): boolean => name.startsWith('.') || name === 'node_modules';

/** Judged by its text, so that a config with a syntax error is reported and not passed over. */
export function isConfig(path: string): boolean {
  const file = CONFIG_NAME.test(path) ? statSync(path, { throwIfNoEntry: false }) : undefined;
  if (!file?.isFile() || file.size > LIMITS.configBytes) return false;
  const text = readFileSync(path, 'utf8');
  return [WHOLE, EXTENDING].some((signs) => signs.every((sign) => sign.test(text)));
}

function configsUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !isPassedOver(name))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? configsUnder(path) : isConfig(path) ? [path] : [];
    });
}

/** The files named and the configs in the folders named, by their paths from this folder. */
export function configsAt(paths: readonly string[]): string[] {
  const found = paths
    .filter(existsSync)
    .flatMap((path) => (statSync(path).isDirectory() ? configsUnder(path) : [path]));
  return [...new Set(found.map((path) => relative('.', path)))].sort();
}

function isUnder(folder: string, file: string): boolean {
  return !relative(folder, file).split(sep).some(isPassedOver);
}

/**
 * Whether `paths` would have named a file of a ref, given by its absolute path. A shell's glob cannot
 * name a file that was removed, so those beside a named file count too.
 */
export function namedBy(paths: readonly string[]): (file: string) => boolean {
  const named = paths.map((path) => resolve(path));
  const beside = new Set(named.filter((path) => CONFIG_NAME.test(path)).map(dirname));
  return (file) =>
    CONFIG_NAME.test(file) &&
    (named.some((path) => isUnder(path, file)) || (beside.has(dirname(file)) && !existsSync(file)));
}
