import { hash, randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { FaucetError, systemCodeOf } from '@faucet/core';
import { fileError } from '@faucet/files/bytes/file-errors.ts';

const FORMAT_VERSION = 1;

export interface Key {
  readonly name: string;
  readonly sha256: string;
  readonly role: 'write' | 'read';
  readonly namespaces: readonly string[];
  readonly created: string;
}

/** A key is 256 random bits, so a quick hash with no salt hides it. */
export const hashOf = (token: string): string => hash('sha256', token);

export const newToken = (): string => `faucet_${randomBytes(32).toString('base64url')}`;

export const keyFileText = (keys: readonly Key[]): string =>
  `${JSON.stringify({ version: FORMAT_VERSION, keys }, null, 2)}\n`;

function isKey(key: Partial<Key> | null): boolean {
  return (
    typeof key?.name === 'string' &&
    /^[0-9a-f]{64}$/.test(String(key.sha256)) &&
    (key.role === 'write' || key.role === 'read') &&
    Array.isArray(key.namespaces) &&
    key.namespaces.every((namespace) => typeof namespace === 'string')
  );
}

function parsed(text: string): { version?: unknown; keys?: unknown } | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function readKeys(path: string): Key[] {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (thrown) {
    if (systemCodeOf(thrown) !== 'ENOENT') throw fileError('read', path, thrown);
    throw new FaucetError('NOT_FOUND', `there is no key file ${path}`, {
      hint: '`faucet lineage key add` makes one.',
    });
  }
  const isUtf16 = bytes[0] === 0xff && bytes[1] === 0xfe;
  const text = bytes.toString(isUtf16 ? 'utf16le' : 'utf8').trim();
  if (text === '') return [];
  const invalid = (fault: string): FaucetError =>
    new FaucetError('BAD_INPUT', `cannot use the key file ${path}: ${fault}`, {
      hint: 'Change it only with `faucet lineage key`.',
    });
  const file = parsed(text);
  if (file === undefined) throw invalid('it is not valid JSON in UTF-8');
  if (typeof file?.version === 'number' && file.version !== FORMAT_VERSION)
    throw invalid(`it has format version ${file.version}, and this faucet reads version ${FORMAT_VERSION}`);
  if (file?.version !== FORMAT_VERSION || !Array.isArray(file.keys))
    throw invalid('it has no version and list of keys');
  const at = file.keys.findIndex((key) => !isKey(key));
  if (at >= 0) throw invalid(`key ${at + 1} lacks a name, a sha256, a role or its namespaces`);
  return file.keys;
}
