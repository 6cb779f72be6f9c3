import {
  addTo,
  byId,
  type Column,
  type Copies,
  copies,
  type Dataset,
  type DatasetEdge,
  type Direction,
  type FailedRun,
  type Graph,
  groupBy,
  isRestricted,
  type Job,
  type Masking,
  Memo,
  maskingIn,
  once,
  type Place,
  type Reach,
  type Stale,
  type Tag,
  trace,
  traceAll,
} from '@faucet/graph';
import type { PageData } from './page-data.ts';
import { shortNames, shortNamespaces } from './short-names.ts';
import type { Side, Subject } from './subject.ts';
import { dotted, tagText } from './wording.ts';

const LONGEST_JOB_TITLE = 24;
/** In a box, in characters. */
const LONGEST = { title: 30, context: 32 };

/** A short name, and what tells it from its namesakes. */
export interface Caption {
  readonly title: string;
  readonly context: string;
  readonly icon: 'dataset' | 'file' | 'column' | 'job' | 'pencil' | 'lock';
}

/** What a job does not say about how it makes a dataset. */
export interface Gap {
  readonly job: Job;
  readonly kind: 'unknown-inputs' | 'incomplete' | 'no-lineage';
}

type BoxCaption = Caption & { readonly hasNamesake: boolean };
type BoxCaptions = Record<'datasets' | 'jobs', ReadonlyMap<string, BoxCaption>>;

// A server's graph keeps its list of edges from one run to the next, so what is held by that list lasts too.
const BOX_CAPTIONS = new Memo<readonly DatasetEdge[], BoxCaptions>();
const byJob = once((edges: readonly DatasetEdge[]) => groupBy(edges, ({ job }) => job));

/** The page's data, indexed. A view gets all its answers here. */
export class Atlas {
  readonly graph: Graph;
  readonly datasets: ReadonlyMap<string, Dataset>;
  readonly jobs: ReadonlyMap<string, Job>;
  readonly edgesByJob: ReadonlyMap<string, readonly DatasetEdge[]>;
  readonly stale: ReadonlyMap<string, Stale>;
  /** Made when a column is first drawn, as it reads every column edge. */
  #masking: ((column: Place) => Masking | undefined) | undefined;
  readonly #failures: ReadonlyMap<string, readonly FailedRun[]>;
  readonly #boxCaptions: BoxCaptions;
  readonly #namespaces: ReadonlyMap<string, string>;
  readonly #labels: ReadonlyMap<string, string>;
  readonly #uses: Record<Side, ReadonlyMap<string, readonly Job[]>>;

