// A record's result must not depend on its neighbours, so each is computed with the types of its own values.
import { type Batch, type Cells, Chunk, DecodedCells, RawCells } from '@faucet/core';
import { NULL_AT } from '@faucet/duckdb/read/rendering.ts';
import { type DuckType, VARCHAR } from '@faucet/duckdb/types/type.ts';
import type { ColumnUses } from './analysis/column-uses.ts';
import { checkJsonNumbers } from './tables/json-numbers.ts';
import {
  checkDepth,
  type Reading,
  type Shape,
  shapesOf,
  typeOfShape,
  typingOf,
} from './tables/value-types.ts';

/** How DuckDB gets one column of a group. With no type, the column is null there. */
export type ColumnTyping = { readonly type?: DuckType; readonly reading?: Reading } | 'carried';

export interface RowGroup {
  readonly typings: readonly ColumnTyping[];
  /** Ascending. Unset for all of the batch. */
  readonly rows?: readonly number[];
}

/** Throws a RowError for a value that DuckDB cannot compute with. A batch with no rows is one group. */
export function groupsOf(batch: Batch, uses: ColumnUses): RowGroup[] {
  /** The group of each row. */
  const ids = new Int32Array(batch.rowCount);
  let groupCount = 1;
  const columns = batch.columns.map((column): ((row: number) => ColumnTyping) => {
    if (!uses.computes(column.field.name)) return () => 'carried';
    checkJsonNumbers(column, uses, batch);
    const read = typingOf(column.field, uses);
    const typing = read === 'ordered' && uses.staysText(column.field.name) ? VARCHAR : read;
    if (typeof typing === 'object') {
      checkDepth(column, typing, batch);
      return () => ({ type: typing });
    }
    const shapes = shapesOf(column, typing, batch);
    groupCount = split(ids, shapes);
    return (row) => ({ reading: typing, type: typeOfShape(shapes[row] ?? 0) as DuckType | undefined });
  });
  const typingsAt = (row: number): ColumnTyping[] => columns.map((typingAt) => typingAt(row));
  if (groupCount <= 1) return [{ typings: typingsAt(0) }];
  const groups = Array.from({ length: groupCount }, (): number[] => []);
  for (let row = 0; row < ids.length; row++) groups[ids[row]!]!.push(row);
  return groups.map((rows) => ({ rows, typings: typingsAt(rows[0]!) }));
}

const MOST_TYPES = 256;
const typeNumbers = new Map<string | undefined, number>();
const numbersByShape = new Map<Shape, number>();

function typeNumberOf(shape: Shape): number {
  let number = numbersByShape.get(shape);
  if (number !== undefined) return number;
  const sql = (typeOfShape(shape) as DuckType | undefined)?.sql;
  number = typeNumbers.get(sql) ?? typeNumbers.size;
  typeNumbers.set(sql, number);
  numbersByShape.set(shape, number);
  return number;
}

/** Splits each group by the types of one more column, and gives how many there are then. */
function split(ids: Int32Array, shapes: Int32Array): number {
  const next = new Map<number, number>();
  let lastKey = -1;
  let lastId = 0;
  for (let row = 0; row < ids.length; row++) {
    const key = ids[row]! * MOST_TYPES + typeNumberOf(shapes[row]!);
    if (key !== lastKey) {
      lastId = next.get(key) ?? next.size;
      next.set(key, lastId);
      lastKey = key;
    }
    ids[row] = lastId;
  }
  return next.size;
}

/** Some rows that DuckDB gave, with the types of their columns. */
export interface Piece {
  readonly batch: Batch;
  readonly types: readonly DuckType[];
}

export function hasValue({ bounds }: RawCells): boolean {
  for (let at = 0; at < bounds.length; at += 2) if (bounds[at] !== NULL_AT) return true;
  return false;
}

/** Gives each column of the pieces as one. It stays raw where all its pieces are spelt alike. */
export function joinerOf(pieces: readonly Piece[]): (index: number) => Cells {
  let chunk: Chunk | undefined;
  return (index) => {
    const all = pieces.map(({ batch, types }) => ({
      cells: batch.columns[index]!.cells as RawCells,
      type: types[index]!,
    }));
    if (all.length === 1) return all[0]!.cells;
    const filled = all.filter(({ cells }) => hasValue(cells));
    const isDigits = ({ cells, type }: (typeof all)[number]): boolean =>
      type.precision !== undefined && cells.encoding.copiers.text !== undefined;
    const [first = all[0]] = filled;
    if (
      first === undefined ||
      !(filled.every(isDigits) || filled.every(({ type }) => type.sql === first.type.sql))
    )
      return new DecodedCells(all.flatMap(({ cells }) => cells.values()));
    chunk ??= new Chunk(all.map(({ cells }) => cells.chunk.bytes));
    const bounds = new Int32Array(all.reduce((sum, { cells }) => sum + cells.bounds.length, 0));
    let [to, shift] = [0, 0];
    for (const { cells } of all) {
      const own = cells.bounds;
      for (let at = 0; at < own.length; at += 2, to += 2) {
        const moved = own[at] === NULL_AT ? 0 : shift;
        bounds[to] = own[at]! + moved;
        bounds[to + 1] = own[at + 1]! + moved;
      }
      shift += cells.chunk.bytes.length;
    }
    return new RawCells(chunk, bounds, first.cells.encoding);
  };
}
