import { Ascii } from '@faucet/core';

/** The line of a file that its scan has reached. */
export class LineCounter {
  line = 1;

  /** Moves past line breaks. It stops at a final CR, which may be half of a CRLF. */
  skipBreaks(bytes: Buffer, start: number): number {
    for (let at = start; ; at++) {
      if (at === bytes.length) return at;
      if (bytes[at] === Ascii.LineFeed) this.line++;
      else if (bytes[at] !== Ascii.Return || at + 1 === bytes.length) return at;
      else if (bytes[at + 1] !== Ascii.LineFeed) this.line++;
    }
  }
}

export function isExhausted(bytes: Buffer, at: number): boolean {
  return at === bytes.length || bytes[at] === Ascii.Return;
}

export function endOfLine(bytes: Buffer, start: number): number {
  let at = start;
  while (at < bytes.length && bytes[at] !== Ascii.LineFeed && bytes[at] !== Ascii.Return) at++;
  return at;
}

export function isBlankLine(bytes: Buffer, start: number): boolean {
  return bytes
    .subarray(start, endOfLine(bytes, start))
    .every((byte) => byte === Ascii.Space || byte === Ascii.Tab);
}
