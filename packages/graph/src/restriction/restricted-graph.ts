// Each field that a limited reader gets is named here, so one that is added to the model stays hidden until it is too.

import { compareText, unique, uniqueBy } from '../model/collections.ts';
import { outputsOfRuns, withLazyRuns } from '../model/lazy-runs.ts';
import { Memo } from '../model/memo.ts';
import type {
  Check,
  ColumnEdge,
  Dataset,
  DatasetEdge,
  EarlierEdge,
  Graph,
  Job,
  Name,
  Problem,
  Run,
  RunDataset,
} from '../model/model.ts';
import { fullName, isRestricted, isRestrictedId, RESTRICTED } from '../model/names.ts';
import { type Disguise, RESTRICTED_GAP } from './disguise.ts';

interface Shown {
  readonly id: string;
  readonly name: Name;
}

const byId = (a: { id: string }, b: { id: string }): number => compareText(a.id, b.id);

/** The order of the true names must not show either. */
const byEnds = (a: DatasetEdge | EarlierEdge, b: DatasetEdge | EarlierEdge): number =>
  compareText(a.job, b.job) || compareText(a.to, b.to) || compareText(a.from ?? '', b.from ?? '');

/** A problem may quote a column's name. */
export function restrictedProblems(problems: readonly Problem[]): Problem[] {
  return problems.map(({ location }) => ({ location, message: RESTRICTED }));
}

/** Shows graphs as a reader of some namespaces sees them. Column lineage ends at a restricted dataset, as unknown. */
export class Restriction {
  readonly #datasetNames = new Map<string, Shown>();
  readonly #jobNames = new Map<string, Shown>();
  readonly #columnEdges = new Memo<object, ColumnEdge[]>();
  readonly #datasetEdges = new Memo<object, DatasetEdge[]>();
  readonly #earlierEdges = new Memo<object, EarlierEdge[]>();
  #open: ReadonlySet<string> = new Set();

  /** It serves only graphs in which no dataset has changed its names. */
  constructor(private readonly disguise: Disguise) {}

