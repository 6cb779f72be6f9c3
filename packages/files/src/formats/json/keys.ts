import { ANY, Ascii, checkColumnCount, type Field, JsonReader, sourceField } from '@faucet/core';
import { type JsonSkimmer, Skim } from './skimmer.ts';

/** With more bytes of leads than this, they are all forgotten. */
const MOST_LEAD_BYTES = 2 * 1024 * 1024;
/** A lead's own memory, as so many bytes of its text. */
const LEAD_OVERHEAD = 16;

/** With no spare room, so that thousands of keys stay in the processor's cache. */
function wholeWordsOf(bytes: Buffer): number[] {
  return Array.from({ length: bytes.length >> 2 }, (_, index) => bytes.readInt32LE(4 * index));
}

/** A top-level key of a file's records. */
export class Key {
  /** Its column in the batch being collected, or -1. */
  column = -1;
  /** The last record that had it. */
  seenIn = 0;
  /** Whether its cells in the batch being collected are all spelt as a writer would spell them. */
  isCompact = true;
  wasGiven = false;
  /** `,"name":`, as a writer spells it. */
  readonly prefixWords: readonly number[];
  readonly prefixLength: number;

  constructor(readonly field: Field) {
    const prefix = `,${JSON.stringify(field.name)}:`;
    this.prefixLength = Buffer.byteLength(prefix);
    this.prefixWords = wholeWordsOf(Buffer.from(`${prefix}   `));
  }
}

/** The bytes that lead to a member's value: from the brace or the value before, through the key, to after the colon. */
export class Lead {
  /** The lead that followed it last time, which is nearly always the one that does now. */
  next: Lead | undefined;
  readonly length: number;
  /** All but the last word, which ends with the last byte and so may overlap the one before. */
  readonly #words: readonly number[];
  readonly #lastWord: number;

  constructor(
    readonly key: Key,
    bytes: Buffer,
    readonly lineFeeds: number,
    readonly isCompact: boolean,
  ) {
    this.length = bytes.length;
    this.#words = wholeWordsOf(bytes.subarray(0, -1));
    this.#lastWord = bytes.readInt32LE(bytes.length - 4);
  }

  isAt({ words, end }: JsonSkimmer, start: number): boolean {
    const after = start + this.length;
    if (after > end || words.getInt32(after - 4, true) !== this.#lastWord) return false;
    const own = this.#words;
    for (let index = 0; index < own.length; index++)
      if (words.getInt32(start + 4 * index, true) !== own[index]) return false;
    return words.getUint8(after) > Ascii.Space;
  }
}

/** Knows a file's keys by their leads, so that no name is decoded twice. */
export class Keys {
  /** Its `next` is the lead that the last record began with. */
  readonly start: Pick<Lead, 'next'> = new Lead(new Key(sourceField('', ANY)), Buffer.alloc(4), 0, true);
  readonly #byName = new Map<string, Key>();
  /** By a hash of their bytes. Of two with the same hash, the later is kept. */
  readonly #leads = new Map<number, Lead>();
  #leadBytes = 0;

  constructor(private readonly file: string) {}

  /** The lead from `start`, in which the brace or comma is at `opening`. Undefined if no key follows that. */
  leadAt(skimmer: JsonSkimmer, start: number, opening: number, line: number): Lead | undefined {
    const { words, lineFeeds } = skimmer;
    const end = skimmer.afterKey(skimmer.afterSpace(opening + 1));
    skimmer.lineFeeds = lineFeeds;
    if (end === Skim.Failed) return undefined;
    let hash = words.getInt32(end - 4, true);
    for (let at = start; at < end - 4; at += 4)
      hash = Math.imul(hash ^ (hash >>> 15), 0x1e35a7bd) ^ words.getInt32(at, true);
    const known = this.#leads.get(hash);
    if (known?.isAt(skimmer, start)) return known;
    const bytes = Buffer.from(words.buffer, words.byteOffset + start, end - start);
    const lead = this.#newLead(bytes, opening - start, line);
    this.#leads.set(hash, lead);
    return lead;
  }

  #newLead(bytes: Buffer, opening: number, line: number): Lead {
    this.#leadBytes += LEAD_OVERHEAD + bytes.length;
    if (this.#leadBytes > MOST_LEAD_BYTES) {
      this.#leads.clear();
      this.start.next = undefined;
      this.#leadBytes = 0;
    }
    const name = new JsonReader(bytes, opening + 1, bytes.length).readKey();
    let key = this.#byName.get(name);
    if (key === undefined) {
      checkColumnCount(this.#byName.size + 1, `${this.file} line ${line}`);
      key = new Key(sourceField(name, ANY));
      this.#byName.set(name, key);
    }
    const lineFeeds = bytes.reduce((count, byte) => count + Number(byte === Ascii.LineFeed), 0);
    return new Lead(key, bytes, lineFeeds, bytes.toString('utf8', 1) === `${JSON.stringify(name)}:`);
  }
}
