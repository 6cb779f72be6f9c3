import { createHash } from 'node:crypto';
import {
  ANY,
  asFaucetError,
  type Batch,
  type ComponentContext,
  type ConfiguredRelation,
  DecodedCells,
  emptyBatch,
  FaucetError,
  type Field,
  type FieldType,
  type InlineRows,
  type RelationSource,
  recordAt,
  relationRefusal,
  type Source,
  sourceBatch,
  type TransformInput,
} from '@faucet/core';
import { widenedBy } from '../columns/merge.ts';
import { RowsDigest } from './digest.ts';

/**
 * Gives `onBatch` all the rows of a transform's second source, with origins that point at the input that it returns.
 * Where only fields are wanted it may give no rows, or no batch at all. Rows in the config are no input.
 */
export async function readRelation(
  relation: RelationSource,
  label: string,
  context: ComponentContext,
  onBatch: (batch: Batch) => void | Promise<void>,
): Promise<readonly TransformInput[]> {
  if ('type' in relation) {
    await onBatch(inlineBatch(relation));
    return [];
  }
  const { depth = 'rows' } = context.relations ?? {};
  const path = idOf(relation);
  const fields = new Map<string, Field>();
  const digest = depth === 'digest' ? new RowsDigest() : undefined;
  let source: Source | undefined;
  const input = (unknown?: string): TransformInput[] => [
    {
      path,
      fields: [...fields.values()],
      digest: digest?.text,
      relation: { source: source!, notes: relation.dataset, unknown },
    },
  ];
  try {
    source = await relation.create(context);
    const refusal = relationRefusal(source);
    if (refusal !== undefined) throw new FaucetError('CONFIG_INVALID', refusal.message, refusal);
    if (depth === 'offline' && source.dataset.namespace !== 'file')
      return input(`Offline, the tables and fields of ${label} are not known.`);
    for await (const read of batchesOf(source, relation, context)) {
      const columns = read.columns.map(({ field, cells }) => {
        const origins = field.origins.map((origin) => ({ ...origin, dataset: { path } }));
        return { field: { ...field, origins }, cells };
      });
      for (const { field } of columns) if (!fields.has(field.name)) fields.set(field.name, field);
      if (digest) for (let row = 0; row < read.rowCount; row++) digest.add(recordAt(read, row));
      await onBatch({ ...read, columns });
    }
    return input();
  } catch (thrown) {
    const error = asFaucetError(thrown);
    // Another row or pipeline may make it before a run.
    if (error.code === 'NOT_FOUND' && source && (depth === 'fields' || depth === 'offline'))
      return input(`The fields of ${label} are not known: ${error.message}.`);
    // A plain error, so that a bad row here is never taken for one of the pipeline's records.
    throw new FaucetError(error.code, `${label}: ${error.message}`, error);
  }
}

async function* batchesOf(
  source: Source,
  { definition }: ConfiguredRelation,
  { relations }: ComponentContext,
): AsyncGenerator<Batch> {
  const { depth, resilience, signal = new AbortController().signal } = relations ?? {};
  const wantsRows = depth !== 'fields' && depth !== 'offline';
  for await (const message of source.read(await source.discover(signal), signal, { resilience })) {
    if (message.kind === 'rows') yield message.batch;
    if (message.kind !== 'schema') continue;
    yield emptyBatch(message.fields);
    if (!wantsRows && message.fields.length > 0 && definition.capabilities.declares !== 'nothing') return;
  }
}

/** The same for each lane of a run, and another for any other source of the pipeline. */
function idOf({ definition, options }: ConfiguredRelation): string {
  const text = JSON.stringify([definition.type, options], (_, value) =>
    value instanceof Map ? [...value] : typeof value === 'bigint' ? String(value) : value,
  );
  return `\0${createHash('sha256').update(text).digest('hex')}`;
}

function inlineBatch({ config: { columns, rows } }: InlineRows): Batch {
  return sourceBatch(
    columns.map((name, index) => {
      const values = rows.map((row) => row[index]!);
      const type = values.reduce<FieldType | undefined>(widenedBy, undefined) ?? ANY;
      return { field: { name, type, origins: [] }, cells: new DecodedCells(values) };
    }),
    { numbers: rows.map((_, index) => index + 1) },
  );
}
