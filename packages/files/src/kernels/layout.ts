// The kernels' memory, as both they and their callers see it. A page costs nothing until it is used.

const MIB = 1024 * 1024;
/** A kernel reads and writes whole blocks, which may reach this far past the end. */
export const BLOCK_BYTES = 64;

/** The constants and the working words of SHA-256. */
export const SHA_AT = 0;

export const MOST_TEXT_BYTES = 4 * MIB;
/** The chunk that was used last stays here, since several batches are cut from one. */
export const CHUNK_AT = 2048;
export const OTHER_CHUNKS_AT = CHUNK_AT + MOST_TEXT_BYTES + BLOCK_BYTES;

export const MOST_CELLS = 512 * 1024;
export const BOUNDS_AT = OTHER_CHUNKS_AT + MOST_TEXT_BYTES + BLOCK_BYTES;
/** A line number for each row, as a double. Or the integers to spell. */
export const LINES_AT = BOUNDS_AT + 8 * MOST_CELLS;

/** While a table's cells are checked, the lines' room holds the hashes of a document's keys, and then one cell's text. */
export const KEY_HASHES_AT = LINES_AT;
export const CELL_AT = KEY_HASHES_AT + 64 * 1024;

export const MOST_COLUMN_BYTES = MIB;
/** A `ColumnLayout` for each column, and then their keys. */
export const COLUMNS_AT = LINES_AT + 8 * MOST_CELLS;

/** The keys of JSON records, which stay from call to call: a hash table of 16-bit slots, and a `KeyLayout` for each. */
export const KEY_SLOTS_AT = COLUMNS_AT + MOST_COLUMN_BYTES + BLOCK_BYTES;
export const KEYS_AT = KEY_SLOTS_AT + 128 * 1024;
export const KEYS_END = KEYS_AT + MIB;
/** Skimming puts cells at BOUNDS_AT and lines at LINES_AT, and these in the room that is left there. */
export const MET_KEYS_AT = LINES_AT + MIB;
export const RECORDS_AT = LINES_AT + 2 * MIB;

export const OUT_AT = KEYS_END + BLOCK_BYTES;
/** Output is taken away once it passes this, while it is still in the processor's cache. */
export const OUT_FULL_AT = OUT_AT + 128 * 1024;
export const MEMORY_BYTES = OUT_FULL_AT + MOST_COLUMN_BYTES + 2 * MOST_TEXT_BYTES + BLOCK_BYTES;

/** The offsets of a column's 32-bit words. */
export enum ColumnLayout {
  Form = 0,
  Text = 4,
  Bounds = 8,
  Key = 12,
  KeyLength = 16,
  NullLengths = 20,
  Size = 24,
}

/** The offsets of a key's numbers, and of its text with the closing quote. */
export enum KeyLayout {
  /** The address of the key whose object it is in, or at the top level its caller's negative scope. */
  Parent = 0,
  /** The address of the key that followed it last time. */
  Next = 4,
  LastRecord = 8,
  /** These two have 16 bits. */
  Length = 12,
  Id = 14,
  Text = 16,
}

/** `JsonForm` in numbers. */
export enum Form {
  None = 0,
  Bare = 1,
  String = 2,
  Json = 3,
  Csv = 4,
  PlainCsv = 5,
}

/** The kinds of value that inference has seen in a column, as bits. */
export enum Seen {
  Number = 1,
  Boolean = 2,
  Date = 4,
  Timestamp = 8,
  Timestamptz = 16,
  Text = 32,
  Nested = 64,
}

/** The low two bits of a Snappy element's first byte. A copy repeats earlier output, and differs by its offset's bytes. */
export enum SnappyTag {
  Literal = 0,
  Copy1 = 1,
  Copy2 = 2,
  Copy4 = 3,
}

/** What a stored integer stands for. */
export enum Spelt {
  Number = 0,
  Boolean = 1,
  Date = 2,
  Timestamp = 3,
  Timestamptz = 4,
  /** These two are given as their bits. */
  Float = 5,
  Double = 6,
}

/** A cell that SQLite has packed is a number and one of these. With no number, it is null. */
export enum PackedTag {
  Null = 0x3f,
  Integer = 0x3b,
  /** The whole part of a real. Its fraction times 2^62 follows, which is whole too, and then `Fraction`. */
  Whole = 0x2f,
  Fraction = 0x2a,
  /** Any other real, in more digits than it needs. SQLite is slow to write those. */
  Real = 0x21,
  /** For these two, the number counts the bytes that follow. */
  Text = 0x3a,
  Blob = 0x23,
}

/** The packed cells that a column gives as they are, as bits. */
export enum Takes {
  Integers = 1,
  Reals = 2,
  Booleans = 4,
  Text = 8,
  Documents = 16,
}

/** The spellings that a table's column may store as they are. Numbers come first. */
export enum Plain {
  None = 0,
  Integer = 1,
  Decimal = 2,
  Double = 3,
  Date = 4,
  Datetime = 5,
  Timestamp = 6,
  Text = 7,
  Json = 8,
}

/** The offsets of a `PlainRule`'s parts, and of two facts about its column. The first is a double, and the rest are 32-bit words. */
export enum RuleLayout {
  Most = 0,
  Kind = 8,
  Scale = 12,
  IsUnsigned = 16,
  DropsEndSpaces = 20,
  FirstLacked = 24,
  TakesNull = 28,
  IsFromText = 32,
  Size = 40,
}
