import { HEAP_BYTES, heapBytesOf, textOf, type Value } from '@faucet/core';
import type { SchemaTree } from 'hyparquet';
import type { ColumnType } from '../column-type.ts';
import { LeafCursor } from './leaf-cursor.ts';
import { leafValues, type Reading } from './leaf-values.ts';

/** Puts a column's values together from its leaves, a row at a time. */
export interface ColumnReader {
  readonly type: ColumnType;
  readonly leaves: readonly LeafCursor[];
  next(): Value;
}

/** A node of the schema, with the levels that an entry has if the node is there. */
interface Place {
  readonly path: SchemaTree[];
  readonly node: SchemaTree;
  readonly definition: number;
  readonly repetition: number;
}

export function columnReader(root: SchemaTree, column: SchemaTree, reading: Reading): ColumnReader {
  return fieldAt(below({ path: [root], node: root, definition: 0, repetition: 0 }, column), reading);
}

function isRepeated(node: SchemaTree | undefined): boolean {
  return node?.element.repetition_type === 'REPEATED';
}

function below({ path, definition, repetition }: Place, node: SchemaTree): Place {
  return {
    path: [...path, node],
    node,
    definition: definition + (node.element.repetition_type === 'REQUIRED' ? 0 : 1),
    repetition: repetition + (isRepeated(node) ? 1 : 0),
  };
}

function fieldAt(place: Place, reading: Reading): ColumnReader {
  const content = contentAt(place, reading);
  if (isRepeated(place.node)) return listOf(content, place, reading);
  if (place.node.element.repetition_type === 'REQUIRED') return content;
  const { leaves, next } = content;
  const first = leaves[0]!;
  return { ...content, next: () => (first.definition < place.definition ? skipped(leaves, null) : next()) };
}

function skipped<Result>(leaves: readonly LeafCursor[], result: Result): Result {
  for (const leaf of leaves) leaf.skip();
  return result;
}

function contentAt(place: Place, reading: Reading): ColumnReader {
  const { element, children } = place.node;
  if (children.length === 0) {
    const values = leafValues(place.node, reading);
    const leaf = new LeafCursor(place.path, values, reading);
    const takeCounted = (): Value => {
      const value = leaf.take();
      reading.budget.spend(heapBytesOf(value));
      return value;
    };
    const mayMultiply = place.repetition > 0 || values.type.kind === 'json';
    return { type: values.type, leaves: [leaf], next: mayMultiply ? takeCounted : () => leaf.take() };
  }
  const only = children[0]!;
  const annotation = element.logical_type?.type ?? element.converted_type;
  if (children.length === 1 && isRepeated(only)) {
    const entries = below(place, only);
    if (annotation?.startsWith('MAP') && only.children.length === 2) return mapAt(entries, reading);
    // A map with keys alone is a list of them.
    if (annotation === 'LIST' || annotation?.startsWith('MAP'))
      return listOf(itemAt(entries, element.name, reading), entries, reading);
  }
  return structAt(place, reading);
}

/** In the lists of old writers, the repeated node is the item itself. */
function itemAt(entries: Place, listName: string, reading: Reading): ColumnReader {
  const { element, children } = entries.node;
  const isItself =
    children.length !== 1 || isRepeated(children[0]) || ['array', `${listName}_tuple`].includes(element.name);
  return isItself ? contentAt(entries, reading) : fieldAt(below(entries, children[0]!), reading);
}

function listOf(
  { type, leaves, next }: ColumnReader,
  { definition, repetition }: Place,
  reading: Reading,
): ColumnReader {
  const first = leaves[0]!;
  return {
    type: { kind: 'list', item: type },
    leaves,
    next(): Value {
      reading.budget.spend(HEAP_BYTES.list);
      if (first.definition < definition) return skipped(leaves, []);
      const items: Value[] = [];
      do {
        reading.budget.spend(HEAP_BYTES.item);
        items.push(next());
      } while (first.repetition === repetition);
      return items;
    },
  };
}

function mapAt(entries: Place, reading: Reading): ColumnReader {
  const [key, value] = entries.node.children.map((child) => fieldAt(below(entries, child), reading)) as [
    ColumnReader,
    ColumnReader,
  ];
  const leaves = [...key.leaves, ...value.leaves];
  const pairs = listOf({ ...key, leaves, next: () => [textOf(key.next()), value.next()] }, entries, reading);
  return {
    type: { kind: 'map', key: key.type, value: value.type },
    leaves,
    next(): Value {
      const listed = pairs.next() as [string, Value][];
      reading.budget.spend(HEAP_BYTES.object + HEAP_BYTES.member * listed.length);
      const map = new Map(listed);
      if (map.size === listed.length) return map;
      reading.problem = 'the map has the same key twice';
      return listed;
    },
  };
}

function structAt(place: Place, reading: Reading): ColumnReader {
  const members = place.node.children.map((child) => ({
    name: child.element.name,
    ...fieldAt(below(place, child), reading),
  }));
  return {
    type: { kind: 'struct', members: new Map(members.map(({ name, type }) => [name, type])) },
    leaves: members.flatMap(({ leaves }) => leaves),
    next(): Value {
      reading.budget.spend(HEAP_BYTES.object + HEAP_BYTES.member * members.length);
      const struct = new Map<string, Value>();
      for (const { name, next } of members) struct.set(name, next());
      return struct;
    },
  };
}
