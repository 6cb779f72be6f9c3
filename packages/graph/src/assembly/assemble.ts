import type { DatasetRegistry, Identity } from '../history/dataset-registry.ts';
import type { JobHistory } from '../history/job-history.ts';
import type { HeldRuns } from '../history/state.ts';
import { groupBy, unique } from '../model/collections.ts';
import { Memo } from '../model/memo.ts';
import type { ColumnEdge, DatasetEdge, Graph } from '../model/model.ts';
import { assignIds } from '../model/names.ts';
import type { Aliases, Declaration } from '../sources/declared-edges.ts';
import { isSameJson } from '../sources/json-pattern.ts';
import type { OnProblem } from '../sources/sourced-event.ts';
import { joinDatasets, joinJobs } from './aliases.ts';
import { type Changes, ChangeTracker } from './changes.ts';
import { Datasets } from './datasets.ts';
import { type Definition, definitionOf } from './definition.ts';
import { withoutOutranked } from './edges.ts';
import { type JobContext, type JobWithEdges, jobOf } from './jobs.ts';
import { withDeclarations } from './manual.ts';
import { EarlierEdges } from './write-history.ts';

/** All that a builder holds. */
export interface Gathered {
  readonly histories: readonly JobHistory[];
  readonly registry: DatasetRegistry;
  readonly declarations: readonly Declaration[];
  readonly aliases: readonly Aliases[];
  readonly keepsEveryRun: boolean;
}

const NONE: readonly never[] = [];

const sameOr = <Value>(before: Value | undefined, now: Value): Value =>
  before !== undefined && isSameJson(before, now) ? before : now;

/** Makes graphs. Each shares with the one before it every job, dataset and list of edges that is unchanged. */
export class Assembler {
  readonly #tracker = new ChangeTracker();
  readonly #identities = new Memo<object, readonly Identity[]>();
  readonly #groups = new Memo<object, JobHistory[][]>();
  readonly #definitions = new Memo<JobHistory, Definition>();
  readonly #jobIds = new Memo<object, { readonly at: number; readonly id: string }[]>();
  readonly #jobs = new Memo<object, JobWithEdges>();
  readonly #columnEdges = new Memo<object, ColumnEdge[]>();
  readonly #datasetEdges = new Memo<object, DatasetEdge[]>();
  readonly #earlierEdges = new EarlierEdges();
  readonly #datasets = new Datasets();
  #lastJobs: readonly JobWithEdges[] = NONE;
  /** Where each history's job is among those. */
  readonly #places = new Map<JobHistory, number>();

  constructor(private readonly onProblem: OnProblem) {}

  heldBy(history: JobHistory, registry: DatasetRegistry): HeldRuns {
    return this.#tracker.heldBy(history, registry);
  }

