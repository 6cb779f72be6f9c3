// What DuckDB holds and Iceberg does not: a null in a required field, an infinite time, and 24:00.
import { type Batch, FaucetError, findColumn, quoted } from '@faucet/core';
import { Unfit } from '@faucet/core/fit/unfit.ts';
import type { Connection } from '@faucet/duckdb/connection.ts';
import { quoteName, quoteText } from '@faucet/duckdb/quoting.ts';
import { type EncodedRows, NULL_CELL } from '@faucet/duckdb/write/encode.ts';
import type { TableColumn } from '@faucet/tables/write/dialect.ts';
import type { InvalidValues } from '@faucet/tables/write/fit-values.ts';
import type { IcebergType, Schema } from '../catalog/metadata.ts';
import type { ColumnType } from './column-types.ts';

const [TWO, FOUR, LAST_OF_INFINITY] = Buffer.from('24y');
const NULL_HINT = 'Give it a value with the coalesce transform, or make the column optional.';

/** Finds such cells by their spelling, so that no value is decoded. Those that `on_invalid_value` cures become NULL. */
export function checkCells(
  batch: Batch,
  { text: { bytes } }: EncodedRows,
  bounds: Int32Array,
  { name, type: { kind }, isRequired }: TableColumn<ColumnType>,
  invalid: InvalidValues,
): void {
  const isKey = invalid.key.includes(name);
  const isMoment = kind === 'date' || kind.startsWith('timestamp');
  if (!isKey && !isRequired && !isMoment && kind !== 'time') return;
  const cells = findColumn(batch, name)?.cells;
  const place = (row: number): Parameters<InvalidValues['refusal']>[2] => ({
    places: batch.places,
    row,
    column: name,
  });
  for (let row = 0; row < batch.rowCount; row++) {
    const [start, end] = [bounds[2 * row]!, bounds[2 * row + 1]!];
    const isBeyond = isMoment
      ? bytes[end - 1] === LAST_OF_INFINITY
      : kind === 'time' && bytes[start] === TWO && bytes[start + 1] === FOUR;
    if (start !== NULL_CELL && isBeyond) {
      const unfit = new Unfit(isMoment ? 'Iceberg has no infinite times' : "Iceberg's day ends before 24:00");
      invalid.substitute(unfit, cells!.at(row)!, place(row));
      bounds[2 * row] = NULL_CELL;
    }
    if (bounds[2 * row] !== NULL_CELL || !(isKey || isRequired)) continue;
    const value = cells?.at(row);
    // In an upsert, a field that a row lacks keeps its value.
    if (value === undefined && invalid.key.length > 0) continue;
    const unfit = isKey
      ? new Unfit('the key is empty')
      : new Unfit('it is null, and the column is required', NULL_HINT);
    throw invalid.refusal(unfit, value ?? null, place(row));
  }
}

/** SQL that is true of such a value. Undefined if the type has none. */
function faultSql(sql: string, type: IcebergType, isRequired: boolean, depth = 0): string | undefined {
  const inList = (list: string, of: IcebergType, areRequired: boolean): string | undefined => {
    const fault = faultSql(`item${depth}`, of, areRequired, depth + 1);
    return fault && `list_bool_or(list_transform(${list}, lambda item${depth}: ${fault}))`;
  };
  let inner: (string | undefined)[];
  if (typeof type === 'string')
    inner =
      type === 'time'
        ? [`${sql} = TIME '24:00:00'`]
        : /^(date|timestamp)/.test(type)
          ? [`isinf(${sql})`]
          : [];
  else if (type.type === 'list') inner = [inList(sql, type.element, type['element-required'])];
  else if (type.type === 'map')
    inner = [
      inList(`map_keys(${sql})`, type.key, false),
      inList(`map_values(${sql})`, type.value, type['value-required']),
    ];
  else
    inner = type.fields.map((field) =>
      faultSql(`struct_extract(${sql}, ${quoteText(field.name)})`, field.type, field.required, depth),
    );
  const within = inner.filter(Boolean).join(' or ');
  if (within === '') return isRequired ? `${sql} is null` : undefined;
  return `if(${sql} is null, ${isRequired}, ${within})`;
}

/** For what shows only in whole rows: a fault inside a nested value, and a new key that lacks a required field. */
export async function checkRows(connection: Connection, rows: string, { fields }: Schema): Promise<void> {
  const cases = fields.flatMap(({ name, type, required }, at) => {
    const fault =
      typeof type !== 'string' || required ? faultSql(quoteName(name), type, required) : undefined;
    return fault === undefined ? [] : `when ${fault} then ${at}`;
  });
  if (cases.length === 0) return;
  const [found] = await connection.all<{ place: number | null }>(
    `select min(case ${cases.join(' ')} end) as place from ${rows}`,
  );
  if (found!.place === null) return;
  const { name, type } = fields[found!.place]!;
  const problem =
    typeof type === 'string'
      ? `a row has no value for the required column ${quoted(name)}`
      : `a value of ${quoted(name)} has a null where one is required, or a time that Iceberg lacks`;
  throw new FaucetError('VALUE_REJECTED', `${connection.doing}: ${problem}`, { hint: NULL_HINT });
}
