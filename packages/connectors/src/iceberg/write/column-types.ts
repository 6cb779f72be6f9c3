// Which of Iceberg's types a field gets.
import type { FieldType } from '@faucet/core';
import { succeeds } from '@faucet/core/fit/unfit.ts';
import { type Picked, pickFor } from '@faucet/duckdb/types/pick.ts';
import { textForColumn } from '@faucet/duckdb/types/to-text.ts';
import { type DuckType, decimalType, JSON_TYPE, MOST_DECIMAL_DIGITS } from '@faucet/duckdb/types/type.ts';
import type * as kit from '@faucet/tables/write/dialect.ts';
import type { IcebergType } from '../catalog/metadata.ts';
import { duckTypeOf, icebergTypeOf, isWritable, nativeColumnOf, typeName } from '../catalog/types.ts';

/** Iceberg can never change a decimal's scale, so one that is picked from a run's values has room for later ones. */
const ROOMY_SCALE = 18;
const ROOMY_WHOLE = MOST_DECIMAL_DIGITS - ROOMY_SCALE;

export interface ColumnType extends kit.ColumnType {
  readonly stored: IcebergType;
  /** What holds its values until the commit. Every one of them fits `stored`. */
  readonly staged: DuckType;
  /** Of a column that identifies rows, and so stays required. */
  readonly isIdentifier?: boolean;
}

export function columnType(stored: IcebergType, staged = duckTypeOf(stored)): ColumnType {
  // The kit tells two types apart by `sql`.
  return { sql: typeName(icebergTypeOf(staged)), kind: staged.kind, stored, staged };
}

function typeOfPick({ type, digits, items, hasOnlyNulls }: Picked): ColumnType {
  if (items !== undefined) {
    const { stored, staged } = typeOfPick(items);
    const list = icebergTypeOf(type) as Extract<IcebergType, { type: 'list' }>;
    return columnType({ ...list, element: stored }, duckTypeOf({ ...list, element: icebergTypeOf(staged) }));
  }
  const isRoomy = hasOnlyNulls || (digits !== undefined && digits.whole <= ROOMY_WHOLE);
  if (type.name !== 'DECIMAL' || !isRoomy || type.scale! > ROOMY_SCALE)
    return columnType(icebergTypeOf(type));
  const staged = decimalType(ROOMY_WHOLE + type.scale!, type.scale!);
  return columnType(`decimal(${MOST_DECIMAL_DIGITS},${ROOMY_SCALE})`, staged);
}

export function typePicker(before?: Picked): kit.TypePicker<ColumnType> {
  return async ({ field, values }) => {
    const native = nativeColumnOf(field.type);
    const own = native !== undefined && isWritable(native) ? duckTypeOf(native) : undefined;
    const keepsOwn = own !== undefined && (before === undefined || before.type.sql === own.sql);
    const picked = keepsOwn ? { type: own } : pickFor(field.type, values, before);
    return { type: typeOfPick(picked), next: typePicker(picked) };
  };
}

/** Iceberg has no JSON, so a document goes into a string as its JSON text: `"1"` stays apart from `1`. */
export function spellingType({ staged }: ColumnType, from: FieldType): DuckType {
  return from.kind === 'json' && staged.name === 'VARCHAR' ? JSON_TYPE : staged;
}

/** Of the changes that Iceberg allows, those that leave every value as it reads now. */
export function widerType(
  { staged }: ColumnType,
  { field, values }: kit.FieldValues,
): ColumnType | undefined {
  const { name, scale } = staged;
  if (name !== 'INTEGER' && name !== 'DECIMAL') return undefined;
  const wider = columnType(name === 'INTEGER' ? 'long' : `decimal(${MOST_DECIMAL_DIGITS},${scale})`);
  const needsIt = values().some((value) => {
    const fits = (type: DuckType): boolean => succeeds(() => textForColumn(value, field.type, type));
    return !fits(staged) && fits(wider.staged);
  });
  return needsIt ? wider : undefined;
}
