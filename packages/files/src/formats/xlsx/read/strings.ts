// A workbook's text, as JSON strings in bytes. Cells stay raw that way, and a million strings take no heap.

import { Ascii, ByteWriter, FaucetError } from '@faucet/core';
import { byteSet } from '../../../bytes/copiers.ts';
import type { ZipEntry } from '../../../zip.ts';
import { stretchesOf } from './parts.ts';
import { type XmlTags, xmlText } from './xml-tags.ts';

const UNDERSCORE = 0x5f;
const LOWER_X = 0x78;
const NEEDS_A_LOOK = byteSet(...Array(Ascii.Space).keys(), ...Buffer.from('&<"\\_'));
const MOST_BYTES = 2 ** 30;

/** Writes XML text as the inside of a JSON string. */
export function writeText(out: ByteWriter, bytes: Buffer, start: number, end: number): void {
  out.reserve(end - start);
  const target = out.bytes;
  let to = out.length;
  for (let at = start; at < end; at++) {
    const byte = bytes[at]!;
    if (NEEDS_A_LOOK[byte] === 1 && (byte !== UNDERSCORE || bytes[at + 1] === LOWER_X)) {
      out.text(JSON.stringify(xmlText(bytes, start, end)).slice(1, -1));
      return;
    }
    target[to++] = byte;
  }
  out.length = to;
}

/** Writes the runs of the `si` or `is` element that the tags are at, as one string. Phonetic guides are left out. */
export function writeRuns(out: ByteWriter, tags: XmlTags, name: string): void {
  out.byte(Ascii.Quote);
  let [isGuide, textStart] = [false, 0];
  for (let isOpen = !tags.isEmpty; isOpen && tags.next(); ) {
    if (tags.letter !== Ascii.LowerT) {
      if (tags.is('rPh')) isGuide = !tags.isClosing && !tags.isEmpty;
      isOpen = !tags.is(name);
    } else if (!tags.isClosing) textStart = tags.end;
    else if (!isGuide) writeText(out, tags.bytes, textStart, tags.start);
  }
  out.byte(Ascii.Quote);
}

export class SharedStrings {
  /** Each string starts where the one before it ends. */
  #ends = new Uint32Array(1024);
  #count = 0;

  private constructor(private readonly text: ByteWriter) {}

  static async read(file: string, part: ZipEntry | undefined): Promise<SharedStrings> {
    if (part !== undefined && part.size > MOST_BYTES)
      throw new FaucetError('LIMIT_EXCEEDED', `${file}: its text is over the limit of 1 GiB`, {
        hint: 'Save the sheet as CSV.',
      });
    // Memory that is never written to costs nothing, and growing would hold the text twice.
    const strings = new SharedStrings(new ByteWriter(part?.size ?? 0));
    if (part !== undefined) for await (const tags of stretchesOf(part, 'si')) strings.#add(tags);
    return strings;
  }

  copy(index: number, out: ByteWriter): void {
    if (index >= this.#count) throw new Error('A cell names a string that the workbook lacks.');
    const start = this.#ends[index]!;
    const length = this.#ends[index + 1]! - start;
    out.reserve(length);
    const { words } = this.text;
    for (let at = 0; at < length; at += 4) out.words.setInt32(out.length + at, words.getInt32(start + at));
    out.length += length;
  }

  #add(tags: XmlTags): void {
    while (tags.next()) {
      if (!tags.opens('si')) continue;
      writeRuns(this.text, tags, 'si');
      if (++this.#count === this.#ends.length) {
        const larger = new Uint32Array(2 * this.#count);
        larger.set(this.#ends);
        this.#ends = larger;
      }
      this.#ends[this.#count] = this.text.length;
    }
  }
}
