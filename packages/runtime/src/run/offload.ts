// A lane's work in a worker thread: when that gives the same result, and how its rows come back.

import type { EncodedRows, LaneRecipe } from '@faucet/core';
import type { Lane } from './lane.ts';

/** Undefined while anything but stateless transforms and the sink's encoder must see the lane's rows. */
export function laneRecipe({ run, chain, writer }: Lane): LaneRecipe | undefined {
  const { row, sink } = run.invocation;
  const isWatched = row.quality ?? row.drift ?? row.metadataColumns ?? run.settings.limit ?? sink.rowLimit;
  // A child's steps are bound to its parent's record as they are made.
  if (isWatched !== undefined || row.parent !== undefined || run.listener.needsEveryBatch()) return undefined;
  if (!row.transforms.every(({ definition }) => definition.isStateless) || chain.unmatchedField())
    return undefined;
  const encoder = writer?.writer.encoderRecipe?.();
  const onlyCopies = row.transforms.length === 0 && encoder?.type !== 'parquet';
  if (onlyCopies && !run.settings.threads!.takesLightWork) return undefined;
  const transforms = row.transforms.map(({ definition, options }) => ({ type: definition.type, options }));
  return encoder && { transforms, encoder };
}

export async function writeEncoded({ run, writer }: Lane, rows: EncodedRows): Promise<void> {
  const { counts, meter, invocation } = run;
  counts.read += rows.rowsRead;
  counts.transformDelta += rows.rowCount - rows.rowsRead;
  meter.transformed(rows.rowsRead, rows.rowCount);
  await meter.write(rows, () => writer!.writer.writeEncoded!(rows));
  counts.written += rows.rowCount;
  if (!invocation.sink.canRollBack) counts.committed = counts.written;
}
