// A word is four bytes, little-endian. Subtracting from each byte at once borrows into the top bit of
// those that were smaller, which marks them. A borrow can mark later bytes too, but never an earlier one.

const ONES = 0x01010101;
const TOP_BITS = 0x80808080 | 0;
const SPACES = 0x20202020;
const QUOTES = 0x22222222;
const BACKSLASHES = 0x5c5c5c5c;
/** One more than a carriage return, in each byte. */
const PAST_LINE_BREAKS = 0x0e0e0e0e;

export function inEachByte(byte: number): number {
  return Math.imul(byte, ONES);
}

function firstMarked(marks: number): number {
  return (31 - Math.clz32(marks & -marks)) >> 3;
}

/** The next byte that is the wanted ASCII one, a tab, a line break or a lower control character. */
export function findStop(words: DataView, from: number, wantedInEachByte: number): number {
  for (let at = from; ; at += 4) {
    const word = words.getInt32(at, true);
    const marks = ((word - PAST_LINE_BREAKS) | ((word ^ wantedInEachByte) - ONES)) & ~word & TOP_BITS;
    if (marks !== 0) return at + firstMarked(marks);
  }
}

/** As `findStop`, but it also stops at what JSON or COPY would escape: a quote, a backslash, any control character. */
export function findStopOrSpecial(words: DataView, from: number, wantedInEachByte: number): number {
  for (let at = from; ; at += 4) {
    const word = words.getInt32(at, true);
    const special = (word - SPACES) | ((word ^ QUOTES) - ONES) | ((word ^ BACKSLASHES) - ONES);
    const marks = (special | ((word ^ wantedInEachByte) - ONES)) & ~word & TOP_BITS;
    if (marks !== 0) return at + firstMarked(marks);
  }
}

/** The next byte that a JSON string must escape: a quote, a backslash or a control character. */
export function findEscaped(words: DataView, from: number): number {
  for (let at = from; ; at += 4) {
    const word = words.getInt32(at, true);
    const marks =
      ((word - SPACES) | ((word ^ QUOTES) - ONES) | ((word ^ BACKSLASHES) - ONES)) & ~word & TOP_BITS;
    if (marks !== 0) return at + firstMarked(marks);
  }
}

/** Copies up to the next quote, backslash or control character, and gives its offset in the source, or `end`. */
export function copyPlainRun(
  target: DataView,
  to: number,
  source: DataView,
  start: number,
  end: number,
): number {
  for (let at = start; at < end; at += 4) {
    const word = source.getInt32(at, true);
    target.setInt32(to + at - start, word, true);
    const marks =
      ((word - SPACES) | ((word ^ QUOTES) - ONES) | ((word ^ BACKSLASHES) - ONES)) & ~word & TOP_BITS;
    if (marks !== 0) return Math.min(at + firstMarked(marks), end);
  }
  return end;
}
