// Binding a value costs more than SQLite takes to store it. So each column of a batch is bound as one blob, in
// slots of equal width, which one INSERT ... SELECT cuts apart.

import { Ascii, ByteWriter } from '@faucet/core';
import type { BulkColumn } from '@faucet/tables/sql/bulk/bulk-column.ts';
import { doubleOf } from '@faucet/tables/sql/bulk/plain-numbers.ts';
import { writeDigits } from '@faucet/tables/sql/bulk/result-rows.ts';
import type { Stored, TableColumn } from '@faucet/tables/sql/engine.ts';
import { nameList } from '@faucet/tables/sql/quoting.ts';
import { affinityOf } from './column-types.ts';

/** One long cell widens every slot of its column, so past this the rows are bound one by one. */
const MOST_BYTES = 8 * 1024 * 1024;
/** It fills the slot of a null, and is in no UTF-8. */
const NULL_BYTE = 0xff;
const LONGEST_INTEGER = 20;
const LEAST_EXPONENT = -1000;
const DOUBLE = new DataView(new ArrayBuffer(8));

/** The storage classes, as bits. */
enum Class {
  Text = 1,
  Blob = 2,
  Integer = 4,
  Real = 8,
}

/** What a column's earlier batches needed. Keeping to it spares a new statement for each batch. */
interface Needs {
  classes: number;
  hasNulls: boolean;
  isPadded: boolean;
  hasLongReals: boolean;
}

/** The text of a column's cells, end to end. Only a null has no end. */
class Cells {
  readonly out = new ByteWriter();
  ends = new Int32Array(0);

  reset(rowCount: number): void {
    this.out.length = 0;
    if (this.ends.length !== rowCount) this.ends = new Int32Array(rowCount);
  }

  integer(row: number, number: number): void {
    const { out } = this;
    out.reserve(LONGEST_INTEGER);
    if (number < 0) out.byte(Ascii.Minus);
    this.ends[row] = out.length = writeDigits(out.bytes, out.length, Math.abs(number));
  }
}

/** Makes the INSERT for each batch of a session. */
export class ColumnPacker {
  readonly #needs = new WeakMap<TableColumn, Needs>();
  readonly #cells = new Cells();
  #bound: Stored[] = [];
  #bytes = 0;

