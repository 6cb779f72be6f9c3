export const TAB: u8 = 9;
export const LINE_FEED: u8 = 10;
export const RETURN: u8 = 13;
export const SPACE: u8 = 32;
export const QUOTE: u8 = 34;
export const PLUS: u8 = 43;
export const COMMA: u8 = 44;
export const MINUS: u8 = 45;
export const DOT: u8 = 46;
export const SLASH: u8 = 47;
export const ZERO: u8 = 48;
export const COLON: u8 = 58;
export const UPPER_T: u8 = 84;
export const UPPER_Z: u8 = 90;
export const OPEN_BRACKET: u8 = 91;
export const BACKSLASH: u8 = 92;
export const CLOSE_BRACKET: u8 = 93;
export const LOWER_E: u8 = 101;
export const LOWER_U: u8 = 117;
export const OPEN_BRACE: u8 = 123;
export const CLOSE_BRACE: u8 = 125;

/** JSON's words, as they are loaded and stored. */
export const NULL_WORD: u32 = 0x6c6c756e;
export const TRUE_WORD: u32 = 0x65757274;
export const FALS_WORD: u32 = 0x736c6166;
export const FALSE_WORD: u64 = 0x65736c6166;

/** So few digits and their power of ten are both exact as doubles, so their quotient is the nearest double. */
export const SAFE_DIGITS = 15;

// V8 builds a constant vector anew at each use, in three instructions, and loads a variable in one.
export let QUOTES: v128 = i8x16.splat(0);
export let BACKSLASHES: v128 = i8x16.splat(0);
export let SPACES: v128 = i8x16.splat(0);
export let ZEROS: v128 = i8x16.splat(0);
export let NINES: v128 = i8x16.splat(0);
let LAST_CONTROLS: v128 = i8x16.splat(0);

export function start(): void {
  QUOTES = i8x16.splat(QUOTE);
  BACKSLASHES = i8x16.splat(BACKSLASH);
  SPACES = i8x16.splat(SPACE);
  ZEROS = i8x16.splat(48);
  NINES = i8x16.splat(9);
  LAST_CONTROLS = i8x16.splat(SPACE - 1);
}

/** Marks what JSON and COPY escape, besides the quote. */
export function controlsAndBackslashes(bytes: v128): v128 {
  return v128.or(i8x16.eq(i8x16.min_u(bytes, LAST_CONTROLS), bytes), i8x16.eq(bytes, BACKSLASHES));
}

/** The bits of those of the next 16 bytes that come before the end. */
export function within(left: i32): i32 {
  return (1 << min(left, 16)) - 1;
}

/** A bit for each digit among the next 16 bytes. */
export function digitsAt(at: i32): i32 {
  const values = i8x16.sub(v128.load(at), ZEROS);
  return i8x16.bitmask(i8x16.eq(i8x16.min_u(values, NINES), values));
}
