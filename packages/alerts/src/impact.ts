import { type Graph, groupBy, type Name, ownersOf, writersIn } from '@faucet/graph';
import type { Impact, OwnedDataset } from './alert.ts';

/** What a job writes, as far as the events say. */
export function outputsOfJob({ jobs }: Graph, { namespace, name }: Name): string[] {
  const near = jobs.filter((job) => job.namespace === namespace);
  const own = near.filter((job) => job.name === name && job.outputs.length > 0);
  // A mirror's datasets are with the jobs of its tables, which are named after it.
  const writers = own.length > 0 ? own : near.filter((job) => job.name.startsWith(`${name}::`));
  return writers.flatMap((job) => job.outputs.filter((each) => !job.formerOutputs?.includes(each)));
}

/** These datasets and all that is made from them, the nearest first, with their owners. */
export function impactOn(graph: Graph, ids: readonly string[]): Extract<Impact, { stale: unknown }> {
  const datasets = new Map(graph.datasets.map((dataset) => [dataset.id, dataset]));
  const isInUse = (id: string): boolean => {
    const { deadLetters, removed } = datasets.get(id)!;
    return !deadLetters && (removed === undefined || removed.by === 'TRUNCATE');
  };
  const reached = new Set(ids.filter(isInUse));
  const own = reached.size;
  const edgesFrom = groupBy(graph.datasetEdges, ({ from }) => from);
  for (const id of reached)
    for (const { to, kind } of edgesFrom.get(id) ?? []) if (kind !== 'unused' && isInUse(to)) reached.add(to);
  const writersOf = writersIn(graph);
  const all = Array.from(
    reached,
    (dataset): OwnedDataset => ({
      dataset,
      owners: ownersOf(datasets.get(dataset)!, writersOf(dataset)).map(({ name }) => name),
    }),
  );
  return { stale: all.slice(0, own), downstream: all.slice(own) };
}
