// The marks that both the canvas and the panel put on a job, a dataset or a column.

import type { Job, Place, Stale } from '@faucet/graph';
import type { Child } from '../elements/dom.ts';
import { chip, outcomeMark, runMark } from '../elements/wording.ts';
import type { Atlas, Gap } from '../model/atlas.ts';

export const GAPS: Readonly<Record<Gap['kind'], string>> = {
  'unknown-inputs': 'inputs not all known',
  incomplete: 'incomplete column lineage',
  'no-lineage': 'no column lineage',
};

export const MAYBE_CLEAR = 'may be in the clear';

export const REMOVALS = { DROP: 'dropped', TRUNCATE: 'truncated', RENAME: 'renamed' } as const;

/** Green only when no failure stands and nothing that the job writes is stale. */
export function jobMark(atlas: Atlas, { id, lastRun, outputs }: Job): Child {
  const isRunning = lastRun?.state === 'RUNNING';
  if (atlas.failuresOf(id).length > 0)
    return outcomeMark('bad', isRunning ? 'Failed; another run has started' : 'Failed');
  if (lastRun?.state === 'COMPLETE' && outputs.some((each) => atlas.stale.has(each)))
    return outcomeMark('stale', 'Completed, but what it writes is stale');
  return lastRun && runMark(lastRun);
}

export function staleText(atlas: Atlas, { reason, cause }: Stale): string {
  const what = 'job' in cause ? `${cause.job} failed` : `${atlas.labelOf(cause.dataset)} is overdue`;
  return { failed: what, overdue: 'overdue', upstream: `upstream, ${what}` }[reason];
}

/** Whether a dataset is stale or gone. */
export function stateChips(atlas: Atlas, dataset: string): HTMLElement[] {
  const { removed } = atlas.datasets.get(dataset)!;
  return [
    ...(atlas.stale.has(dataset) ? [chip('stale', 'stale')] : []),
    ...(removed === undefined ? [] : [chip(REMOVALS[removed.by])]),
  ];
}

export function maskingChips(atlas: Atlas, column: Place): HTMLElement[] {
  const masking = atlas.maskingOf(column);
  if (masking === undefined) return [];
  return [masking === 'masked' ? chip('masked', 'masked') : chip(MAYBE_CLEAR, 'doubt')];
}
