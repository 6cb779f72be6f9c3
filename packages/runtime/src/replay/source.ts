import {
  ANY,
  type Batch,
  type Cell,
  type ComponentContext,
  type Configured,
  columnsOfRecords,
  configure,
  defineSource,
  emptyBatch,
  extractedFrom,
  type Field,
  type FieldType,
  fileAddress,
  isList,
  isNonFinite,
  Numeral,
  option,
  originOf,
  type Source,
  sourceBatch,
  sourceField,
  type TypeKind,
  type Value,
  type ValueMap,
} from '@faucet/core';
import type { Origin } from '../rejection/origin.ts';
import { isTransformed, type Letter } from './letter.ts';

const ROWS_IN_BATCH = 1000;
const BYTES_IN_BATCH = 4 * 1024 * 1024;

export interface PlacedLetter {
  readonly letter: Letter;
  /** Its own, or one made for it. */
  readonly origin: Origin;
  readonly file: string;
  /** When that was last changed. */
  readonly modifiedMs: number;
  readonly line: number;
  readonly bytes: Buffer;
}

/** Letters that can share a batch. */
interface Group {
  readonly likeness: string;
  readonly types: ReadonlyMap<string, FieldType>;
  readonly members: PlacedLetter[];
  bytes: number;
}

/** The payloads of these letters, which must be objects, in order. `path` names their file or files in lineage. */
export function replaySource(
  path: string,
  letters: (context: ComponentContext, signal: AbortSignal) => Promise<AsyncIterable<PlacedLetter>>,
): Configured<Source> {
  const definition = defineSource({
    capabilities: { incremental: false, declares: 'nothing', tracesSql: false },
    type: 'dlq',
    summary: 'Reads the payloads of dead letters.',
    options: option.object('', {}),
    create: (_, context) => ({
      uri: `file://${path}`,
      dataset: fileAddress(path, context),
      async *read(signal) {
        const due = await letters(context, signal);
        yield emptyBatch([]);
        yield* batchesOf(due, signal);
      },
      // The files are open already, so nothing is left to check.
      async *probe() {},
    }),
  });
  return configure(definition, undefined);
}

export async function* batchesOf(
  letters: AsyncIterable<PlacedLetter>,
  signal: AbortSignal,
): AsyncGenerator<Batch> {
  let group: Group | undefined;
  for await (const placed of letters) {
    signal.throwIfAborted();
    const types = typesOf(placed.letter);
    const likeness = JSON.stringify([placed.file, isTransformed(placed.letter), [...types]]);
    if (
      group?.likeness !== likeness ||
      group.members.length >= ROWS_IN_BATCH ||
      group.bytes >= BYTES_IN_BATCH
    ) {
      if (group !== undefined) yield batchOf(group);
      group = { likeness, types, members: [], bytes: 0 };
    }
    group.members.push(placed);
    group.bytes += placed.bytes.length;
  }
  if (group !== undefined) yield batchOf(group);
}

function batchOf({ types, members }: Group): Batch {
  const [{ file, letter: first }] = members as [PlacedLetter];
  const places = { file, numbers: members.map(({ line }) => line) };
  const envelopes = members.map(({ letter }) => letter.envelope);
  const payloads = members.map(({ letter }) => letter.payload as ValueMap);
  const letters = sourceBatch(
    columnsOfRecords(envelopes, (name) => sourceField(name, ANY)),
    places,
  );
  // What the file has is a column `payload`, so that is where each field comes from.
  const fieldFor = (name: string): Field => ({
    name,
    type: types.get(name) ?? ANY,
    origins: extractedFrom(originOf('payload'), [name]),
  });
  return {
    ...sourceBatch(columnsOfRecords(payloads, fieldFor), places),
    replay: { letters, isTransformed: isTransformed(first) },
  };
}

const isText = (value: Value): boolean => typeof value === 'string';
const isNumber = (value: Value): boolean => value instanceof Numeral || isNonFinite(value);

const FITS: Record<Exclude<TypeKind, 'any'>, (value: Value) => boolean> = {
  text: isText,
  boolean: (value) => typeof value === 'boolean',
  integer: (value) => value instanceof Numeral && value.isInteger,
  decimal: isNumber,
  float: isNumber,
  date: isText,
  time: isText,
  timestamp: isText,
  timestamptz: isText,
  bytes: isText,
  array: isList,
  json: () => true,
};

function typeNamed(name: Cell): FieldType {
  if (typeof name !== 'string') return ANY;
  if (name.endsWith('[]')) return { kind: 'array', element: typeNamed(name.slice(0, -2)) };
  return Object.hasOwn(FITS, name) ? { kind: name as TypeKind } : ANY;
}

/** The declared types of a payload's fields. A value that someone has edited into another type speaks for itself. */
function typesOf({ types, payload }: Letter): Map<string, FieldType> {
  const restored = new Map<string, FieldType>();
  for (const [field, name] of types) {
    const type = typeNamed(name);
    const value = (payload as ValueMap).get(field) ?? null;
    if (type.kind !== 'any' && (value === null || FITS[type.kind](value))) restored.set(field, type);
  }
  return restored;
}
