import { Ascii, JsonReader, JsonSyntaxError } from '@faucet/core';

/** An array inside a record is seldom this long, so objects that follow each other so far are probably records. */
const BYTES_FOLLOWED = 32 * 1024;
const MOST_BRACES_TRIED = 100;

/** Where the last record of these bytes probably starts, in an array that goes on after them, or 0. */
export function guessArrayBoundary(bytes: Buffer): number {
  let brace = bytes.indexOf(Ascii.OpenBrace, Math.max(0, bytes.length - BYTES_FOLLOWED));
  for (let tried = 0; brace >= 0 && tried < MOST_BRACES_TRIED; tried++) {
    const last = lastOfObjects(new JsonReader(bytes, brace, bytes.length));
    if (last > brace) return last;
    brace = bytes.indexOf(Ascii.OpenBrace, brace + 1);
  }
  return 0;
}

/** The start of the last object, if nothing but objects and commas follow. Otherwise 0. */
function lastOfObjects(reader: JsonReader): number {
  let start = 0;
  try {
    do {
      const first = reader.peek();
      start = reader.offset;
      if (first !== Ascii.OpenBrace) return first < 0 ? start : 0;
      reader.skipValue();
    } while (reader.next(Ascii.CloseBracket));
    return 0;
  } catch (thrown) {
    return thrown instanceof JsonSyntaxError && thrown.truncated ? start : 0;
  }
}
