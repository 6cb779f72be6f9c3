import { addTo, compareText, keyOf } from '../model/collections.ts';
import type { Dataset, EarlierEdge, Name, Transfer } from '../model/model.ts';
import { NameMap } from '../model/name-map.ts';
import { transferKey, transfersOf } from '../model/transfers.ts';
import { isSameJson } from '../sources/json-pattern.ts';
import { changeOf, empties, writesRows } from '../sources/lifecycle.ts';
import { previousNameOf } from '../sources/normalize.ts';
import { type DatasetStatement, isFaucet, type Statement, slotOf } from '../sources/statement.ts';
import type { IdOf, NameRecord } from './dataset-registry.ts';
import { type Definition, merged } from './definition.ts';
import { edgesOf } from './edges.ts';
import { type ParsedEvent, type RunRecord, START } from './run-record.ts';
import { areSame, timeText } from './runs.ts';

export type Fate = Pick<Dataset, 'removed' | 'emptiedAt'>;

interface Period {
  first: number;
  last: number;
}

/** One way in which a job has written, with when it did. It is held once, however many runs wrote so. */
interface Way {
  readonly job: Name;
  readonly statement: Statement;
  /** For each output, when runs may have left rows in it. */
  readonly wrote: (Period | undefined)[];
  /** When runs completed, and so did what their lifecycle facets say. */
  completed: Period | undefined;
  /** It is a view's definition, which shows those rows until another takes its place. */
  isView?: true;
}

interface JobWays {
  readonly byNames: Map<string, Way[]>;
  /** The run before, as most runs of a job say the same. */
  recent?: { readonly statements: readonly Statement[]; readonly way: Way };
}

function including(period: Period | undefined, time: number): Period {
  if (period === undefined) return { first: time, last: time };
  period.first = Math.min(period.first, time);
  period.last = Math.max(period.last, time);
  return period;
}

const namesIn = (datasets: readonly Name[]): string =>
  keyOf(...datasets.flatMap((each) => [each.namespace, each.name]));

function hasSameEdges(a: Statement, b: Statement): boolean {
  const isSame = (output: DatasetStatement, other: DatasetStatement | undefined): boolean =>
    (['namespace', 'name', 'columnLineage', 'schema', 'feeds', 'lifecycle', 'isSubset'] as const).every(
      (key) => isSameJson(output[key], other?.[key]),
    );
  return (
    namesIn(a.inputs) === namesIn(b.inputs) &&
    a.outputs.length === b.outputs.length &&
    isSameJson(a.job.extraction, b.job.extraction) &&
    a.outputs.every((output, at) => isSame(output, b.outputs[at]))
  );
}

function rowsWritten(events: readonly ParsedEvent[], { namespace, name }: Name): number | undefined {
  for (let at = events.length - 1; at >= 0; at--) {
    const { statement, rowCounts } = events[at]!;
    const nth = statement.outputs.findIndex((each) => each.name === name && each.namespace === namespace);
    const rows = nth < 0 ? undefined : rowCounts?.[slotOf(statement, 'outputs', nth)];
    if (rows !== undefined) return rows;
  }
  return undefined;
}

/**
 * Only faucet says what a run that did not complete has committed, and it commits dead letters apart. Another
 * producer's may have left any rows. A run that has only started says too little to tell.
 */
function mayHaveWritten(
  { events, outcome, state }: RunRecord,
  { job, outputs }: Statement,
  at: number,
): boolean {
  const rows = rowsWritten(events, outputs[at]!);
  if (state === 'COMPLETE') return rows !== 0;
  if (isFaucet(job)) return at === 0 ? (outcome.rowsCommitted ?? 0) > 0 : (rows ?? 0) > 0;
  return rows !== 0 && outcome.phase !== START;
}

/** Every way in which any run has written, and each time that a dataset was emptied. Rows outlast their jobs. */
export class WriteLog {
  readonly #jobs = new NameMap<JobWays>();

  /** Doing so twice changes nothing. */
  note(job: Name, run: RunRecord): void {
    const way = this.#wayOf(job, run.events);
    const { time } = run.outcome;
    if (run.state === 'COMPLETE') way.completed = including(way.completed, time);
    const { inputs, outputs } = way.statement;
    for (let at = 0; at < outputs.length; at++)
      if (writesRows(outputs[at]!, inputs) && mayHaveWritten(run, way.statement, at))
        way.wrote[at] = including(way.wrote[at], time);
  }

  noteView(job: Name, declared: ParsedEvent): void {
    const way = this.#wayOf(job, [declared]);
    way.isView = true;
    for (const at of way.statement.outputs.keys()) way.wrote[at] = including(way.wrote[at], declared.time);
  }

