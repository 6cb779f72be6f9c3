import {
  ABSENT,
  Ascii,
  type Chunk,
  type FieldType,
  isShortestDouble,
  Numeral,
  type TypeKind,
} from '@faucet/core';
import { fitsInt64, SAFE_DIGITS } from '@faucet/core/fit/number-fit.ts';
import { afterDigits } from '../bytes/digits.ts';
import { bareBounds, isAmong, type UntypedCells } from '../bytes/untyped-cells.ts';
import { Kernels } from '../kernels/instance.ts';
import { BOUNDS_AT, MOST_TEXT_BYTES, Seen } from '../kernels/layout.ts';
import { type MomentKind, momentKindOf } from './moments.ts';

const STRINGS = Seen.Date | Seen.Timestamp | Seen.Timestamptz | Seen.Text;
const KINDS = new Map<number, TypeKind>([
  [Seen.Boolean, 'boolean'],
  [Seen.Date, 'date'],
  [Seen.Timestamp, 'timestamp'],
  [Seen.Date | Seen.Timestamp, 'timestamp'],
  [Seen.Timestamptz, 'timestamptz'],
]);
const BOOLEANS = ['true', 'false', 'TRUE', 'FALSE', 'True', 'False'].map((word) => Buffer.from(word));
/** The widest decimal that warehouses and file formats all hold. */
const MOST_DIGITS = 38;
const MOST_SCALE = 30;
/** More digits after the point than money or measurements have. */
const COMPUTED_SCALE = 10;
const INT64_DIGITS = 19;

/** A profile as plain data, which one thread can give another. */
export type ProfileFacts = Readonly<
  Record<'seen' | 'whole' | 'scale', number> &
    Record<'isJson' | 'isInt64' | 'isDouble' | 'hasPoint' | 'hasBareExponent', boolean>
>;

/** What the cells of one column have in common, over all files. */
export class ColumnProfile {
  #seen = 0;
  /** Whether every cell came from JSON, whose values stay as they are when they share no type. */
  #isJson: boolean;
  #isFromSheet = false;
  #whole = 0;
  #scale = 0;
  #isInt64 = true;
  /** Whether a double gives back each number. */
  #isDouble = true;
  #hasPoint = false;
  /** As in `1e5`, which is a code unless other cells show that the column has measurements. */
  #hasBareExponent = false;

  constructor(declared: FieldType) {
    this.#isJson = declared.kind === 'any';
  }

  get isEmpty(): boolean {
    return this.#seen === 0;
  }

  get facts(): ProfileFacts {
    return {
      seen: this.#seen,
      whole: this.#whole,
      scale: this.#scale,
      isJson: this.#isJson,
      isInt64: this.#isInt64,
      isDouble: this.#isDouble,
      hasPoint: this.#hasPoint,
      hasBareExponent: this.#hasBareExponent,
    };
  }

  /** Takes in what another profile saw of a text file. */
  merge(other: ProfileFacts): void {
    this.#seen |= other.seen;
    this.#whole = Math.max(this.#whole, other.whole);
    this.#scale = Math.max(this.#scale, other.scale);
    this.#isJson &&= other.isJson;
    this.#isInt64 &&= other.isInt64;
    this.#isDouble &&= other.isDouble;
    this.#hasPoint ||= other.hasPoint;
    this.#hasBareExponent ||= other.hasBareExponent;
  }

