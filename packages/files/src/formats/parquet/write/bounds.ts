import type { Statistics } from 'hyparquet';
import type { Layout } from './elements.ts';

type Bound = number | bigint | Uint8Array;

/** Plain data. Undefined if they cannot be known. */
export type FoundBounds = { readonly least?: Bound; readonly greatest?: Bound } | undefined;

/** The footer stays in memory, so a column with a longer bound than this gets none. */
const LONGEST_BOUND = 256;
const TOP_BIT = 1 << 31;

/** The least and the greatest value of a column chunk, by which readers skip row groups. */
export class Bounds {
  #least: Bound | undefined;
  #greatest: Bound | undefined;
  #isKnowable: boolean;

  constructor(private readonly layout: Layout) {
    this.#isKnowable = layout.converted_type !== 'JSON';
  }

  /** Takes in a page's values, as the leaf encoders wrote them. */
  add(values: Buffer): void {
    if (!this.#isKnowable || values.length === 0) return;
    const { type, type_length, converted_type } = this.layout;
    const view = new DataView(values.buffer, values.byteOffset, values.length);
    const isUnsigned = converted_type?.startsWith('UINT');
    const { buffer, byteOffset, length } = values;
    if (type === 'BOOLEAN') this.#addNumbers(new Uint8Array(buffer, byteOffset, length));
    else if (type === 'FLOAT') this.#addNumbers(new Float32Array(buffer, byteOffset, length / 4));
    else if (type === 'DOUBLE') this.#addNumbers(new Float64Array(buffer, byteOffset, length / 8));
    else if (type === 'INT32')
      this.#addNumbers(
        new (isUnsigned ? Uint32Array : Int32Array)(buffer as ArrayBuffer, byteOffset, length / 4),
      );
    else if (type === 'INT64') this.#addLongs(view, isUnsigned === true);
    else if (converted_type === 'DECIMAL') this.#addDecimals(values, view, type_length!);
    else this.#addBytes(values, view);
  }

  get found(): FoundBounds {
    return this.#isKnowable ? { least: this.#least, greatest: this.#greatest } : undefined;
  }

  /** Takes in the bounds of other pages. */
  merge(found: FoundBounds): void {
    this.#isKnowable &&= found !== undefined;
    for (const bound of [found?.least, found?.greatest]) if (bound !== undefined) this.#widen(bound);
  }

  get statistics(): Pick<Statistics, 'min_value' | 'max_value'> {
    if (!this.#isKnowable) return {};
    // The two zeros compare equal, so each bound takes the one that covers both.
    return {
      min_value: this.#least === 0 ? -0 : this.#least,
      max_value: this.#greatest === 0 ? 0 : this.#greatest,
    };
  }

  #addNumbers(numbers: ArrayLike<number>): void {
    let least = (this.#least ?? numbers[0]) as number;
    let greatest = (this.#greatest ?? least) as number;
    for (let at = 0; at < numbers.length; at++) {
      const number = numbers[at]!;
      if (number < least) least = number;
      else if (number > greatest) greatest = number;
      // Readers disagree on where NaN sorts.
      else if (Number.isNaN(number)) this.#isKnowable = false;
    }
    [this.#least, this.#greatest] = [least, greatest];
  }

  /** Compares by halves, since a BigInt for each value would cost more than writing it. */
  #addLongs(view: DataView, isUnsigned: boolean): void {
    const flip = isUnsigned ? TOP_BIT : 0;
    let [least, greatest] = [0, 0];
    for (let at = 8, end = view.byteLength; at < end; at += 8) {
      if (isLess(view, greatest, at, flip)) greatest = at;
      else if (isLess(view, at, least, flip)) least = at;
    }
    for (const at of [least, greatest])
      this.#widen(isUnsigned ? view.getBigUint64(at, true) : view.getBigInt64(at, true));
  }

  /** Of one sign, they sort as their bytes do. */
  #addDecimals(values: Buffer, view: DataView, width: number): void {
    const isBelow = (one: number, other: number): boolean =>
      (view.getInt8(one) ^ view.getInt8(other)) < 0
        ? view.getInt8(one) < 0
        : sortsBefore(view, one, width, other, width);
    let [least, greatest] = [0, 0];
    for (let at = width, end = values.length; at < end; at += width) {
      if (isBelow(greatest, at)) greatest = at;
      else if (isBelow(at, least)) least = at;
    }
    for (const at of [least, greatest])
      this.#widen(BigInt.asIntN(8 * width, BigInt(`0x${values.toString('hex', at, at + width)}`)));
  }

  #widen(bound: Bound): void {
    const isBelow = (one: Bound, other: Bound): boolean =>
      typeof one === 'object' ? Buffer.compare(one, other as Uint8Array) < 0 : one < (other as typeof one);
    if (this.#least === undefined || isBelow(bound, this.#least)) this.#least = bound;
    if (this.#greatest === undefined || isBelow(this.#greatest, bound)) this.#greatest = bound;
  }

  #addBytes(values: Buffer, view: DataView): void {
    const { type_length } = this.layout;
    const found = endsOfBytes(view, type_length ?? 0, new Int32Array(4));
    this.#isKnowable = Math.max(found[1]!, found[3]!) <= LONGEST_BOUND;
    if (!this.#isKnowable) return;
    for (const at of [0, 2])
      this.#widen(Buffer.from(values.subarray(found[at], found[at]! + found[at + 1]!)));
  }
}

/** Puts in `found` the offset and length of the least value, and then of the greatest. A `fixedLength` of 0 is none. */
function endsOfBytes(view: DataView, fixedLength: number, found: Int32Array): Int32Array {
  const lead = fixedLength === 0 ? 4 : 0;
  for (let at = lead, end = view.byteLength + lead; at < end; ) {
    const length = fixedLength === 0 ? view.getInt32(at - lead, true) : fixedLength;
    const isFirst = at === lead;
    if (sortsBefore(view, at, length, found[0]!, found[1]!) || isFirst) {
      found[0] = at;
      found[1] = length;
    }
    if (sortsBefore(view, found[2]!, found[3]!, at, length) || isFirst) {
      found[2] = at;
      found[3] = length;
    }
    at += length + lead;
  }
  return found;
}

/** Of two 64-bit integers. With its top bit flipped, an unsigned half compares as a signed one. */
function isLess(view: DataView, one: number, other: number, flip: number): boolean {
  const high = view.getInt32(one + 4, true) ^ flip;
  const otherHigh = view.getInt32(other + 4, true) ^ flip;
  return high === otherHigh ? view.getUint32(one, true) < view.getUint32(other, true) : high < otherHigh;
}

function sortsBefore(
  view: DataView,
  one: number,
  length: number,
  other: number,
  otherLength: number,
): boolean {
  const shorter = Math.min(length, otherLength);
  let at = 0;
  for (; at + 4 <= shorter; at += 4) {
    const word = view.getUint32(one + at);
    const otherWord = view.getUint32(other + at);
    if (word !== otherWord) return word < otherWord;
  }
  for (; at < shorter; at++) {
    const difference = view.getUint8(one + at) - view.getUint8(other + at);
    if (difference !== 0) return difference < 0;
  }
  return length < otherLength;
}