  constructor(readonly data: PageData) {
    const { graph, labels, staleness } = data;
    this.graph = graph;
    this.datasets = byId(graph.datasets);
    this.jobs = byId(graph.jobs);
    this.edgesByJob = byJob(graph.datasetEdges);
    this.#labels = new Map(labels);
    const uses = (side: Side): Map<string, Job[]> => {
      const jobs = new Map<string, Job[]>();
      for (const job of graph.jobs) for (const dataset of job[side]) addTo(jobs, dataset, job);
      return jobs;
    };
    this.#uses = { inputs: uses('inputs'), outputs: uses('outputs') };
    this.stale = new Map(staleness.stale.map((each) => [each.dataset, each]));
    this.#failures = groupBy(staleness.failures, ({ job }) => job);
    this.#namespaces = shortNamespaces(
      graph.datasets.map(({ namespace }) => namespace),
      LONGEST.context,
    );
    const captioned: unknown[] = [labels.length > 0 && labels];
    for (const nodes of [graph.datasets, graph.jobs])
      for (const node of nodes)
        captioned.push(isRestricted(node) ? JSON.stringify([node.id, node.owners]) : node.id);
    for (const { evidence } of graph.jobs) captioned.push(evidence === 'manual');
    this.#boxCaptions = BOX_CAPTIONS.get(graph.datasetEdges, captioned, () => ({
      datasets: this.#shortened(graph.datasets, (dataset) => ({ dataset })),
      jobs: this.#shortened(graph.jobs, (job) => ({ job })),
    }));
  }

  #shortened(nodes: readonly (Dataset | Job)[], subjectOf: (id: string) => Subject): Map<string, BoxCaption> {
    const captions = new Map<string, BoxCaption>();
    const byTitle = groupBy(
      nodes.map(({ id }) => ({ id, caption: this.captionOf(subjectOf(id)) })),
      ({ caption }) => caption.title,
    );
    const titles = shortNames([...byTitle.keys()], LONGEST.title);
    for (const [title, namesakes] of byTitle) {
      const contexts = shortNames(
        namesakes.map(({ caption }) => caption.context),
        LONGEST.context,
      );
      for (const { id, caption } of namesakes)
        captions.set(id, {
          title: titles.get(title)!,
          context: contexts.get(caption.context)!,
          icon: caption.icon,
          hasNamesake: namesakes.length > 1,
        });
    }
    return captions;
  }

  /** A dataset's or job's caption, cut to fit its box and still unlike any other. */
  boxCaptionOf({ job, dataset }: Subject): BoxCaption {
    const { datasets, jobs } = this.#boxCaptions;
    return job === undefined ? datasets.get(dataset)! : jobs.get(job)!;
  }

  /** The newest first. They stay while a retry runs. */
  failuresOf(job: string): readonly FailedRun[] {
    return this.#failures.get(job) ?? [];
  }

  /** What a job reads, or what it writes and what its failed runs set out to. */
  endsOf(job: string, direction: Direction): string[] {
    const { inputs, outputs } = this.jobs.get(job)!;
    if (direction === 'upstream') return [...inputs];
    return [...new Set([...outputs, ...this.failuresOf(job).flatMap((failure) => failure.outputs)])];
  }

  /** For a job, what lies beyond its ends. */
  trace({ job, dataset, column }: Subject, direction: Direction): Reach {
    if (job !== undefined) return traceAll(this.graph, direction, this.endsOf(job, direction));
    return trace(this.graph, direction, this.datasets.get(dataset)!, column);
  }

  maskingOf(column: Place): Masking | undefined {
    this.#masking ??= maskingIn(this.graph);
    return this.#masking(column);
  }

  copiesOf({ dataset, column }: Place): Copies {
    return copies(this.graph, this.datasets.get(dataset)!, column);
  }

  /** A tag on a dataset is on each of its columns too. */
  tagsOf(dataset: string, column: Column): Tag[] {
    const tags = [...column.tags, ...this.datasets.get(dataset)!.tags];
    return [...new Map(tags.map((tag) => [tagText(tag), tag])).values()];
  }

  gapsOf(job: Job, outputs: readonly string[] = job.outputs): Gap[] {
    const lists = (list: readonly string[] = []): boolean => outputs.some((id) => list.includes(id));
    const kinds = [
      lists(job.outputsWithUnknownInputs) && 'unknown-inputs',
      lists(job.partlyTracedOutputs) && 'incomplete',
      job.inputs.length > 0 && outputs.some((id) => !job.tracedOutputs.includes(id)) && 'no-lineage',
    ] as const;
    return kinds.filter((kind) => kind !== false).map((kind) => ({ job, kind }));
  }

  /** The columns of which a job that traces the others does not say where they come from. */
  untracedIn(dataset: string): Set<string> {
    const edges = this.jobsWith('outputs', dataset).flatMap(({ id }) => this.edgesByJob.get(id) ?? []);
    return new Set(edges.filter(({ to }) => to === dataset).flatMap((edge) => edge.untracedColumns ?? []));
  }

  /** The jobs that have this dataset among their inputs, or their outputs. */
  jobsWith(side: Side, dataset: string): readonly Job[] {
    return this.#uses[side].get(dataset) ?? [];
  }

  has({ job, dataset, column }: Subject): boolean {
    if (job !== undefined) return this.jobs.has(job);
    const columns = this.datasets.get(dataset)?.columns;
    return columns !== undefined && (column === undefined || columns.some(({ name }) => name === column));
  }

  labelOf(dataset: string): string {
    return this.#labels.get(dataset) ?? dataset;
  }

  /** The job or dataset, if the reader's key may not read it. */
  restricted({ job, dataset }: Subject): Job | Dataset | undefined {
    const node = job === undefined ? this.datasets.get(dataset)! : this.jobs.get(job)!;
    return isRestricted(node) ? node : undefined;
  }

  captionOf(subject: Subject): Caption {
    const { job, dataset, column } = subject;
    const restricted = this.restricted(subject);
    if (restricted !== undefined) {
      const owners = restricted.owners.map(({ name }) => name).join(', ');
      return { title: 'restricted', context: owners || 'no owner is named', icon: 'lock' };
    }
    if (job !== undefined) {
      const { name, namespace, evidence } = this.jobs.get(job)!;
      // Long names that start with their DAG or application differ only after it.
      const parts = name.length > LONGEST_JOB_TITLE ? /^([^.]+)\.(.+)$/.exec(name) : null;
      return {
        title: parts?.[2] ?? name,
        context: dotted(namespace, parts?.[1]),
        icon: evidence === 'manual' ? 'pencil' : 'job',
      };
    }
    if (column !== undefined) {
      const { title, context } = this.captionOf({ dataset });
      return { title: column, context: this.#labels.get(dataset) ?? dotted(title, context), icon: 'column' };
    }
    const { namespace, name } = this.datasets.get(dataset)!;
    const path = this.#labels.get(dataset) ?? name;
    // A path goes by its last part, and database.schema.table by its last two.
    const parts = /^(.*)\/([^/]+\/?)$/.exec(path) ?? /^([^.]+)\.([^.]+\..+)$/.exec(path);
    return {
      title: parts?.[2] ?? path,
      context:
        namespace === 'file' && parts?.[1]
          ? `${parts[1]}/`
          : dotted(parts?.[1], this.#namespaces.get(namespace)),
      icon: namespace === 'file' ? 'file' : 'dataset',
    };
  }
}
