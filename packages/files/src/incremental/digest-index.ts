/** Characters of a digest that choose its slot. Each has six random bits. */
const HASHED_LENGTH = 6;

function hashOf(text: string, start: number): number {
  let hash = 0;
  for (let at = start; at < start + HASHED_LENGTH; at++) hash = Math.imul(hash, 131) + text.charCodeAt(at);
  return hash;
}

/** Finds entries of one length, stored end to end, by a digest in each. A Map would need a string for every file ever loaded. */
export class DigestIndex {
  /** Open addressing: where an entry starts, plus one. */
  readonly #slots: Int32Array;

  constructor(
    private readonly entries: string,
    entryLength: number,
    private readonly digestOffset: number,
  ) {
    const slots = new Int32Array(2 ** Math.ceil(Math.log2(1 + (2 * entries.length) / entryLength)));
    const mask = slots.length - 1;
    for (let at = 0; at < entries.length; at += entryLength) {
      let slot = hashOf(entries, at + digestOffset) & mask;
      while (slots[slot] !== 0) slot = (slot + 1) & mask;
      slots[slot] = at + 1;
    }
    this.#slots = slots;
  }

  /** Where the entry with this digest starts. */
  find(digest: string): number | undefined {
    const mask = this.#slots.length - 1;
    for (let slot = hashOf(digest, 0) & mask; this.#slots[slot] !== 0; slot = (slot + 1) & mask) {
      const at = this.#slots[slot]! - 1;
      if (this.entries.startsWith(digest, at + this.digestOffset)) return at;
    }
    return undefined;
  }
}
