import { type Column, findColumn, type LoadOptions } from '@faucet/core';
import type {
  ColumnChange,
  ColumnType,
  FieldValues,
  Present,
  Rows,
  TableColumn,
  TableColumns,
  TableSession,
  TypePicker,
} from './dialect.ts';

/**
 * A table's columns during a load. A column that the load added changes its type to suit all of its values so
 * far, so it ends the same wherever the batches were cut.
 */
export interface Schema<Type> {
  readonly columns: TableColumns<Type>;
  readonly added: ReadonlyMap<string, Awaited<ReturnType<TypePicker<Type>>>>;
}

/** The schema that can hold these rows too, as far as `evolve` allows, and the changes that lead to it. */
export async function planSchema<Type extends ColumnType>(
  schema: Schema<Type>,
  rows: Rows,
  key: readonly string[],
  evolve: LoadOptions['evolve'],
  types: Pick<TableSession<Type>, 'typePicker' | 'widerType'>,
): Promise<{ schema: Schema<Type>; changes: ColumnChange<Type>[] }> {
  const [columns, added] = [new Map(schema.columns), new Map(schema.added)];
  const changes: ColumnChange<Type>[] = [];
  const change = (action: ColumnChange['action'], column: TableColumn<Type>, from?: Type): void => {
    changes.push({ action, column, from });
    columns.set(column.name, column);
  };

  for (const column of rows.batch.columns) {
    const { name } = column.field;
    const [known, before, isKey] = [columns.get(name), added.get(name), key.includes(name)];
    const given = withValues(column, (row) => isKey || !rows.isDeletion(row));
    if (known === undefined || before !== undefined) {
      const picked = await (before?.next ?? types.typePicker(isKey ? key.length : 0))(given);
      const { type } = picked;
      added.set(name, picked);
      if (before?.type.sql === type.sql) continue;
      const plain = { name, type, hasDefault: false, isGenerated: false, isRequired: false };
      change(before ? 'retype' : 'add', plain, before?.type);
    } else if (evolve?.allow_type_widening) {
      const type = types.widerType(known.type, given);
      if (type !== undefined) change('widen', { ...known, type });
    }
  }
  for (const column of evolve?.relax_nullability_on_missing ? [...columns.values()] : []) {
    if (column.isRequired && !column.isGenerated && leavesNull(rows, column))
      change('relax', { ...column, isRequired: false });
  }
  return { schema: { columns, added }, changes };
}

export function withValues(column: Column, isStored: (row: number) => boolean): FieldValues {
  const values = (): Present[] =>
    column.cells.values().filter((cell, row): cell is Present => cell != null && isStored(row));
  return { ...column, values };
}

/** Whether some row that is stored would put NULL in this column, as an empty CSV cell does in a number's. */
function leavesNull({ batch, isDeletion }: Rows, { name, type, hasDefault }: TableColumn): boolean {
  const given = findColumn(batch, name);
  const isBlankNull = given?.field.type.kind === 'text' && !['text', 'any'].includes(type.kind);
  for (let row = 0; row < batch.rowCount; row++) {
    const cell = given?.cells.at(row);
    const isNull = cell === undefined ? !hasDefault : cell === null || (cell === '' && isBlankNull);
    if (isNull && !isDeletion(row)) return true;
  }
  return false;
}
