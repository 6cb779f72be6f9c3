import { byId, keyOf, unique } from './collections.ts';
import { COLUMN_EDGES, DATASET_EDGES } from './edge-index.ts';
import type { Dataset, Graph, Job, Transfer } from './model.ts';

interface Edges extends Pick<Graph, 'columnEdges' | 'datasetEdges'> {
  readonly jobs: readonly Pick<Job, 'id' | 'inputs' | 'outputsWithUnknownInputs'>[];
}

export function transferKey({
  job,
  from,
  namespaces = [],
  fromColumn,
  to,
  toColumn,
  kind,
}: Transfer): string {
  return keyOf(to, toColumn, job, from, fromColumn, kind, ...namespaces);
}

/** Each way that values go, or may go, along these edges. An indirect use carries no value. */
export function transfersOf(edges: Edges, namespacesOf: (dataset: string) => readonly string[]): Transfer[] {
  const transfers: Transfer[] = [];
  for (const { job, from, fromColumn, to, toColumn, kind, masked } of edges.columnEdges)
    if (kind === 'direct')
      transfers.push({ job, from, fromColumn, to, toColumn, kind: masked ? 'masked' : 'clear' });
  for (const { job, from, to, kind, renamed, incomplete, untracedColumns = [] } of edges.datasetEdges) {
    if (renamed) transfers.push({ job, from, to, kind: 'renamed' });
    if (kind === 'unknown' || incomplete) transfers.push({ job, from, to, kind: 'unknown' });
    for (const toColumn of untracedColumns) transfers.push({ job, from, to, toColumn, kind: 'unknown' });
  }
  // What a query reads unseen is on the server of what it is known to read.
  for (const { id, inputs, outputsWithUnknownInputs = [] } of edges.jobs) {
    for (const to of outputsWithUnknownInputs)
      transfers.push({
        job: id,
        namespaces: unique(inputs.flatMap(namespacesOf)).sort(),
        to,
        kind: 'unknown',
      });
  }
  return transfers;
}

/** The transfers along the edges from a dataset, or to it. Those of a whole graph are too many to make for one question. */
export function transfersAt(graph: Graph, end: 'from' | 'to', dataset: string): Transfer[] {
  const columnEdges = COLUMN_EDGES[end](graph.columnEdges).get(dataset) ?? [];
  const datasetEdges = DATASET_EDGES[end](graph.datasetEdges).get(dataset) ?? [];
  return transfersOf({ columnEdges, datasetEdges, jobs: [] }, () => []);
}

/** The transfers from inputs that jobs do not name. */
export function unseenTransfers({ datasets, jobs }: Graph): Transfer[] {
  return transfersOf({ columnEdges: [], datasetEdges: [], jobs }, (id) =>
    namespacesIn(byId(datasets).get(id)!),
  );
}

/** Whether a job whose inputs are not all known may read a dataset that is in these namespaces. */
export function mayRead(
  { namespaces = [] }: Pick<Transfer, 'namespaces'>,
  ofDataset: readonly string[],
): boolean {
  return namespaces.length === 0 || namespaces.some((namespace) => ofDataset.includes(namespace));
}

export function namespacesIn({ namespace, aliases }: Pick<Dataset, 'namespace' | 'aliases'>): string[] {
  return [namespace, ...aliases.map((alias) => alias.namespace)];
}
