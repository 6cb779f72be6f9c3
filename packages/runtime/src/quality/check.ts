import {
  type Batch,
  type BatchCheck,
  type Cell,
  findColumn,
  type Path,
  parsePath,
  type RecordCheck,
  valueAt,
} from '@faucet/core';

export type Check = RecordCheck | BatchCheck;

function fieldsOf(check: Check): readonly string[] {
  if ('field' in check) return [check.field];
  return 'fields' in check ? check.fields : [];
}

export function pathsOf(check: Check): Path[] {
  return fieldsOf(check).map((field) => parsePath(field)!);
}

/** What messages and lineage call a check. */
export function labelOf(check: Check): string {
  const fields = fieldsOf(check);
  return fields.length === 0 ? check.type : `${check.type}(${fields.join(', ')})`;
}

/** Reads one path of each row. No other column is decoded. */
export function readerOf(batch: Batch, { field, keys }: Path): (row: number) => Cell {
  const cells = findColumn(batch, field)?.cells;
  return (row) => valueAt(cells?.at(row), keys);
}

/** How a count falls outside a check's bounds, if it does. */
export function outside(count: number, { min, max }: { min?: number; max?: number }): string | undefined {
  if (min !== undefined && count < min) return `under the min of ${min}`;
  return max !== undefined && count > max ? `over the max of ${max}` : undefined;
}
