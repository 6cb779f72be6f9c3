// From a schema that someone else chose to what writes its values. A value is written exactly, or refused.

import { type ByteWriter, isList, isMap, quoted, type Value } from '@faucet/core';
import { Unfit } from '@faucet/core/fit/unfit.ts';
import { writeLong } from '@faucet/files/formats/avro/binary.ts';
import { ORIGINAL_NAME, type Schema, type SchemaObject } from '@faucet/files/formats/avro/value-reader.ts';
import { writeItems, writeText } from '@faucet/files/formats/avro/value-writer.ts';
import { mismatch, unfit } from '@faucet/files/formats/parquet/write/refusals.ts';
import { leafWriter, type Reading } from './leaf-writer.ts';

export interface SchemaWriter {
  /** What a message calls the type. */
  readonly name: string;
  /** Whether empty text is one of its values. */
  readonly takesEmptyText?: boolean;
  /** Throws Unfit. */
  write(out: ByteWriter, value: Value, reading: Reading): void;
}

/** An unfit value, with the fields of the schema that lead to it. */
export class UnfitField extends Unfit {
  constructor(
    problem: string,
    readonly path: readonly string[],
    readonly value: Value | undefined,
    /** A key of the value that the schema lacks. Keys may be data, so it is no part of the problem. */
    readonly strayKey?: string,
  ) {
    super(problem);
  }
}

/** Where a value fits several types of a union, it takes the first of these, and then the first of the rest. */
const PREFERRED = ['null', 'enum', 'int', 'long', 'string', 'decimal', 'double'];

/** The schema has passed `valueReader`. */
export function schemaWriter(
  schema: Schema,
  namespace: string,
  named: Map<string, SchemaWriter>,
): SchemaWriter {
  if (typeof schema === 'string')
    return (
      named.get(`${namespace}.${schema}`) ??
      named.get(schema) ??
      named.get(`.${schema}`) ??
      leafWriter({ type: schema })
    );
  if (Array.isArray(schema)) return union(schema.map((branch) => schemaWriter(branch, namespace, named)));
  const object = schema as SchemaObject;
  const { type, name = '' } = object;
  if (type === 'array') return list(schemaWriter(object.items!, namespace, named));
  if (type === 'map') return map(schemaWriter(object.values!, namespace, named));
  const isRecord = type === 'record' || type === 'error';
  if (!isRecord && type !== 'enum' && type !== 'fixed')
    return typeof type === 'string' && /^(null|boolean|int|long|float|double|bytes|string)$/.test(type)
      ? leafWriter(object)
      : schemaWriter(type, namespace, named);

  const fullName = name.includes('.') ? name : `${object.namespace ?? namespace}.${name}`;
  // A record is named before its fields are made, since they may hold it.
  const members = new Map<string, Member>();
  const writer = isRecord ? record(members) : leafWriter(object);
  named.set(fullName, writer);
  if (isRecord && object.fields === undefined) throw new Error('A record has no list of fields.');
  for (const field of isRecord ? object.fields! : [])
    members.set(field[ORIGINAL_NAME] ?? field.name, {
      writer: schemaWriter(field.type, fullName.slice(0, fullName.lastIndexOf('.')), named),
      preset: (field as { default?: Value }).default,
    });
  return writer;
}

interface Member {
  readonly writer: SchemaWriter;
  readonly preset: Value | undefined;
}

function record(members: ReadonlyMap<string, Member>): SchemaWriter {
  return {
    name: 'record',
    write(out, value, reading) {
      if (!isMap(value)) mismatch(value);
      for (const key of value.keys())
        if (!members.has(key))
          throw new UnfitField('it has a field that the schema lacks', [], undefined, key);
      for (const [name, { writer, preset }] of members) {
        const given = value.get(name);
        try {
          if (given === undefined && preset !== undefined) writer.write(out, preset, 'default');
          else writer.write(out, given ?? null, reading);
        } catch (thrown) {
          if (thrown instanceof UnfitField)
            throw new UnfitField(thrown.problem, [name, ...thrown.path], thrown.value, thrown.strayKey);
          if (!(thrown instanceof Unfit)) throw thrown;
          const problem = given === undefined ? 'it is missing' : thrown.problem;
          throw new UnfitField(`${problem}, and the Avro type is ${writer.name}`, [name], given);
        }
      }
    },
  };
}

function list(item: SchemaWriter): SchemaWriter {
  return {
    name: `array of ${item.name}`,
    write: (out, value, reading) =>
      writeItems(out, isList(value) ? value : mismatch(value), (each) => item.write(out, each, reading)),
  };
}

function map(member: SchemaWriter): SchemaWriter {
  return {
    name: `map of ${member.name}`,
    write: (out, value, reading) =>
      writeItems(out, isMap(value) ? [...value] : mismatch(value), ([key, each]) => {
        writeText(out, key);
        member.write(out, each, reading);
      }),
  };
}

function union(branches: readonly SchemaWriter[]): SchemaWriter {
  const rankOf = ({ name }: SchemaWriter): number => {
    const rank = PREFERRED.indexOf(name.replace(/\(.*/, ''));
    return rank < 0 ? PREFERRED.length : rank;
  };
  const nullAt = branches.findIndex(({ name }) => name === 'null');
  const written = [...branches.entries()].filter(([at]) => at !== nullAt);
  const ranked = written.toSorted(([, a], [, b]) => rankOf(a) - rankOf(b));
  const hasText = branches.some(({ takesEmptyText }) => takesEmptyText);

  function writeFirstFit(out: ByteWriter, value: Value, reading: Reading): boolean {
    const start = out.length;
    for (const [at, branch] of reading === 'default' ? written : ranked) {
      try {
        writeLong(out, at);
        branch.write(out, value, reading);
        return true;
      } catch (thrown) {
        if (!(thrown instanceof Unfit) || written.length === 1) throw thrown;
        out.length = start;
      }
    }
    return false;
  }

  return {
    name: branches.map(({ name }) => name).join(' or '),
    write(out, value, reading) {
      // An empty cell of a CSV file is no number or date.
      if (nullAt >= 0 && (value === null || (value === '' && reading === 'loose' && !hasText)))
        return writeLong(out, nullAt);
      if (reading === 'loose' && written.length > 1 && writeFirstFit(out, value, 'strict')) return;
      if (!writeFirstFit(out, value, reading)) unfit('it fits no type of the union');
    },
  };
}

export function describeUnfit(thrown: Unfit, { name }: SchemaWriter): string {
  if (!(thrown instanceof UnfitField)) return `${thrown.problem}, and the Avro type is ${name}`;
  return thrown.path.length === 0 ? thrown.problem : `at ${quoted(thrown.path.join('.'))}, ${thrown.problem}`;
}
