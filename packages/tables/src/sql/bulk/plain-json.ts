// Copies the JSON documents that parsing and writing out again would only take the spaces from.

import { Ascii, BY_VALUE, isDigit } from '@faucet/core';
import { SAFE_DIGITS } from '@faucet/core/fit/number-fit.ts';
import { byteSet } from '@faucet/files/bytes/copiers.ts';
import { Plain } from '@faucet/files/kernels/layout.ts';
import { withRule } from './columns.ts';

/** Within what MariaDB takes. */
const MOST_DEPTH = 30;
/** Each key is compared with those before it. */
const MOST_KEYS = 128;
const SHORT_ESCAPES = byteSet(...Buffer.from('"\\bfnrt'));
const SPACES = byteSet(Ascii.Space, Ascii.Tab, Ascii.LineFeed, Ascii.Return);
const WORDS = ['true', 'false', 'null'].map((word) => Buffer.from(word));

/** Its methods give false for what is not JSON, or not plain. */
class DocumentCopier {
  source: DataView = new DataView(new ArrayBuffer(0));
  target: DataView = this.source;
  at = 0;
  end = 0;
  to = 0;
  /** The hashes of the keys of the objects that are open. */
  readonly #keys = new Int32Array(MOST_DEPTH * MOST_KEYS);
  #hash = 0;

  /** Moves past white space, and gives the next byte without taking it; -1 at the end. */
  peek(): number {
    for (; this.at < this.end; this.at++) {
      const byte = this.source.getUint8(this.at);
      if (byte > Ascii.Space || SPACES[byte] === 0) return byte;
    }
    return -1;
  }

  value(depth: number): boolean {
    const first = this.peek();
    if (first === Ascii.Quote) return this.#string();
    if (first === Ascii.OpenBrace) return depth < MOST_DEPTH && this.#object(depth);
    if (first === Ascii.OpenBracket) return depth < MOST_DEPTH && this.#list(depth);
    if (first === Ascii.Minus || isDigit(first)) return this.#number();
    const word = WORDS[first === Ascii.LowerT ? 0 : first === Ascii.LowerF ? 1 : 2]!;
    for (let index = 0; index < word.length; index++) if (!this.#takeHere(word[index]!)) return false;
    return true;
  }

  #takeHere(byte: number): boolean {
    if (this.at === this.end || this.source.getUint8(this.at) !== byte) return false;
    this.target.setUint8(this.to++, byte);
    this.at++;
    return true;
  }

  #take(byte: number): boolean {
    if (this.peek() !== byte) return false;
    this.target.setUint8(this.to++, byte);
    this.at++;
    return true;
  }

  #list(depth: number): boolean {
    this.#take(Ascii.OpenBracket);
    if (this.#take(Ascii.CloseBracket)) return true;
    do if (!this.value(depth + 1)) return false;
    while (this.#take(Ascii.Comma));
    return this.#take(Ascii.CloseBracket);
  }

  #object(depth: number): boolean {
    this.#take(Ascii.OpenBrace);
    if (this.#take(Ascii.CloseBrace)) return true;
    const first = depth * MOST_KEYS;
    let next = first;
    do {
      if (next - first === MOST_KEYS || this.peek() !== Ascii.Quote || !this.#string()) return false;
      for (let key = first; key < next; key++) if (this.#keys[key] === this.#hash) return false;
      this.#keys[next++] = this.#hash;
      if (!this.#take(Ascii.Colon) || !this.value(depth + 1)) return false;
    } while (this.#take(Ascii.Comma));
    return this.#take(Ascii.CloseBrace);
  }

  #string(): boolean {
    const { source, target, end } = this;
    let { at, to } = this;
    let hash = 0;
    target.setUint8(to++, source.getUint8(at++));
    while (at < end) {
      const byte = source.getUint8(at++);
      target.setUint8(to++, byte);
      if (byte === Ascii.Quote) {
        this.at = at;
        this.to = to;
        this.#hash = hash;
        return true;
      }
      if (byte < Ascii.Space) return false;
      if (byte === Ascii.Backslash) {
        if (SHORT_ESCAPES[source.getUint8(at)] !== 1) return false;
        target.setUint8(to++, source.getUint8(at++));
      }
      hash = (Math.imul(hash, 131) + byte) | 0;
    }
    return false;
  }

  /** An exponent is left over, and so fails the document. */
  #number(): boolean {
    const start = this.at;
    this.#takeHere(Ascii.Minus);
    if (!this.#takeHere(Ascii.Zero) && !this.#digits()) return false;
    return (!this.#takeHere(Ascii.Dot) || this.#digits()) && this.at - start <= SAFE_DIGITS;
  }

  #digits(): boolean {
    const { source, target, end, at: start } = this;
    while (this.at < end && isDigit(source.getUint8(this.at)))
      target.setUint8(this.to++, source.getUint8(this.at++));
    return this.at > start;
  }
}

const copier = new DocumentCopier();

/**
 * Copies an object or a list without the spaces between its tokens, in place if need be, and gives the offset after
 * it. It gives BY_VALUE for broken JSON, a repeated key, an escape with another spelling, or a long number.
 */
export function copyPlainJson(
  target: DataView,
  to: number,
  source: DataView,
  start: number,
  end: number,
): number {
  if (source.getUint8(start) !== Ascii.OpenBrace && source.getUint8(start) !== Ascii.OpenBracket)
    return BY_VALUE;
  copier.source = source;
  copier.target = target;
  copier.at = start;
  copier.end = end;
  copier.to = to;
  return copier.value(0) && copier.peek() === -1 ? copier.to : BY_VALUE;
}

export const plainJson = withRule({ kind: Plain.Json }, (words, start, end) =>
  copyPlainJson(words, start, words, start, end),
);
