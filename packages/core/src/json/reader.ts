import { Ascii, isDigit } from '../basics/ascii.ts';
import { FaucetError } from '../basics/errors.ts';
import { LIMITS } from '../basics/limits.ts';
import { fitsInMemory, HEAP_BYTES, MemoryLimitError } from '../data/memory-budget.ts';
import { Numeral } from '../data/numeral.ts';
import type { Value } from '../data/value.ts';

const END = -1;
const ESCAPE = /^(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/;
const ESCAPE_CUT_SHORT = /^(?:u[0-9a-fA-F]{0,3})?$/;

export class JsonSyntaxError extends FaucetError {
  /** `truncated` means that the text just stopped, so more of it could still make it valid. */
  constructor(
    problem: string,
    readonly offset: number,
    readonly truncated: boolean,
  ) {
    super('BAD_INPUT', problem);
  }
}

/**
 * Strict JSON over bytes. It is ours because a value must be skippable without being built, which
 * keeps cells raw, and because JSON.parse rounds numbers and reorders keys such as `2024`.
 */
export class JsonReader {
  #depth = 0;
  /** Of the value being built: where it starts, and the memory that it takes so far. */
  #valueStart = 0;
  #heapBytes = 0;

  constructor(
    readonly bytes: Buffer,
    public offset: number,
    readonly end: number,
  ) {}

  /** Moves past white space, and gives the next byte without taking it; -1 at the end. */
  peek(): number {
    for (; this.offset < this.end; this.offset++) {
      const byte = this.bytes[this.offset]!;
      if (byte > Ascii.Space) return byte;
      if (byte !== Ascii.Space && byte !== Ascii.LineFeed && byte !== Ascii.Return && byte !== Ascii.Tab) {
        return byte;
      }
    }
    return END;
  }

  expectEnd(): void {
    const valueEnd = this.offset;
    if (this.peek() === END) return;
    const gap = this.bytes.subarray(valueEnd, this.offset);
    if (gap.includes(Ascii.Return) && !gap.includes(Ascii.LineFeed))
      throw new JsonSyntaxError('invalid JSON: a line ends in CR alone', this.offset, false);
    throw this.expected('nothing more after the value');
  }

  /** Takes the opening bracket that is next, and says whether a member follows it. */
  enter(closing: number): boolean {
    if (++this.#depth > LIMITS.jsonDepth) {
      throw new JsonSyntaxError(
        `JSON is nested past the limit of ${LIMITS.jsonDepth} levels`,
        this.offset,
        false,
      );
    }
    this.offset++;
    return !this.#leave(closing);
  }

  /** Takes what follows a member, and says whether another one comes. */
  next(closing: number): boolean {
    if (this.#leave(closing)) return false;
    if (this.peek() !== Ascii.Comma) throw this.expected(`a comma or ${String.fromCharCode(closing)}`);
    this.offset++;
    return true;
  }

  /** Takes `"key":`, and gives the offset just past the key's closing quote. */
  skipKey(): number {
    if (this.peek() !== Ascii.Quote) throw this.expected('a key in double quotes');
    this.#skipString();
    const keyEnd = this.offset;
    this.#skipColon();
    return keyEnd;
  }

  readKey(): string {
    this.peek();
    const start = this.offset;
    return decodeJsonString(this.bytes, start, this.skipKey());
  }

  skipValue(): void {
    const first = this.peek();
    if (first === Ascii.Quote) {
      this.#skipString();
    } else if (first === Ascii.OpenBrace) {
      for (let more = this.enter(Ascii.CloseBrace); more; more = this.next(Ascii.CloseBrace)) {
        this.skipKey();
        this.skipValue();
      }
    } else if (first === Ascii.OpenBracket) {
      for (let more = this.enter(Ascii.CloseBracket); more; more = this.next(Ascii.CloseBracket)) {
        this.skipValue();
      }
    } else if (first === Ascii.Minus || isDigit(first)) {
      this.#skipNumber();
    } else {
      this.#skipWord(first === Ascii.LowerT ? 'true' : first === Ascii.LowerF ? 'false' : 'null');
    }
  }

  /** Throws MemoryLimitError for a value that would fill the heap. `skipValue` takes any size. */
  readValue(): Value {
    this.#valueStart = this.offset;
    this.#heapBytes = 0;
    return this.#buildValue();
  }

  expected(what: string): JsonSyntaxError {
    const truncated = this.offset >= this.end;
    const problem = `invalid JSON: expected ${what}${truncated ? ', but the text ends' : ''}`;
    return new JsonSyntaxError(problem, this.offset, truncated);
  }

  #buildValue(): Value {
    const first = this.peek();
    if (first === Ascii.OpenBrace) {
      const members = new Map<string, Value>();
      this.#heapBytes += HEAP_BYTES.object;
      for (let more = this.enter(Ascii.CloseBrace); more; more = this.next(Ascii.CloseBrace)) {
        members.set(this.readKey(), this.#buildValue());
        this.#spend(HEAP_BYTES.member);
      }
      return members;
    }
    if (first === Ascii.OpenBracket) {
      const items: Value[] = [];
      this.#heapBytes += HEAP_BYTES.list;
      for (let more = this.enter(Ascii.CloseBracket); more; more = this.next(Ascii.CloseBracket)) {
        items.push(this.#buildValue());
        this.#spend(HEAP_BYTES.item);
      }
      return items;
    }
    const start = this.offset;
    this.skipValue();
    if (first === Ascii.LowerN) return null;
    if (first === Ascii.LowerT || first === Ascii.LowerF) return first === Ascii.LowerT;
    this.#heapBytes += first === Ascii.Quote ? HEAP_BYTES.text : HEAP_BYTES.number;
    if (first === Ascii.Quote) return decodeJsonString(this.bytes, start, this.offset);
    return new Numeral(this.bytes.toString('latin1', start, this.offset));
  }

  /** The bytes read so far stand for the characters of keys, strings and numbers. */
  #spend(bytes: number): void {
    this.#heapBytes += bytes;
    if (!fitsInMemory(this.#heapBytes + this.offset - this.#valueStart))
      throw new MemoryLimitError('the values of a JSON text');
  }

  #leave(closing: number): boolean {
    if (this.peek() !== closing) return false;
    this.offset++;
    this.#depth--;
    return true;
  }

  #skipColon(): void {
    if (this.peek() !== Ascii.Colon) throw this.expected('a colon');
    this.offset++;
  }

  #current(): number {
    return this.offset < this.end ? this.bytes[this.offset]! : END;
  }

  #skipString(): void {
    const { bytes, end } = this;
    let at = this.offset + 1;
    for (; at < end; at++) {
      const byte = bytes[at]!;
      if (byte > Ascii.Quote && byte !== Ascii.Backslash) continue;
      if (byte === Ascii.Quote) {
        this.offset = at + 1;
        return;
      }
      if (byte === Ascii.Backslash) this.#checkEscape(++at);
      else if (byte < Ascii.Space) break;
    }
    this.offset = Math.min(at, end);
    throw this.expected(at < end ? 'a control character in a string to be escaped' : 'a closing quote');
  }

  #checkEscape(at: number): void {
    if (this.bytes[at] === Ascii.Quote || this.bytes[at] === Ascii.Backslash) return;
    const rest = this.bytes.toString('latin1', at, Math.min(at + 5, this.end));
    if (ESCAPE.test(rest)) return;
    this.offset = ESCAPE_CUT_SHORT.test(rest) ? this.end : at;
    throw this.expected('a valid escape after the backslash');
  }

  #skipNumber(): void {
    if (this.#current() === Ascii.Minus) this.offset++;
    if (this.#current() === Ascii.Zero) this.offset++;
    else this.#skipDigits();
    if (this.#current() === Ascii.Dot) {
      this.offset++;
      this.#skipDigits();
    }
    if (this.#current() === Ascii.LowerE || this.#current() === Ascii.UpperE) {
      this.offset++;
      if (this.#current() === Ascii.Plus || this.#current() === Ascii.Minus) this.offset++;
      this.#skipDigits();
    }
  }

  #skipDigits(): void {
    if (!isDigit(this.#current())) throw this.expected('a digit');
    while (isDigit(this.#current())) this.offset++;
  }

  #skipWord(word: string): void {
    for (let index = 0; index < word.length; index++, this.offset++) {
      if (this.#current() !== word.charCodeAt(index)) throw this.expected('a value');
    }
  }
}

/** The text of a valid JSON string, given with its quotes. */
export function decodeJsonString(bytes: Buffer, start: number, end: number): string {
  const inner = bytes.toString('utf8', start + 1, end - 1);
  return inner.includes('\\') ? (JSON.parse(`"${inner}"`) as string) : inner;
}

/** Parses one whole JSON text with exact numbers. Throws JsonSyntaxError. */
export function parseJson(text: string | Buffer): Value {
  const bytes = typeof text === 'string' ? Buffer.from(text) : text;
  const reader = new JsonReader(bytes, 0, bytes.length);
  const value = reader.readValue();
  reader.expectEnd();
  return value;
}

/** Undefined if the text is not JSON. */
export function tryParseJson(text: string | Buffer): Value | undefined {
  try {
    return parseJson(text);
  } catch (thrown) {
    if (thrown instanceof JsonSyntaxError) return undefined;
    throw thrown;
  }
}

/** As `JSON.parse`, for faucet's own documents. Undefined if the text is not JSON: the parser's message may quote a secret. */
export function tryParsePlain<Shape>(text: string): Shape | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
