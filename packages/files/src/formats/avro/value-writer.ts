// From a column's type to its Avro schema, and to what writes its values. It knows nothing of the container.

import {
  type ByteWriter,
  isList,
  isMap,
  isShortestDouble,
  stringifyJson,
  textOf,
  type Value,
} from '@faucet/core';
import { base64In } from '@faucet/core/fit/typed-text.ts';
import type { ColumnType, IntegerType, LeafType, TimeType } from '../parquet/column-type.ts';
import { doubleOf, floatOf, tooLarge, unscaled } from '../parquet/write/numbers.ts';
import { mismatch, unfit } from '../parquet/write/refusals.ts';
import { daysOf, ticksOf } from '../parquet/write/times.ts';
import { writeBytes, writeLong, writeString } from './binary.ts';
import { ORIGINAL_NAME, type Schema } from './value-reader.ts';

export interface ValueWriter {
  readonly schema: Schema;
  /** Throws Unfit. */
  write(out: ByteWriter, value: Value): void;
}

const UNITS = { 3: 'millis', 6: 'micros', 9: 'nanos' } as const;
const UINT64_DIGITS = 20;

/** Any value may be null. `name` is for the records in it, since each needs a name of its own. */
export function valueWriter(type: ColumnType, name: string): ValueWriter {
  const { schema, write } = present(type, name);
  return {
    schema: ['null', schema],
    write(out, value) {
      writeLong(out, value === null ? 0 : 1);
      if (value !== null) write(out, value);
    },
  };
}

export function recordSchema(name: string, members: ReadonlyMap<string, ValueWriter>): Schema {
  const taken = new Set([...members.keys()].filter((key) => key === avroName(key)));
  const fields = Array.from(members, ([key, { schema }]) => {
    if (key === avroName(key)) return { name: key, type: schema, default: null };
    let free = avroName(key);
    while (taken.has(free)) free += '_';
    taken.add(free);
    return { name: free, type: schema, default: null, [ORIGINAL_NAME]: key };
  });
  return { type: 'record', name, fields };
}

export function avroName(name: string): string {
  return name.replace(/\W/gu, '_').replace(/^(?=\d|$)/, '_');
}

function present(type: ColumnType, name: string): ValueWriter {
  switch (type.kind) {
    case 'list': {
      const item = valueWriter(type.item, name);
      return {
        schema: { type: 'array', items: item.schema },
        write: (out, value) =>
          writeItems(out, isList(value) ? value : mismatch(value), (each) => item.write(out, each)),
      };
    }
    case 'map': {
      const member = valueWriter(type.value, name);
      return {
        schema: { type: 'map', values: member.schema },
        write: (out, value) =>
          writeItems(out, isMap(value) ? [...value] : mismatch(value), ([key, each]) => {
            writeText(out, key);
            member.write(out, each);
          }),
      };
    }
    case 'struct': {
      const members = new Map(
        Array.from(type.members, ([key, each], at) => [key, valueWriter(each, `${name}_${at}`)]),
      );
      return {
        schema: recordSchema(name, members),
        write(out, value) {
          if (!isMap(value)) mismatch(value);
          for (const key of value.keys())
            if (!members.has(key)) unfit('it has a key that the first rows lacked');
          for (const [key, member] of members) member.write(out, value.get(key) ?? null);
        },
      };
    }
    default:
      return leaf(type);
  }
}

export function writeItems<Item>(
  out: ByteWriter,
  items: readonly Item[],
  writeItem: (item: Item) => void,
): void {
  if (items.length > 0) writeLong(out, items.length);
  for (const item of items) writeItem(item);
  writeLong(out, 0);
}

export function writeText(out: ByteWriter, text: string): void {
  writeString(out, text.isWellFormed() ? text : unfit('UTF-8 cannot hold half of a surrogate pair'));
}

export function leaf(type: LeafType): ValueWriter {
  switch (type.kind) {
    case 'string':
      return { schema: 'string', write: (out, value) => writeText(out, textOf(value)) };
    case 'uuid':
      return {
        schema: { type: 'string', logicalType: 'uuid' },
        write: (out, value) =>
          writeText(
            out,
            /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(textOf(value))
              ? textOf(value)
              : unfit('it is not a UUID'),
          ),
      };
    case 'json':
      return {
        schema: { type: 'string', sqlType: 'JSON' },
        write: (out, value) => writeText(out, stringifyJson(value)),
      };
    case 'bytes':
      return {
        schema: 'bytes',
        write: (out, value) => writeBytes(out, Buffer.from(base64In(textOf(value)), 'base64')),
      };
    case 'boolean':
      return {
        schema: 'boolean',
        write: (out, value) => out.byte(typeof value === 'boolean' ? Number(value) : mismatch(value)),
      };
    case 'float':
      return {
        schema: 'float',
        write(out, value) {
          out.reserve(4);
          out.length = out.bytes.writeFloatLE(floatOf(value), out.length);
        },
      };
    case 'double':
      return {
        schema: 'double',
        write(out, value) {
          out.reserve(8);
          out.length = out.bytes.writeDoubleLE(
            doubleOf(value, type.isInferred ? isShortestDouble : undefined),
            out.length,
          );
        },
      };
    case 'integer':
      return type.bits === 64 && !type.isSigned ? decimals(UINT64_DIGITS, 0) : integers(type);
    case 'decimal':
      return decimals(type.precision, type.scale);
    case 'date':
      return {
        schema: { type: 'int', logicalType: 'date' },
        write: (out, value) => writeLong(out, daysOf(value)),
      };
    default:
      return times(type);
  }
}

function integers({ bits, isSigned }: IntegerType): ValueWriter {
  const width = bits < 32 || (bits === 32 && isSigned) ? 32 : 64;
  return {
    schema: width === 32 ? 'int' : 'long',
    write(out, value) {
      const integer = unscaled(value, UINT64_DIGITS, 0);
      writeLong(out, BigInt.asIntN(width, integer) === integer ? integer : tooLarge());
    },
  };
}

function decimals(precision: number, scale: number): ValueWriter {
  return {
    schema: { type: 'bytes', logicalType: 'decimal', precision, scale },
    write(out, value) {
      const integer = unscaled(value, precision, scale);
      // One more bit than the magnitude has, for the sign.
      const length = ((integer < 0n ? ~integer : integer).toString(2).length >> 3) + 1;
      writeBytes(
        out,
        Buffer.from(
          BigInt.asUintN(8 * length, integer)
            .toString(16)
            .padStart(2 * length, '0'),
          'hex',
        ),
      );
    },
  };
}

function times(given: TimeType): ValueWriter {
  // Avro has no time of day in nanoseconds.
  const type: TimeType = given.kind === 'time' ? { kind: 'time', digits: 6 } : given;
  const family = { time: 'time', timestamp: 'local-timestamp', timestamptz: 'timestamp' }[type.kind];
  return {
    schema: { type: 'long', logicalType: `${family}-${UNITS[type.digits]}` },
    write: (out, value) => writeLong(out, ticksOf(value, type)),
  };
}