  add(cells: UntypedCells): void {
    const { format } = cells.encoding.syntax;
    this.#isJson &&= format === 'json';
    this.#isFromSheet ||= format === 'sheet';
    if (this.#seen & Seen.Text && !this.#isJson) return;
    if (format === 'csv' && this.#knowsAll(cells)) return;
    const { bounds } = cells;
    const { bytes } = cells.chunk;
    const bare = bareBounds(cells);
    const isCsv = format === 'csv';
    let seen = this.#seen;
    for (let at = 0; at < bare.length; at += 2) {
      const start = bare[at]!;
      const end = bare[at + 1]!;
      if (start === ABSENT) continue;
      const isString = !isCsv && start === bounds[at]! + 1 && end === bounds[at + 1]! - 1;
      const moment = isCsv || isString ? momentKindOf(bytes, start, end) : undefined;
      if (moment !== undefined) seen |= seenAs(moment);
      else if (start === end) seen |= isString && format === 'json' ? Seen.Text : 0;
      else if (isString) seen |= Seen.Text;
      else if (this.#addNumber(cells.chunk, start, end, isCsv)) seen |= Seen.Number;
      else if (isAmong(BOOLEANS, bytes, start, end)) seen |= Seen.Boolean;
      else seen |= isCsv ? Seen.Text : Seen.Nested;
      if (isCsv && seen & Seen.Text) break;
    }
    this.#seen = seen;
  }

  get type(): FieldType {
    const kind = KINDS.get(this.#seen);
    const shared = this.#seen === Seen.Number ? this.#numberType() : kind && { kind };
    const otherwise = !this.#isJson ? 'text' : this.#seen & ~STRINGS ? 'json' : 'any';
    return { ...(shared ?? { kind: otherwise }), isInferred: true };
  }

  /** True only if no cell would change the profile. */
  #knowsAll(cells: UntypedCells): boolean {
    const { chunk, bounds, encoding } = cells;
    const count = bounds.length / 2;
    const kernels = Kernels.forBatch(count);
    if (kernels === undefined || chunk.bytes.length > MOST_TEXT_BYTES) return false;
    const { quote, nulls } = encoding.syntax;
    const isBare = quote !== Ascii.Quote || nulls.some(({ length }) => length > 0);
    kernels.load(chunk);
    kernels.ints.set(isBare ? bareBounds(cells) : bounds, BOUNDS_AT / 4);
    const scale = this.#hasPoint ? this.#scale : 0;
    return kernels.call.areKnownCells(count, !isBare, this.#seen, this.#whole, scale) !== 0;
  }

  #numberType(): FieldType | undefined {
    if (this.#isInt64) return { kind: 'integer' };
    if (this.#hasBareExponent && !this.#hasPoint) return undefined;
    const scale = this.#scale;
    const digits = this.#whole + scale;
    // Room is left for the larger numbers of later files.
    if (digits <= SAFE_DIGITS) return { kind: 'decimal', precision: SAFE_DIGITS, scale };
    const isComputed = this.#isFromSheet || scale >= COMPUTED_SCALE || digits > MOST_DIGITS;
    if (this.#isDouble && isComputed) return { kind: 'float' };
    const fits = digits <= MOST_DIGITS && scale <= MOST_SCALE;
    return fits ? { kind: 'decimal', precision: MOST_DIGITS, scale } : undefined;
  }

  /** Takes only JSON's spelling, so that no sign, zero or separator is lost. */
  #addNumber({ bytes, words }: Chunk, start: number, end: number, mayBeCode: boolean): boolean {
    const first = bytes[start] === Ascii.Minus ? start + 1 : start;
    const point = afterDigits(words, first, end);
    const whole = point - first;
    if (whole === 0 || (whole > 1 && bytes[first] === Ascii.Zero)) return false;
    if (point === end) {
      if (first > start && bytes[first] === Ascii.Zero) {
        if (mayBeCode) return false;
        this.#isInt64 = false;
      }
      if (whole > this.#whole) this.#whole = whole;
      if (whole > SAFE_DIGITS) this.#isDouble = false;
      if (whole >= INT64_DIGITS) this.#isInt64 &&= fitsInt64(numeralIn(bytes, start, end)!);
      return true;
    }
    const hasPoint = bytes[point] === Ascii.Dot;
    const after = hasPoint ? afterDigits(words, point + 1, end) : point;
    if (after === end && after > point + 1) {
      this.#addDigits(whole, end - point - 1);
      if (end - first - 1 > SAFE_DIGITS) this.#isDouble &&= isShortestDouble(numeralIn(bytes, start, end)!);
    } else {
      const hasExponent = bytes[after] === Ascii.LowerE || bytes[after] === Ascii.UpperE;
      const number = hasExponent ? numeralIn(bytes, start, end) : undefined;
      if (number === undefined) return false;
      const { digits, exponent } = number.toScientific();
      this.#addDigits(exponent, digits.length - exponent);
      this.#isDouble &&= isShortestDouble(number);
      this.#hasBareExponent ||= mayBeCode && !hasPoint;
    }
    this.#hasPoint ||= hasPoint;
    return true;
  }

  #addDigits(whole: number, scale: number): void {
    this.#isInt64 = false;
    if (whole > this.#whole) this.#whole = whole;
    if (scale > this.#scale) this.#scale = scale;
  }
}

function seenAs(moment: MomentKind): Seen {
  return moment === 'date' ? Seen.Date : moment === 'timestamp' ? Seen.Timestamp : Seen.Timestamptz;
}

function numeralIn(bytes: Buffer, start: number, end: number): Numeral | undefined {
  return Numeral.parse(bytes.toString('latin1', start, end));
}
