import { type ByteWriter, textOf, type Value } from '@faucet/core';
import { base64In } from '@faucet/core/fit/typed-text.ts';
import { writeBytes, writeFixed, writeLong } from '@faucet/files/formats/avro/binary.ts';
import { type SchemaObject, valueReader } from '@faucet/files/formats/avro/value-reader.ts';
import { leaf } from '@faucet/files/formats/avro/value-writer.ts';
import { type LeafType, typeName } from '@faucet/files/formats/parquet/column-type.ts';
import { tooLarge, unscaled } from '@faucet/files/formats/parquet/write/numbers.ts';
import { mismatch, unfit } from '@faucet/files/formats/parquet/write/refusals.ts';
import { fromText } from '@faucet/files/formats/parquet/write/shredder.ts';
import { ticksOf } from '@faucet/files/formats/parquet/write/times.ts';
import type { SchemaWriter } from './schema-writer.ts';

/**
 * `strict` takes a value only as its own kind, `whole` also a record only with all its fields, and `loose` also text for a number and a number for text. A `default`
 * is spelled as a schema spells one: with no logical type, and with a character for each byte.
 */
export type Reading = 'whole' | 'strict' | 'loose' | 'default';

type Write = (out: ByteWriter, value: Value) => void;

const PLAIN_KINDS = ['boolean', 'integer', 'float', 'double', 'bytes', 'json'];
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const DURATION = /^P(\d+)M(\d+)DT(\d+)(?:\.(\d{1,3}))?S$/;

/** For any type that holds no other. */
export function leafWriter(schema: SchemaObject): SchemaWriter {
  const { type: base, size, symbols, logicalType } = schema;
  if (base === 'null') return { name: base, write: (_, value) => void (value === null || mismatch(value)) };
  if (base === 'enum' && !Array.isArray(symbols)) throw new Error('An enum has no list of symbols.');
  if (base === 'fixed' && !Number.isInteger(size)) throw new Error('A fixed type has no size.');
  const type = valueReader(schema).type as LeafType;
  // A logical type that is unknown, or does not suit its type, counts for nothing.
  const isLogical =
    logicalType !== undefined &&
    (type.kind === 'string' ? base === 'fixed' : !PLAIN_KINDS.includes(type.kind));
  const write = writeOf(schema, type);
  const writeDefault: Write =
    base === 'bytes' || base === 'fixed'
      ? (out, value) =>
          (base === 'bytes' ? writeBytes : writeFixed)(out, sized(Buffer.from(textIn(value), 'latin1'), size))
      : base === 'enum'
        ? write
        : leaf(valueReader(base).type as LeafType).write;
  const isText = type.kind === 'string';
  return {
    name: type.kind === 'decimal' ? typeName(type) : isLogical ? logicalType! : String(base),
    kind: type.kind,
    takesEmptyText: (base === 'string' || base === 'bytes') && !isLogical,
    write(out, value, reading) {
      if (value === null) mismatch(value);
      if (reading === 'default') return writeDefault(out, value);
      if (reading !== 'loose' && isText) textIn(value);
      write(
        out,
        reading === 'loose' && typeof value === 'string' && type.kind !== 'json'
          ? fromText(value, type)
          : value,
      );
    },
  };
}

function writeOf({ type: base, size, symbols }: SchemaObject, type: LeafType): Write {
  if (base === 'enum')
    return (out, value) => {
      const at = symbols!.indexOf(textOf(value));
      writeLong(out, at < 0 ? unfit('it is none of the symbols') : at);
    };
  if (base === 'fixed') return (out, value) => writeFixed(out, sized(fixedBytes(value, type, size!), size));
  if (type.kind === 'time') return (out, value) => writeLong(out, ticksOf(value, type));
  const { write } = leaf(type);
  // The digits of a number may be base64 by chance.
  return type.kind === 'bytes' ? (out, value) => write(out, textIn(value)) : write;
}

function fixedBytes(value: Value, type: LeafType, size: number): Buffer {
  if (type.kind === 'decimal') {
    const integer = unscaled(value, type.precision, type.scale);
    if (BigInt.asIntN(8 * size, integer) !== integer) tooLarge();
    return Buffer.from(
      BigInt.asUintN(8 * size, integer)
        .toString(16)
        .padStart(2 * size, '0'),
      'hex',
    );
  }
  const text = textIn(value);
  if (type.kind === 'bytes') return Buffer.from(base64In(text), 'base64');
  if (type.kind === 'uuid')
    return UUID.test(text) ? Buffer.from(text.replaceAll('-', ''), 'hex') : unfit('it is not a UUID');
  const [, months, days, seconds, fraction = ''] =
    DURATION.exec(text) ?? unfit('it is not spelled as P1M2DT3.5S is');
  const bytes = Buffer.alloc(size);
  for (const [at, count] of [months, days, seconds + fraction.padEnd(3, '0')].map(Number).entries())
    bytes.writeUInt32LE(count < 2 ** 32 ? count : tooLarge(), 4 * at);
  return bytes;
}

function textIn(value: Value): string {
  return typeof value === 'string' ? value : mismatch(value);
}

function sized(bytes: Buffer, size = bytes.length): Buffer {
  return bytes.length === size ? bytes : unfit(`it does not have ${size} bytes`);
}
