import type { JobHistory } from '../history/job-history.ts';
import { jobFacetsOf, type Merged, merged, mergedDatasets } from '../history/merge.ts';
import { isBusy, type ParsedEvent, RUNNING, type RunRecord } from '../history/run-record.ts';
import { groupBy, unique } from '../model/collections.ts';
import type { Evidence, Job, Name } from '../model/model.ts';

/** What a job is now taken to read and write. */
export interface Definition extends Name, Merged {
  /** Its own first, and then those of its former names. */
  readonly histories: readonly JobHistory[];
  readonly evidence: Evidence;
  readonly manual?: Job['manual'];
  /** Earlier runs, each with the datasets that it is still the last to have written. */
  readonly former: readonly (Merged & { readonly lastWrote: readonly Name[] })[];
  /** The latest first. */
  readonly runs: readonly RunRecord[];
}

/** The strongest first. */
export const EVIDENCE: readonly Evidence[] = ['run', 'static', 'manual', 'attempt'];

const SIDES = ['inputs', 'outputs'] as const;

/** Whether `other` names a dataset that `run` does not. */
function namesMore(other: RunRecord, run: RunRecord): boolean {
  const both = [...other.events, ...run.events];
  return SIDES.some((side) => mergedDatasets(both, side).length > mergedDatasets(run.events, side).length);
}

/** An idle run says nothing of columns, so those of the last busy one hold if it had the same datasets. */
function eventsOf(run: RunRecord, runs: readonly RunRecord[]): readonly ParsedEvent[] {
  const busy = run.wasIdle ? runs.find((each) => isBusy(each) && !namesMore(each, run)) : undefined;
  return busy === undefined || namesMore(run, busy) ? run.events : [...busy.events, ...run.events];
}

/** The latest run that completed, unless a later one is a stream, or is running into other datasets. */
function definingRun(runs: readonly RunRecord[]): RunRecord | undefined {
  const complete = runs.find((run) => run.state === 'COMPLETE' && run.hasDatasets);
  return runs.find((run) => {
    if (run === complete || !run.hasDatasets) return run === complete;
    if (run.writtenAt !== undefined) return true;
    const isUnderWay = !run.hasEnded && run.events.some(({ phase }) => phase === RUNNING);
    return isUnderWay && complete !== undefined && namesMore(run, complete);
  });
}

/** What the registry knows of a job's runs, which may be older than any that its history keeps. */
export interface Legacy {
  readonly lastWrites: readonly { readonly dataset: Name; readonly run: RunRecord }[];
  readonly lastFailures: readonly RunRecord[];
}

export function definitionOf(
  histories: readonly JobHistory[],
  { lastWrites, lastFailures }: Legacy,
): Definition {
  const { namespace, name } = histories[0]!;
  const recent = histories.flatMap(({ runs }) => runs);
  const ids = new Set(recent.map(({ id }) => id));
  const older = unique([...lastWrites.map(({ run }) => run), ...lastFailures]);
  const runs = [...recent, ...older.filter(({ id }) => ids.size < ids.add(id).size)];
  runs.sort((a, b) => (a.isAfter(b) ? -1 : 1));
  const declared = histories.find(({ declarations }) => declarations.length > 0)?.declarations ?? [];
  const defining = definingRun(runs);
  const evidence = defining !== undefined ? 'run' : declared.length > 0 ? 'static' : 'attempt';
  const otherwise = evidence === 'static' ? declared : (runs.find((run) => run.hasDatasets)?.events ?? []);
  const events = defining === undefined ? otherwise : eventsOf(defining, runs);
  const own = merged(events);
  const facets = jobFacetsOf([...declared, ...(runs[0]?.events ?? []), ...events]);
  const elsewhere = groupBy(
    lastWrites.filter(({ run }) => run.id !== defining?.id),
    ({ run }) => run,
  );
  return {
    time: own.time,
    inputs: own.inputs,
    outputs: own.outputs,
    namespace,
    name,
    histories,
    evidence,
    // Only the run that gave the edges can say what they lack.
    job: facets.extraction === own.job.extraction ? facets : { ...facets, extraction: own.job.extraction },
    former: [...elsewhere]
      .sort(([a], [b]) => (a.isAfter(b) ? -1 : 1))
      .map(([run, writes]) => ({
        ...merged(eventsOf(run, runs)),
        lastWrote: writes.map(({ dataset }) => dataset),
      })),
    runs,
  };
}
