import { counted } from '@faucet/core';
import { addTo, byId, compareText, keyOf, unique } from '../model/collections.ts';
import type { Check, Dataset, Graph, Job, Run, RunLineage } from '../model/model.ts';
import { outputsOf, writersIn } from './staleness.ts';
import { type Place, placeKey, type Step, Steps } from './steps.ts';

export interface EvidenceGap {
  readonly dataset: string;
  readonly job?: string;
  readonly gap: string;
}

export interface RunCheck extends Check {
  readonly job: string;
  readonly run: string;
  readonly at: string;
}

interface JobRun {
  readonly job: Job;
  readonly run: Run;
}

/** A job's part in making a dataset, as it stood at one time. */
interface Maker {
  readonly job: Job;
  readonly run?: Run;
  readonly lineage: RunLineage;
  /** Its inputs are taken as they stood then. */
  readonly readAt: string;
}

export interface Draft extends Maker {
  readonly dataset: string;
  readonly edges: Map<string, Step>;
  readonly index: Steps;
}

/** After every time. */
const LATEST = '~';

/** Walks upstream through the runs that made a figure. */
export class Trail {
  readonly drafts = new Map<string, Draft>();
  readonly sources = new Map<string, Place>();
  readonly gaps = new Map<string, EvidenceGap>();
  readonly #datasets: ReadonlyMap<string, Dataset>;
  readonly #writersOf: (dataset: string) => Job[];
  /** By dataset, the latest first: the runs that set out to write it, and those that checked it. */
  readonly #attempts = new Map<string, JobRun[]>();
  readonly #checkers = new Map<string, JobRun[]>();

