import {
  type Batch,
  type Column,
  computedFrom,
  type Field,
  type FieldType,
  isList,
  isMap,
  LIMITS,
  mayBeNested,
  recordsOf,
  rowError,
  type Transform,
  type Value,
  type ValueMap,
  withNaming,
  withoutColumns,
} from '@faucet/core';
import { mapValues, withoutNative } from './columns.ts';
import { lazyResult } from './lazy-result.ts';
import { describeCollision, type Namer, withMergedColumns } from './merge.ts';

type Rename = (key: string) => string;
type Collide = (first: string, second: string, name: string) => never;

/** A transform that renames every key, at all depths. */
export function keyRewriter(namer: Namer, rename: Rename): Transform {
  const remembered = remembering(rename);
  const renamedFields = new WeakMap<Field, Field>();

  /** The same for each batch, since writers and lineage remember what they make of a field. */
  function fieldOf(field: Field): Field {
    if (!renamedFields.has(field)) renamedFields.set(field, { ...field, name: remembered(field.name) });
    return renamedFields.get(field)!;
  }

  function byColumns(batch: Batch): Batch {
    const candidates = batch.columns.map((column) => {
      const { field, cells } = rewriteInside(batch, column, remembered, namer);
      return { column: { field: fieldOf(field), cells }, from: [field.name] };
    });
    // A pattern that misses `Old_Email` may be meant for `old_email`, and a mask must know.
    const lookalikes = new Map<string, string>();
    for (const { field } of batch.columns) {
      const lower = field.name.toLowerCase();
      if (lower !== field.name && remembered(field.name) === field.name)
        lookalikes.set(field.name, remembered(lower));
    }
    return withNaming(withMergedColumns(batch, candidates, namer), { lookalikes });
  }

  return {
    expectedFields: [],
    apply(batch: Batch): Batch {
      const records = recordsOf(batch)?.rename?.(fieldOf);
      if (records === undefined) return byColumns(batch);
      return lazyResult(withoutColumns(batch), records, 2, () => byColumns(batch));
    },
  };
}

function remembering(rename: Rename): Rename {
  const known = new Map<string, string>();
  return (key) => {
    let name = known.get(key);
    if (name === undefined) {
      // Objects keyed by id would otherwise fill the memory.
      if (known.size > LIMITS.columns) known.clear();
      name = rename(key);
      known.set(key, name);
    }
    return name;
  };
}

function mayHoldKeys(type: FieldType): boolean {
  return type.element === undefined ? mayBeNested(type) : mayHoldKeys(type.element);
}

function rewriteInside(batch: Batch, column: Column, rename: Rename, namer: Namer): Column {
  const { name, type, origins } = column.field;
  if (!mayHoldKeys(type)) return column;
  let changed = false;
  const cells = mapValues(column.cells, batch.rowCount, (value, row) => {
    const rewritten = rewrite(value, rename, (first, second, key) => {
      const problem = describeCollision(namer, [first], [second], key);
      const hint = namer.collisionHint;
      throw rowError('TRANSFORM_FAILED', { places: batch.places, row, column: name, problem, hint });
    });
    changed ||= rewritten !== value;
    return rewritten;
  });
  return changed
    ? { field: { name, type: withoutNative(type), origins: computedFrom(origins) }, cells }
    : column;
}

/** Gives back the very same value when no key in it changes. */
function rewrite(value: Value, rename: Rename, collide: Collide): Value {
  if (isMap(value)) return rewriteObject(value, rename, collide);
  if (!isList(value)) return value;
  const items = value.map((item) => rewrite(item, rename, collide));
  return items.every((item, index) => item === value[index]) ? value : items;
}

function rewriteObject(object: ValueMap, rename: Rename, collide: Collide): ValueMap {
  const members = new Map<string, Value>();
  let changed = false;
  for (const [key, member] of object) {
    const name = rename(key);
    if (members.has(name)) collide([...object.keys()].find((other) => rename(other) === name)!, key, name);
    const rewritten = rewrite(member, rename, collide);
    members.set(name, rewritten);
    changed ||= name !== key || rewritten !== member;
  }
  return changed ? members : object;
}
