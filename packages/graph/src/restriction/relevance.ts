import { groupBy } from '../model/collections.ts';
import { once } from '../model/memo.ts';
import type { Graph } from '../model/model.ts';
import { isRestricted, isRestrictedId } from '../model/names.ts';

/** Whether a dataset bears on what the reader sees: it is not restricted, or is upstream of one that is not. */
export const relevanceIn: (graph: Graph) => (dataset: string) => boolean = once(
  ({ datasets, datasetEdges }: Graph) => {
    if (!datasets.some(isRestricted)) return () => true;
    const edges = datasetEdges.filter(({ from, kind }) => isRestrictedId(from) && kind !== 'unused');
    const into = groupBy(edges, ({ to }) => to);
    const upstream = new Set(edges.filter(({ to }) => !isRestrictedId(to)).map(({ from }) => from));
    for (const id of upstream) for (const { from } of into.get(id) ?? []) upstream.add(from);
    return (dataset: string) => !isRestrictedId(dataset) || upstream.has(dataset);
  },
);
