import { isUtf8 } from 'node:buffer';
import { Ascii, type Cell, JsonReader, JsonSyntaxError } from '@faucet/core';

/** One line of a tap's output, with its members found and not yet decoded. */
export class Message {
  readonly #starts = new Map<string, number>();
  /** In capitals. */
  readonly type: string;

  /** Throws a JsonSyntaxError unless the line is a JSON object with a type. */
  constructor(
    private readonly bytes: Buffer,
    start: number,
    private readonly end: number,
  ) {
    if (!isUtf8(bytes.subarray(start, end))) throw new JsonSyntaxError('it is not UTF-8', start, false);
    const reader = new JsonReader(bytes, start, end);
    if (reader.peek() !== Ascii.OpenBrace) throw reader.expected('an object');
    for (let more = reader.enter(Ascii.CloseBrace); more; more = reader.next(Ascii.CloseBrace)) {
      this.#starts.set(reader.readKey(), reader.offset);
      reader.skipValue();
    }
    reader.expectEnd();
    const type = this.get('type');
    if (typeof type !== 'string') throw this.lacks('type');
    this.type = type.toUpperCase();
  }

  get(key: string): Cell {
    return this.#starts.has(key) ? this.readerAt(key).readValue() : undefined;
  }

  readerAt(key: string): JsonReader {
    const start = this.#starts.get(key);
    if (start === undefined) throw this.lacks(key);
    return new JsonReader(this.bytes, start, this.end);
  }

  lacks(key: string): JsonSyntaxError {
    return new JsonSyntaxError(`the message has no ${key}`, this.end, false);
  }
}