  of({ datasets, jobs, datasetEdges, columnEdges, earlierEdges, facetFaults }: Graph): Graph {
    const { disguise } = this;
    const note = (names: Map<string, Shown>, own: Job | Dataset, name: Name): void =>
      void names.set(own.id, { id: fullName(name) === fullName(own) ? own.id : fullName(name), name });
    for (const each of datasets)
      if (!this.#datasetNames.has(each.id)) note(this.#datasetNames, each, disguise.dataset(each));
    for (const each of jobs) if (!this.#jobNames.has(each.id)) note(this.#jobNames, each, disguise.job(each));
    const isOpen = (job: Job): boolean =>
      [job, ...(job.aliases ?? [])].every((name) => disguise.isOpen(name));
    this.#open = new Set(jobs.filter(isOpen).map(({ id }) => id));
    return {
      ...(earlierEdges && {
        earlierEdges: this.#earlierEdges.get(this, [earlierEdges], () => this.#earlier(earlierEdges)),
      }),
      datasets: datasets.map((each) => this.#dataset(each)).sort(byId),
      jobs: jobs.map((each) => this.#job(each)).sort(byId),
      datasetEdges: this.#datasetEdges.get(this, [datasetEdges], () => this.#betweenDatasets(datasetEdges)),
      columnEdges: this.#columnEdges.get(
        this,
        [columnEdges, jobs.length, this.#open.size, disguise.hiddenNames],
        () => this.#betweenColumns(columnEdges),
      ),
      ...(facetFaults && {
        facetFaults: { count: facetFaults.count, examples: restrictedProblems(facetFaults.examples) },
      }),
    };
  }

  readonly #datasetId = (id: string): string => this.#datasetNames.get(id)?.id ?? `${RESTRICTED}:dataset`;
  readonly #jobId = (id: string): string => this.#jobNames.get(id)?.id ?? `${RESTRICTED}:job`;
  readonly #isShown = (dataset: string): boolean => !isRestrictedId(this.#datasetId(dataset));

  #check(check: Check, job: string): Check {
    const { column, success, severity } = check;
    return { ...this.disguise.check(check, this.#open.has(job)), column, success, severity };
  }

  #gaps(gaps: readonly string[] | undefined, isOpen: boolean): string[] | undefined {
    return gaps && unique(gaps.map((gap) => this.disguise.text(gap, isOpen) ?? RESTRICTED_GAP));
  }

  #dataset(dataset: Dataset): Dataset {
    const { id, name } = this.#datasetNames.get(dataset.id)!;
    const isShown = !isRestricted(name);
    return {
      id,
      ...name,
      aliases: this.disguise.aliasesOf(dataset),
      description: isShown ? dataset.description : undefined,
      columns: (isShown ? dataset.columns : []).map((column) =>
        column.writtenBy.every((job) => this.#open.has(job))
          ? column
          : { ...column, writtenBy: column.writtenBy.map(this.#jobId) },
      ),
      tags: isShown ? dataset.tags : [],
      owners: dataset.owners,
      checks: (isShown ? dataset.checks : []).map((check) => ({
        ...this.#check(check, check.job),
        job: this.#jobId(check.job),
        at: check.at,
      })),
      freshnessSecs: dataset.freshnessSecs,
      deadLetters: dataset.deadLetters,
      emptiedAt: dataset.emptiedAt,
      removed: dataset.removed,
      firstSeenAt: dataset.firstSeenAt,
      lastWrittenAt: dataset.lastWrittenAt,
      lastReadAt: isShown ? dataset.lastReadAt : undefined,
    };
  }

  #job(job: Job): Job {
    const { id, name } = this.#jobNames.get(job.id)!;
    const [isShown, isOpen] = [!isRestricted(name), this.#open.has(job.id)];
    const ids = (list: readonly string[]): string[] => unique(list.map(this.#datasetId)).sort();
    const runOf = (run: Run): Run => this.#run(run, job.id, isShown);
    const lastRun = (): Run | undefined => {
      const run = job.lastRun;
      return run && runOf(run);
    };
    return withLazyRuns(
      {
        id,
        ...name,
        producer: isShown || job.producer === 'faucet' ? job.producer : RESTRICTED,
        evidence: job.evidence,
        pipeline: isShown ? job.pipeline : job.pipeline && name.name.split('::')[0],
        aliases: isShown ? job.aliases : undefined,
        storesNothing: job.storesNothing,
        mayExchangeWith: job.mayExchangeWith && this.disguise.patterns(job.mayExchangeWith),
        isView: job.isView,
        freshnessSecs: job.freshnessSecs,
        gaps: this.#gaps(job.gaps, isOpen),
        description: this.disguise.text(job.description, isOpen),
        sql: this.disguise.text(job.sql, isOpen),
        owners: job.owners,
        tags: isShown ? job.tags : [],
        inputs: ids(job.inputs),
        outputs: ids(job.outputs),
        tracedOutputs: ids(job.tracedOutputs.filter(this.#isShown)),
        partlyTracedOutputs: job.partlyTracedOutputs && ids(job.partlyTracedOutputs.filter(this.#isShown)),
        outputsWithUnknownInputs: job.outputsWithUnknownInputs && ids(job.outputsWithUnknownInputs),
        formerOutputs: job.formerOutputs && ids(job.formerOutputs),
        lastSuccessAt: job.lastSuccessAt,
        failures: job.failures.map(runOf),
      },
      { lastRun, runs: () => job.runs.map(runOf), outputs: () => ids(outputsOfRuns(job)) },
    );
  }

  #run(run: Run, job: string, isShown: boolean): Run {
    const { state, startedAt, at, error, gaps, parent, lineage } = run;
    const isOpen = this.#open.has(job);
    const use = (each: RunDataset): RunDataset => {
      const dataset = this.#datasetId(each.dataset);
      const checks = this.#isShown(each.dataset)
        ? each.checks?.map((check) => this.#check(check, job))
        : undefined;
      if (this.#isShown(each.dataset)) return { ...each, dataset, checks };
      // That a run wrote nothing, or emptied its output, decides which runs a figure came from.
      return { dataset, rows: each.rows === 0 ? 0 : undefined, change: each.change, emptied: each.emptied };
    };
    const hasShownParent = parent !== undefined && !isRestrictedId(this.#jobId(parent.job));
    return {
      id: isShown ? run.id : this.disguise.run(run.id),
      state,
      startedAt,
      at,
      error: error && (this.disguise.text(error, isOpen) ?? RESTRICTED),
      rowsCommitted: isShown || run.rowsCommitted === 0 ? run.rowsCommitted : undefined,
      parent: !isShown
        ? undefined
        : hasShownParent
          ? parent
          : parent && { job: this.#jobId(parent.job), run: this.disguise.run(parent.run) },
      nominalTime: isShown ? run.nominalTime : undefined,
      code: isShown ? run.code : undefined,
      gaps: this.#gaps(gaps, isOpen),
      inputs: run.inputs.map(use),
      outputs: run.outputs.map(use),
      lineage: lineage && {
        sql: this.disguise.text(lineage.sql, isOpen),
        datasetEdges: this.#betweenDatasets(lineage.datasetEdges),
        columnEdges: this.#betweenColumns(lineage.columnEdges),
      },
    };
  }

  #betweenDatasets(edges: readonly DatasetEdge[]): DatasetEdge[] {
    const shown = edges.map((edge): DatasetEdge => {
      const ends = {
        job: this.#jobId(edge.job),
        from: this.#datasetId(edge.from),
        to: this.#datasetId(edge.to),
      };
      if (this.#isShown(edge.from) && this.#isShown(edge.to)) return { ...edge, ...ends };
      const kind = edge.kind === 'unused' ? 'unused' : 'unknown';
      return { ...ends, kind, masked: false, manual: edge.manual, former: edge.former };
    });
    return shown.sort(byEnds);
  }

  #betweenColumns(edges: readonly ColumnEdge[]): ColumnEdge[] {
    return edges
      .filter(({ from, to }) => this.#isShown(from) && this.#isShown(to))
      .map((edge) =>
        this.#open.has(edge.job) &&
        this.disguise.text(edge.description, true) === edge.description &&
        this.#datasetId(edge.from) === edge.from &&
        this.#datasetId(edge.to) === edge.to
          ? edge
          : {
              ...edge,
              job: this.#jobId(edge.job),
              from: this.#datasetId(edge.from),
              to: this.#datasetId(edge.to),
              description: undefined,
            },
      )
      .sort((a, b) => compareText(a.job, b.job));
  }

  #earlier(edges: readonly EarlierEdge[]): EarlierEdge[] {
    const shown = edges.map((edge): EarlierEdge => {
      const { from, to, namespaces, firstAt, lastAt, emptiedAt } = edge;
      const ends = {
        job: this.#jobId(edge.job),
        from: from && this.#datasetId(from),
        namespaces:
          namespaces && unique(namespaces.map((each) => (this.disguise.has(each) ? each : RESTRICTED))),
        to: this.#datasetId(to),
      };
      if (this.#isShown(from ?? to) && this.#isShown(to)) return { ...edge, ...ends };
      return { ...ends, kind: 'unknown', firstAt, lastAt, emptiedAt };
    });
    return uniqueBy(shown, (edge) => JSON.stringify(edge)).sort(byEnds);
  }
}
