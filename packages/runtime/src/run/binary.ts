import type { ReadOptions } from '@faucet/core';
import type { ActiveRun } from './active-run.ts';
import type { Committer } from './committer.ts';
import type { Lane } from './lane.ts';
import type { SharingChild } from './sharing-child.ts';

/** Binary cells are slow to read, so they are only for a lane in which nothing but lineage's sample reads any. */
export function binaryTaker(
  run: ActiveRun,
  { mirror, lanes }: Committer,
  sharing: SharingChild | undefined,
): ReadOptions['takesBinary'] {
  const { invocation, settings } = run;
  if (settings.dryRun || settings.limit !== undefined) return undefined;
  if (mirror !== undefined) {
    return async (fields, stream) => {
      const lane = mirror.laneOf(stream!);
      return isUntouched(lane) && ((await lane.writer?.writer.takesBinary?.(fields)) ?? false);
    };
  }
  const { sink } = invocation;
  if (sink.takesBinary === undefined || !lanes.every(isUntouched)) return undefined;
  return async (fields) => {
    // A load's binary rows must all have the same fields, and siblings may read different tables.
    await sharing?.goAlone();
    // A fault of the sink's is for its load to meet and report.
    return sink.takesBinary!(fields, settings.signal).catch(() => false);
  };
}

function isUntouched({ run, quality, deadLetters }: Lane): boolean {
  const { transforms, metadataColumns } = run.invocation.row;
  return transforms.length === 0 && (quality ?? deadLetters ?? metadataColumns ?? run.records) === undefined;
}
