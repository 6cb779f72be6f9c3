import { didYouMean, FaucetError, quoted } from '@faucet/core';
import { unique } from '../model/collections.ts';
import type { Dataset, Graph, Job, Owner } from '../model/model.ts';
import { hintList, visible } from '../model/names.ts';
import { mayRead, namespacesIn, transfersOf } from '../model/transfers.ts';
import { isSnowflake, snowflakeName } from '../sources/normalize.ts';
import { type Direction, type Place, type Step, Steps } from './steps.ts';

export interface ReachedPlace extends Place {
  /** The fewest jobs between it and the start. */
  readonly depth: number;
  /** That of the strongest path, where a path is as strong as its weakest step. */
  readonly kind: Step['kind'];
  /** Whether every direct path passes a mask. */
  readonly masked: boolean;
  readonly owners: readonly Owner[];
}

export interface Trace {
  readonly direction: Direction;
  readonly start: Place;
  /** The nearest first, without the start. */
  readonly places: readonly ReachedPlace[];
  /** Each step once, the nearest first. */
  readonly steps: readonly Step[];
  readonly jobs: readonly Pick<Job, 'id' | 'evidence' | 'manual' | 'owners' | 'gaps'>[];
  /** Of those places and jobs. */
  readonly owners: readonly string[];
  /** Whether the depth limit left something out. */
  readonly truncated: boolean;
  /** Downstream: jobs whose inputs are not all known, and that may read one of these places too. */
  readonly possibleReaders?: readonly Pick<Job, 'id' | 'outputs' | 'owners' | 'gaps'>[];
}

/** What a trace finds, from one place or from several. */
export type Reach = Omit<Trace, 'start'>;

const LEVELS = ['direct', 'masked', 'indirect', 'possible'] as const;

function levelOf({ kind, masked }: Step): number {
  return LEVELS.indexOf(kind === 'direct' && masked ? 'masked' : kind);
}

/** A dataset whose columns nobody reports may have any. */
export function columnNamed(dataset: Dataset, column: string): string {
  const { id, columns } = dataset;
  const names = columns.map(({ name }) => name);
  if (names.includes(column)) return column;
  const stored = isSnowflake(dataset) ? snowflakeName(column) : column;
  if (names.length === 0 || names.includes(stored)) return stored;
  const slip = didYouMean(column, names);
  throw new FaucetError('UNKNOWN_FIELD', visible(`no event gives ${id} a column ${quoted(column)}`), {
    hint: slip === undefined ? `Its columns are${hintList(names)}` : visible(slip),
  });
}

/** Everything within `depth` jobs of a dataset, or of one of its columns. */
export function trace(
  graph: Graph,
  direction: Direction,
  dataset: Dataset,
  column?: string,
  depth?: number,
): Trace {
  const start = {
    dataset: dataset.id,
    column: column === undefined ? undefined : columnNamed(dataset, column),
  };
  const index = new Steps(graph, direction);
  return withReadersUnseen(graph, index, [start], walk(index, direction, start, depth));
}

/** Everything beyond some datasets, such as the outputs of a job. */
export function traceAll(graph: Graph, direction: Direction, datasets: readonly string[]): Reach {
  const starts = unique(datasets).map((dataset) => ({ dataset }));
  const index = new Steps(graph, direction);
  return withReadersUnseen(graph, index, starts, { direction, ...walkFrom(index, starts, Infinity) });
}

function withReadersUnseen<Found extends Reach>(
  graph: Graph,
  index: Steps,
  starts: readonly Place[],
  found: Found,
): Found {
  const possibleReaders =
    found.direction === 'downstream' ? readersUnseen(graph, index, [...starts, ...found.places]) : [];
  return possibleReaders.length === 0 ? found : { ...found, possibleReaders };
}

