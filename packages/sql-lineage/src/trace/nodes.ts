import type { SqlName } from '@faucet/core';
import type { Node, RangeVar, SelectStmt } from 'libpg-query';
import { Unresolved } from '../unresolved.ts';

type KeysOf<Union> = Union extends unknown ? keyof Union : never;
export type NodeKind = KeysOf<Node>;
export type NodeOf<Kind extends NodeKind> = Extract<Node, Record<Kind, unknown>>[Kind];

/** What to do with each kind of node that is understood in some position. */
export type Handlers<Context, Result> = {
  readonly [Kind in NodeKind]?: (node: NodeOf<Kind>, context: Context) => Result;
};

export const kindOf = (node: Node): NodeKind => Object.keys(node)[0] as NodeKind;

export function unsupported(kind: string): never {
  throw new Unresolved(`it uses syntax that is not traced (${kind})`);
}

export function dispatch<Context, Result>(
  handlers: Handlers<Context, Result>,
  node: Node,
  context: Context,
): Result {
  const kind = kindOf(node);
  const handler = handlers[kind] as ((node: unknown, context: Context) => Result) | undefined;
  const inner = Object.values(node)[0] as { readonly location?: number };
  try {
    return (handler ?? unsupported(kind))(inner, context);
  } catch (thrown) {
    if (thrown instanceof Unresolved && inner.location !== -1) thrown.location ??= inner.location;
    throw thrown;
  }
}

export function unwrap<Kind extends NodeKind>(kind: Kind, node: Node | undefined): NodeOf<Kind> {
  if (node === undefined || !(kind in node)) return unsupported(node === undefined ? kind : kindOf(node));
  return Object.values(node)[0] as NodeOf<Kind>;
}

export const selectOf = (node: Node | undefined): SelectStmt => unwrap('SelectStmt', node);
export const itemsOf = (list: Node): Node[] => unwrap('List', list).items ?? [];
export const stringsOf = (nodes: readonly Node[] = []): string[] =>
  nodes.map((node) => unwrap('String', node).sval!);

export function nameOfParts(parts: readonly string[]): SqlName {
  if (parts.length > 3) throw new Unresolved('a name has too many parts');
  return { database: parts.at(-3), schema: parts.at(-2), name: parts.at(-1)! };
}

export const nameOfNodes = (nodes: readonly Node[] | undefined): SqlName => nameOfParts(stringsOf(nodes));

export function nameOfRange(range: RangeVar): SqlName {
  return { database: range.catalogname, schema: range.schemaname, name: range.relname! };
}

export function dotted({ database, schema, name }: SqlName): string {
  return [database, schema, name].filter((part) => part !== undefined).join('.');
}
