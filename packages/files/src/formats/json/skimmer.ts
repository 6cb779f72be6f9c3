import { Ascii, type Chunk, isDigit, LIMITS } from '@faucet/core';
import { byteSet } from '../../bytes/copiers.ts';
import { findEscaped } from '../../bytes/word-search.ts';

/** The bundler inlines an enum, and a constant it does not. */
export enum Skim {
  /** In place of an offset: the text is not valid, or it stops short. A JsonReader can say why. */
  Failed = -1,
}

/** Four letters, as a little-endian word. */
enum Word {
  True = 0x65757274,
  Fals = 0x736c6166,
  Null = 0x6c6c756e,
}

const SHORT_ESCAPES = byteSet(...Buffer.from('"\\bfnrt'));
const HEX_DIGITS = byteSet(...Buffer.from('0123456789abcdefABCDEF'));

/**
 * Finds where JSON values end, by words where it can. It takes exactly what a JsonReader takes, about three
 * times as fast, because it keeps its place in a local and has no message to give.
 */
export class JsonSkimmer {
  readonly words: DataView;
  /** Those in the white space that it has passed. */
  lineFeeds = 0;
  /** Cleared by white space, and by an escape that a writer may spell otherwise. */
  isCompact = true;

  /** The byte at `end` must be a line break, as it is at the end of a chunk. Unless `spansLines`, a line feed is an end too. */
  constructor(
    chunk: Chunk,
    public end: number,
    private readonly spansLines = true,
  ) {
    this.words = chunk.words;
  }

  afterSpace(start: number): number {
    const { words, end } = this;
    let at = start;
    for (; at < end; at++) {
      const byte = words.getUint8(at);
      if (byte > Ascii.Space) break;
      if (byte === Ascii.LineFeed && this.spansLines) this.lineFeeds++;
      else if (byte !== Ascii.Space && byte !== Ascii.Tab && byte !== Ascii.Return) break;
      this.isCompact = false;
    }
    return at;
  }

  /** `depth` counts the brackets that are open. */
  afterValue(start: number, depth: number): number {
    const { words } = this;
    const first = words.getUint8(start);
    if (first === Ascii.Quote) return this.#afterString(start);
    if (first <= Ascii.Nine) return afterNumber(words, start);
    if (first === Ascii.OpenBrace || first === Ascii.OpenBracket) return this.#afterNested(start, depth + 1);
    const word = words.getInt32(start, true);
    if (word === Word.True || word === Word.Null) return start + 4;
    return word === Word.Fals && words.getUint8(start + 4) === Ascii.LowerE ? start + 5 : Skim.Failed;
  }

  /** Passes `"key":` and the white space after it. */
  afterKey(start: number): number {
    const { words } = this;
    const keyEnd = words.getUint8(start) === Ascii.Quote ? this.#afterString(start) : Skim.Failed;
    if (keyEnd === Skim.Failed) return Skim.Failed;
    const colon = this.afterSpace(keyEnd);
    return words.getUint8(colon) === Ascii.Colon ? this.afterSpace(colon + 1) : Skim.Failed;
  }

  #afterNested(start: number, depth: number): number {
    if (depth > LIMITS.jsonDepth) return Skim.Failed;
    const { words } = this;
    const isObject = words.getUint8(start) === Ascii.OpenBrace;
    const closing = isObject ? Ascii.CloseBrace : Ascii.CloseBracket;
    let at = this.afterSpace(start + 1);
    if (words.getUint8(at) === closing) return at + 1;
    for (;;) {
      if (isObject) at = this.afterKey(at);
      if (at !== Skim.Failed) at = this.afterValue(at, depth);
      if (at === Skim.Failed) return Skim.Failed;
      at = this.afterSpace(at);
      const next = words.getUint8(at);
      if (next !== Ascii.Comma) return next === closing ? at + 1 : Skim.Failed;
      at = this.afterSpace(at + 1);
    }
  }

  #afterString(start: number): number {
    const { words } = this;
    for (let at = start + 1; ; at += 2) {
      at = findEscaped(words, at);
      const byte = words.getUint8(at);
      if (byte === Ascii.Quote) return at + 1;
      if (byte !== Ascii.Backslash) return Skim.Failed;
      if (words.getUint8(at + 1) !== Ascii.Quote && !this.#isEscape(at + 1)) return Skim.Failed;
    }
  }

  #isEscape(at: number): boolean {
    const letter = this.words.getUint8(at);
    if (SHORT_ESCAPES[letter] === 1) return true;
    this.isCompact = false;
    if (letter !== Ascii.LowerU) return letter === Ascii.Slash;
    for (let digit = at + 1; digit <= at + 4; digit++)
      if (HEX_DIGITS[this.words.getUint8(digit)] === 0) return false;
    return true;
  }
}

function afterNumber(words: DataView, start: number): number {
  let at = words.getUint8(start) === Ascii.Minus ? start + 1 : start;
  at = words.getUint8(at) === Ascii.Zero ? at + 1 : afterDigits(words, at);
  if (at !== Skim.Failed && words.getUint8(at) === Ascii.Dot) at = afterDigits(words, at + 1);
  if (at === Skim.Failed || (words.getUint8(at) | Ascii.Space) !== Ascii.LowerE) return at;
  const sign = words.getUint8(at + 1);
  return afterDigits(words, sign === Ascii.Plus || sign === Ascii.Minus ? at + 2 : at + 1);
}

function afterDigits(words: DataView, start: number): number {
  let at = start;
  while (isDigit(words.getUint8(at))) at++;
  return at === start ? Skim.Failed : at;
}
