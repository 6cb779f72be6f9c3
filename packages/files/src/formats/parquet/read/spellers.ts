// Stored numbers and times, spelt straight into bytes as their values would be.

import { Ascii, type ByteWriter } from '@faucet/core';
import { Kernels } from '../../../kernels/instance.ts';
import { BOUNDS_AT, LINES_AT, OUT_AT, Spelt } from '../../../kernels/layout.ts';
import type { TimeDigits } from '../column-type.ts';
import { ByteValues, type StoredValues } from './pages.ts';

export interface Spelling {
  readonly kind: Spelt | 'uuid';
  /** After the point. */
  readonly digits?: number;
  readonly isUnsigned?: boolean;
}

/** The values at `indexes`, or without those, the ones from `first` on. */
export interface ChosenValues {
  readonly stored: StoredValues;
  readonly count: number;
  readonly first: number;
  readonly indexes: Uint32Array | undefined;
}

const MOST_SCALE = 38;
/** With a low half of 0, the high half of the least 64-bit integer, which the kernel leaves unspelt. */
const UNFIT = -(2 ** 31);
const FIRST_SLOT = LINES_AT / 4;
const UUID_LENGTH = 36;
const UUID_BYTES = 16;
const HEX_PAIRS = Uint16Array.from({ length: 256 }, (_, byte) =>
  Buffer.from(Buffer.of(byte).toString('hex')).readUInt16LE(),
);

export const booleanSpelling: Spelling = { kind: Spelt.Boolean };
export const uuidSpelling: Spelling = { kind: 'uuid' };
export const floatSpelling: Spelling = { kind: Spelt.Float };
export const doubleSpelling: Spelling = { kind: Spelt.Double };
export const dateSpelling: Spelling = { kind: Spelt.Date };

/** For integers, whose scale is 0, and decimals. */
export function numberSpelling(scale: number, isSigned: boolean): Spelling {
  return { kind: Spelt.Number, digits: scale, isUnsigned: !isSigned };
}

export function timestampSpelling(digits: TimeDigits, hasZone: boolean): Spelling {
  return { kind: hasZone ? Spelt.Timestamptz : Spelt.Timestamp, digits };
}

/** Writes the values and sets their bounds, which must be empty. Those of a rare one, such as the year 10000, stay so. */
export function spell(values: ChosenValues, spelling: Spelling, out: ByteWriter, bounds: Int32Array): void {
  const { kind, digits = 0 } = spelling;
  if (kind === 'uuid') spellUuids(values, out, bounds);
  if (kind === 'uuid' || digits < 0 || digits > MOST_SCALE) return;
  const { bytes, ints, call } = Kernels.get();
  loadIntegers(values, spelling, ints);
  const end = call.spellIntegers(values.count, kind, digits, out.length);
  out.reserve(end - OUT_AT);
  out.length += bytes.copy(out.bytes, out.length, OUT_AT, end);
  bounds.set(ints.subarray(BOUNDS_AT / 4, BOUNDS_AT / 4 + 2 * values.count));
}

function spellUuids(
  { stored, count, first, indexes }: ChosenValues,
  out: ByteWriter,
  bounds: Int32Array,
): void {
  if (!(stored instanceof ByteValues)) return;
  out.reserve(count * UUID_LENGTH);
  const { words } = out;
  const source = stored.words;
  for (let at = 0; at < count; at++) {
    const index = indexes === undefined ? first + at : indexes[at]!;
    const start = stored.start(index);
    if (stored.end(index) - start !== UUID_BYTES) continue;
    const to = out.length;
    for (let dash = 8; dash < 24; dash += 5) words.setUint8(to + dash, Ascii.Minus);
    for (let byte = 0, place = to; byte < UUID_BYTES; byte += 2, place += byte >= 4 && byte <= 10 ? 5 : 4) {
      const pair = source.getUint16(start + byte);
      words.setInt32(place, HEX_PAIRS[pair >> 8]! | (HEX_PAIRS[pair & 255]! << 16), true);
    }
    out.length += UUID_LENGTH;
    bounds[2 * at] = to;
    bounds[2 * at + 1] = out.length;
  }
}

/** Puts each value in the kernel's memory as its low and then its high half. */
function loadIntegers(values: ChosenValues, { kind, isUnsigned }: Spelling, slots: Int32Array): void {
  const { stored, count, first, indexes } = values;
  const isTimestamp = kind === Spelt.Timestamp || kind === Spelt.Timestamptz;
  if (
    (stored instanceof BigInt64Array && kind !== Spelt.Date) ||
    (stored instanceof Float64Array && kind === Spelt.Double)
  ) {
    const halves = new Int32Array(stored.buffer, stored.byteOffset, 2 * stored.length);
    if (indexes === undefined && !isUnsigned) {
      slots.set(halves.subarray(2 * first, 2 * (first + count)), FIRST_SLOT);
      return;
    }
    for (let at = 0; at < count; at++) {
      const index = indexes === undefined ? first + at : indexes[at]!;
      const isUnfit = isUnsigned && halves[2 * index + 1]! < 0;
      slots[FIRST_SLOT + 2 * at] = isUnfit ? 0 : halves[2 * index]!;
      slots[FIRST_SLOT + 2 * at + 1] = isUnfit ? UNFIT : halves[2 * index + 1]!;
    }
  } else if (
    (stored instanceof Int32Array && !isTimestamp) ||
    (stored instanceof Float32Array && kind === Spelt.Float) ||
    kind === Spelt.Boolean
  ) {
    const numbers =
      stored instanceof Float32Array
        ? new Int32Array(stored.buffer, stored.byteOffset, stored.length)
        : stored;
    for (let at = 0; at < count; at++) {
      const number = Number(
        (numbers as ArrayLike<number>)[indexes === undefined ? first + at : indexes[at]!],
      );
      slots[FIRST_SLOT + 2 * at] = number;
      slots[FIRST_SLOT + 2 * at + 1] = isUnsigned ? 0 : number >> 31;
    }
  } else {
    const decimals = kind === Spelt.Number && stored instanceof ByteValues ? stored : undefined;
    for (let at = 0; at < count; at++) {
      const slot = FIRST_SLOT + 2 * at;
      if (decimals && loadBigEndian(decimals, indexes === undefined ? first + at : indexes[at]!, slots, slot))
        continue;
      slots[slot] = 0;
      slots[slot + 1] = UNFIT;
    }
  }
}

/** A decimal that is stored as bytes. False unless it fits in 64 bits. */
function loadBigEndian(stored: ByteValues, index: number, slots: Int32Array, slot: number): boolean {
  const { words } = stored;
  const start = stored.start(index);
  const end = stored.end(index);
  if (start === end) return false;
  const sign = words.getInt8(start) >> 7;
  let high = sign;
  let low = sign;
  for (let at = start; at < end; at++) {
    if (high >> 23 !== sign) return false;
    high = (high << 8) | (low >>> 24);
    low = (low << 8) | words.getUint8(at);
  }
  slots[slot] = low;
  slots[slot + 1] = high;
  return true;
}
