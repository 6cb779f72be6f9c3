import type { IdOf } from '../history/dataset-registry.ts';
import type { JobHistory } from '../history/job-history.ts';
import type { Way } from '../history/write-log.ts';
import { addTo, byId } from '../model/collections.ts';
import type { Graph, Job, Name } from '../model/model.ts';
import { NameMap } from '../model/name-map.ts';
import { sourcesIn } from '../sources/facets.ts';
import { runsWithLineage } from './runs.ts';

export const namesOfJob = ({ namespace, name, aliases = [] }: Job): Name[] => [
  { namespace, name },
  ...aliases,
];

/** A server holds few runs of each job. This finds the jobs whose every run an answer needs, and puts those runs in. */
export class EveryRun {
  constructor(
    readonly graph: Graph,
    private readonly waysOf: (job: Name) => readonly Way[],
    private readonly idOf: IdOf,
  ) {}

  /** The jobs that ever set out to write each dataset. */
  writers(): (dataset: string) => Job[] {
    const writers = new Map<string, Job[]>();
    for (const job of this.graph.jobs) {
      const outputs = new Set(job.outputs);
      for (const name of namesOfJob(job))
        for (const { statement } of this.waysOf(name))
          for (const each of statement.outputs) outputs.add(this.idOf(each));
      for (const id of outputs) addTo(writers, id, job);
    }
    return (dataset) => writers.get(dataset) ?? [];
  }

  /** The jobs that ever wrote or checked a dataset, or one that it was made from. */
  upstreamOf(start: string): Job[] {
    const [datasets, jobs, writersOf] = [byId(this.graph.datasets), byId(this.graph.jobs), this.writers()];
    const upstream = new Set([start]);
    const writers = new Set<Job>();
    for (const dataset of upstream) {
      for (const job of writersOf(dataset)) {
        if (writers.has(job)) continue;
        writers.add(job);
        for (const id of job.inputs) upstream.add(id);
        for (const { statement } of namesOfJob(job).flatMap(this.waysOf)) {
          const sources = statement.outputs.flatMap(({ columnLineage }) => sourcesIn(columnLineage));
          for (const name of [...statement.inputs, ...sources]) upstream.add(this.idOf(name));
        }
      }
    }
    const checkers = [...upstream].flatMap((id) => datasets.get(id)!.checks.map(({ job }) => jobs.get(job)!));
    return [...new Set([...writers, ...checkers])];
  }

  /** The graph with the runs of these histories, and no other. */
  with(histories: readonly JobHistory[]): Graph {
    const byName = new NameMap<JobHistory>();
    for (const history of histories) byName.set(history, history);
    const jobs = this.graph.jobs.map((job): Job => {
      const records = namesOfJob(job).flatMap((name) => byName.get(name)?.runs ?? []);
      records.sort((a, b) => (a.isAfter(b) ? -1 : 1));
      // A spread would work out the job's own runs first.
      return Object.create(job, { runs: { value: runsWithLineage(job.id, records, this.idOf) } });
    });
    return { ...this.graph, jobs };
  }
}
