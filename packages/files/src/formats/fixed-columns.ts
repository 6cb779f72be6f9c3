import {
  type Batch,
  type Column,
  firstPresentRow,
  presentColumns,
  rowError,
  type TypeKind,
} from '@faucet/core';

/** A batch's columns in the order of a file whose first rows fixed them. `layout` is what the error calls that order. */
export function columnsNamed(
  batch: Batch,
  names: ReadonlySet<string>,
  layout: string,
): (Column | undefined)[] {
  const byName = new Map(presentColumns(batch).map((column) => [column.field.name, column]));
  const late = [...byName.values()].find(({ field }) => !names.has(field.name));
  if (late === undefined || batch.rowCount === 0) return Array.from(names, (name) => byName.get(name));
  throw rowError('UNKNOWN_FIELD', {
    places: batch.places,
    row: firstPresentRow(batch, late),
    column: late.field.name,
    problem: `the field is not in ${layout}, which the first rows set`,
    hint: 'Set infer_types: true on a source of files, drop the field with a transform, or write JSON Lines.',
  });
}

/**
 * The kind that each field first came with. Bytes are spelt as text, and both timestamps alike, so a later file's values of
 * the other kind would fit the column, and mean something else there.
 */
export class FirstKinds {
  readonly #kinds = new Map<string, TypeKind>();

  /** A field of `chosen` has the type that the config gives it. */
  constructor(private readonly chosen: ReadonlyMap<string, string> | undefined) {}

  check({ columns, places }: Batch): void {
    for (const { field, cells } of columns) {
      const { name, type } = field;
      if (type.kind === 'any' || type.kind === 'json' || this.chosen?.has(name)) continue;
      const first = this.#kinds.get(name) ?? type.kind;
      this.#kinds.set(name, first);
      const kinds = [first, type.kind];
      if (
        first === type.kind ||
        !(kinds.includes('bytes') || kinds.every((kind) => kind.startsWith('timestamp')))
      )
        continue;
      const row = cells.values().findIndex((cell) => cell !== undefined && cell !== null);
      if (row < 0) continue;
      throw rowError('VALUE_REJECTED', {
        places,
        row,
        column: name,
        problem: `its type is ${type.kind}, and was ${first} in the first rows`,
        hint: 'Load the two kinds of file apart, or give the column one type in column_types.',
        kind: 'type_mismatch',
      });
    }
  }
}
