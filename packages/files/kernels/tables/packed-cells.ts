// Spells as JSON the cells that SQLite has packed. The SQLite connector's packed-rows.ts says how they are packed.

import { BOUNDS_AT, CHUNK_AT, COLUMNS_AT, OUT_AT, PackedTag, Takes } from '../../src/kernels/layout';
import { FALSE_WORD, MINUS, NULL_WORD, TRUE_WORD, ZERO } from '../bytes';
import { BY_VALUE, copyString } from '../json-cells';
import { putFloat } from '../spellings';
import { copyPlainJson } from './plain-json';

const FRACTION_UNIT: f64 = 1 / f64(u64(1) << 62);

/** The next packed byte. */
let next = 0;

/** Leaves `next` at the byte after it. */
function readInteger(): i64 {
  const isNegative = load<u8>(next) === MINUS;
  let at = next + i32(isNegative);
  let number: i64 = 0;
  for (; u32(load<u8>(at) - ZERO) < 10; at++) number = 10 * number + i64(load<u8>(at) - ZERO);
  next = at;
  return isNegative ? -number : number;
}

function spellCell(to: i32, takes: i32): i32 {
  const start = next;
  const number = readInteger();
  const length = next - start;
  const tag = i32(load<u8>(next++));
  if (length === 0) {
    store<u32>(to, NULL_WORD);
    // An infinity starts with a letter.
    return tag === PackedTag.Null || tag === PackedTag.Integer || tag === PackedTag.Text ? to + 4 : BY_VALUE;
  }
  if (tag === PackedTag.Text) {
    const text = next;
    next += i32(number);
    if ((takes & Takes.Text) !== 0) return copyString(to, text, next, false);
    return (takes & Takes.Documents) !== 0 ? copyPlainJson(to, text, next) : BY_VALUE;
  }
  if (tag === PackedTag.Integer && (takes & Takes.Integers) !== 0) {
    v128.store(to, v128.load(start));
    store<u32>(to, load<u32>(start, 16), 16);
    return to + length;
  }
  if (tag === PackedTag.Integer && (takes & Takes.Booleans) !== 0 && u64(number) < 2) {
    store<u64>(to, select<u64>(FALSE_WORD, TRUE_WORD, number === 0));
    return to + 5 - i32(number);
  }
  if (tag !== PackedTag.Whole || (takes & Takes.Reals) === 0) return BY_VALUE;
  const real = f64(number) + f64(readInteger()) * FRACTION_UNIT;
  next++;
  const end = putFloat(to, reinterpret<i64>(real), false);
  return end === to ? BY_VALUE : end;
}

/**
 * Spells the chunk's cells from `start` on, up to one that goes by value, and gives how many. `Takes` for each column
 * are at COLUMNS_AT. At BOUNDS_AT it puts where it stopped, and then where the JSON of each cell ends.
 */
export function spellPackedCells(
  start: i32,
  end: i32,
  firstColumn: i32,
  width: i32,
  mostCells: i32,
  mostBytes: i32,
): i32 {
  let count = 0;
  let column = firstColumn;
  let to = OUT_AT;
  let stop = CHUNK_AT + start;
  next = stop;
  while (count < mostCells && stop < CHUNK_AT + end && to - OUT_AT < mostBytes) {
    to = spellCell(to, load<u8>(COLUMNS_AT + column));
    if (to === BY_VALUE) break;
    store<i32>(BOUNDS_AT + 4 * ++count, to - OUT_AT);
    stop = next;
    column = column + 1 === width ? 0 : column + 1;
  }
  store<i32>(BOUNDS_AT, stop - CHUNK_AT);
  return count;
}