  assemble(gathered: Gathered): Graph {
    const { histories, registry, declarations, aliases, keepsEveryRun } = gathered;
    const changed = this.#tracker.read(histories, registry);
    for (const dataset of declarations.flatMap(({ inputs, outputs }) => [...inputs, ...outputs]))
      if (typeof dataset !== 'string') registry.recordOf(dataset);
    const identities = this.#identities.get(this, [registry.version], () => {
      joinDatasets(registry, aliases, this.onProblem);
      return registry.resolve();
    });
    const { fates, changes } = this.#tracker.tally(changed, registry);
    const isDropped = (dataset: string): boolean =>
      (fates.ofDataset.get(dataset)?.removed?.by ?? 'TRUNCATE') !== 'TRUNCATE';
    const context = { idOf: registry.idOf, isDropped, keepsEveryRun };
    const jobs = changes
      ? this.#revisedJobs(changes, identities, registry, context)
      : this.#allJobs(gathered, identities, context);
    this.#lastJobs = jobs;
    const datasets = this.#datasets.of(identities, jobs, fates.ofDataset, registry, changes);
    const earlierEdges = this.#earlierEdges.of(
      jobs,
      fates,
      registry,
      (history) => this.heldBy(history, registry).ways,
    );
    const columnEdges = jobs.map((each) => each.columnEdges);
    const datasetEdges = jobs.map((each) => each.datasetEdges);
    return {
      ...(earlierEdges.length > 0 && { earlierEdges }),
      datasets,
      ...withoutOutranked(
        jobs.map(({ job }) => job),
        this.#datasetEdges.get(this, datasetEdges, () => joined(datasetEdges)),
      ),
      columnEdges: this.#columnEdges.get(this, columnEdges, () => joined(columnEdges)),
    };
  }

  #allJobs(gathered: Gathered, identities: readonly Identity[], context: JobContext): JobWithEdges[] {
    const { histories, registry, declarations, aliases } = gathered;
    const groups = this.#groups.get(
      this,
      histories.map(({ formerNames }) => formerNames),
      () => joinJobs(histories, aliases, this.onProblem),
    );
    const reported = this.#definitionsOf(groups, identities, registry);
    const definitions = withDeclarations(reported, declarations, registry, this.onProblem);
    const ids = this.#jobIds.get(this, [groups], () =>
      Array.from(
        assignIds(definitions.map(({ namespace, name }, at) => ({ namespace, name, at }))),
        ([{ at }, id]) => ({ at, id }),
      ),
    );
    const jobs = ids.map(({ at, id }) => this.#jobOf(id, definitions[at]!, registry, context));
    this.#places.clear();
    for (const [at, { definition }] of jobs.entries())
      for (const history of definition.histories) this.#places.set(history, at);
    return jobs;
  }

  #revisedJobs(
    { histories }: Changes,
    identities: readonly Identity[],
    registry: DatasetRegistry,
    context: JobContext,
  ): JobWithEdges[] {
    const jobs = this.#lastJobs.slice();
    const places = unique(Array.from(histories, (history) => this.#places.get(history)!));
    const groups = places.map((at) => jobs[at]!.definition.histories);
    for (const [nth, definition] of this.#definitionsOf(groups, identities, registry).entries()) {
      const at = places[nth]!;
      jobs[at] = this.#jobOf(jobs[at]!.job.id, definition, registry, context);
    }
    return jobs;
  }

  #jobOf(
    id: string,
    definition: Definition,
    { renamings }: DatasetRegistry,
    context: JobContext,
  ): JobWithEdges {
    const inputs: unknown[] = [definition, id, renamings];
    for (const { lastWrote } of definition.former)
      for (const name of lastWrote) inputs.push(context.isDropped(context.idOf(name)));
    return this.#jobs.get(definition.histories[0] ?? definition, inputs, (before) => {
      const { job, columnEdges, datasetEdges } = jobOf(id, definition, context);
      return {
        job,
        definition,
        columnEdges: sameOr(before?.columnEdges, columnEdges),
        datasetEdges: sameOr(before?.datasetEdges, datasetEdges),
      };
    });
  }

  #definitionsOf(
    groups: readonly (readonly JobHistory[])[],
    identities: readonly Identity[],
    registry: DatasetRegistry,
  ): Definition[] {
    const wanted = new Set<JobHistory | undefined>(joined(groups));
    // Under all its names, a dataset has one last write.
    const lastWrites = groupBy(
      identities
        .map(({ records }) =>
          records.reduce((a, b) => (b.now.lastWrite?.wroteAfter(a.now.lastWrite) ? b : a)),
        )
        .filter(({ now }) => wanted.has(now.lastWriter)),
      ({ now }) => now.lastWriter,
    );
    const lastFailures = groupBy(
      registry.records.filter(({ now }) => now.lastFailure !== undefined && wanted.has(now.lastFailure.job)),
      ({ now }) => now.lastFailure!.job,
    );
    return groups.map((group) => {
      const inputs: unknown[] = [];
      for (const history of group) {
        inputs.push(history, history.version);
        for (const record of lastWrites.get(history) ?? NONE) inputs.push(record, record.now.lastWrite);
        for (const { now } of lastFailures.get(history) ?? NONE) inputs.push(now.lastFailure!.run);
      }
      return this.#definitions.get(group[0]!, inputs, () =>
        definitionOf(group, {
          lastWrites: joined(group.map((history) => lastWrites.get(history) ?? NONE)).map((dataset) => ({
            dataset,
            run: dataset.now.lastWrite!,
          })),
          lastFailures: joined(group.map((history) => lastFailures.get(history) ?? NONE)).map(
            ({ now }) => now.lastFailure!.run,
          ),
        }),
      );
    });
  }
}

/** As `flat`, which takes several times as long. */
function joined<Item>(lists: readonly (readonly Item[])[]): Item[] {
  const all: Item[] = [];
  for (const list of lists) for (const item of list) all.push(item);
  return all;
}
