// From a schema that someone else chose to what writes its values. A value is written exactly, or refused.

import { type ByteWriter, isList, isMap, quoted, type Value } from '@faucet/core';
import { Unfit } from '@faucet/core/fit/unfit.ts';
import { writeLong } from '@faucet/files/formats/avro/binary.ts';
import { branchNames, isObjectKind } from '@faucet/files/formats/avro/unions.ts';
import { ORIGINAL_NAME, type Schema, type SchemaObject } from '@faucet/files/formats/avro/value-reader.ts';
import { writeItems, writeText } from '@faucet/files/formats/avro/value-writer.ts';
import type { ColumnType } from '@faucet/files/formats/parquet/column-type.ts';
import { mismatch, unfit } from '@faucet/files/formats/parquet/write/refusals.ts';
import { leafWriter, type Reading } from './leaf-writer.ts';

export interface SchemaWriter {
  /** What a message calls the type. */
  readonly name: string;
  /** Unset for `null` and for a union. */
  readonly kind?: ColumnType['kind'];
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

/** A union takes the branch that needs the least done to the value. */
const READINGS_UP_TO: Readonly<Record<Reading, readonly Reading[]>> = {
  whole: ['whole'],
  strict: ['whole', 'strict'],
  loose: ['whole', 'strict', 'loose'],
  default: ['default'],
};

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
  if (Array.isArray(schema)) {
    const branches = schema.map((branch) => schemaWriter(branch, namespace, named));
    return union(
      branches,
      branchNames(
        schema,
        branches.map(({ kind }) => kind),
        namespace,
        named,
      ),
    );
  }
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
    kind: 'struct',
    write(out, value, reading) {
      if (!isMap(value)) mismatch(value);
      for (const key of value.keys())
        if (!members.has(key))
          throw new UnfitField('it has a field that the schema lacks', [], undefined, key);
      if (reading === 'whole' && value.size < members.size) unfit('it lacks a field');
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
    kind: 'list',
    write: (out, value, reading) =>
      writeItems(out, isList(value) ? value : mismatch(value), (each) => item.write(out, each, reading)),
  };
}

function map(member: SchemaWriter): SchemaWriter {
  return {
    name: `map of ${member.name}`,
    kind: 'map',
    write: (out, value, reading) =>
      writeItems(out, isMap(value) ? [...value] : mismatch(value), ([key, each]) => {
        writeText(out, key);
        member.write(out, each, reading);
      }),
  };
}

/** With `names`, an object whose one key is among them chooses that branch. */
function union(branches: readonly SchemaWriter[], names: readonly string[] | undefined): SchemaWriter {
  const rankOf = ({ name }: SchemaWriter): number => {
    const rank = PREFERRED.indexOf(name.replace(/\(.*/, ''));
    return rank < 0 ? PREFERRED.length : rank;
  };
  const nullAt = branches.findIndex(({ name }) => name === 'null');
  const written = [...branches.entries()].filter(([at]) => at !== nullAt);
  const ranked = written.toSorted(([, a], [, b]) => rankOf(a) - rankOf(b));
  const hasText = branches.some(({ takesEmptyText }) => takesEmptyText);

  const objects = written.filter(([, { kind }]) => isObjectKind(kind));

  function writeIfFit(out: ByteWriter, at: number, value: Value, reading: Reading): boolean {
    const start = out.length;
    try {
      writeLong(out, at);
      branches[at]!.write(out, value, reading);
      return true;
    } catch (thrown) {
      if (!(thrown instanceof Unfit) || written.length === 1) throw thrown;
      out.length = start;
      return false;
    }
  }

  function writeFirstFit(out: ByteWriter, value: Value, reading: Reading): boolean {
    if (reading === 'default') return written.some(([at]) => writeIfFit(out, at, value, reading));
    if (!isMap(value) || objects.length < 2)
      return ranked.some(([at]) => writeIfFit(out, at, value, reading));
    const fitting = objects.filter(([at]) => writeIfFit(out, at, value, reading)).map(([at]) => names![at]!);
    if (fitting.length < 2) return fitting.length === 1;
    return unfit(
      `it fits both ${fitting[0]} and ${fitting[1]}; to choose, wrap it as {${quoted(fitting[0]!)}: ...}`,
    );
  }

  return {
    name: branches.map(({ name }) => name).join(' or '),
    write(out, value, reading) {
      // An empty cell of a CSV file is no number or date.
      if (nullAt >= 0 && (value === null || (value === '' && reading === 'loose' && !hasText)))
        return writeLong(out, nullAt);
      const [[key, wrapped] = []] =
        names && reading !== 'default' && isMap(value) && value.size === 1 ? value : [];
      const chosen = names?.indexOf(key!) ?? -1;
      if (chosen >= 0 && writeIfFit(out, chosen, wrapped!, reading)) return;
      const tried = written.length > 1 ? READINGS_UP_TO[reading] : [reading];
      if (!tried.some((each) => writeFirstFit(out, value, each))) unfit('it fits no type of the union');
    },
  };
}

export function describeUnfit(thrown: Unfit, { name }: SchemaWriter): string {
  if (!(thrown instanceof UnfitField)) return `${thrown.problem}, and the Avro type is ${name}`;
  return thrown.path.length === 0 ? thrown.problem : `at ${quoted(thrown.path.join('.'))}, ${thrown.problem}`;
}
