import { type Numeral, quoted, type Shape, type Value } from '@faucet/core';

export type KeyPath = readonly (string | number)[];

/** No row may have this id. */
export const PARTITION_ID = 'partition';
/** Stands for the parent in `${table}` and `${table_schema}`. No row can have this id. */
export const TABLE_ID = '';

/** Where something was written. It stays the same through merging. */
export interface Place {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly path: KeyPath;
}

/** A stretch of a string, and where it came from. */
export interface Part {
  readonly text: string;
  /** The variable or the literal that it is the whole of. What is secret in one place is so in all. */
  readonly origin?: string | Scalar;
  /** The param whose value it is, or is part of, whether given or the default. */
  readonly param?: string;
  /** It is a param's value that has been checked and escaped for the query, path or URL that it stands in. */
  readonly isFitted?: boolean;
  readonly secret?: boolean;
  readonly placeholder?: boolean;
  /** What a param that is not text is, where it is the whole string. */
  readonly value?: boolean | Numeral;
  /** It is a token still, which each record of that row will fill or, for PARTITION_ID, each partition. */
  readonly parent?: { readonly rowId: string; readonly path: string };
  /** It is a partition's token that stands in a query outside any quotes. */
  readonly isSqlLiteral?: boolean;
  /** It is a partition's time, for a database with a spelling of its own. */
  readonly spell?: (timestamp: string) => string;
  /** It differs between runs of one job, so a dataset's name has a `*` in its place. */
  readonly varies?: boolean;
  /** What the place where it ends up must offer. */
  readonly needs?: 'clock' | 'row';
}

interface Placed {
  readonly at: Place;
  /** What it is expected to be, once that is known. */
  readonly shape?: Shape;
}

export interface Scalar extends Placed {
  readonly kind: 'scalar';
  readonly value: null | boolean | string | Numeral;
  /** The value as text: `1.10`, `True`, or nothing for an empty value. */
  readonly text: string;
  /** The text before any token was substituted. */
  readonly written: string;
  /** Text that becomes a number or a boolean where one is expected: a lone token, or `007`. */
  readonly pliable?: boolean;
  /** Set by substitution, which never looks at such a scalar again. */
  readonly parts?: readonly Part[];
  /** It lies in an option that is marked secret. */
  readonly secret?: boolean;
}

export interface ListNode extends Placed {
  readonly kind: 'list';
  readonly items: Node[];
}

export interface Entry {
  readonly key: Scalar;
  readonly value: Node;
  /** How many overlays have been merged over it without setting it. */
  readonly depth?: number;
}

export interface MapNode extends Placed {
  readonly kind: 'map';
  readonly entries: Map<string, Entry>;
}

/** Stands where a fault has been reported, so that later stages say no more about it. */
export interface Broken extends Placed {
  readonly kind: 'broken';
}

export type Node = Scalar | ListNode | MapNode | Broken;

export function broken(at: Place): Broken {
  return { kind: 'broken', at };
}

export function textNode(text: string, at: Place): Scalar {
  return { kind: 'scalar', at, value: text, text, written: text };
}

export function below(at: Place, ...steps: KeyPath): Place {
  return { ...at, path: [...at.path, ...steps] };
}

/** A map of the members that are present. */
export function mapNode(at: Place, members: Readonly<Record<string, Node | undefined>> = {}): MapNode {
  const map: MapNode = { kind: 'map', at, entries: new Map() };
  for (const [key, value] of Object.entries(members)) if (value !== undefined) setChild(map, key, value);
  return map;
}

export function without(map: MapNode, ...names: string[]): MapNode {
  return { ...map, entries: new Map([...map.entries].filter(([name]) => !names.includes(name))) };
}

export function setChild(parent: MapNode | ListNode, step: string | number, value: Node): void {
  if (parent.kind === 'list') {
    parent.items[Number(step)] = value;
    return;
  }
  const name = String(step);
  parent.entries.set(name, { key: parent.entries.get(name)?.key ?? textNode(name, value.at), value });
}

/** What lies down these keys and indexes. All that lies below a broken node is broken. */
export function childOf(start: Node | undefined, ...steps: KeyPath): Node | undefined {
  return steps.reduce<Node | undefined>((node, step) => {
    if (node?.kind === 'map') return node.entries.get(String(step))?.value;
    if (node?.kind === 'list') return /^\d+$/.test(String(step)) ? node.items[Number(step)] : undefined;
    return node?.kind === 'broken' ? node : undefined;
  }, start);
}

export function itemsOf(node: Node | undefined): readonly Node[] {
  return node?.kind === 'list' ? node.items : [];
}

export function entriesOf(node: Node | undefined): ReadonlyMap<string, Entry> {
  return node?.kind === 'map' ? node.entries : new Map();
}

export function stringOf(node: Node | undefined): string | undefined {
  return node?.kind === 'scalar' && typeof node.value === 'string' ? node.value : undefined;
}

export function isNull(node: Node | undefined): boolean {
  return node?.kind === 'scalar' && node.value === null;
}

export function isPlaceholder(node: Node | undefined): boolean {
  return node?.kind === 'scalar' && (node.parts?.some((part) => part.placeholder) ?? false);
}

export function usesParent(node: Scalar): boolean {
  return node.parts?.some((part) => part.parent !== undefined) ?? false;
}

/** Such a value takes the type of the record's field. */
export function isLoneParentToken(node: Scalar): boolean {
  return node.parts?.length === 1 && node.shape?.kind === 'value' && usesParent(node);
}

export function childrenOf(node: Node): Node[] {
  return [...itemsOf(node), ...Array.from(entriesOf(node).values(), ({ value }) => value)];
}

/** Its values at any depth, without the keys. */
export function scalarsIn(node: Node): Scalar[] {
  if (node.kind === 'scalar') return [node];
  return childrenOf(node).flatMap(scalarsIn);
}

/** Whether all of it is known: nothing in it is broken or a placeholder. */
export function isSound(node: Node): boolean {
  if (node.kind === 'list') return node.items.every(isSound);
  if (node.kind === 'map')
    return [...node.entries.values()].every(({ key, value }) => isSound(key) && isSound(value));
  return node.kind === 'scalar' && !isPlaceholder(node);
}

/** A scalar as a message names it. What a token gave may be secret, so the token stands for it. */
export function shown(node: Scalar): string {
  return node.text === node.written ? quoted(node.written) : `(the value of ${node.written})`;
}

export function toValue(node: Node, ofScalar = (scalar: Scalar): Value => scalar.value): Value {
  switch (node.kind) {
    case 'scalar':
      return ofScalar(node);
    case 'list':
      return node.items.map((item) => toValue(item, ofScalar));
    case 'map':
      return new Map(
        Array.from(node.entries.values(), ({ key, value }) => [
          String(ofScalar(key)),
          toValue(value, ofScalar),
        ]),
      );
    case 'broken':
      return null;
  }
}

/** Whether it has `${table}` or `${table_schema}` still. */
export function namesTable(node: Node): boolean {
  return scalarsIn(node).some(({ parts = [] }) => parts.some(({ parent }) => parent?.rowId === TABLE_ID));
}
