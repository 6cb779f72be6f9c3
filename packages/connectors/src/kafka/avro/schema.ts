import {
  type FieldType,
  isList,
  isMap,
  Numeral,
  stringifyJson,
  tryParseJson,
  type Value,
} from '@faucet/core';
import { type Schema, type ValueReader, valueReader } from '@faucet/files/formats/avro/value-reader.ts';
import { typeName } from '@faucet/files/formats/parquet/column-type.ts';
import { type SchemaWriter, schemaWriter } from './schema-writer.ts';

/** A message starts with a zero byte and its schema's id, in four. */
export const HEADER_BYTES = 5;

export interface MessageSchema {
  readonly reader: ValueReader;
  readonly writer: SchemaWriter;
  /** The registry's serializers leave out the length of a message that is only bytes. */
  readonly isBytes: boolean;
  /** JSON, which lineage shows with the schema's fields and their types. */
  readonly type: FieldType;
}

/** `texts` has the schemas that one refers to, each before its users, and last that one. Throws a plain Error. */
export function messageSchema(texts: readonly string[]): MessageSchema {
  const schemas = texts.map((text) => {
    const value = tryParseJson(text);
    if (value === undefined) throw new Error('The schema is not JSON.');
    return plain(value) as Schema;
  });
  const [readers, writers] = [new Map(), new Map()];
  const reader = schemas.map((each) => valueReader(each, '', readers)).at(-1)!;
  const writer = schemas.map((each) => schemaWriter(each, '', writers)).at(-1)!;
  const native = reader.type && { system: 'avro', name: typeName(reader.type) };
  return { reader, writer, isBytes: writer.name === 'bytes', type: { kind: 'json', native } };
}

/** A config may give a schema as JSON text, as YAML, or as the name of a primitive type. */
export function schemaText(given: Value): string {
  return typeof given === 'string' && !/^\w+$/.test(given) ? given : stringifyJson(given);
}

/** A field's default stays a Value, since a double would round a long. */
function plain(value: Value): unknown {
  if (value instanceof Numeral) return Number(value.text);
  if (isList(value)) return value.map(plain);
  if (!isMap(value)) return value;
  return Object.fromEntries(
    Array.from(value, ([key, each]) => [key, key === 'default' ? each : plain(each)]),
  );
}
