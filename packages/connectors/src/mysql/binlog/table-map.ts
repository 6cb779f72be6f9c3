// The event that comes before a table's rows, and says how its columns are stored.
import { Bytes, Unreadable } from './bytes.ts';

export const Stored = {
  tiny: 1,
  short: 2,
  long: 3,
  float: 4,
  double: 5,
  longLong: 8,
  int24: 9,
  date: 10,
  year: 13,
  varchar: 15,
  bit: 16,
  timestamp: 17,
  datetime: 18,
  time: 19,
  compressedBlob: 140,
  compressedVarchar: 141,
  vector: 242,
  json: 245,
  decimal: 246,
  enum: 247,
  set: 248,
  blob: 252,
  char: 254,
  geometry: 255,
} as const;

export interface StoredColumn {
  readonly type: number;
  /** The bytes of a cell or, with `isCounted`, of the length that starts it. */
  readonly size: number;
  readonly isCounted?: boolean;
  /** The digits of a decimal, the bits of a `bit`, or the bytes of a `char`. */
  readonly length?: number;
  /** The digits after the point. */
  readonly scale?: number;
}

export interface TableMap {
  readonly id: number;
  readonly schema: string;
  readonly name: string;
  /** The rest of the event, which is the same for as long as the table is. */
  readonly definition: Buffer;
}

export function tableMapIn(body: Buffer): TableMap {
  const bytes = new Bytes(body);
  const id = bytes.integer(6);
  bytes.take(2);
  const name = (): string =>
    bytes
      .take(bytes.integer(1) + 1)
      .toString('utf8')
      .slice(0, -1);
  return { id, schema: name(), name: name(), definition: bytes.rest() };
}

const FIXED_SIZES: Readonly<Record<number, number>> = {
  [Stored.tiny]: 1,
  [Stored.short]: 2,
  [Stored.int24]: 3,
  [Stored.long]: 4,
  [Stored.longLong]: 8,
  [Stored.date]: 3,
  [Stored.year]: 1,
};
const WHOLE_SECONDS_SIZES = { [Stored.timestamp]: 4, [Stored.datetime]: 5, [Stored.time]: 3 };

/** A decimal has four bytes for each nine digits on either side of its point. */
export const digitBytes = (digits: number): number => 4 * Math.floor(digits / 9) + (((digits % 9) + 1) >> 1);

function storedColumn(type: number, details: Bytes): StoredColumn {
  if (type in FIXED_SIZES) return { type, size: FIXED_SIZES[type]! };
  switch (type) {
    case Stored.float:
    case Stored.double:
      return { type, size: details.integer(1) };
    case Stored.timestamp:
    case Stored.datetime:
    case Stored.time: {
      const scale = details.integer(1);
      return { type, size: WHOLE_SECONDS_SIZES[type] + ((scale + 1) >> 1), scale };
    }
    case Stored.decimal: {
      const [length, scale] = [details.integer(1), details.integer(1)];
      return { type, size: digitBytes(length - scale) + digitBytes(scale), length, scale };
    }
    case Stored.bit: {
      const length = details.integer(1) + 8 * details.integer(1);
      return { type, size: (length + 7) >> 3, length };
    }
    case Stored.varchar:
    case Stored.compressedVarchar:
      return { type, size: details.integer(2) > 255 ? 2 : 1, isCounted: true };
    case Stored.char: {
      // The first byte is the real type, in which two bits are borrowed for a length over 255.
      const [first, low] = [details.integer(1), details.integer(1)];
      if (first === Stored.enum || first === Stored.set) return { type: first, size: low };
      const length = low + (((first & 0x30) ^ 0x30) << 4);
      return { type, size: length > 255 ? 2 : 1, isCounted: true, length };
    }
    case Stored.blob:
    case Stored.compressedBlob:
    case Stored.json:
    case Stored.geometry:
    case Stored.vector:
      return { type, size: details.integer(1), isCounted: true };
    default:
      throw new Unreadable(
        `it has a column in an old or unknown format (type ${type}), which ALTER TABLE ... FORCE may renew`,
      );
  }
}

/** `metadata` has what `binlog_row_metadata` adds, by its kind. */
export function layoutOf({ definition }: TableMap): {
  columns: StoredColumn[];
  metadata: ReadonlyMap<number, Buffer>;
} {
  const bytes = new Bytes(definition);
  const types = bytes.counted();
  const details = new Bytes(bytes.counted());
  bytes.bitmap(types.length);
  const metadata = new Map<number, Buffer>();
  while (!bytes.isDone) metadata.set(bytes.integer(1), bytes.counted());
  return { columns: Array.from(types, (type) => storedColumn(type, details)), metadata };
}
