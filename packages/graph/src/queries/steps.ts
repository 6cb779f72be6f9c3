import { addTo, byId, groupBy, keyOf } from '../model/collections.ts';
import { COLUMN_EDGES, DATASET_EDGES } from '../model/edge-index.ts';
import type { ColumnEdge, Dataset, DatasetEdge, Graph, Job } from '../model/model.ts';

export type Direction = 'downstream' | 'upstream';

/** A column, or with none a whole dataset. */
export interface Place {
  readonly dataset: string;
  readonly column?: string;
}

/** One job's part in a trace. It leads away from the start, also in a trace upstream. */
export interface Step {
  readonly from: Place;
  /** Absent when the job writes nothing, or upstream when it reads nothing. */
  readonly to?: Place;
  readonly job: string;
  /** `possible`: the job reports no column lineage here, or not all of it. */
  readonly kind: 'direct' | 'indirect' | 'possible';
  readonly subtypes: readonly string[];
  /** Whether an indirect use bears on all rows and not on one column. */
  readonly wholeDataset: boolean;
  readonly masked: boolean;
  readonly description?: string;
  /** It is possible because the column lineage here is incomplete, and not because there is none. */
  readonly incomplete?: true;
}

export function placeKey({ dataset, column }: Place): string {
  return keyOf(dataset, column);
}

const NO_DETAIL = { subtypes: [], wholeDataset: false, masked: false } as const;

/** The graph, indexed for walking one way. */
export class Steps {
  readonly datasets: ReadonlyMap<string, Dataset>;
  readonly jobs: ReadonlyMap<string, Job>;
  readonly #isDown: boolean;
  readonly #datasetEdges: ReadonlyMap<string, DatasetEdge[]>;
  readonly #columnEdges: ReadonlyMap<string, ColumnEdge[]>;
  readonly #deadEnds = new Map<string, Job[]>();
  readonly #columns = new Map<string, ColumnIndex | undefined>();

  constructor(graph: Graph, direction: Direction) {
    this.#isDown = direction === 'downstream';
    const near = this.#isDown ? 'from' : 'to';
    this.datasets = byId(graph.datasets);
    this.jobs = byId(graph.jobs);
    this.#datasetEdges = DATASET_EDGES[near](graph.datasetEdges);
    this.#columnEdges = COLUMN_EDGES[near](graph.columnEdges);
    for (const job of graph.jobs) {
      const [nearSide, farSide] = this.#isDown ? [job.inputs, job.outputs] : [job.outputs, job.inputs];
      if (farSide.length === 0) for (const id of nearSide) addTo(this.#deadEnds, id, job);
    }
  }

  from(from: Place): Step[] {
    const isColumn = from.column !== undefined;
    const steps = isColumn ? this.#edgesAt(from).map((edge) => this.#columnStep(from, edge)) : [];
    for (const edge of this.#datasetEdges.get(from.dataset) ?? []) {
      if (edge.kind === 'unused') continue;
      if (isColumn && edge.kind !== 'unknown') {
        steps.push(...this.#stepsBesideColumns(from, edge));
        continue;
      }
      const kind = isColumn ? 'possible' : edge.kind === 'indirect' ? 'indirect' : 'direct';
      const to = { dataset: this.#isDown ? edge.to : edge.from };
      steps.push({ from, to, job: edge.job, kind, ...NO_DETAIL, masked: !isColumn && edge.masked });
    }
    for (const { id } of this.#deadEnds.get(from.dataset) ?? [])
      steps.push({ from, job: id, kind: isColumn ? 'possible' : 'direct', ...NO_DETAIL });
    return steps;
  }

  /** Where a column goes, or may go, that no column edge tells. */
  #stepsBesideColumns(from: Place, edge: DatasetEdge): Step[] {
    const { job, renamed, incomplete, untracedColumns = [] } = edge;
    if (!renamed && !incomplete && untracedColumns.length === 0) return [];
    const dataset = this.#isDown ? edge.to : edge.from;
    if (renamed)
      return [{ from, to: { ...from, dataset }, job, kind: 'direct', ...NO_DETAIL, subtypes: ['IDENTITY'] }];
    const whole = incomplete || untracedColumns.includes(from.column!) ? [{ dataset }] : [];
    const places =
      this.#isDown && !incomplete ? untracedColumns.map((column) => ({ dataset, column })) : whole;
    return places.map((to) => ({ from, to, job, kind: 'possible', ...NO_DETAIL, incomplete: true }));
  }

  #columnStep(from: Place, edge: ColumnEdge): Step {
    const { job, kind, subtypes, masked, description } = edge;
    const to = this.#isDown
      ? { dataset: edge.to, column: edge.toColumn }
      : { dataset: edge.from, column: edge.fromColumn };
    return { from, to, job, kind, subtypes, wholeDataset: edge.toColumn === undefined, masked, description };
  }

  /** A nested field also goes wherever the column around it does, and that wherever its fields do. */
  #edgesAt({ dataset, column }: Place): ColumnEdge[] {
    const all = this.#columnEdges.get(dataset);
    if (all === undefined) return [];
    // Most traces meet a dataset once, and an index would not repay its making.
    if (!this.#columns.has(dataset) && !this.datasets.get(dataset)?.columns.some(isNested)) {
      this.#columns.set(dataset, undefined);
      if (this.#isDown) return all.filter(({ fromColumn }) => fromColumn === column);
      const own = all.filter(({ toColumn }) => toColumn === column);
      return own.concat(all.filter(({ toColumn }) => toColumn === undefined));
    }
    const { edges, parents, children } = this.#columnsOf(dataset, all);
    const names: (string | undefined)[] = [column];
    for (const name of names) for (const child of children.get(name) ?? []) names.push(child.name);
    for (let name = parents.get(column); name !== undefined; name = parents.get(name)) names.push(name);
    if (!this.#isDown) names.push(undefined);
    return names.flatMap((name) => edges.get(name) ?? []);
  }

  #columnsOf(dataset: string, edges: readonly ColumnEdge[]): ColumnIndex {
    let index = this.#columns.get(dataset);
    if (index === undefined) {
      const nested = this.datasets.get(dataset)?.columns.filter(isNested) ?? [];
      index = {
        edges: groupBy(edges, (edge) => (this.#isDown ? edge.fromColumn : edge.toColumn)),
        parents: new Map(nested.map(({ name, parent }) => [name, parent])),
        children: groupBy(nested, ({ parent }) => parent),
      };
      this.#columns.set(dataset, index);
    }
    return index;
  }
}

const isNested = ({ parent }: Dataset['columns'][number]): boolean => parent !== undefined;

interface ColumnIndex {
  readonly edges: ReadonlyMap<string | undefined, ColumnEdge[]>;
  readonly parents: ReadonlyMap<string | undefined, string | undefined>;
  readonly children: ReadonlyMap<string | undefined, { readonly name: string }[]>;
}