  constructor(private readonly graph: Graph) {
    this.#datasets = byId(graph.datasets);
    this.#writersOf = writersIn(graph);
    const runs = graph.jobs.flatMap((job) => job.runs.map((run) => ({ job, run })));
    for (const each of runs.sort((a, b) => compareText(b.run.at, a.run.at))) {
      const { inputs, outputs } = each.run;
      for (const dataset of outputsOf(each.run, each.job)) addTo(this.#attempts, dataset, each);
      const checked = [...inputs, ...outputs].filter(({ checks }) => checks !== undefined);
      for (const dataset of unique(checked.map(({ dataset }) => dataset)))
        addTo(this.#checkers, dataset, each);
    }
  }

  gap(dataset: string, job: string | undefined, gap: string): void {
    this.gaps.set(keyOf(dataset, job, gap), { dataset, job, gap });
  }

  /** Each job's last run into the dataset by that time, back to the run that last emptied it. */
  #runsInto(dataset: string, time: string): JobRun[] {
    const found = new Map<Job, JobRun & { earlier: number }>();
    for (const { job, run } of this.#attempts.get(dataset) ?? []) {
      if (run.at > time) continue;
      const output = run.outputs.find((each) => each.dataset === dataset);
      if (run.state !== 'COMPLETE') {
        const outcome = run.state === 'RUNNING' ? 'had not ended' : `ended in ${run.state}`;
        const mayHaveWritten = output !== undefined && (run.rowsCommitted ?? 1) > 0;
        if (found.size === 0 || (mayHaveWritten && run.rowsCommitted !== undefined))
          this.gap(
            dataset,
            job.id,
            `Run ${run.id} ${outcome} at ${run.at}${mayHaveWritten ? ', and may have left rows' : ''}.`,
          );
        continue;
      }
      if (output!.change === 'DROP') this.gap(dataset, job.id, `Run ${run.id} dropped it at ${run.at}.`);
      // A run that added no row made none of the figure.
      else if (output!.rows !== 0 || output!.emptied) {
        const known = found.get(job);
        if (known === undefined) found.set(job, { job, run, earlier: 0 });
        else known.earlier++;
      }
      if (output!.emptied) break;
    }
    for (const { job, earlier } of found.values())
      if (earlier > 0)
        this.gap(
          dataset,
          job.id,
          `Rows of ${counted(earlier, 'earlier run')} may remain. Only the last is shown.`,
        );
    return [...found.values()];
  }

  #makersOf(dataset: string, time: string): Maker[] {
    const ran = this.#runsInto(dataset, time).map(({ job, run }) => ({
      job,
      run,
      lineage: run.lineage!,
      readAt: run.at,
    }));
    const isOwn = (edge: { job: string; to: string }, { id }: Job): boolean =>
      edge.job === id && edge.to === dataset;
    const withoutRun = this.#writersOf(dataset)
      .filter(
        (job) =>
          job.evidence === 'static' || job.evidence === 'manual' || this.#isRunning(job, dataset, time),
      )
      .filter((job) => !ran.some((each) => each.job === job))
      .map((job) => ({
        job,
        readAt: time,
        lineage: {
          sql: job.sql,
          datasetEdges: this.graph.datasetEdges.filter((edge) => isOwn(edge, job)),
          columnEdges: this.graph.columnEdges.filter((edge) => isOwn(edge, job)),
        },
      }));
    const makers = [...ran, ...withoutRun];
    if (makers.length === 0 && this.#attempts.has(dataset))
      this.gap(dataset, undefined, 'Runs write it, but none is known to have put rows in it by then.');
    return makers;
  }

  /** A stream writes without ever completing. */
  #isRunning({ evidence, runs }: Job, dataset: string, time: string): boolean {
    const isWriting = (run: Run): boolean => run.outputs.some((output) => output.dataset === dataset);
    return (
      evidence === 'run' &&
      runs.some((run) => run.state !== 'COMPLETE' && (run.startedAt ?? run.at) <= time && isWriting(run)) &&
      !runs.some((run) => run.state === 'COMPLETE' && isWriting(run))
    );
  }

  follow(start: Place): void {
    interface Visit {
      readonly place: Place;
      readonly time: string;
      readonly before?: Visit;
    }
    const visits = new Map<string, Visit>([['', { place: start, time: LATEST }]]);
    for (const visit of visits.values()) {
      const { place, time } = visit;
      const steps = this.#makersOf(place.dataset, time).flatMap((maker) => this.#stepsOf(maker, place));
      if (steps.length === 0) this.sources.set(placeKey(place), place);
      for (const { to, readAt } of steps) {
        if (to === undefined) continue;
        let loop: Visit | undefined = visit;
        while (loop !== undefined && placeKey(loop.place) !== placeKey(to)) loop = loop.before;
        // A dataset that feeds itself would lead back through all its history.
        const key = keyOf(placeKey(to), readAt);
        if (loop !== undefined)
          this.gap(to.dataset, undefined, 'It is made from its own earlier rows, which are not followed.');
        else if (!visits.has(key)) visits.set(key, { place: to, time: readAt, before: visit });
      }
    }
  }

  #stepsOf(maker: Maker, place: Place): { to?: Place; readAt: string }[] {
    const { job, run, lineage, readAt } = maker;
    const key = keyOf(place.dataset, job.id, run?.id);
    const datasets = [this.#datasets.get(place.dataset)!];
    const draft = this.drafts.get(key) ?? {
      ...maker,
      dataset: place.dataset,
      edges: new Map(),
      index: new Steps({ ...lineage, datasets, jobs: [] }, 'upstream'),
    };
    const steps = draft.index.from(place);
    const own = lineage.columnEdges.filter(({ to }) => to === place.dataset).map(({ toColumn }) => toColumn);
    // Of a whole dataset, each column's edges are shown, and then whatever no column accounts for.
    const shown =
      place.column !== undefined
        ? steps
        : [
            ...unique(own).flatMap((column) =>
              column === undefined ? [] : draft.index.from({ ...place, column }),
            ),
            ...draft.index.from({ ...place, column: '' }).map((step) => ({ ...step, from: place })),
          ].filter(({ from, kind }) => kind !== 'possible' || from === place);
    for (const step of shown) {
      const from = step.wholeDataset ? { dataset: place.dataset } : step.from;
      draft.edges.set(keyOf(placeKey(from), step.to && placeKey(step.to), step.kind), { ...step, from });
    }
    this.drafts.set(key, draft);
    return steps.length === 0 ? [{ readAt }] : steps.map(({ to }) => ({ to, readAt }));
  }

  checksOf({ dataset, run, readAt }: Draft): RunCheck[] {
    const writes = this.#attempts.get(dataset)?.filter((each) => each.run.state === 'COMPLETE') ?? [];
    const next = run === undefined ? undefined : writes.findLast((each) => each.run.at > run.at)?.run.at;
    const isOfThisWrite = ({ at }: Run): boolean =>
      run === undefined ? at <= readAt : at >= run.at && at < (next ?? LATEST);
    return (this.#checkers.get(dataset) ?? [])
      .filter((each) => isOfThisWrite(each.run))
      .filter((each) => each.run === run || !each.run.outputs.some((output) => output.dataset === dataset))
      .toReversed()
      .flatMap(({ job, run: { id, at, inputs, outputs } }) =>
        [...inputs, ...outputs]
          .filter((each) => each.dataset === dataset)
          .flatMap(({ checks = [] }) => checks.map((check) => ({ ...check, job: job.id, run: id, at }))),
      );
  }
}
