import { type Batch, didYouMean, FaucetError, isNumeric, quoted, rowError } from '@faucet/core';
import {
  type Table,
  type TableColumns,
  type TableDialect,
  type TableSettings,
  writingTo,
} from './dialect.ts';
import { Spelling } from './spelling.ts';

/** Throws unless the table, or the lack of one, suits the load. Gives the columns of the key. */
export function checkTable(
  table: Table | undefined,
  settings: TableSettings,
  dialect: TableDialect,
): readonly string[] {
  const { label, write_mode, create_table } = settings;
  if (table === undefined) {
    if (!create_table || write_mode === 'delete')
      throw new FaucetError('NOT_FOUND', `the table ${label} does not exist`, {
        hint: create_table ? undefined : 'Create it, or leave create_table at true.',
      });
    dialect.checkNames([settings.table.name], 'table');
  } else if (table.unloadable !== undefined) {
    const { problem, hint } = table.unloadable;
    throw new FaucetError('NOT_SUPPORTED', `${writingTo(settings)}: ${problem}`, { hint });
  }
  if (table === undefined || table.isSchemaless) return settings.key;
  const key = new Spelling(table.columns.keys(), dialect).ofAll(settings.key);
  checkFieldsHaveColumns(key, table.columns, label);
  const computed = key.filter((name) => table.columns.get(name)!.isGenerated);
  if (computed.length > 0)
    throw new FaucetError(
      'UNKNOWN_FIELD',
      `the table ${label} computes ${computed.map(quoted).join(', ')} itself`,
      {
        hint: 'Use a key that the rows supply.',
      },
    );
  const isKey = (names: readonly string[]): boolean =>
    names.length === key.length && key.every((name) => names.includes(name));
  if (write_mode === 'upsert' && table.uniqueKeys?.some(isKey) === false) throw noUniqueIndex(label, key);
  return key;
}

export function checkFieldsHaveColumns(fields: readonly string[], table: TableColumns, label: string): void {
  const missing = fields.filter((name) => !table.has(name));
  if (missing.length === 0) return;
  const cures =
    'Add the column to the table, use the rename_field or drop transform, or set pipeline.schema.on_drift.';
  throw new FaucetError(
    'UNKNOWN_FIELD',
    `the table ${label} has no column for ${missing.map(quoted).join(', ')}`,
    {
      hint: [didYouMean(missing[0]!, table.keys()), cures].filter(Boolean).join(' '),
    },
  );
}

export function noUniqueIndex(table: string, key: readonly string[]): FaucetError {
  return new FaucetError(
    'WRITE_FAILED',
    `upsert needs a unique index on (${key.join(', ')}), which ${table} lacks`,
    {
      hint: 'Add a primary key or a unique index on exactly those columns. It cannot be deferrable or partial.',
    },
  );
}

export function commitInDoubt(lost: FaucetError): FaucetError {
  return new FaucetError(lost.code, `${lost.message}, during the commit`, {
    hint: 'The table now has all of those rows or none of them. See which before you run again.',
    kind: 'commit_in_doubt',
    retryable: true,
    cause: lost,
  });
}

/** What a column of numbers would drop from `007`, `+15550100` or `1e5`. */
const CODE = /^\s*(\+\d|-?0\d|\d+e\d+\s*$)/i;

/** An earlier file may have made a column of numbers where inference now finds codes. */
export function checkCodesStayText({ columns, places }: Batch, table: TableColumns): void {
  for (const { field, cells } of columns) {
    const { type } = table.get(field.name)!;
    if (!field.type.isInferred || field.type.kind !== 'text' || !isNumeric(type.kind)) continue;
    const row = cells.values().findIndex((cell) => typeof cell === 'string' && CODE.test(cell));
    if (row < 0) continue;
    throw rowError('VALUE_REJECTED', {
      places,
      row,
      column: field.name,
      value: cells.at(row),
      problem: `it is a code, which a column of type ${type.sql} would store as a number`,
      hint: "Change the column's type to text. If it is a number, use the cast transform or turn infer_types off.",
      kind: 'type_mismatch',
    });
  }
}
