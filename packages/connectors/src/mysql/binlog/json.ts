// MySQL's binary JSON, and its partial updates, to the text that a SELECT gives.
import { isUtf8 } from 'node:buffer';
import { Bytes, Unreadable } from './bytes.ts';
import { clockText, datetimeText, decimalText } from './packed-values.ts';

/** A string is a scalar, already spelt as JSON. */
type Node = string | Node[] | Map<string, Node>;

const Tag = { largeArray: 3, literal: 4, int16: 5, uint16: 6, int32: 7, uint32: 8 } as const;
const LITERALS = ['null', 'true', 'false'];
const MOST_PLAIN_DIGITS = 15;

function stringIn(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString('utf8');
  throw new Unreadable('it has a JSON value that is not valid Unicode');
}

/** The server writes a double with no exponent from 1e-15 to 1e15, and never as an integer. */
function doubleText(number: number): string {
  const [mantissa = '', exponent] = Math.abs(number).toExponential().split('e');
  const sign = number < 0 || Object.is(number, -0) ? '-' : '';
  const digits = mantissa.replace('.', '');
  const point = Number(exponent) + 1;
  if (point <= -MOST_PLAIN_DIGITS || (point > MOST_PLAIN_DIGITS && digits.length <= point))
    return `${sign}${mantissa}e${Number(exponent)}`;
  if (point <= 0) return `${sign}0.${'0'.repeat(-point)}${digits}`;
  return `${sign}${digits.slice(0, point).padEnd(point, '0')}.${digits.slice(point) || '0'}`;
}

/** Bytes after their length, of which each byte gives 7 bits. */
function countedAt(bytes: Buffer, start: number): Buffer {
  let [at, length] = [start, 0];
  do length += (bytes[at]! & 127) * 128 ** (at - start);
  while (bytes[at++]! > 127);
  return bytes.subarray(at, at + length);
}

/** A value of an SQL type that JSON lacks, by that type's number. */
function opaqueText(type: number, data: Buffer): string {
  if (type === 246) return decimalText(data, 2, data[0]!, data[1]!);
  if (type === 253) return JSON.stringify(stringIn(data));
  if (![7, 10, 11, 12].includes(type))
    return JSON.stringify(`base64:type${type}:${data.toString('base64').replace(/.{76}(?=.)/g, '$&\n')}`);
  const signed = data.readBigInt64LE();
  const packed = signed < 0n ? -signed : signed;
  const [whole, microseconds] = [Number(packed >> 24n), Number(packed & 0xffffffn)];
  if (type === 11) return `"${signed < 0n ? '-' : ''}${clockText(whole, microseconds)}"`;
  return `"${datetimeText(whole, microseconds).slice(0, type === 10 ? 10 : undefined)}"`;
}

/** A count and a size, then an entry for each key and each value. Offsets are from the start. */
function containerAt(bytes: Buffer, start: number, tag: number): Node {
  const [isObject, width] = [tag < 2, tag % 2 === 0 ? 2 : 4];
  const entries = new Bytes(bytes, start);
  const count = entries.integer(width);
  entries.integer(width);
  const keys = Array.from({ length: isObject ? count : 0 }, () => {
    const at = start + entries.integer(width);
    return stringIn(bytes.subarray(at, at + entries.integer(2)));
  });
  const values = Array.from({ length: count }, () => {
    const inner = entries.integer(1);
    const isInline = inner >= Tag.literal && inner <= (width === 2 ? Tag.uint16 : Tag.uint32);
    const [here, offset] = [entries.at, entries.integer(width)];
    return nodeAt(bytes, isInline ? here : start + offset, inner);
  });
  return isObject ? new Map(keys.map((key, index) => [key, values[index]!])) : values;
}

function nodeAt(bytes: Buffer, at: number, tag: number): Node {
  if (tag <= Tag.largeArray) return containerAt(bytes, at, tag);
  switch (tag) {
    case Tag.literal:
      return LITERALS[bytes[at]!]!;
    case Tag.int16:
    case Tag.int32:
      return String(bytes.readIntLE(at, tag === Tag.int16 ? 2 : 4));
    case Tag.uint16:
    case Tag.uint32:
      return String(bytes.readUIntLE(at, tag === Tag.uint16 ? 2 : 4));
    case 9:
      return String(bytes.readBigInt64LE(at));
    case 10:
      return String(bytes.readBigUInt64LE(at));
    case 11:
      return doubleText(bytes.readDoubleLE(at));
    case 12:
      return JSON.stringify(stringIn(countedAt(bytes, at)));
    case 15:
      return opaqueText(bytes[at]!, countedAt(bytes, at + 1));
    default:
      throw new Unreadable(`it has a JSON value of an unknown kind (${tag})`);
  }
}

/** A column that was added as NOT NULL holds no bytes. */
const documentIn = (bytes: Buffer): Node => (bytes.length === 0 ? 'null' : nodeAt(bytes, 1, bytes[0]!));

function textOf(node: Node): string {
  if (typeof node === 'string') return node;
  if (Array.isArray(node)) return `[${node.map(textOf).join(', ')}]`;
  return `{${Array.from(node, ([key, value]) => `${JSON.stringify(key)}: ${textOf(value)}`).join(', ')}}`;
}

export function jsonText(bytes: Buffer): string {
  return textOf(documentIn(bytes));
}

const Edit = { replace: 0, insert: 1, remove: 2 } as const;
const PATH_STEP = /\[(\d+)\]|\.("(?:\\.|[^"\\])*")|\.([^.["]+)/gs;
const UNKNOWN_PATH = new Unreadable('a partial update of its JSON has a path that faucet cannot follow');

function stepsOf(path: string): (string | number)[] {
  if (path.replace(PATH_STEP, '') !== '$') throw UNKNOWN_PATH;
  return Array.from(path.matchAll(PATH_STEP), ([, index, inQuotes, bare]) =>
    index === undefined ? (bare ?? (JSON.parse(inQuotes!) as string)) : Number(index),
  );
}

/** The server keeps an object's keys by their length, and then by their bytes. */
function sortKeys(object: Map<string, Node>): void {
  const entries = Array.from(object, ([key, value]) => ({ key, value, bytes: Buffer.from(key) }));
  entries.sort((a, b) => a.bytes.length - b.bytes.length || a.bytes.compare(b.bytes));
  object.clear();
  for (const { key, value } of entries) object.set(key, value);
}

/** The document after a list of edits, as `binlog_row_value_options=PARTIAL_JSON` logs them. */
export function editedJsonText(before: Buffer, edits: Buffer): string {
  const holder = [documentIn(before)];
  for (const bytes = new Bytes(edits); !bytes.isDone; ) {
    const edit = bytes.integer(1);
    const steps = [0, ...stepsOf(stringIn(bytes.counted()))];
    const values = edit === Edit.remove ? [] : [documentIn(bytes.counted())];
    const last = steps.pop()!;
    let parent: Node | undefined = holder;
    for (const step of steps) {
      if (typeof step === 'number') parent = Array.isArray(parent) ? parent[step] : undefined;
      else parent = parent instanceof Map ? parent.get(step) : undefined;
    }
    if (typeof last === 'number' && Array.isArray(parent))
      parent.splice(last, edit === Edit.insert ? 0 : 1, ...values);
    else if (typeof last === 'number' || !(parent instanceof Map)) throw UNKNOWN_PATH;
    else if (edit === Edit.remove) parent.delete(last);
    else sortKeys(parent.set(last, values[0]!));
  }
  return textOf(holder[0]!);
}
