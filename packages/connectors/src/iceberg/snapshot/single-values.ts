// A partition's value or a column's bound, as manifests hold it.
import type { AvroType } from './avro.ts';

/** Text and bytes are their bytes. All else is a count: of days, of microseconds, or of a decimal's last digit. */
export type SingleValue = bigint | Buffer;

interface Form {
  readonly avro: AvroType;
  /** SQL for the count, or for the bytes in hex. */
  text(sql: string): string;
  /** The bytes of a bound, where they are fixed. */
  readonly width?: number;
}

const same = (sql: string): string => sql;
const hex = (sql: string): string => `hex(${sql})`;

function micros(logicalType: string, notes = {}): Form {
  return { avro: { type: 'long', logicalType, ...notes }, text: (sql) => `epoch_us(${sql})`, width: 8 };
}

/** Readers differ in how they order floats and UUIDs, and a bound that one misreads would hide rows from it. */
const FORMS: Readonly<Record<string, Form>> = {
  boolean: { avro: 'boolean', text: (sql) => `(${sql})::INTEGER`, width: 1 },
  int: { avro: 'int', text: same, width: 4 },
  long: { avro: 'long', text: same, width: 8 },
  date: {
    avro: { type: 'int', logicalType: 'date' },
    text: (sql) => `(${sql} - DATE '1970-01-01')`,
    width: 4,
  },
  time: micros('time-micros'),
  timestamp: micros('timestamp-micros', { 'adjust-to-utc': false }),
  timestamptz: micros('timestamp-micros', { 'adjust-to-utc': true }),
  string: { avro: 'string', text: hex },
  binary: { avro: 'bytes', text: hex },
  decimal: { avro: 'bytes', text: (sql) => `replace((${sql})::VARCHAR, '.', '')` },
};

/** `decimal` for `decimal(9,2)`, and `bucket` for `bucket[16]`. */
export function familyOf(name: string): string {
  return /^\w*/.exec(name)![0];
}

export function hasSingleValue(type: string): boolean {
  return familyOf(type) in FORMS;
}

/** SQL for the text that `singleValue` takes. */
export function singleValueSql(sql: string, type: string): string {
  return `${FORMS[familyOf(type)]!.text(sql)}::VARCHAR`;
}

export function singleValue(text: string, type: string): SingleValue {
  return type === 'string' || type === 'binary' ? Buffer.from(text, 'hex') : BigInt(text);
}

export function compareSingle(a: SingleValue, b: SingleValue): number {
  return typeof a === 'bigint' ? Math.sign(Number(a - (b as bigint))) : a.compare(b as Buffer);
}

function bigEndian(count: bigint, width: number): Buffer {
  const digits = BigInt.asUintN(8 * width, count).toString(16);
  return Buffer.from(digits.padStart(2 * width, '0'), 'hex');
}

export function boundOf(value: SingleValue, type: string): Buffer {
  if (typeof value !== 'bigint') return value;
  const { width } = FORMS[familyOf(type)]!;
  if (width !== undefined) return bigEndian(value, width).reverse();
  let least = 1;
  while (BigInt.asIntN(8 * least, value) !== value) least++;
  return bigEndian(value, least);
}

function decimalLayout(type: string): { precision: number; scale: number; size: number } {
  const [precision, scale] = type.match(/\d+/g)!.map(Number) as [number, number];
  return { precision, scale, size: Math.ceil((precision * Math.log2(10) + 1) / 8) };
}

/** A fixed type needs a name that is unique in its schema. */
export function avroTypeOf(type: string, name: string): AvroType {
  if (familyOf(type) !== 'decimal') return FORMS[type]!.avro;
  return { type: 'fixed', name, logicalType: 'decimal', ...decimalLayout(type) };
}

export function avroValueOf(value: SingleValue, type: string): unknown {
  if (familyOf(type) === 'decimal') return bigEndian(value as bigint, decimalLayout(type).size);
  return type === 'string' ? value.toString() : value;
}
