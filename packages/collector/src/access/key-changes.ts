import { chown, mkdir, open, rename, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { didYouMean, FaucetError, quoted } from '@faucet/core';
import { fileError, unlessMissing } from '@faucet/files/bytes/file-errors.ts';
import { realTarget } from '@faucet/files/locations/local/commit/paths.ts';
import { takeLock } from '@faucet/files/locations/local/commit/work-files.ts';
import { hashOf, type Key, keyFileText, newToken, readKeys } from './key-file.ts';

const OWNER_ONLY = 0o600;

/** Under a lock, so that one command cannot undo another's revocation. A server sees the old file or the new. */
async function change(path: string, changed: (exists: boolean) => readonly Key[]): Promise<void> {
  try {
    const target = await realTarget(path);
    await mkdir(dirname(target), { recursive: true });
    const lock = (await takeLock(target, 'lock', {}))!;
    try {
      const before = await stat(target).catch(unlessMissing);
      const text = keyFileText(changed(before !== undefined));
      // The lock's file becomes the key file, which frees the lock in the same step.
      const file = await open(lock.path, 'w');
      try {
        await file.chmod(before?.mode ?? OWNER_ONLY);
        await file.writeFile(text);
        await file.sync();
      } finally {
        await file.close();
      }
      // When root makes the change, the server's user must still be able to read the file.
      if (before !== undefined) await chown(lock.path, before.uid, before.gid);
      await rename(lock.path, target);
    } finally {
      await lock.remove();
    }
  } catch (thrown) {
    throw thrown instanceof FaucetError ? thrown : fileError('write', path, thrown);
  }
}

/** Gives the key itself, which is stored nowhere. */
export async function addKey(path: string, key: Pick<Key, 'name' | 'role' | 'namespaces'>): Promise<string> {
  const token = newToken();
  await change(path, (exists) => {
    const keys = exists ? readKeys(path) : [];
    if (keys.some(({ name }) => name === key.name))
      throw new FaucetError('DESTINATION_CONFLICT', `${path} already has a key called ${quoted(key.name)}`, {
        hint: 'Choose another name, or revoke that key first.',
      });
    return [...keys, { ...key, created: new Date().toISOString(), sha256: hashOf(token) }];
  });
  return token;
}

export function revokeKey(path: string, name: string): Promise<void> {
  return change(path, () => {
    const keys = readKeys(path);
    const names = keys.map((key) => key.name);
    if (names.includes(name)) return keys.filter((key) => key.name !== name);
    // The name is not repeated: it may be the key itself.
    throw new FaucetError('NOT_FOUND', `${path} has no key of that name`, {
      hint: didYouMean(name, names) ?? '`faucet lineage key list` shows the names.',
    });
  });
}
