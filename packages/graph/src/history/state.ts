import type { Problem } from '../model/model.ts';
import type { NameRecord, Use } from './dataset-registry.ts';
import { JobHistory } from './job-history.ts';
import { type Basis, RunRecord } from './run-record.ts';
import { endsOf, type Way } from './write-log.ts';

/** Goes up whenever a builder would keep other fields, or read an event in another way. */
export const STATE_VERSION = 1;

/** All that a builder keeps of the events. It survives a structured clone, after which it must be `revived`. */
export interface BuilderState {
  readonly histories: JobHistory[];
  readonly records: NameRecord[];
  /** The events of a server's log that first named a job or a dataset, or joined two names. */
  readonly namings: Basis[];
  readonly facetFaults: {
    /** By the days since the epoch, so that they can expire. */
    readonly byDay: Map<number, number>;
    examples: { readonly day: number; readonly problem: Problem }[];
  };
}

/**
 * False for the keys of a state whose values never change and are seldom shared, so that a clone may copy them wherever
 * it meets them. True for what is shared inside those.
 */
export const STATE_SHARING: ReadonlyMap<string, boolean> = new Map([
  ['fields', false],
  ['rowCounts', false],
  ['details', false],
  ['transformations', true],
]);

/** What the runs that a job still holds add to those that it has let go. More events may yet change it. */
export interface HeldRuns {
  readonly uses: readonly Use[];
  /** Of all its runs. */
  readonly ways: readonly Way[];
}

export function emptyState(): BuilderState {
  return { histories: [], records: [], namings: [], facetFaults: { byDay: new Map(), examples: [] } };
}

/** A structured clone has every field, and no method. */
export function revived(state: BuilderState): BuilderState {
  const revive = (run: RunRecord | undefined): void => {
    if (run !== undefined) Object.setPrototypeOf(run, RunRecord.prototype);
  };
  for (const history of state.histories) {
    Object.setPrototypeOf(history, JobHistory.prototype);
    for (const run of history.runs) revive(run);
  }
  for (const { past } of state.records) {
    revive(past.lastWrite);
    revive(past.lastFailure?.run);
  }
  return state;
}

/** The events of a server's log from which a builder would make the same graph as it just has. */
export function positionsIn(
  { histories, records, namings }: BuilderState,
  before: number,
  heldBy: (history: JobHistory) => HeldRuns,
): Set<number> {
  const positions = new Set<number>();
  const add = (basis: Basis | undefined): void => {
    for (const { origin } of basis?.events ?? []) {
      if (typeof origin === 'number') positions.add(origin);
      else add(origin);
    }
  };
  for (const basis of namings) add(basis);
  for (const history of histories) {
    const { runs, declarations, formerNames, verdicts } = history;
    const { ways } = heldBy(history);
    const expired = history.expired(before);
    for (const run of runs) if (!expired.includes(run)) add(run);
    add({ events: declarations });
    add(formerNames?.basis);
    for (const { basis } of verdicts?.values() ?? []) add(basis);
    for (const basis of endsOf(ways)) add(basis);
  }
  for (const { declaration, removal, now } of records)
    for (const basis of [
      declaration?.basis,
      removal?.basis,
      now.lastTagged?.basis,
      now.lastWrite,
      now.lastFailure?.run,
    ])
      add(basis);
  return positions;
}
