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
    if (type === 'BOOLEAN') this.#addNumbers(values, 1, (at) => view.getUint8(at));
    else if (type === 'FLOAT') this.#addNumbers(values, 4, (at) => view.getFloat32(at, true));
    else if (type === 'DOUBLE') this.#addNumbers(values, 8, (at) => view.getFloat64(at, true));
    else if (type === 'INT32')
      this.#addNumbers(values, 4, (at) => (isUnsigned ? view.getUint32(at, true) : view.getInt32(at, true)));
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

  #addNumbers(values: Buffer, width: number, read: (at: number) => number): void {
    let least = (this.#least ?? read(0)) as number;
    let greatest = (this.#greatest ?? least) as number;
    for (let at = 0; at < values.length; at += width) {
      const number = read(at);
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
    const lead = type_length === undefined ? 4 : 0;
    const lengthAt = (at: number): number => type_length ?? view.getUint32(at, true);
    let [least, greatest] = [0, 0];
    let [leastLength, greatestLength] = [lengthAt(0), lengthAt(0)];
    for (let at = 0, end = values.length; at < end; ) {
      const length = lengthAt(at);
      if (sortsBefore(view, at + lead, length, least + lead, leastLength)) {
        least = at;
        leastLength = length;
      } else if (sortsBefore(view, greatest + lead, greatestLength, at + lead, length)) {
        greatest = at;
        greatestLength = length;
      }
      at += lead + length;
    }
    this.#isKnowable = Math.max(leastLength, greatestLength) <= LONGEST_BOUND;
    if (!this.#isKnowable) return;
    for (const at of [least, greatest])
      this.#widen(Buffer.from(values.subarray(at + lead, at + lead + lengthAt(at))));
  }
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
