import { isDeepStrictEqual } from 'node:util';
import {
  ANY,
  type Batch,
  type Cell,
  type Column,
  DecodedCells,
  FaucetError,
  type FieldType,
  firstPresentRow,
  isNumeric,
  mergeOrigins,
  quoted,
  rowError,
  type Value,
  withNaming,
} from '@faucet/core';
import { typeOfConstant, withoutNative } from './columns.ts';

/** A column under its new name. */
export interface Candidate {
  readonly column: Column;
  /** The field that it was, then the keys below that field. */
  readonly from: readonly string[];
}

/** The step that gives the names, for messages. */
export interface Namer {
  readonly type: string;
  readonly collisionHint: string;
}

export function unchanged(column: Column): Candidate {
  return { column, from: [column.field.name] };
}

export function describeCollision(
  namer: Namer,
  first: readonly string[],
  second: readonly string[],
  name: string,
): string {
  const [one, other] = [first, second].map((path) => path.map(quoted).join('.'));
  return `${namer.type} gives both ${one} and ${other} the name ${quoted(name)}`;
}

/** The batch with these columns. Those that share a name become one, unless a row has two of them. */
export function withMergedColumns(
  input: Batch,
  candidates: readonly Candidate[],
  namer: Namer,
  renames?: ReadonlyMap<string, string>,
): Batch {
  const batch = withNaming(input, { fields: candidates, places: input.places, renames });
  const byName = new Map<string, Candidate[]>();
  for (const candidate of candidates) {
    const namesakes = byName.get(candidate.column.field.name);
    if (namesakes === undefined) byName.set(candidate.column.field.name, [candidate]);
    else namesakes.push(candidate);
  }
  return { ...batch, columns: Array.from(byName.values(), (namesakes) => merge(batch, namesakes, namer)) };
}

function merge(batch: Batch, namesakes: readonly Candidate[], namer: Namer): Column {
  if (namesakes.length === 1) return namesakes[0]!.column;
  const { name } = namesakes[0]!.column.field;
  const hint = namer.collisionHint;
  if (batch.rowCount === 0) {
    const problem = describeCollision(namer, namesakes[0]!.from, namesakes[1]!.from, name);
    throw new FaucetError('TRANSFORM_FAILED', problem, { hint });
  }
  for (let row = 0; row < batch.rowCount; row++) {
    const [first, second] = namesakes.filter(({ column }) => !column.cells.isAbsent(row));
    if (first === undefined || second === undefined) continue;
    const problem = describeCollision(namer, first.from, second.from, name);
    throw rowError('TRANSFORM_FAILED', { places: batch.places, row, problem, hint });
  }
  return namesakes.map(({ column }) => column).reduce((over, under) => overlay(batch, over, under));
}

/** One column with the cells of `over`, and those of `under` in the rows that lack one. */
export function overlay(batch: Batch, over: Column, under: Column): Column {
  const showsThrough = (row: number): boolean => over.cells.isAbsent(row) && !under.cells.isAbsent(row);
  const rows = Array.from({ length: batch.rowCount }, (_, row) => row);
  if (!rows.some(showsThrough)) return over;
  if (firstPresentRow(batch, over) < 0) return under;
  return {
    field: {
      name: over.field.name,
      type: commonType(over.field.type, under.field.type),
      origins: mergeOrigins(over.field.origins, under.field.origins),
    },
    cells: new DecodedCells(rows.map((row): Cell => (showsThrough(row) ? under : over).cells.at(row))),
  };
}

export function commonType(one: FieldType, other: FieldType): FieldType {
  if (isDeepStrictEqual(one, other)) return one;
  return isDeepStrictEqual(withoutNative(one), withoutNative(other)) ? withoutNative(one) : ANY;
}

/** The type of a column of constants, once it has this value too. Undefined while it has had only nulls. */
export function widenedBy(known: FieldType | undefined, value: Value): FieldType | undefined {
  if (value === null) return known;
  const type = typeOfConstant(value);
  if (known === undefined || known.kind === type.kind) return type;
  return isNumeric(known.kind) && isNumeric(type.kind) ? { kind: 'decimal' } : ANY;
}
