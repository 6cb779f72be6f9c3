import { groupBy } from './collections.ts';
import { once } from './memo.ts';
import type { ColumnEdge, DatasetEdge } from './model.ts';

type Indexes<Edge> = Record<'from' | 'to', (edges: readonly Edge[]) => ReadonlyMap<string, Edge[]>>;

/** A server's graph keeps its lists of edges from one run to the next, so their indexes last too. */
function indexes<Edge extends DatasetEdge | ColumnEdge>(): Indexes<Edge> {
  return {
    from: once((edges: readonly Edge[]) => groupBy(edges, ({ from }) => from)),
    to: once((edges: readonly Edge[]) => groupBy(edges, ({ to }) => to)),
  };
}

export const DATASET_EDGES: Indexes<DatasetEdge> = indexes<DatasetEdge>();
export const COLUMN_EDGES: Indexes<ColumnEdge> = indexes<ColumnEdge>();
