import {
  ANY,
  Ascii,
  ByteWriter,
  checkColumnCount,
  copyVerbatim,
  type Field,
  JsonReader,
  sourceField,
} from '@faucet/core';
import { type JsonSkimmer, Skim } from './skimmer.ts';

/** With more bytes of leads than this, they are all forgotten. */
const MOST_LEAD_BYTES = 2 * 1024 * 1024;
/** A lead's own memory, as so many bytes of its text. */
const LEAD_OVERHEAD = 16;

/** The bundler inlines an enum, and a constant it does not. */
export enum Entry {
  /**
   * A record is its start, its end and its first cell. The start is inverted if the record cannot be copied as it stands.
   * A cell is twice its key's id, its start and its end. The first has `Loose` added, or is an inverted slot of `EditedRecords`.
   */
  Length = 3,
  /** The cell has white space, or an escape that a writer may spell otherwise. */
  Loose = 1,
}

/** With no spare room, so that thousands of keys stay in the processor's cache. */
function wholeWordsOf(bytes: Buffer): number[] {
  return Array.from({ length: bytes.length >> 2 }, (_, index) => bytes.readInt32LE(4 * index));
}

/** A top-level key of a file's records. */
export interface Key {
  readonly id: number;
  readonly field: Field;
  /** The last record that had it, of those that no kernel took. */
  seenIn: number;
}

/** The keys of a file's records, or of what a step makes of them. Their ids count from 0. */
export class Keys {
  static #count = 0;
  /** Tells them from other keys in the kernel's table. */
  readonly scope: number = -++Keys.#count;
  readonly byId: Key[] = [];
  readonly fields: Field[] = [];
  readonly byName = new Map<string, Key>();
  /** By id, a number for one pass over some cells. Before and after that, each is -1. */
  readonly places: number[] = [];
  /** For keys that are others renamed: by each one's id there, its id here. */
  readonly idsBefore: number[] = [];
  readonly #byStep = new WeakMap<object, Keys>();
  readonly #tally = new KeyTally(this.byId);
  /** Each `,"name":` as a writer spells it, in one buffer so that thousands stay in the processor's cache. */
  readonly #prefixes = new ByteWriter(256);
  readonly #prefixEnds: number[] = [0];

  add(field: Field): Key {
    const key = { id: this.byId.length, field, seenIn: 0 };
    this.byId.push(key);
    this.fields.push(field);
    this.places.push(-1);
    this.byName.set(field.name, key);
    // A word that is copied must be UTF-8 to its end.
    this.#prefixes.text(`,${JSON.stringify(field.name)}:        `);
    this.#prefixes.length -= 8;
    this.#prefixEnds.push(this.#prefixes.length);
    return key;
  }

  /** What a step makes of them. They start empty. */
  after(step: object): Keys {
    if (!this.#byStep.has(step)) this.#byStep.set(step, new Keys());
    return this.#byStep.get(step)!;
  }

  /** It is added if it is new. -1 if another field has its name: only their columns can tell whether they collide. */
  idOf(field: Field): number {
    const key = this.byName.get(field.name) ?? this.add(field);
    return key.field === field ? key.id : -1;
  }

  /** Leaves room for this many bytes after it, and gives their offset. */
  writePrefix(out: ByteWriter, id: number, roomAfter: number): number {
    const start = this.#prefixEnds[id]!;
    const end = this.#prefixEnds[id + 1]!;
    out.reserve(end - start + roomAfter);
    return copyVerbatim(out.words, out.length, this.#prefixes.words, start, end);
  }

  /** Those of these cells, in the order in which they first come. */
  of(cells: Int32Array): Key[] {
    this.#tally.addCells(cells, 0, cells.length);
    return this.#tally.take();
  }
}

/** Lists the keys that some cells have, in the order in which they first come. */
export class KeyTally {
  count = 0;
  readonly #ids: number[] = [];
  /** By id, the last list that had it. */
  readonly #listedIn: number[] = [];
  #list = 1;

  constructor(private readonly byId: readonly Key[]) {}

  /** Adds the ids at every `step`th place, shifted right by `shift`. Negative ones are left out. */
  #add(numbers: Int32Array, start: number, end: number, step: number, shift: number): void {
    const ids = this.#ids;
    const listedIn = this.#listedIn;
    const list = this.#list;
    while (listedIn.length < this.byId.length) ids[listedIn.push(0) - 1] = 0;
    let { count } = this;
    for (let at = start; at < end; at += step) {
      const id = numbers[at]! >> shift;
      if (id < 0 || listedIn[id] === list) continue;
      listedIn[id] = list;
      ids[count++] = id;
    }
    this.count = count;
  }

  addIds(ids: Int32Array, start: number, end: number): void {
    this.#add(ids, start, end, 1, 0);
  }

  addCells(cells: Int32Array, start: number, end: number): void {
    this.#add(cells, start, end, Entry.Length, 1);
  }

  take(): Key[] {
    const keys = new Array<Key>(this.count);
    for (let index = 0; index < keys.length; index++) keys[index] = this.byId[this.#ids[index]!]!;
    this.count = 0;
    this.#list++;
    return keys;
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
export class Leads {
  /** Its `next` is the lead that the last record began with. */
  readonly start: Pick<Lead, 'next'> = new Lead(
    { id: 0, field: sourceField('', ANY), seenIn: 0 },
    Buffer.alloc(4),
    0,
    true,
  );
  /** By a hash of their bytes. Of two with the same hash, the later is kept. */
  readonly #leads = new Map<number, Lead>();
  #leadBytes = 0;

  constructor(
    private readonly file: string,
    private readonly keys: Keys,
  ) {}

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
    const { keys } = this;
    if (!keys.byName.has(name)) checkColumnCount(keys.byId.length + 1, `${this.file} line ${line}`);
    const key = keys.byName.get(name) ?? keys.add(sourceField(name, ANY));
    const lineFeeds = bytes.reduce((count, byte) => count + Number(byte === Ascii.LineFeed), 0);
    return new Lead(key, bytes, lineFeeds, bytes.toString('utf8', 1) === `${JSON.stringify(name)}:`);
  }
}
