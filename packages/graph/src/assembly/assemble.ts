import { byId, groupBy } from '../model/collections.ts';
import type { ColumnEdge, DatasetEdge, Graph, Job, Name } from '../model/model.ts';
import { NameMap } from '../model/name-map.ts';
import { assignIds } from '../model/names.ts';
import { namespacesIn } from '../model/transfers.ts';
import type { Aliases, Declaration } from '../sources/declared-edges.ts';
import type { OnProblem } from '../sources/sourced-event.ts';
import { joinDatasets, joinJobs } from './aliases.ts';
import type { CheckLog } from './check-log.ts';
import type { DatasetRegistry } from './dataset-registry.ts';
import { datasetsOf } from './datasets.ts';
import { type Definition, definitionOf } from './definition.ts';
import { withoutOutranked } from './edges.ts';
import type { JobHistory } from './job-history.ts';
import { jobOf } from './jobs.ts';
import { withDeclarations } from './manual.ts';
import { WriteHistory, WriteLog } from './write-log.ts';

/** All that a builder holds. */
export interface Gathered {
  readonly histories: readonly JobHistory[];
  readonly registry: DatasetRegistry;
  readonly declarations: readonly Declaration[];
  readonly aliases: readonly Aliases[];
  /** Of the runs that the histories have let go. */
  readonly writes: WriteLog;
  readonly checks: CheckLog;
  readonly keepsEveryRun: boolean;
}

function reportedJobs({ histories, registry, aliases }: Gathered, onProblem: OnProblem): Definition[] {
  // Under all its names, a dataset has one last write.
  const lastWrites = groupBy(
    registry.groups.map((records) =>
      records.reduce((a, b) => (b.lastWrite?.wroteAfter(a.lastWrite) ? b : a)),
    ),
    ({ lastWriter }) => lastWriter,
  );
  const lastFailures = groupBy(
    registry.records.flatMap(({ lastFailure }) => lastFailure ?? []),
    ({ job }) => job,
  );
  return joinJobs(histories, aliases, onProblem).map((group) =>
    definitionOf(group, {
      lastWrites: group
        .flatMap((history) => lastWrites.get(history) ?? [])
        .map((dataset) => ({ dataset, run: dataset.lastWrite! })),
      lastFailures: group.flatMap((history) => lastFailures.get(history) ?? []).map(({ run }) => run),
    }),
  );
}

export function assemble(gathered: Gathered, onProblem: OnProblem): Graph {
  const { histories, registry, declarations, aliases, keepsEveryRun } = gathered;
  // A run that is still held may yet get more events, so it goes into a log that lasts only for this graph.
  const recentWrites = new WriteLog();
  for (const history of histories) {
    const { runs } = history;
    registry.noteRuns(runs, history);
    for (const run of runs) recentWrites.note(history, run);
  }
  for (const dataset of declarations.flatMap(({ inputs, outputs }) => [...inputs, ...outputs]))
    if (typeof dataset !== 'string') registry.recordOf(dataset);
  joinDatasets(registry, aliases, onProblem);
  const jobIds = assignIds(
    withDeclarations(reportedJobs(gathered, onProblem), declarations, registry, onProblem),
  );
  const byJobName = new NameMap<{ id: string; definition: Definition }>();
  for (const [definition, id] of jobIds)
    for (const each of definition.histories) byJobName.set(each, { id, definition });
  const jobNamed = (name: Name): { id: string; definition: Definition } => byJobName.get(name)!;

  const { identities, idOf } = registry.resolve();
  const writes = new WriteHistory([...gathered.writes.ways, ...recentWrites.ways], idOf, registry.records);
  const fates = writes.fates();
  const isDropped = (dataset: string): boolean =>
    (fates.get(dataset)?.removed?.by ?? 'TRUNCATE') !== 'TRUNCATE';

  const jobs: Job[] = [];
  const columnEdges: ColumnEdge[] = [];
  const datasetEdges: DatasetEdge[] = [];
  for (const [definition, id] of jobIds) {
    const made = jobOf(id, definition, { idOf, isDropped, keepsEveryRun });
    jobs.push(made.job);
    for (const edge of made.columnEdges) columnEdges.push(edge);
    for (const edge of made.datasetEdges) datasetEdges.push(edge);
  }
  const identityOf = byId(identities);
  const earlierEdges = writes.earlierEdges(jobNamed, (dataset) => namespacesIn(identityOf.get(dataset)!));
  const checks = gathered.checks.byDataset((name) => jobNamed(name).id, idOf);
  return {
    ...(earlierEdges.length > 0 && { earlierEdges }),
    datasets: datasetsOf(identities, jobIds, columnEdges, { checks, fates }, idOf),
    ...withoutOutranked(jobs, datasetEdges),
    columnEdges,
  };
}
