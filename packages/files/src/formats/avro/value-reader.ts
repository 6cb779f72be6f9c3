// From an Avro schema to what reads its values. It knows nothing of the container around them.

import { isUtf8 } from 'node:buffer';
import { HEAP_BYTES, LIMITS, type MemoryBudget, Numeral, tryParseJson, type Value } from '@faucet/core';
import { floatValue, shortestFloat } from '@faucet/core/fit/floats.ts';
import type { ColumnType, TimeDigits } from '../parquet/column-type.ts';
import { dateText, decimalText, intervalText, timestampSpeller, timeText } from '../spelling.ts';
import type { AvroInput } from './binary.ts';

/** Under this key a field keeps its name, if that is none that Avro allows. */
import { branchNames } from './unions.ts';

export const ORIGINAL_NAME = 'faucet.name';

export type Schema = string | readonly Schema[] | SchemaObject;

export interface SchemaObject {
  readonly type: Schema;
  readonly name?: string;
  readonly namespace?: string;
  readonly logicalType?: string;
  /** BigQuery's way to say that a string is JSON. */
  readonly sqlType?: string;
  readonly fields?: readonly {
    readonly name: string;
    readonly type: Schema;
    readonly [ORIGINAL_NAME]?: string;
  }[];
  readonly symbols?: readonly string[];
  readonly items?: Schema;
  readonly values?: Schema;
  readonly size?: number;
  readonly precision?: number;
  readonly scale?: number;
}

export interface ValueReader {
  /** Undefined for `null`, which says nothing of what other files hold. */
  readonly type: ColumnType | undefined;
  /** Of a record. */
  readonly members?: ReadonlyMap<string, ValueReader>;
  /** The budget is for lists and maps, of which a few bytes can make millions. */
  read(input: AvroInput, budget: MemoryBudget): Value;
}

const JSON_TYPE: ColumnType = { kind: 'json' };
const DIGITS: Readonly<Record<string, TimeDigits>> = { millis: 3, micros: 6, nanos: 9 };
const DURATION_BYTES = 12;

const integers = (bits: number): ValueReader => ({
  type: { kind: 'integer', bits, isSigned: true },
  read: (input) => new Numeral(String(input.long())),
});

const PRIMITIVES = new Map<Schema, ValueReader>([
  ['null', { type: undefined, read: () => null }],
  ['boolean', { type: { kind: 'boolean' }, read: (input) => input.bytes[input.skip(1)] !== 0 }],
  ['int', integers(32)],
  ['long', integers(64)],
  [
    'float',
    { type: { kind: 'float' }, read: (input) => floatValue(shortestFloat(input.take(4).readFloatLE())) },
  ],
  [
    'double',
    { type: { kind: 'double' }, read: (input) => floatValue(input.bytes.readDoubleLE(input.skip(8))) },
  ],
  ['bytes', { type: { kind: 'bytes' }, read: (input) => input.take().toString('base64') }],
  ['string', { type: { kind: 'string' }, read: readString }],
]);

function readString(input: AvroInput): string {
  const start = input.skip(Number(input.long()));
  const text = input.bytes.toString('utf8', start, input.offset);
  if (text.includes('\ufffd') && !isUtf8(input.bytes.subarray(start, input.offset)))
    input.problem = 'the text is not valid UTF-8';
  return text;
}

/** Throws a plain Error for a schema that makes no sense. */
export function valueReader(
  schema: Schema,
  namespace = '',
  named = new Map<string, ValueReader>(),
): ValueReader {
  if (typeof schema === 'string') {
    const reader =
      PRIMITIVES.get(schema) ??
      named.get(`${namespace}.${schema}`) ??
      named.get(schema) ??
      named.get(`.${schema}`);
    if (reader === undefined) throw new Error(`The schema has no type ${schema}.`);
    return reader;
  }
  if (Array.isArray(schema)) {
    const branches = schema.map((branch) => valueReader(branch, namespace, named));
    const names = branchNames(
      schema,
      branches.map(({ type }) => type?.kind),
      namespace,
      named,
    );
    return union(names ? branches.map((branch, at) => underName(names[at]!, branch)) : branches);
  }
  const object = schema as SchemaObject;
  const { type, name = '' } = object;
  if (type === 'array') return list(valueReader(object.items!, namespace, named));
  if (type === 'map') return map(valueReader(object.values!, namespace, named));
  if (type !== 'record' && type !== 'error' && type !== 'enum' && type !== 'fixed')
    return logical(object) ?? valueReader(type, namespace, named);

  const fullName = name.includes('.') ? name : `${object.namespace ?? namespace}.${name}`;
  let depth = 0;
  // A type that holds itself has no fixed depth, so there it is JSON.
  named.set(fullName, {
    type: JSON_TYPE,
    read(input, budget) {
      try {
        if (++depth > LIMITS.jsonDepth) throw new Error('A value is nested too deeply.');
        return reader.read(input, budget);
      } finally {
        depth--;
      }
    },
  });
  const inner = fullName.slice(0, fullName.lastIndexOf('.'));
  const fields = object.fields?.map(
    (field) => [field[ORIGINAL_NAME] ?? field.name, valueReader(field.type, inner, named)] as const,
  );
  const reader: ValueReader =
    type === 'enum'
      ? { type: { kind: 'string' }, read: (input) => chosen(object.symbols!, input) }
      : type === 'fixed'
        ? (logical(object) ?? {
            type: { kind: 'bytes' },
            read: (input) => input.take(object.size).toString('base64'),
          })
        : record(new Map(fields));
  if (reader.members?.size !== fields?.length) throw new Error('A record has the same field twice.');
  named.set(fullName, reader);
  return reader;
}

