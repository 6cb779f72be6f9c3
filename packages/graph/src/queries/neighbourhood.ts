import { addTo } from '../model/collections.ts';
import type { Graph, Job } from '../model/model.ts';

export interface Neighbourhood extends Graph {
  /** How many datasets of the whole graph are not in it. */
  readonly omitted: number;
}

interface Walk {
  readonly jobsAt: ReadonlyMap<string, readonly Job[]>;
  readonly farSide: 'inputs' | 'outputs';
  readonly seen: Set<string>;
  frontier: string[];
}

function walkFrom(graph: Graph, dataset: string, farSide: Walk['farSide']): Walk {
  const jobsAt = new Map<string, Job[]>();
  for (const job of graph.jobs) {
    for (const id of farSide === 'outputs' ? job.inputs : job.outputs) addTo(jobsAt, id, job);
  }
  return { jobsAt, farSide, seen: new Set([dataset]), frontier: [dataset] };
}

/**
 * What is up to `depth` jobs upstream and downstream of a dataset, given by id: at most `most`
 * datasets, the nearest first. Only the runs in it may name a dataset that is left out.
 */
export function neighbourhood(graph: Graph, dataset: string, depth: number, most: number): Neighbourhood {
  const datasets = new Set([dataset]);
  const jobs = new Set<string>();
  const walks = [walkFrom(graph, dataset, 'inputs'), walkFrom(graph, dataset, 'outputs')];
  for (let level = 0; level < depth && walks.some(({ frontier }) => frontier.length > 0); level++) {
    for (const walk of walks) {
      for (const job of walk.frontier.splice(0).flatMap((id) => walk.jobsAt.get(id) ?? [])) {
        if (job[walk.farSide].length === 0) jobs.add(job.id);
        for (const id of job[walk.farSide]) {
          if (datasets.size >= most && !datasets.has(id)) continue;
          jobs.add(job.id);
          datasets.add(id);
          if (!walk.seen.has(id)) walk.frontier.push(id);
          walk.seen.add(id);
        }
      }
    }
  }
  return { ...partOf(graph, datasets, jobs), omitted: graph.datasets.length - datasets.size };
}

function partOf(graph: Graph, datasets: ReadonlySet<string>, jobs: ReadonlySet<string>): Graph {
  const kept = (ids: readonly string[]): string[] => ids.filter((id) => datasets.has(id));
  const isInside = ({ job, from, to }: { job: string; from: string; to: string }): boolean =>
    jobs.has(job) && datasets.has(from) && datasets.has(to);
  return {
    datasets: graph.datasets.filter(({ id }) => datasets.has(id)),
    jobs: graph.jobs
      .filter(({ id }) => jobs.has(id))
      .map((job) => ({
        ...job,
        inputs: kept(job.inputs),
        outputs: kept(job.outputs),
        tracedOutputs: kept(job.tracedOutputs),
        outputsWithUnknownInputs: job.outputsWithUnknownInputs && kept(job.outputsWithUnknownInputs),
      })),
    datasetEdges: graph.datasetEdges.filter(isInside),
    columnEdges: graph.columnEdges.filter(isInside),
  };
}
