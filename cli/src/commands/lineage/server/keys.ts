import { addKey, revokeKey } from '@faucet/collector/access/key-changes.ts';
import { readKeys } from '@faucet/collector/access/key-file.ts';
import { quoted } from '@faucet/core';
import { EXIT, UsageError } from '../../../exit-codes.ts';
import type { Session } from '../../../session.ts';
import { aligned, printAnswer } from '../text/wording.ts';

interface KeyFlags {
  readonly keys: string;
  readonly write?: readonly string[];
  /** True with no namespaces. */
  readonly read?: readonly string[] | true;
  readonly json?: boolean;
}

export async function add({ log }: Session, name: string, { keys, write, read }: KeyFlags): Promise<number> {
  if (!/^[^\p{C}]{1,100}$/u.test(name))
    throw new UsageError("a key's name has 1 to 100 printable characters");
  const namespaces = write ?? (read === true ? ['*'] : read);
  if (namespaces === undefined)
    throw new UsageError('say what the key may do', 'Give --write and its namespaces, or --read.');
  for (const namespace of namespaces) {
    if (namespace === '') throw new UsageError('a namespace is empty');
    if (namespace.slice(0, -1).includes('*')) throw new UsageError('a * may only end a namespace');
    // A Kafka namespace may list its brokers.
    if (namespace.includes(',') && !namespace.includes('://'))
      throw new UsageError(
        `the namespace ${quoted(namespace)} has a comma`,
        'Put spaces between namespaces.',
      );
  }
  const token = await addKey(keys, { name, role: write ? 'write' : 'read', namespaces });
  process.stdout.write(`${token}\n`);
  log.info(`Added the key ${quoted(name)} to ${keys}. It is not shown again.`);
  return EXIT.ok;
}

export async function list(_session: Session, flags: KeyFlags): Promise<number> {
  const keys = readKeys(flags.keys).map(({ name, role, namespaces, created }) => ({
    name,
    role,
    namespaces,
    created,
  }));
  const rows = keys.map(({ name, role, namespaces, created }) => [name, role, namespaces.join(' '), created]);
  printAnswer({ keys }, flags.json, () =>
    keys.length === 0 ? ['No keys.'] : aligned([['Name', 'May', 'Namespaces', 'Created'], ...rows]),
  );
  return EXIT.ok;
}

export async function revoke({ log }: Session, name: string, { keys }: KeyFlags): Promise<number> {
  await revokeKey(keys, name);
  log.info(`Revoked the key ${quoted(name)}.`);
  return EXIT.ok;
}
