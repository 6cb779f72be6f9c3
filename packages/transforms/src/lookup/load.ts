import {
  ANY,
  type ComponentContext,
  didYouMean,
  emptyBatch,
  FaucetError,
  quoted,
  type RelationSource,
  sourceField,
  type TransformInput,
  type ValueMap,
} from '@faucet/core';
import { LookupTable } from './table.ts';

interface TableOptions {
  readonly values: readonly ValueMap[] | undefined;
  readonly jsonl: string | undefined;
  readonly source: RelationSource | undefined;
  readonly on: { readonly ref: string };
  readonly add: ReadonlyMap<string, string>;
}

const OF_SOURCE = "the lookup's source";

/** Reads a lookup's rows, and fails if they lack a column that it names. */
export async function loadTable(
  { values, jsonl, source, on, add }: TableOptions,
  context: ComponentContext,
): Promise<{ table: LookupTable; inputs: readonly TransformInput[] }> {
  const table = new LookupTable(on.ref, [...add.values()], jsonl ?? (source ? OF_SOURCE : '`values`'));
  const used = [...new Set([on.ref, ...add.values()])];
  for (const row of values ?? []) table.add(row);
  const inputs = source
    ? await fromSource(table, source, used, context)
    : jsonl
      ? await fromFile(table, jsonl)
      : [];
  const { names } = table;
  for (const name of used) {
    if (names.length === 0 || names.includes(name)) continue;
    const hint = didYouMean(name, names) ?? `Its columns are ${names.map(quoted).join(', ')}.`;
    throw new FaucetError(
      'UNKNOWN_FIELD',
      `lookup names ${quoted(name)}, which no row of ${table.name} has`,
      { hint },
    );
  }
  return { table, inputs };
}

async function fromFile(table: LookupTable, path: string): Promise<TransformInput[]> {
  const { readRows } = await import('./read-rows.ts');
  const digest = await readRows(path, (row) => table.add(row));
  table.path = path;
  return [{ path, digest, fields: table.names.map((name) => table.field(name)) }];
}

async function fromSource(
  table: LookupTable,
  source: RelationSource,
  used: readonly string[],
  context: ComponentContext,
): Promise<TransformInput[]> {
  const { readRelation } = await import('../relations/read.ts');
  const { RowsDigest } = await import('../relations/digest.ts');
  // The digest is of what the lookup kept, so a change in another column makes no mirror copy its table again.
  const wantsDigest = context.relations?.depth === 'digest';
  const relations = wantsDigest ? { ...context.relations, depth: undefined } : context.relations;
  const [input] = await readRelation(source, OF_SOURCE, { ...context, relations }, (batch) =>
    table.addBatch(batch),
  );
  if (input === undefined) return [];
  table.path = input.path;
  if (input.relation!.unknown !== undefined) {
    // A run succeeds only if these columns are there.
    table.addBatch(emptyBatch(used.map((name) => sourceField(name, ANY))));
    return [{ ...input, fields: used.map((name) => table.field(name)) }];
  }
  if (!wantsDigest) return [input];
  const digest = new RowsDigest();
  for (const row of table.rows) digest.add(row);
  return [{ ...input, digest: digest.text }];
}
