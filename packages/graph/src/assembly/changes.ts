import type { DatasetRegistry } from '../history/dataset-registry.ts';
import type { JobHistory } from '../history/job-history.ts';
import type { HeldRuns } from '../history/state.ts';
import { noteRun, type Way, type WriteLog, waysIn } from '../history/write-log.ts';
import { type Fates, fatesOf } from './write-history.ts';

/** All that may differ from the graph before. To look at every job would take longer than the trace that waits. */
export interface Changes {
  readonly histories: ReadonlySet<JobHistory>;
  /** Besides those that these jobs name. */
  readonly datasets: ReadonlySet<string>;
}

interface Seen extends HeldRuns, Pick<JobHistory, 'version' | 'formerNames'> {}

function see(history: JobHistory, registry: DatasetRegistry): Seen {
  const { runs, version, formerNames } = history;
  const writes: WriteLog = { byNames: new Map(), recent: undefined };
  for (const run of runs) noteRun(writes, history, run, history.writes);
  // Copies have no spare capacity.
  const uses = registry.usesOf(runs, history).slice();
  return { version, formerNames, uses, ways: waysIn(history.writes).concat(waysIn(writes)) };
}

/** Keeps the datasets' usage and fates up with the runs, and tells what that changed. */
export class ChangeTracker {
  readonly #seen = new Map<JobHistory, Seen>();
  #last: { readonly names: number; readonly fates: Fates } | undefined;

  heldBy(history: JobHistory, registry: DatasetRegistry): HeldRuns {
    const seen = this.#seen.get(history);
    return seen?.version === history.version ? seen : see(history, registry);
  }

  /** Gives the histories that have changed, or undefined if a job is new or may have another name. */
  read(histories: readonly JobHistory[], registry: DatasetRegistry): Set<JobHistory> | undefined {
    const changed = new Set<JobHistory>();
    let hasSameJobs = this.#seen.size === histories.length;
    for (const [history, before] of this.#seen) {
      if (before.version === history.version) continue;
      const now = see(history, registry);
      this.#seen.set(history, now);
      changed.add(history);
      hasSameJobs &&= before.formerNames === now.formerNames;
      for (const { uses } of [before, now]) for (const { record } of uses) registry.touched.add(record);
    }
    for (const history of histories.slice(this.#seen.size)) this.#seen.set(history, see(history, registry));
    return hasSameJobs ? changed : undefined;
  }

  /** It follows `read`, once the names are resolved. With no `changes`, anything may differ. */
  tally(
    changed: ReadonlySet<JobHistory> | undefined,
    registry: DatasetRegistry,
  ): { fates: Fates; changes: Changes | undefined } {
    const last = this.#last;
    const isLocal = changed !== undefined && last?.names === registry.version;
    const histories = new Set(changed);
    const datasets = new Set(isLocal ? Array.from(registry.touched, ({ id }) => id!) : []);
    // A job keeps its edges into a dataset for as long as it is the last to have written it.
    const noteLastWriters = (): void => {
      for (const id of datasets)
        for (const { now } of registry.identityOf(id).records)
          for (const history of [now.lastWriter, now.lastFailure?.job]) if (history) histories.add(history);
    };
    const held = [...this.#seen.values()];
    noteLastWriters();
    registry.tally(held, isLocal ? registry.touched : undefined);
    noteLastWriters();
    registry.touched.clear();

    const ways: Way[] = [];
    for (const each of held) for (const way of each.ways) ways.push(way);
    const fates = fatesOf(ways, registry);
    this.#last = { names: registry.version, fates };
    if (!isLocal) return { fates, changes: undefined };
    for (const { ofDataset } of [last.fates, fates]) {
      for (const id of ofDataset.keys()) {
        const [before, now] = [last.fates.ofDataset.get(id), fates.ofDataset.get(id)];
        if (before?.removed?.by !== now?.removed?.by) return { fates, changes: undefined };
        if (before?.emptiedAt !== now?.emptiedAt) datasets.add(id);
      }
    }
    return { fates, changes: { histories, datasets } };
  }
}
