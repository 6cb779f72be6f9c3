// The rows of the binary protocol, spelt as JSON straight from their packets.

import { Ascii, Chunk, isDigit, WORD_SLACK } from '@faucet/core';
import {
  type Arrived,
  type ResultRows,
  writeDigits,
  writeMillionths,
} from '@faucet/tables/sql/bulk/result-rows.ts';
import type { ResultColumn } from '@faucet/tables/sql/engine.ts';
import mysql, { type FieldPacket } from 'mysql2';
import { isCalendarDay } from '../types/times.ts';
import { isUnsigned, utf8Text } from './results.ts';

const { Types } = mysql;
/** Of a number or a time, with its quotes. */
const LONGEST_SPELLING = 40;
/** A row's null bits start after two that are unused. */
const FIRST_NULL_BIT = 2;
/** From this first byte on, a length is in the next 2, 3 or 8. */
const LONG_LENGTH = 0xfc;
const MOST_SAFE_HIGH_WORD = 2 ** 21 - 1;

enum Form {
  Integer,
  Float,
  Date,
  Time,
  Decimal,
  Text,
  Document,
  Bytes,
}

const FIXED_SIZES = new Map([
  [Types.TINY, 1],
  [Types.SHORT, 2],
  [Types.YEAR, 2],
  [Types.INT24, 4],
  [Types.LONG, 4],
  [Types.LONGLONG, 8],
  [Types.FLOAT, 4],
  [Types.DOUBLE, 8],
]);

interface Layout {
  readonly form: Form;
  /** 0 where each cell starts with its length. */
  readonly size: number;
  readonly isUnsigned: boolean;
  readonly hasTime: boolean;
  readonly hasZone: boolean;
}

function formOf({ columnType }: FieldPacket, { field: { type } }: ResultColumn): Form {
  if (columnType === Types.FLOAT || columnType === Types.DOUBLE) return Form.Float;
  if (FIXED_SIZES.has(columnType!)) return Form.Integer;
  if ([Types.DATE, Types.NEWDATE, Types.DATETIME, Types.TIMESTAMP].includes(columnType!)) return Form.Date;
  if (columnType === Types.TIME) return Form.Time;
  if (columnType === Types.BIT || type.kind === 'bytes') return Form.Bytes;
  return type.kind === 'decimal' ? Form.Decimal : type.kind === 'json' ? Form.Document : Form.Text;
}

/** Writes three numbers with a mark between them. The last two have two digits. */
function writeTriple(
  target: Buffer,
  to: number,
  first: number,
  second: number,
  third: number,
  mark: Ascii,
  least: number,
): number {
  let at = writeDigits(target, to, first, least);
  target[at] = mark;
  at = writeDigits(target, at + 1, second, 2);
  target[at] = mark;
  return writeDigits(target, at + 1, third, 2);
}

export class RowPackets {
  readonly #layouts: readonly Layout[];
  /** Many packets lie in one buffer. */
  #arrived: Arrived = new Chunk([]);