  #wayOf(job: Name, events: readonly ParsedEvent[]): Way {
    const ways = this.#jobs.get(job) ?? this.#jobs.set(job, { byNames: new Map() });
    if (ways.recent !== undefined && areSame(ways.recent.statements, events)) return ways.recent.way;
    const statement = merged(events);
    const key = namesIn(statement.outputs) + namesIn(statement.inputs);
    let way = ways.byNames.get(key)?.find((each) => hasSameEdges(each.statement, statement));
    if (way === undefined) {
      way = { job, statement, wrote: [], completed: undefined };
      addTo(ways.byNames, key, way);
    }
    ways.recent = { statements: events.map((each) => each.statement), way };
    return way;
  }

  get ways(): Way[] {
    return this.#jobs.values().flatMap(({ byNames }) => [...byNames.values()].flat());
  }
}

interface Emptying extends Period {
  /** Absent when it put other rows in their place. */
  readonly by?: NonNullable<Dataset['removed']>['by'];
}

/** The writes and the emptyings of each dataset, once its names are joined. */
export class WriteHistory {
  readonly #emptyings = new Map<string, Emptying[]>();
  readonly #viewDefinitions = new Map<string, Period[]>();
  readonly #lastWrites = new Map<string, number>();

  constructor(
    private readonly ways: readonly Way[],
    private readonly idOf: IdOf,
    records: readonly NameRecord[],
  ) {
    for (const record of records) {
      const { removal } = record;
      if (removal)
        addTo(this.#emptyings, idOf(record), { first: removal.time, last: removal.time, by: removal.by });
    }
    for (const { statement, wrote, completed, isView } of ways) {
      for (const [at, output] of statement.outputs.entries()) {
        const id = idOf(output);
        const last = wrote[at]?.last;
        if (isView) addTo(this.#viewDefinitions, id, wrote[at]!);
        if (last !== undefined) this.#lastWrites.set(id, Math.max(last, this.#lastWrites.get(id) ?? last));
        if (completed === undefined) continue;
        const by = writesRows(output, statement.inputs) ? undefined : (changeOf(output) as Emptying['by']);
        if (empties(output)) addTo(this.#emptyings, id, { ...completed, by });
        const previous = previousNameOf(output);
        if (previous !== undefined && idOf(previous) !== id)
          addTo(this.#emptyings, idOf(previous), { ...completed, by: 'RENAME' });
      }
    }
  }

  fates(): Map<string, Fate> {
    const fates = new Map<string, Fate>();
    for (const [id, emptyings] of this.#emptyings) {
      const { last, by } = emptyings.reduce((a, b) =>
        b.last > a.last || (b.last === a.last && !b.by) ? b : a,
      );
      const at = timeText(last)!;
      const isGone = by !== undefined && last > (this.#lastWrites.get(id) ?? Number.NEGATIVE_INFINITY);
      fates.set(id, { emptiedAt: at, removed: isGone ? { by, at } : undefined });
    }
    return fates;
  }

  /** Only the first and the last of like emptyings are known, so this may be later than the true one. */
  #nextEmptying(dataset: string, after: number): number {
    const times = [this.#emptyings, this.#viewDefinitions]
      .flatMap((periods): Period[] => periods.get(dataset) ?? [])
      .flatMap(({ first, last }) => [first, last]);
    return times.reduce((next, time) => (time > after ? Math.min(next, time) : next), Infinity);
  }

  /** The transfers of all runs, but for those that their job's edges of today hold. */
  earlierEdges(
    definitionOf: (job: Name) => { readonly id: string; readonly definition: Definition },
    namespacesOf: (dataset: string) => readonly string[],
  ): EarlierEdge[] {
    const found = new Map<string, { transfer: Transfer; period: Period }>();
    const keysByJob = new Map<string, Set<string>>();
    const transfersIn = (id: string, statement: Statement): Transfer[] => {
      const edges = edgesOf(id, statement, this.idOf);
      const job = { id, inputs: edges.inputs, outputsWithUnknownInputs: edges.withUnknownInputs };
      return transfersOf({ ...edges, jobs: [job] }, namespacesOf);
    };
    for (const { job, statement, wrote } of this.ways) {
      if (wrote.length === 0) continue;
      const { id, definition } = definitionOf(job);
      if (hasSameEdges(statement, definition)) continue;
      const today = keysByJob.get(id) ?? new Set(transfersIn(id, definition).map(transferKey));
      keysByJob.set(id, today);
      const periods = new Map(statement.outputs.map((output, at) => [this.idOf(output), wrote[at]]));
      for (const transfer of transfersIn(id, statement)) {
        const [key, period] = [transferKey(transfer), periods.get(transfer.to)];
        if (period === undefined || today.has(key)) continue;
        found.set(key, {
          transfer,
          period: including(including(found.get(key)?.period, period.first), period.last),
        });
      }
    }
    return [...found]
      .sort(([a], [b]) => compareText(a, b))
      .map(([, { transfer, period }]) => ({
        ...transfer,
        firstAt: timeText(period.first)!,
        lastAt: timeText(period.last)!,
        emptiedAt: timeText(this.#nextEmptying(transfer.to, period.last)),
      }));
  }
}
