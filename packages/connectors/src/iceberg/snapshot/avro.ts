// Avro as manifests need it. Values stay as they are stored, so that an entry is written again with no change.
import { ByteWriter } from '@faucet/core';
import {
  AvroInput,
  writeBytes,
  writeFixed,
  writeLong,
  writeString,
} from '@faucet/files/formats/avro/binary.ts';
import { blockCodec, ContainerReader, ContainerWriter } from '@faucet/files/formats/avro/container.ts';

const CODEC = 'deflate';
const RECORDS_IN_BLOCK = 256;

export interface AvroField {
  readonly name: string;
  readonly 'field-id': number;
  readonly type: AvroType;
  readonly default?: null;
}

export interface AvroRecord {
  readonly type: 'record';
  readonly name: string;
  readonly fields: readonly AvroField[];
}

/** Iceberg's only unions are of null and one other type, and its maps are arrays. */
export type AvroType = string | readonly AvroType[] | AvroRecord | AnnotatedType;

interface AnnotatedType {
  readonly type: string;
  readonly items?: AvroType;
  readonly size?: number;
  readonly [note: string]: unknown;
}

export interface AvroFile<Entry> {
  readonly header: ReadonlyMap<string, string>;
  readonly schema: AvroRecord;
  readonly records: Entry[];
}

const FIXED_BYTES: Readonly<Record<string, number>> = { float: 4, double: 8 };

function annotated(type: AvroType): AnnotatedType & Partial<Pick<AvroRecord, 'fields'>> {
  return typeof type === 'string' ? { type } : (type as AnnotatedType);
}

/** An int is a number, a long a bigint, and a float its bytes. */
function decode(input: AvroInput, schema: AvroType, names: ReadonlyMap<number, string>): unknown {
  if (Array.isArray(schema)) return decode(input, schema[Number(input.long())], names);
  const { type, fields, items, size } = annotated(schema);
  switch (type) {
    case 'null':
      return null;
    case 'boolean':
      return input.take(1)[0] !== 0;
    case 'int':
      return Number(input.long());
    case 'long':
      return BigInt(input.long());
    case 'string':
      return input.take().toString();
    case 'bytes':
    case 'fixed':
    case 'float':
    case 'double':
      return input.take(size ?? FIXED_BYTES[type]);
    case 'array': {
      const list: unknown[] = [];
      input.items(() => list.push(decode(input, items!, names)));
      return list;
    }
    case 'record':
      return Object.fromEntries(
        fields!.map((field) => [
          names.get(field['field-id']) ?? field.name,
          decode(input, field.type, names),
        ]),
      );
    default:
      throw new Error(`It has the type ${type}.`);
  }
}

function encode(out: ByteWriter, schema: AvroType, value: unknown): void {
  if (Array.isArray(schema)) {
    const branch = schema.findIndex((each) => (each === 'null') === (value == null));
    writeLong(out, branch);
    if (value != null) encode(out, schema[branch], value);
    return;
  }
  const { type, fields, items } = annotated(schema);
  if (type === 'boolean') out.byte(Number(value));
  else if (type === 'int' || type === 'long') writeLong(out, BigInt(value as number));
  else if (type === 'string') writeString(out, value as string);
  else if (type === 'bytes') writeBytes(out, value as Buffer);
  else if (type === 'record')
    for (const field of fields!) encode(out, field.type, (value as Record<string, unknown>)[field.name]);
  else if (type === 'array') {
    const list = value as readonly unknown[];
    if (list.length > 0) writeLong(out, list.length);
    for (const item of list) encode(out, items!, item);
    writeLong(out, 0);
  } else writeFixed(out, value as Buffer);
}

function namesIn(schema: AvroType): [number, string][] {
  if (Array.isArray(schema)) return schema.flatMap(namesIn);
  const { fields = [], items } = annotated(schema);
  if (items !== undefined) return namesIn(items);
  return fields.flatMap((field): [number, string][] => [
    [field['field-id'], field.name],
    ...namesIn(field.type),
  ]);
}

/** Writers agree on the fields' ids and not on their names, so each field gets the name that `expected` gives its id. */
export async function readAvro<Entry>(
  name: string,
  bytes: Buffer,
  expected: AvroRecord,
): Promise<AvroFile<Entry>> {
  async function* chunks(): AsyncGenerator<Buffer> {
    yield bytes;
  }
  const container = new ContainerReader(name, chunks());
  const header = await container.header();
  const schema: AvroRecord = JSON.parse(header.get('avro.schema')!);
  const names = new Map(namesIn(expected));
  const records: Entry[] = [];
  for (let block = await container.nextBlock(); block !== undefined; block = await container.nextBlock()) {
    const input = new AvroInput(block.bytes);
    for (let left = block.count; left > 0; left--) records.push(decode(input, schema, names) as Entry);
  }
  return { header, schema, records };
}

export async function writeAvro<Entry>({ header, schema, records }: AvroFile<Entry>): Promise<Buffer> {
  const container = new ContainerWriter(CODEC, (await blockCodec(CODEC))!);
  const [file, block] = [new ByteWriter(), new ByteWriter()];
  const own = [...header].filter(([key]) => !key.startsWith('avro.'));
  writeFixed(file, container.header(JSON.stringify(schema), own));
  for (let first = 0; first < records.length; first += RECORDS_IN_BLOCK) {
    const some = records.slice(first, first + RECORDS_IN_BLOCK);
    for (const record of some) encode(block, schema, record);
    container.block(file, { count: some.length, bytes: block.drain() });
  }
  return file.drain();
}