  /** Undefined for rows that slots cannot hold, such as text with a NUL, or text and numbers in one column. */
  insertOf(table: string, columns: readonly BulkColumn[], rowCount: number): [string, Stored[]] | undefined {
    this.#bound = [`[${'0,'.repeat(rowCount - 1)}0]`];
    this.#bytes = 0;
    const selected: string[] = [];
    for (const column of columns) {
      const sql = this.#column(column, rowCount);
      if (sql === undefined) return undefined;
      selected.push(sql);
    }
    const names = nameList(columns.map(({ column }) => column.name));
    return [`insert or abort into ${table} (${names}) select ${selected} from json_each(?1)`, this.#bound];
  }

  #column(given: BulkColumn, rowCount: number): string | undefined {
    const { column } = given;
    const needs = this.#needs.get(column) ?? {
      classes: Class.Text,
      hasNulls: false,
      isPadded: false,
      hasLongReals: false,
    };
    this.#needs.set(column, needs);
    // Such a column makes an integer of a whole real, or a real of an integer, however it was given.
    const isNumeric =
      ['integer', 'float', 'decimal'].includes(column.type.kind) &&
      !['text', 'none'].includes(affinityOf(column.type.sql));
    const numbers = new Float64Array(rowCount);
    const { out } = this.#cells;
    this.#cells.reset(rowCount);
    const { ends } = this.#cells;
    let classes = 0;
    let hasLongIntegers = false;
    for (let row = 0; row < rowCount; row++) {
      const start = out.length;
      if (!given.copy(out, row)) {
        const value = given.stored(row);
        if (value === null) {
          needs.hasNulls = true;
          ends[row] = -1;
          continue;
        }
        if (typeof value === 'string') {
          classes |= Class.Text;
          out.text(value);
        } else if (typeof value === 'number') {
          classes |= Class.Real;
          numbers[row] = value;
        } else if (typeof value === 'bigint') {
          classes |= Class.Integer;
          numbers[row] = Number(value);
          hasLongIntegers ||= !Number.isSafeInteger(numbers[row]);
          out.text(String(value));
        } else {
          classes |= Class.Blob;
          if ((value as Buffer).length > MOST_BYTES) return undefined;
          out.text((value as Buffer).toString('hex'));
        }
      } else if (isNumeric) {
        const number = doubleOf(out.words, start, out.length);
        classes |= hasPoint(out.bytes, start, out.length) ? Class.Real : Class.Integer;
        hasLongIntegers ||= !(Math.abs(number) <= Number.MAX_SAFE_INTEGER);
        numbers[row] = number;
      } else classes |= Class.Text;
      ends[row] = out.length;
    }
    const mayBeReals = isNumeric && !hasLongIntegers && (classes & ~Class.Real) === Class.Integer;
    if (mayBeReals && ((classes | needs.classes) & Class.Real) !== 0) classes = Class.Real;
    if (classes !== 0) needs.classes = classes;
    if (needs.classes === Class.Real) return this.#reals(numbers, needs);
    if (out.bytes.subarray(0, out.length).includes(0)) return undefined;
    const slot = this.#slot(needs);
    if (slot === undefined || needs.classes === Class.Integer) return slot && `cast(${slot} as integer)`;
    // On text, substr stops at a NUL.
    const text = needs.isPadded ? `substr(cast(${slot} as text), 1)` : `cast(${slot} as text)`;
    if (needs.classes === Class.Blob) return `unhex(${text})`;
    return needs.classes === Class.Text || classes === 0 ? text : undefined;
  }

  /**
   * SQLite may misread the last digit of a real's text, so each is worked out from integers, which take its place in
   * `numbers`. These are plain loops because a callback would make an object of each double.
   */
  #reals(numbers: Float64Array, needs: Needs): string | undefined {
    for (let row = 0; row < numbers.length; row++) {
      const number = numbers[row]!;
      if (!Number.isFinite(number) || Object.is(number, -0)) return undefined;
      needs.hasLongReals ||= Math.abs(number) >= 1e9 || Math.round(number * 1e6) / 1e6 !== number;
    }
    if (!needs.hasLongReals) {
      for (let row = 0; row < numbers.length; row++) numbers[row] = Math.round(numbers[row]! * 1e6);
      const millionths = this.#integers(numbers, needs);
      return millionths && `${millionths} / 1e6`;
    }
    const exponents = new Float64Array(numbers.length);
    for (let row = 0; row < numbers.length; row++) {
      const number = numbers[row]!;
      if (number === 0) continue;
      DOUBLE.setFloat64(0, number);
      exponents[row] = ((DOUBLE.getUint16(0) >> 4) & 0x7ff) - 1075;
      if (exponents[row]! < LEAST_EXPONENT) return undefined;
      numbers[row] =
        Math.sign(number) * (((DOUBLE.getUint32(0) & 0xfffff) | 0x100000) * 2 ** 32 + DOUBLE.getUint32(4));
    }
    const [significand, exponent] = [this.#integers(numbers, needs), this.#integers(exponents, needs)];
    return significand && exponent && `${significand} * power(2.0, ${exponent})`;
  }

  /** In place of the column's cells that are not null. */
  #integers(numbers: Float64Array, needs: Needs): string | undefined {
    const cells = this.#cells;
    cells.reset(numbers.length);
    for (let row = 0; row < numbers.length; row++)
      if (cells.ends[row]! >= 0) cells.integer(row, numbers[row]!);
    const slot = this.#slot(needs);
    return slot && `cast(${slot} as integer)`;
  }

  /** Binds the cells, padded with NULs, and gives the SQL for a row's. */
  #slot(needs: Needs): string | undefined {
    const { out, ends } = this.#cells;
    let width = 1;
    for (let row = 0, start = 0; row < ends.length; row++) {
      if (ends[row]! < 0) continue;
      width = Math.max(width, ends[row]! - start);
      start = ends[row]!;
    }
    this.#bytes += width * ends.length;
    if (this.#bytes > MOST_BYTES) return undefined;
    const slots = Buffer.alloc(width * ends.length + 4);
    const words = new DataView(slots.buffer, slots.byteOffset, slots.length);
    for (let row = 0, start = 0; row < ends.length; row++) {
      const [end, to] = [ends[row]!, row * width];
      if (end < 0) {
        slots.fill(NULL_BYTE, to, to + width);
        continue;
      }
      const length = end - start;
      for (let at = 0; at < length; at += 4)
        words.setInt32(to + at, out.words.getInt32(start + at, true), true);
      words.setInt32(to + length, 0);
      if (length < width) needs.isPadded = true;
      start = end;
    }
    const bind = (value: Stored): string => `?${this.#bound.push(value)}`;
    const size = bind(BigInt(width));
    const slot = `substr(${bind(slots)}, key * ${size} + 1, ${size})`;
    return needs.hasNulls ? `nullif(${slot}, ${bind(Buffer.alloc(width, NULL_BYTE))})` : slot;
  }
}

function hasPoint(bytes: Buffer, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if (bytes[at] === Ascii.Dot) return true;
  return false;
}
