// The marks that both the canvas and the panel put on a job, a dataset or a column.

import type { Job, Owner, Place, Run, Stale, Tag } from '@faucet/graph';
import type { Atlas, Gap } from './atlas.ts';
import { present, tagText } from './wording.ts';

/** A round sign. */
export interface Mark {
  readonly outcome: 'good' | 'bad' | 'pending' | 'stale' | 'unknown';
  readonly label: string;
}

/** A word on a coloured ground. */
export interface Chip {
  readonly text: string;
  readonly kind?: 'direct' | 'indirect' | 'possible' | 'masked' | 'doubt' | 'stale' | 'tag';
}

export const RUN_MARKS: Readonly<Record<Run['state'], Mark>> = {
  COMPLETE: { outcome: 'good', label: 'Completed' },
  FAIL: { outcome: 'bad', label: 'Failed' },
  ABORT: { outcome: 'bad', label: 'Aborted' },
  RUNNING: { outcome: 'pending', label: 'Not finished' },
};

export const GAPS: Readonly<Record<Gap['kind'], string>> = {
  'unknown-inputs': 'inputs not all known',
  incomplete: 'incomplete column lineage',
  'no-lineage': 'no column lineage',
};

export const MASKED: Chip = { text: 'masked', kind: 'masked' };
export const MAYBE_CLEAR: Chip = { text: 'may be in the clear', kind: 'doubt' };
export const NOT_TRACED: Chip = { text: 'not traced', kind: 'doubt' };

export const REMOVALS = { DROP: 'dropped', TRUNCATE: 'truncated', RENAME: 'renamed' } as const;

/** Green only when no failure stands and nothing that the job writes is stale. */
export function jobMark(atlas: Atlas, { id, lastRun, outputs }: Job): Mark | undefined {
  const isRunning = lastRun?.state === 'RUNNING';
  if (atlas.failuresOf(id).length > 0)
    return { outcome: 'bad', label: isRunning ? 'Failed; another run has started' : 'Failed' };
  if (lastRun?.state === 'COMPLETE' && outputs.some((each) => atlas.stale.has(each)))
    return { outcome: 'stale', label: 'Completed, but what it writes is stale' };
  // Not all that a restricted job writes is judged for this reader, so green could be false.
  return atlas.restricted({ job: id }) ? undefined : lastRun && RUN_MARKS[lastRun.state];
}

export function staleText(atlas: Atlas, { reason, cause }: Stale): string {
  const what = 'job' in cause ? `${cause.job} failed` : `${atlas.labelOf(cause.dataset)} is overdue`;
  return { failed: what, overdue: 'overdue', upstream: `upstream, ${what}` }[reason];
}

/** Whether a dataset is stale or gone. */
export function stateChips(atlas: Atlas, dataset: string): Chip[] {
  const { removed } = atlas.datasets.get(dataset)!;
  return present<Chip>(
    atlas.stale.has(dataset) && { text: 'stale', kind: 'stale' },
    removed && { text: REMOVALS[removed.by] },
  );
}

export function maskingChips(atlas: Atlas, column: Place): Chip[] {
  const masking = atlas.maskingOf(column);
  if (masking === undefined) return [];
  return [masking === 'masked' ? MASKED : MAYBE_CLEAR];
}

export function tagChips(tags: readonly Tag[]): Chip[] {
  return tags.map((tag) => ({ text: tagText(tag), kind: 'tag' }));
}

export function ownerChips(owners: readonly Owner[]): Chip[] {
  return owners.map(({ name, role }) => ({ text: role === undefined ? name : `${name} (${role})` }));
}
