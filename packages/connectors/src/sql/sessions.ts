import { type ProbeResult, probe, type SqlName } from '@faucet/core';
import type { Access, Connect, Reference, Session } from './engine.ts';

/** Both engines take backticks, and unlike double quotes they are never read as a string. */
export function quoteName(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``;
}

export function quoteTable({ schema, name }: SqlName): string {
  return schema === undefined ? quoteName(name) : `${quoteName(schema)}.${quoteName(name)}`;
}

export function nameList(names: Iterable<string>): string {
  return Array.from(names, quoteName).join(', ');
}

/** The second item of each pair, listed under the first. */
export function listsBy<Item>(pairs: readonly (readonly [unknown, Item])[]): Item[][] {
  const lists = new Map<unknown, Item[]>();
  for (const [group, item] of pairs) lists.set(group, [...(lists.get(group) ?? []), item]);
  return [...lists.values()];
}

/** From a row for each column of a foreign key: its id, then the child's and the parent's schema, table and column. */
export function referencesOf(rows: readonly (readonly unknown[])[]): Reference[] {
  return listsBy(rows.map(([id, ...names]) => [id, names as string[]])).map((parts) => ({
    child: { schema: parts[0]![0], name: parts[0]![1]! },
    parent: { schema: parts[0]![3], name: parts[0]![4]! },
    pairs: parts.map((part) => [part[2]!, part[5]!]),
  }));
}

export async function during<Result>(
  opening: Promise<Session>,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  const session = await opening;
  try {
    return await work(session);
  } finally {
    await session.close();
  }
}

/** Runs each check in turn on one connection, up to the first that fails. */
export async function* probeInTurn(
  connect: Connect,
  [access, doing, signal]: [Access, string, AbortSignal],
  checks: Readonly<Record<string, (session: Session) => Promise<string>>>,
): AsyncGenerator<ProbeResult> {
  let session: Session | undefined;
  const connection: (typeof checks)[string] = async () => {
    session = await connect(access, doing, signal);
    return session.about();
  };
  try {
    for (const [name, check] of Object.entries({ connection, ...checks })) {
      const result = await probe(name, () => check(session!));
      yield result;
      if (result.status !== 'ok') return;
    }
  } finally {
    await session?.close();
  }
}