function chosen<Choice>(choices: readonly Choice[], input: AvroInput): Choice {
  const choice = choices[Number(input.long())];
  if (choice === undefined) throw new Error('A value is none of those that its schema lists.');
  return choice;
}

function union(branches: readonly ValueReader[]): ValueReader {
  const typed = branches.filter(({ type }) => type !== undefined);
  return {
    type: typed.length > 1 ? JSON_TYPE : typed[0]?.type,
    read: (input, budget) => chosen(branches, input).read(input, budget),
  };
}

function underName(name: string, branch: ValueReader): ValueReader {
  return branch.type === undefined ? branch : record(new Map([[name, branch]]));
}

function record(members: ReadonlyMap<string, ValueReader>): ValueReader {
  const types = new Map(Array.from(members, ([name, { type }]) => [name, type ?? JSON_TYPE]));
  return {
    type: members.size === 0 ? JSON_TYPE : { kind: 'struct', members: types },
    members,
    read(input, budget) {
      budget.spend(HEAP_BYTES.object + HEAP_BYTES.member * members.size);
      const value = new Map<string, Value>();
      for (const [name, member] of members) value.set(name, member.read(input, budget));
      return value;
    },
  };
}

function list(item: ValueReader): ValueReader {
  return {
    type: { kind: 'list', item: item.type ?? JSON_TYPE },
    read(input, budget) {
      const items: Value[] = [];
      input.items(() => {
        budget.spend(HEAP_BYTES.item + HEAP_BYTES.number);
        items.push(item.read(input, budget));
      });
      return items;
    },
  };
}

function map(value: ValueReader): ValueReader {
  return {
    type: { kind: 'map', key: { kind: 'string' }, value: value.type ?? JSON_TYPE },
    read(input, budget) {
      const entries = new Map<string, Value>();
      input.items(() => {
        budget.spend(HEAP_BYTES.member + HEAP_BYTES.number);
        entries.set(readString(input), value.read(input, budget));
      });
      return entries;
    },
  };
}

/** Undefined where the logical type is unknown or does not suit the type, which then counts alone. */
function logical(schema: SchemaObject): ValueReader | undefined {
  const { type, logicalType = '', size, precision, scale = 0 } = schema;
  if (type === 'string' && schema.sqlType === 'JSON') return { type: JSON_TYPE, read: readJson };
  if (
    logicalType === 'decimal' &&
    (type === 'bytes' || type === 'fixed') &&
    precision !== undefined &&
    scale <= precision
  )
    return {
      type: { kind: 'decimal', precision, scale },
      read: (input) => readDecimal(input.take(size), scale),
    };
  if (logicalType === 'uuid' && type === 'string') return { type: { kind: 'uuid' }, read: readString };
  if (logicalType === 'uuid' && size === 16)
    return {
      type: { kind: 'uuid' },
      read: (input) =>
        input
          .take(size)
          .toString('hex')
          .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
    };
  if (logicalType === 'duration' && size === DURATION_BYTES)
    return { type: { kind: 'string' }, read: (input) => intervalText(input.take(size)) };
  if (type !== 'int' && type !== 'long') return undefined;
  if (logicalType === 'date')
    return { type: { kind: 'date' }, read: (input) => dateText(Number(input.long())) };
  const [, family, unit] = /^(time|timestamp|local-timestamp)-(millis|micros|nanos)$/.exec(logicalType) ?? [];
  if (family === undefined) return undefined;
  const digits = DIGITS[unit!]!;
  if (family === 'time') return { type: { kind: 'time', digits }, read: (input) => readTime(input, digits) };
  const spell = timestampSpeller(digits, family === 'timestamp');
  return {
    type: { kind: family === 'timestamp' ? 'timestamptz' : 'timestamp', digits },
    read: (input) => spell(BigInt(input.long())),
  };
}

function readDecimal(bytes: Buffer, scale: number): Value {
  return new Numeral(
    decimalText(BigInt.asIntN(8 * bytes.length, BigInt(`0x0${bytes.toString('hex')}`)), scale),
  );
}

function readTime(input: AvroInput, digits: number): Value {
  const ticks = Number(input.long());
  if (ticks >= 0 && ticks <= 86_400 * 10 ** digits) return timeText(ticks, digits);
  input.problem = 'the time is not within a day';
  return String(ticks);
}

function readJson(input: AvroInput): Value {
  const text = readString(input);
  const value = tryParseJson(text);
  if (value === undefined) input.problem = 'the column is JSON, and the value is not';
  return value === undefined ? text : value;
}
