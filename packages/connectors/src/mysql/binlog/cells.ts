// A cell of the log becomes what the driver gives for it in a SELECT, so that results.ts makes one value of both.
import { Unreadable } from './bytes.ts';
import type { TextDecoder } from './charsets.ts';
import { inflated } from './events.ts';
import { jsonText } from './json.ts';
import {
  dateText,
  datetimeText,
  decimalText,
  microsecondsIn,
  timestampText,
  timeText,
} from './packed-values.ts';
import { Stored, type StoredColumn } from './table-map.ts';

/** What the way that a column is stored does not say. */
export interface ColumnMeaning {
  /** Its type's name in the catalog, such as `varchar` or `uuid`. */
  readonly type: string;
  readonly isUnsigned: boolean;
  /** Unset for bytes. */
  readonly text?: TextDecoder;
  /** Of an enum or a set. One is undefined if its spelling is not known. */
  readonly members?: readonly (string | undefined)[];
}

export type CellReader = (bytes: Buffer, start: number, end: number) => unknown;

const copy: CellReader = (bytes, start, end) => Buffer.from(bytes.subarray(start, end));

/** As MariaDB writes it: the first longest run of zeros is `::`, and an IPv4 address within it has dots. */
function inet6Text(bytes: Buffer): string {
  const groups = Array.from({ length: 8 }, (_, index) => bytes.readUInt16BE(2 * index).toString(16));
  const runs = [
    ...groups
      .map((group) => (group === '0' ? 0 : 1))
      .join('')
      .matchAll(/0+/g),
  ];
  const [run] = runs.sort((a, b) => b[0].length - a[0].length);
  if (run === undefined) return groups.join(':');
  const { length } = run[0];
  if (run.index === 0 && (length === 6 || (length === 5 && groups[5] === 'ffff')))
    return `::${length === 5 ? 'ffff:' : ''}${bytes.subarray(12).join('.')}`;
  return `${groups.slice(0, run.index).join(':')}::${groups.slice(run.index + length).join(':')}`;
}

/** MariaDB's types that are stored as `binary`. */
export const SPELLINGS: Readonly<Record<string, (bytes: Buffer) => string>> = {
  uuid: (bytes) => bytes.toString('hex').replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
  inet4: (bytes) => bytes.join('.'),
  inet6: inet6Text,
};

function memberReader({ type, size }: StoredColumn, { members = [], text }: ColumnMeaning): CellReader {
  function member(index: number): string {
    const found = members[index];
    if (found !== undefined) return found;
    throw new Unreadable(
      'the catalog does not spell a member of its enum or set exactly, as binlog_row_metadata=FULL would',
    );
  }
  return (bytes, start) => {
    const number = size === 8 ? bytes.readBigUInt64LE(start) : BigInt(bytes.readUIntLE(start, size));
    const chosen: string[] = [];
    if (type === Stored.set) {
      for (let bit = 0; number >> BigInt(bit) > 0n; bit++)
        if ((number >> BigInt(bit)) & 1n) chosen.push(member(bit));
    } else if (number > 0n) chosen.push(member(Number(number) - 1));
    // The server writes no comma until it has written something.
    const joined = chosen.reduce((left, right) => (left === '' ? right : `${left},${right}`), '');
    return text === undefined ? Buffer.from(joined, 'latin1') : joined;
  };
}

function charReader({ length }: StoredColumn, { type, text }: ColumnMeaning): CellReader {
  if (text !== undefined) return text;
  // The log leaves out the zeros at the end.
  return (bytes, start, end) => {
    const whole = Buffer.concat([bytes.subarray(start, end)], length);
    return SPELLINGS[type]?.(whole) ?? whole;
  };
}

export function cellReader(column: StoredColumn, meaning: ColumnMeaning): CellReader {
  const { type, size, length = 0, scale = 0 } = column;
  const { isUnsigned, text = copy } = meaning;
  switch (type) {
    case Stored.tiny:
    case Stored.short:
    case Stored.int24:
    case Stored.long:
      return isUnsigned
        ? (bytes, at) => bytes.readUIntLE(at, size)
        : (bytes, at) => bytes.readIntLE(at, size);
    case Stored.longLong:
      return (bytes, at) => String(isUnsigned ? bytes.readBigUInt64LE(at) : bytes.readBigInt64LE(at));
    case Stored.float:
      return (bytes, at) => bytes.readFloatLE(at);
    case Stored.double:
      return (bytes, at) => bytes.readDoubleLE(at);
    case Stored.decimal:
      return (bytes, at) => decimalText(bytes, at, length, scale);
    case Stored.year:
      return (bytes, at) => bytes[at] && 1900 + bytes[at];
    case Stored.date:
      return (bytes, at) => {
        const packed = bytes.readUIntLE(at, 3);
        return dateText(packed >> 9, (packed >> 5) & 15, packed & 31);
      };
    case Stored.datetime:
      return (bytes, at, end) =>
        datetimeText(bytes.readUIntBE(at, 5) - 2 ** 39, microsecondsIn(bytes, at + 5, end));
    case Stored.timestamp:
      return timestampText;
    case Stored.time:
      return timeText;
    case Stored.enum:
    case Stored.set:
      return memberReader(column, meaning);
    case Stored.char:
      return charReader(column, meaning);
    case Stored.json:
      return (bytes, start, end) => jsonText(bytes.subarray(start, end));
    case Stored.compressedBlob:
    case Stored.compressedVarchar:
      return (bytes, start, end) => {
        if (start === end || bytes[start] === 0) return text(bytes, Math.min(start + 1, end), end);
        const whole = inflated(bytes.subarray(start, end));
        return text(whole, 0, whole.length);
      };
    default:
      return text;
  }
}
