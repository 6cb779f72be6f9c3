// How a mirror's table follows the columns of its source.
import { type Column, DecodedCells, FaucetError, type FieldType, quoted } from '@faucet/core';
import {
  type ColumnChange,
  type ColumnType,
  type TableColumn,
  type TableColumns,
  type TypePicker,
  writingTo,
} from '../dialect.ts';
import { withValues } from '../schema-plan.ts';
import type { MirrorSession } from './dialect.ts';

const NO_CELLS = new DecodedCells([]);

export interface Shape<Type> {
  readonly columns: TableColumns<Type>;
  /** The columns that hold only this load's values. Their types change to suit those, as a new column's does. */
  readonly fresh: ReadonlyMap<string, { readonly declared: string; readonly next: TypePicker<Type> }>;
}

export interface ShapeRules {
  readonly key: readonly string[];
  /**
   * How an old column follows its field's declared type: `exactly` in a table that was just emptied, by `converting`
   * what it holds, or by `widening`. If unset, it is widened only for a value that needs it.
   */
  readonly follows: 'exactly' | 'converting' | 'widening' | undefined;
  /** These are all of the source's columns, so any other must take NULL. */
  readonly relaxes: boolean;
}

/** The shape that can hold these columns, and the changes that lead to it. No column is ever dropped. */
export async function planShape<Type extends ColumnType>(
  shape: Shape<Type>,
  given: readonly Column[],
  { key, follows, relaxes }: ShapeRules,
  types: MirrorSession<Type>,
): Promise<{ shape: Shape<Type>; changes: ColumnChange<Type>[] }> {
  const [columns, fresh] = [new Map(shape.columns), new Map(shape.fresh)];
  const changes: ColumnChange<Type>[] = [];
  const change = (action: ColumnChange['action'], column: TableColumn<Type>, from?: Type): void => {
    changes.push({ action, column, from });
    columns.set(column.name, column);
  };
  const changeType = (known: TableColumn<Type>, type: Type): void => {
    if (!types.isSameType(known.type, type))
      change(types.widens(known.type, type) ? 'widen' : 'retype', { ...known, type }, known.type);
  };

  for (const column of given) {
    const { field } = column;
    const { name } = field;
    const [known, declared] = [columns.get(name), declarationOf(field.type)];
    const values = withValues(column, () => true);
    const firstPicker = types.typePicker(key.includes(name) ? key.length : 0);
    const isUndeclared = field.type.kind === 'any';
    const picker = fresh.get(name)?.declared === declared ? fresh.get(name)!.next : undefined;
    if (known === undefined || picker !== undefined || (follows === 'exactly' && !isUndeclared)) {
      const { type, next } = await (picker ?? firstPicker)(values);
      fresh.set(name, { declared, next });
      if (known !== undefined) changeType(known, type);
      else change('add', { name, type, hasDefault: false, isGenerated: false, isRequired: false });
      continue;
    }
    fresh.delete(name);
    if (!isUndeclared) {
      const { type } = await firstPicker(withValues({ field, cells: NO_CELLS }, () => true));
      if (types.isSameType(known.type, type)) continue;
      const converts = follows === 'converting' && !types.widens(type, known.type);
      if (converts || (follows !== undefined && types.widens(known.type, type))) {
        changeType(known, type);
        continue;
      }
    }
    const wider = types.widerType(known.type, values);
    if (wider !== undefined) change('widen', { ...known, type: wider }, known.type);
  }

  const names = new Set(given.map(({ field }) => field.name));
  for (const column of relaxes ? [...columns.values()] : []) {
    if (column.isRequired && !column.hasDefault && !column.isGenerated && !names.has(column.name))
      change('relax', { ...column, isRequired: false });
  }
  return { shape: { columns, fresh }, changes };
}

function declarationOf({ kind, native, precision, scale }: FieldType): string {
  return `${kind} ${native?.name} ${precision} ${scale}`;
}

/** Whether two types differ only in their sizes, as in `numeric(10,2)`, and the second has room for all of the first. */
export function hasLargerSize(from: string, to: string): boolean {
  const [old, wanted] = [from, to].map((sql) => /^([^(]*)\((\d+)(?:,(\d+))?\)(.*)$/.exec(sql));
  if (!old || !wanted || old[1] !== wanted[1] || old[4] !== wanted[4]) return false;
  const moreScale = Number(wanted[3] ?? 0) - Number(old[3] ?? 0);
  return moreScale >= 0 && Number(wanted[2]) - Number(old[2]) >= moreScale;
}

/** For a column that keeps old values, as with soft deletes, or that the database will not change. */
export function cannotConvert(label: string, { name, type }: TableColumn, isKey = false): FaucetError {
  const message = `${writingTo({ label })}: ${quoted(name)} must become ${type.sql}, and its values cannot`;
  return new FaucetError('WRITE_FAILED', message, {
    hint: isKey
      ? 'Drop the table, so that it is made again.'
      : 'Rename that column in the target. It keeps its values, and faucet adds a new one.',
  });
}
