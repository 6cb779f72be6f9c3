// A workbook's XML, read in place: a sheet has millions of tags, and a parser that makes strings of them takes
// several times as long. It knows no DTD, so no entity can name a file or expand.

import { Ascii } from '@faucet/core';

const [LESS_THAN, GREATER_THAN, EQUALS, BANG, QUESTION] = Buffer.from('<>=!?');
const ENTITIES: Readonly<Record<string, string>> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };
const MARKUP = /<!\[CDATA\[(.*?)\]\]>|<!--.*?-->|&#x([\da-fA-F]+);|&#(\d+);|&(\w+);|\r\n?/gs;

/** Steps from tag to tag. Names are compared without their prefixes. */
export class XmlTags {
  isClosing = false;
  /** It has no content: `<c/>`. */
  isEmpty = false;
  /** The offset of the tag's `<`, and the one after its `>`. */
  start = 0;
  end = 0;
  #nameStart = 0;
  #nameEnd = 0;
  /** For each attribute: where its name starts and ends, and where its value does. */
  readonly #attributes: number[] = [];
  #attributesLength = 0;

  constructor(readonly bytes: Buffer) {}

  /** False at the end of the bytes, and before a tag that they cut short. */
  next(): boolean {
    const { bytes } = this;
    const { length } = bytes;
    let at = this.end;
    for (; ; at++) {
      while (at < length && bytes[at] !== LESS_THAN) at++;
      if (at >= length) return false;
      if (bytes[at + 1] !== BANG && bytes[at + 1] !== QUESTION) break;
      const third = bytes[at + 2];
      at = bytes.indexOf(third === Ascii.OpenBracket ? ']]>' : third === Ascii.Minus ? '-->' : '>', at);
      if (at < 0) return false;
    }
    this.start = at++;
    this.isClosing = bytes[at] === Ascii.Slash;
    if (this.isClosing) at++;
    let nameStart = at;
    for (let byte = bytes[at]!; byte > Ascii.Slash && byte !== GREATER_THAN; byte = bytes[++at]!)
      if (byte === Ascii.Colon) nameStart = at + 1;
    this.#nameStart = nameStart;
    this.#nameEnd = at;

    const attributes = this.#attributes;
    let count = 0;
    for (let byte = bytes[at]!; at < length && byte !== GREATER_THAN; byte = bytes[++at]!) {
      if (byte <= Ascii.Space || byte === Ascii.Colon) {
        nameStart = at + 1;
      } else if (byte === EQUALS) {
        attributes[count++] = nameStart;
        attributes[count++] = at++;
        while (bytes[at]! <= Ascii.Space) at++;
        const quote = bytes[at++];
        attributes[count++] = at;
        while (at < length && bytes[at] !== quote) at++;
        attributes[count++] = at;
      }
    }
    if (at >= length) return false;
    this.#attributesLength = count;
    this.isEmpty = bytes[at - 1] === Ascii.Slash;
    this.end = at + 1;
    return true;
  }

  /** The name's byte if it has only one, as the commonest do; else 0. */
  get letter(): number {
    return this.#nameEnd - this.#nameStart === 1 ? this.bytes[this.#nameStart]! : 0;
  }

  is(name: string): boolean {
    return this.#spells(name, this.#nameStart, this.#nameEnd);
  }

  opens(name: string): boolean {
    return !this.isClosing && this.is(name);
  }

  /** Where an attribute's value starts, or -1. It ends at a quote. */
  valueAt(name: string): number {
    const index = this.#indexOf(name);
    return index < 0 ? -1 : this.#attributes[index + 2]!;
  }

  attribute(name: string): string | undefined {
    const index = this.#indexOf(name);
    return index < 0
      ? undefined
      : xmlText(this.bytes, this.#attributes[index + 2]!, this.#attributes[index + 3]!);
  }

  #indexOf(name: string): number {
    const attributes = this.#attributes;
    for (let index = 0; index < this.#attributesLength; index += 4)
      if (this.#spells(name, attributes[index]!, attributes[index + 1]!)) return index;
    return -1;
  }

  #spells(name: string, start: number, end: number): boolean {
    if (end - start !== name.length) return false;
    for (let index = 0; index < name.length; index++)
      if (this.bytes[start + index] !== name.charCodeAt(index)) return false;
    return true;
  }
}

/** The text between two tags. A workbook spells the characters that XML forbids as `_x000D_`. */
export function xmlText(bytes: Buffer, start: number, end: number): string {
  return bytes
    .toString('utf8', start, end)
    .replace(MARKUP, (all, data?: string, hex?: string, decimal?: string, entity?: string) => {
      if (hex !== undefined || decimal !== undefined)
        return String.fromCodePoint(Number(decimal ?? `0x${hex}`));
      if (entity !== undefined) return Object.hasOwn(ENTITIES, entity) ? ENTITIES[entity]! : all;
      return data ?? (all[0] === '\r' ? '\n' : '');
    })
    .replace(/_x([\da-fA-F]{4})_/g, (_, hex: string) => String.fromCharCode(Number(`0x${hex}`)));
}

/** The whole number whose digits start here. */
export function integerAt(bytes: Buffer, start: number): number {
  let number = 0;
  for (let at = start; bytes[at]! >= Ascii.Zero && bytes[at]! <= Ascii.Nine; at++)
    number = 10 * number + bytes[at]! - Ascii.Zero;
  return number;
}