function readersUnseen(
  graph: Graph,
  index: Steps,
  places: readonly Place[],
): NonNullable<Trace['possibleReaders']> {
  const jobs = graph.jobs.filter(({ outputsWithUnknownInputs }) => outputsWithUnknownInputs !== undefined);
  if (jobs.length === 0) return [];
  const namespacesOf = (dataset: string): string[] => namespacesIn(index.datasets.get(dataset)!);
  const reached = new Set(places.map(({ dataset }) => dataset));
  const namespaces = unique([...reached].flatMap(namespacesOf));
  return jobs.flatMap((job) => {
    const outputs = transfersOf({ jobs: [job], columnEdges: [], datasetEdges: [] }, namespacesOf)
      .filter((transfer) => mayRead(transfer, namespaces) && !reached.has(transfer.to))
      .map(({ to }) => to);
    return outputs.length === 0 ? [] : [{ id: job.id, outputs, owners: job.owners, gaps: job.gaps }];
  });
}

export function walk(index: Steps, direction: Direction, start: Place, mostDepth = Infinity): Trace {
  return { direction, start, ...walkFrom(index, [start], mostDepth) };
}

interface Visit {
  readonly place: Place;
  readonly depth: number;
  /** Where the steps from it are among all the steps. */
  firstStep: number;
  endStep: number;
  /** The lowest that any path to it gives, as an index of `LEVELS`. */
  level: number;
}

/** Settles the levels from the lowest up, so each visit is gone through once. `ends` has where each step leads. */
function assignLevels(starts: Visit[], steps: readonly Step[], ends: readonly (Visit | undefined)[]): void {
  const queues = LEVELS.map((_, level): Visit[] => (level === 0 ? starts : []));
  for (const start of starts) start.level = 0;
  for (const [level, queue] of queues.entries())
    for (const visit of queue) {
      if (visit.level < level) continue;
      for (let at = visit.firstStep; at < visit.endStep; at++) {
        const end = ends[at];
        const next = Math.max(level, levelOf(steps[at]!));
        if (end === undefined || next >= end.level) continue;
        end.level = next;
        queues[next]!.push(end);
      }
    }
}

function walkFrom(index: Steps, starts: readonly Place[], mostDepth: number): Omit<Reach, 'direction'> {
  const visits: Visit[] = [];
  // A key made of both names would have to be built and hashed for each step.
  const byColumn = new Map<string | undefined, Map<string, Visit>>();
  function visitAt(place: Place, depth: number): Visit {
    const byDataset = byColumn.get(place.column) ?? byColumn.set(place.column, new Map()).get(place.column)!;
    let visit = byDataset.get(place.dataset);
    if (visit === undefined) {
      visit = { place, depth, firstStep: 0, endStep: 0, level: LEVELS.length };
      byDataset.set(place.dataset, visit);
      visits.push(visit);
    }
    return visit;
  }

  const first = starts.map((place) => visitAt(place, 0));
  const steps: Step[] = [];
  const ends: (Visit | undefined)[] = [];
  const jobIds = new Set<string>();
  let truncated = false;
  for (const visit of visits) {
    if (visit.depth >= mostDepth) {
      truncated ||= index.from(visit.place).length > 0;
      continue;
    }
    visit.firstStep = steps.length;
    for (const step of index.from(visit.place)) {
      steps.push(step);
      ends.push(step.to && visitAt(step.to, visit.depth + 1));
      jobIds.add(step.job);
    }
    visit.endStep = steps.length;
  }
  assignLevels(first, steps, ends);

  const places = visits
    .slice(starts.length)
    .map(({ place: { dataset, column }, depth, level }): ReachedPlace => {
      const name = LEVELS[level]!;
      const { owners } = index.datasets.get(dataset)!;
      return {
        dataset,
        column,
        depth,
        kind: name === 'masked' ? 'direct' : name,
        masked: name === 'masked',
        owners,
      };
    });
  const jobs = Array.from(jobIds, (id) => {
    const { evidence, manual, owners, gaps } = index.jobs.get(id)!;
    return { id, evidence, manual, owners, gaps };
  });
  const owners = new Set<string>();
  for (const each of [...places, ...jobs]) for (const { name } of each.owners) owners.add(name);
  return { places, steps, jobs, owners: [...owners].sort(), truncated };
}
