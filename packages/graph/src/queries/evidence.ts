import { counted } from '@faucet/core';
import { addTo, byId, compareText, groupBy, keyOf, unique } from '../model/collections.ts';
import type { Check, Dataset, Graph, Job, Run, RunLineage } from '../model/model.ts';
import { outputsOf, writersIn } from './staleness.ts';
import { type Place, placeKey, type Step, Steps } from './steps.ts';
import { columnNamed } from './trace.ts';

/** How one job made one dataset, in the run whose rows went on to the figure. */
export interface EvidenceStep extends Pick<Job, 'producer' | 'evidence' | 'manual' | 'owners'> {
  readonly dataset: string;
  readonly job: string;
  /** Absent for a view, and for a job that is only declared or planned. */
  readonly run?: Omit<Run, 'lineage'>;
  readonly sql?: string;
  /** In each, `from` is in this step's dataset, and `to` is where that came from. */
  readonly edges: readonly Omit<Step, 'job'>[];
  /** Those of the run, and those that other runs made before the dataset was next written. */
  readonly checks: readonly (Check & { readonly job: string; readonly run: string; readonly at: string })[];
}

export interface EvidenceReport {
  /** The version of this format. */
  readonly version: 1;
  readonly subject: Place;
  /** The time asked for, or else that of the last event that the report rests on. */
  readonly asOf?: string;
  /** Where the trail ends: places that no known job had written. */
  readonly sources: readonly Place[];
  /** From the sources to the figure. */
  readonly steps: readonly EvidenceStep[];
  /** All that the events do not show, or that they show went wrong. */
  readonly gaps: readonly { readonly dataset: string; readonly job?: string; readonly gap: string }[];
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

interface Draft extends Maker {
  readonly dataset: string;
  readonly edges: Map<string, Step>;
  readonly index: Steps;
}

/** After every time. */
const LATEST = '~';

class Trail {
  readonly drafts = new Map<string, Draft>();
  readonly sources = new Map<string, Place>();
  readonly gaps = new Map<string, EvidenceReport['gaps'][number]>();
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

  checksOf({ dataset, run, readAt }: Draft): EvidenceStep['checks'] {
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

function gapsOf({ job, run, lineage, dataset }: Draft, { checks }: EvidenceStep): string[] {
  const edges = lineage.datasetEdges.filter(({ to }) => to === dataset);
  const untraced = unique(edges.flatMap(({ untracedColumns = [] }) => untracedColumns));
  const failed = checks.filter(({ success }) => !success).length;
  const gaps = [
    job.manual &&
      `The job sends no events. It was declared by ${job.manual.author ?? 'no named author'}, and confirmed on ${job.manual.confirmed}.`,
    run === undefined && !job.manual && !job.isView && 'No completed run of the job is known.',
    edges.length === 0 && 'The job names no input.',
    ...edges.filter(({ kind }) => kind === 'unknown').map(({ from }) => `No column lineage from ${from}.`),
    untraced.length > 0 && `No column lineage for ${untraced.join(', ')}.`,
    edges.some(({ incomplete }) => incomplete) && 'The column lineage is incomplete.',
    ...((run ?? job).gaps ?? []).map((gap) => `Its producer reports: ${gap}`),
    run !== undefined && run.code?.version === undefined && 'The run names no commit.',
    run !== undefined &&
      run.outputs.find((each) => each.dataset === dataset)?.rows === undefined &&
      'The run gives no row count.',
    run !== undefined && checks.length === 0 && 'No check or verification of these rows is known.',
    failed > 0 && `${counted(failed, 'check')} failed.`,
  ];
  return gaps.filter((gap) => typeof gap === 'string');
}

/** Each step after those that it reads from. */
function inOrder(drafts: readonly Draft[]): Draft[] {
  const byDataset = groupBy(drafts, ({ dataset }) => dataset);
  const ordered: Draft[] = [];
  const opened = new Set<Draft>();
  const stack = drafts.toReversed().map((draft) => ({ draft, isDone: false }));
  for (let top = stack.pop(); top !== undefined; top = stack.pop()) {
    const { draft, isDone } = top;
    if (isDone) ordered.push(draft);
    if (opened.has(draft)) continue;
    opened.add(draft);
    stack.push({ draft, isDone: true });
    const inputs = unique([...draft.edges.values()].flatMap(({ to }) => to?.dataset ?? []));
    for (const input of inputs.toReversed().flatMap((id) => byDataset.get(id) ?? []))
      stack.push({ draft: input, isDone: false });
  }
  return ordered;
}

/**
 * How a dataset, or one of its columns, came to be. Each input is taken as it stood when its reader ran, so the
 * graph must keep every run. For an earlier time, build it from the events up to then. The answer depends on nothing else.
 */
export function evidence(graph: Graph, dataset: Dataset, column?: string, asOf?: string): EvidenceReport {
  const subject = {
    dataset: dataset.id,
    column: column === undefined ? undefined : columnNamed(dataset, column),
  };
  const trail = new Trail(graph);
  trail.follow(subject);
  const steps = inOrder([...trail.drafts.values()]).map((draft): EvidenceStep => {
    const { id, producer, evidence, manual, owners } = draft.job;
    const { lineage: _, ...run } = draft.run ?? {};
    const step = {
      dataset: draft.dataset,
      job: id,
      producer,
      evidence,
      manual,
      owners,
      run: draft.run && (run as Run),
      sql: draft.lineage.sql,
      edges: Array.from(draft.edges.values(), ({ job: _job, ...edge }) => edge),
      checks: trail.checksOf(draft),
    };
    for (const gap of gapsOf(draft, step)) trail.gap(draft.dataset, id, gap);
    return step;
  });
  if (steps.length === 0) trail.gap(dataset.id, undefined, 'No job is known to have written it.');
  if (dataset.removed)
    trail.gap(
      dataset.id,
      undefined,
      `Its rows were removed by ${dataset.removed.by} at ${dataset.removed.at}.`,
    );
  const times = steps.flatMap(({ run, checks }) => [...(run ? [run] : []), ...checks].map(({ at }) => at));
  const position = new Map(steps.map((step, at) => [step.dataset, at]));
  return {
    version: 1,
    subject,
    asOf: asOf ?? times.sort().at(-1),
    sources: [...trail.sources.values()].sort(
      (a, b) => compareText(a.dataset, b.dataset) || compareText(a.column ?? '', b.column ?? ''),
    ),
    steps,
    gaps: [...trail.gaps.values()].sort(
      (a, b) => (position.get(a.dataset) ?? -1) - (position.get(b.dataset) ?? -1),
    ),
  };
}