  constructor(
    fields: readonly FieldPacket[],
    columns: readonly ResultColumn[],
    private readonly rows: ResultRows,
  ) {
    this.#layouts = fields.map((field, index) => ({
      form: formOf(field, columns[index]!),
      size: FIXED_SIZES.get(field.columnType!) ?? 0,
      isUnsigned: isUnsigned(field),
      hasTime: columns[index]!.field.type.kind !== 'date',
      hasZone: columns[index]!.field.type.kind === 'timestamptz',
    }));
    rows.begin(columns);
  }

  take(bytes: Buffer, start: number, end: number): void {
    if (end + WORD_SLACK > bytes.length) {
      this.#row(new Chunk([bytes.subarray(start, end)]), 0);
      return;
    }
    if (this.#arrived.bytes !== bytes)
      this.#arrived = { bytes, words: new DataView(bytes.buffer, bytes.byteOffset, bytes.length) };
    this.#row(this.#arrived, start);
  }

  #row(arrived: Arrived, start: number): void {
    const { bytes } = arrived;
    const layouts = this.#layouts;
    const nulls = start + 1;
    let at = nulls + ((layouts.length + FIRST_NULL_BIT + 7) >> 3);
    for (let column = 0; column < layouts.length; column++) {
      const bit = column + FIRST_NULL_BIT;
      if (bytes[nulls + (bit >> 3)]! & (1 << (bit & 7))) {
        this.rows.null();
        continue;
      }
      const layout = layouts[column]!;
      let size = layout.size || bytes[at++]!;
      if (size >= LONG_LENGTH) {
        const count = [2, 3, 8][size - LONG_LENGTH]!;
        size = bytes.readUIntLE(at, Math.min(count, 6));
        at += count;
      }
      this.#cell(layout, arrived, at, at + size);
      at += size;
    }
  }

  #cell(layout: Layout, arrived: Arrived, start: number, end: number): void {
    const { rows } = this;
    const { form } = layout;
    const { bytes, words } = arrived;
    if (form === Form.Integer) this.#integer(layout, words, start);
    else if (form === Form.Date) this.#date(layout, arrived, start, end - start);
    else if (form === Form.Time) this.#time(arrived, start, end - start);
    else if (form === Form.Float && layout.size === 8) rows.double(words.getFloat64(start, true));
    else if (form === Form.Float) rows.byValue(words.getFloat32(start, true));
    // ZEROFILL pads a decimal.
    else if (
      form === Form.Decimal &&
      !(bytes[start] === Ascii.Zero && end - start > 1 && isDigit(bytes[start + 1]!))
    )
      rows.number(arrived, start, end);
    else {
      rows.count(end - start);
      if (form === Form.Text && rows.text(arrived, start, end)) return;
      if (form === Form.Document && rows.document(arrived, start, end)) return;
      rows.byValue(form === Form.Bytes ? bytes.subarray(start, end) : utf8Text(bytes, start, end));
    }
  }

  #integer({ size, isUnsigned }: Layout, words: DataView, start: number): void {
    const { rows } = this;
    const { out } = rows;
    let number: number;
    if (size === 8) {
      const high = isUnsigned ? words.getUint32(start + 4, true) : words.getInt32(start + 4, true);
      if (Math.abs(high) > MOST_SAFE_HIGH_WORD) {
        rows.spelt(String(isUnsigned ? words.getBigUint64(start, true) : words.getBigInt64(start, true)));
        return;
      }
      number = high * 2 ** 32 + words.getUint32(start, true);
    } else {
      const unused = 32 - 8 * size;
      const shifted = words.getInt32(start, true) << unused;
      number = isUnsigned ? shifted >>> unused : shifted >> unused;
    }
    out.reserve(LONGEST_SPELLING);
    if (number < 0) out.byte(Ascii.Minus);
    rows.endCell(writeDigits(out.bytes, out.length, Math.abs(number)));
  }

  /** The parts that are zero at its end are left out of a cell. */
  #date({ hasTime, hasZone }: Layout, { bytes, words }: Arrived, start: number, size: number): void {
    const { out } = this.rows;
    const year = size === 0 ? 0 : words.getUint16(start, true);
    const month = size === 0 ? 0 : bytes[start + 2]!;
    const day = size === 0 ? 0 : bytes[start + 3]!;
    out.reserve(LONGEST_SPELLING);
    const { bytes: target, length: first } = out;
    let to = writeTriple(target, first + 1, year, month, day, Ascii.Minus, 4);
    if (hasTime) {
      const clock = size > 4 ? words.getInt32(start + 4, true) : 0;
      target[to] = Ascii.UpperT;
      to = writeTriple(
        target,
        to + 1,
        clock & 0xff,
        (clock >> 8) & 0xff,
        (clock >> 16) & 0xff,
        Ascii.Colon,
        2,
      );
      if (size > 7) to = writeMillionths(target, to, words.getUint32(start + 7, true));
    }
    if (!isCalendarDay(year, month, day)) {
      this.rows.byValue(target.toString('latin1', first + 1, to));
      return;
    }
    if (hasZone) target[to++] = Ascii.UpperZ;
    target[first] = target[to] = Ascii.Quote;
    this.rows.endCell(to + 1);
  }

  #time({ bytes, words }: Arrived, start: number, size: number): void {
    const { out } = this.rows;
    out.reserve(LONGEST_SPELLING);
    out.byte(Ascii.Quote);
    if (size > 0 && bytes[start] !== 0) out.byte(Ascii.Minus);
    const clock = size > 0 ? words.getInt32(start + 5, true) : 0;
    const hours = size > 0 ? 24 * words.getUint32(start + 1, true) + (clock & 0xff) : 0;
    let to = writeTriple(
      out.bytes,
      out.length,
      hours,
      (clock >> 8) & 0xff,
      (clock >> 16) & 0xff,
      Ascii.Colon,
      2,
    );
    if (size > 8) to = writeMillionths(out.bytes, to, words.getUint32(start + 8, true));
    out.bytes[to] = Ascii.Quote;
    this.rows.endCell(to + 1);
  }
}
