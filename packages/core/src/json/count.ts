import { Ascii } from '../basics/ascii.ts';
import { fitsInMemory, MemoryLimitError, UNMEASURED_BYTES } from '../data/memory-budget.ts';

/**
 * About how many values JSON.parse would build from a text, found without building any. It cannot be
 * stopped once it has begun, and it aborts the process when the heap is full.
 */
export function countJsonValues(text: string): number {
  let count = 1;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === Ascii.Quote) at = closingQuote(text, at);
    else if (code === Ascii.Comma || code === Ascii.OpenBrace || code === Ascii.OpenBracket) count++;
  }
  return count;
}

/** Found with indexOf, since one string may be megabytes long, as a drop folder's bookmark is. */
function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let start = at;
    while (text.charCodeAt(start - 1) === Ascii.Backslash) start--;
    if ((at - start) % 2 === 0) return at;
  }
  return text.length;
}

/** An empty object, which is the most that JSON.parse makes of one value. */
const PARSED_VALUE_BYTES = 64;

/** Call it before JSON.parse, on a text that may be large. */
export function checkParsedSize(text: string, subject: string): void {
  if (text.length > UNMEASURED_BYTES && !fitsInMemory(PARSED_VALUE_BYTES * countJsonValues(text)))
    throw new MemoryLimitError(subject);
}
