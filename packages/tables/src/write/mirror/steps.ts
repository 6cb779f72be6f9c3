// Turns a batch of inserts, updates and deletes into a few steps that have the effect of its rows in order.

import {
  ANY,
  type Batch,
  type Cells,
  type Column,
  DecodedCells,
  type FieldType,
  findColumn,
  gather,
  Operation,
  RawCells,
  sourceField,
  stringifyJson,
  takeRows,
} from '@faucet/core';
import { missingKey } from '../column-mapping.ts';
import { DELETED_AT, DELETED_AT_TYPE } from '../deleted-at.ts';
import type { Step } from './dialect.ts';

/** For `deletes: soft`. */
export interface SoftDeletes {
  readonly at: string;
  /** The table's columns that the batch lacks. A row that comes back must not keep its old values in them. */
  readonly lacking: readonly string[];
}

/** What a batch does to one key. */
interface Fate {
  /** The last row that deletes it, or -1. */
  deletion: number;
  /** The rows that make up its last values: an insert or an update, and the updates since. */
  stores: number[];
}

/** Rows are only added. */
export function insertSteps(batch: Batch): Step[] {
  return [{ action: 'insert', batch: withNulls(batch) }];
}

/** Equal rows cannot be told apart, so the inserts can all go before the deletes. */
export function keylessSteps(batch: Batch): Step[] {
  const rows: Record<'insert' | 'delete', number[]> = { insert: [], delete: [] };
  for (let row = 0; row < batch.rowCount; row++)
    rows[batch.operations![row] === Operation.delete ? 'delete' : 'insert'].push(row);
  return (['insert', 'delete'] as const)
    .filter((action) => rows[action].length > 0)
    .map((action) => ({ action, batch: withNulls(takeRows(batch, rows[action])) }));
}

/** Rows with no operations are inserts, which replace a row with their key. */
export function keyedSteps(batch: Batch, key: readonly string[], soft: SoftDeletes | undefined): Step[] {
  const fates = fatesOf(batch, key);
  const isLive = ({ deletion, stores }: Fate): boolean => (stores.at(-1) ?? -1) > deletion;
  const deleted = fates.filter((fate) => (soft === undefined ? fate.deletion >= 0 : !isLive(fate)));
  const steps = soft === undefined ? [] : storeSteps(batch, key, deleted, soft);
  if (deleted.length > 0) {
    const keys = takeRows(
      { ...batch, columns: batch.columns.filter(({ field }) => key.includes(field.name)) },
      deleted.map(({ deletion }) => deletion),
    );
    steps.push(
      soft === undefined
        ? { action: 'delete', batch: keys }
        : { action: 'update', batch: withConstant(keys, DELETED_AT, DELETED_AT_TYPE, soft.at) },
    );
  }
  return [...steps, ...storeSteps(batch, key, fates.filter(isLive), soft)];
}

function fatesOf(batch: Batch, key: readonly string[]): Fate[] {
  const parts = key.map((name) => keyReader(batch, name));
  const fates = new Map<string, Fate>();
  for (let row = 0; row < batch.rowCount; row++) {
    let id = parts[0]!(row);
    for (let part = 1; part < parts.length; part++) id = `${id.length} ${id}${parts[part]!(row)}`;
    const fate = fates.get(id) ?? { deletion: -1, stores: [] };
    fates.set(id, fate);
    const operation = batch.operations?.[row] ?? Operation.insert;
    if (operation === Operation.delete) fate.deletion = row;
    else if (operation === Operation.update && (fate.stores.at(-1) ?? -1) > fate.deletion)
      fate.stores.push(row);
    else fate.stores = [row];
  }
  return [...fates.values()];
}

/** A source spells one key in one way, so a raw cell need not be decoded. */
function keyReader(batch: Batch, name: string): (row: number) => string {
  const cells = findColumn(batch, name)?.cells;
  return (row) => {
    if (cells === undefined || cells.isAbsent(row)) throw missingKey(batch.places, row, name);
    if (cells instanceof RawCells)
      return cells.chunk.bytes.toString('latin1', cells.bounds[2 * row], cells.bounds[2 * row + 1]);
    return stringifyJson(cells.at(row)!);
  };
}

/** One step for the whole rows, and one for each set of columns that updates leave alone. */
function storeSteps(
  batch: Batch,
  key: readonly string[],
  fates: readonly Fate[],
  soft: SoftDeletes | undefined,
): Step[] {
  const sparse = batch.columns.filter(({ cells }) => cells.hasAbsent());
  const groups = new Map<string, { isNew: boolean; kept: Column[]; fates: Fate[] }>();
  for (const fate of fates) {
    const { stores, deletion } = fate;
    if (stores.length === 0) continue;
    const isInsert = (batch.operations?.[stores[0]!] ?? Operation.insert) === Operation.insert;
    const isNew = isInsert || (deletion >= 0 && deletion < stores[0]!);
    const kept = isNew ? [] : sparse.filter(({ cells }) => cells.isAbsent(latestIn(cells, stores)));
    const id = isNew && soft?.lacking.length ? 'new' : kept.map((each) => sparse.indexOf(each)).join();
    if (!groups.has(id)) groups.set(id, { isNew, kept, fates: [] });
    groups.get(id)!.fates.push(fate);
  }
  return Array.from(groups.values()).flatMap(({ isNew, kept, fates: alike }): Step[] => {
    const last = alike.map(({ stores }) => stores.at(-1)!);
    const isFolded = alike.some(({ stores }) => stores.length > 1);
    const columns = batch.columns
      .filter((column) => !kept.includes(column))
      .map((column) => {
        const { field, cells } = column;
        const picks = isFolded && sparse.includes(column);
        return {
          field,
          cells: cells.take(picks ? alike.map(({ stores }) => latestIn(cells, stores)) : last),
        };
      });
    const { numbers, serials } = batch.places;
    const places = {
      ...batch.places,
      numbers: gather(numbers, last),
      serials: serials && gather(serials, last),
    };
    let rows = withNulls({ columns, rowCount: last.length, places, influences: [] });
    if (kept.length > 0) return columns.length > key.length ? [{ action: 'update', batch: rows }] : [];
    for (const name of soft === undefined ? [] : [DELETED_AT, ...(isNew ? soft.lacking : [])])
      rows = withConstant(rows, name, name === DELETED_AT ? DELETED_AT_TYPE : ANY, null);
    return [{ action: 'upsert', batch: rows }];
  });
}

/** The last of these rows that has the cell, or else the first. */
function latestIn(cells: Cells, rows: readonly number[]): number {
  let at = rows.length - 1;
  while (at > 0 && cells.isAbsent(rows[at]!)) at--;
  return rows[at]!;
}

function withNulls(batch: Batch): Batch {
  const columns = batch.columns.map(({ field, cells }) => ({
    field,
    cells: cells.hasAbsent() ? new DecodedCells(cells.values().map((cell) => cell ?? null)) : cells,
  }));
  return { ...batch, columns };
}

function withConstant(batch: Batch, name: string, type: FieldType, value: string | null): Batch {
  const cells = new DecodedCells(new Array(batch.rowCount).fill(value));
  return { ...batch, columns: [...batch.columns, { field: sourceField(name, type), cells }] };
}
