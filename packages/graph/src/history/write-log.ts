// Every way in which any run has written. Rows outlast their jobs.

import { addTo, keyOf } from '../model/collections.ts';
import type { Name } from '../model/model.ts';
import { isSameJson } from '../sources/json-pattern.ts';
import { writesRows } from '../sources/lifecycle.ts';
import { type DatasetStatement, isFaucet, type Statement, slotOf } from '../sources/statement.ts';
import type { JobHistory } from './job-history.ts';
import { areSame, merged } from './merge.ts';
import { type Basis, type ParsedEvent, type RunRecord, START } from './run-record.ts';

export interface Period {
  first: number;
  last: number;
  firstBy: Basis;
  lastBy: Basis;
}

/** One way in which a job has written, with when it did. It is held once, however many runs wrote so. */
export interface Way {
  readonly job: JobHistory;
  readonly statement: Statement;
  /** When runs set out to. */
  tried: Period | undefined;
  /** For each output, when runs may have left rows in it. */
  readonly wrote: (Period | undefined)[];
  /** When runs completed, and so did what their lifecycle facets say. */
  completed: Period | undefined;
  /** It is a view's definition, which shows those rows until another takes its place. */
  isView: boolean;
}

/** The ways of one job. */
export interface WriteLog {
  readonly byNames: Map<string, Way[]>;
  /** The run before, as most runs of a job say the same. */
  recent: { readonly statements: readonly Statement[]; readonly key: string; readonly way: Way } | undefined;
}

function including(period: Period | undefined, time: number, by: Basis): Period {
  if (period === undefined) return { first: time, last: time, firstBy: by, lastBy: by };
  if (time < period.first) {
    period.first = time;
    period.firstBy = by;
  }
  if (time > period.last) {
    period.last = time;
    period.lastBy = by;
  }
  return period;
}

function namesIn(datasets: readonly Name[]): string {
  let names = '';
  for (const { namespace, name } of datasets) names += keyOf(namespace, name);
  return names;
}

const EDGE_KEYS = ['namespace', 'name', 'columnLineage', 'schema', 'feeds', 'lifecycle', 'isSubset'] as const;

export function hasSameEdges(a: Statement, b: Statement): boolean {
  const isSame = (output: DatasetStatement, other: DatasetStatement): boolean =>
    EDGE_KEYS.every((key) => isSameJson(output[key], other[key]));
  return (
    a.inputs.length === b.inputs.length &&
    a.inputs.every(
      ({ namespace, name }, at) => name === b.inputs[at]!.name && namespace === b.inputs[at]!.namespace,
    ) &&
    a.outputs.length === b.outputs.length &&
    isSameJson(a.job.extraction, b.job.extraction) &&
    a.outputs.every((output, at) => isSame(output, b.outputs[at]!))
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

/** Doing so twice changes nothing. `known` is another log, which may spare the work of merging the run's events. */
export function noteRun(log: WriteLog, job: JobHistory, run: RunRecord, known?: WriteLog): void {
  const way = wayOf(log, job, run.events, known);
  const { time } = run.outcome;
  way.tried = including(way.tried, time, run);
  if (run.state === 'COMPLETE') way.completed = including(way.completed, time, run);
  const { inputs, outputs } = way.statement;
  for (let at = 0; at < outputs.length; at++)
    if (writesRows(outputs[at]!, inputs) && mayHaveWritten(run, way.statement, at))
      way.wrote[at] = including(way.wrote[at], time, run);
}

export function noteView(job: JobHistory, declared: ParsedEvent): void {
  const basis = { events: [declared] };
  const way = wayOf(job.writes, job, basis.events);
  way.isView = true;
  for (const at of way.statement.outputs.keys())
    way.wrote[at] = including(way.wrote[at], declared.time, basis);
}

function wayOf(log: WriteLog, job: JobHistory, events: readonly ParsedEvent[], known?: WriteLog): Way {
  if (log.recent !== undefined && areSame(log.recent.statements, events)) return log.recent.way;
  const twin =
    known?.recent !== undefined && areSame(known.recent.statements, events) ? known.recent : undefined;
  const statement = twin?.way.statement ?? merged(events);
  const key = twin?.key ?? namesIn(statement.outputs) + namesIn(statement.inputs);
  let way = log.byNames.get(key)?.find((each) => hasSameEdges(each.statement, statement));
  if (way === undefined) {
    const wrote = statement.outputs.map(() => undefined);
    way = { job, statement, tried: undefined, wrote, completed: undefined, isView: false };
    addTo(log.byNames, key, way);
  }
  log.recent = { statements: events.map((each) => each.statement), key, way };
  return way;
}

export function waysIn({ byNames }: WriteLog): Way[] {
  const all: Way[] = [];
  for (const ways of byNames.values()) for (const way of ways) all.push(way);
  return all;
}

/** The first and the last runs of each way. One way may be in the list twice, from two logs. */
export function endsOf(ways: readonly Way[]): Basis[] {
  const known = new Map<string, { statement: Statement; periods: (Period | undefined)[] }[]>();
  for (const { statement, tried, completed, wrote } of ways) {
    const key = namesIn(statement.outputs) + namesIn(statement.inputs);
    let twin = known.get(key)?.find((each) => hasSameEdges(each.statement, statement));
    if (twin === undefined) {
      twin = { statement, periods: [] };
      addTo(known, key, twin);
    }
    for (const [at, period] of [tried, completed, ...wrote].entries())
      if (period !== undefined)
        twin.periods[at] = including(
          including(twin.periods[at], period.first, period.firstBy),
          period.last,
          period.lastBy,
        );
  }
  return [...known.values()]
    .flat()
    .flatMap(({ periods }) => periods.flatMap((each) => (each ? [each.firstBy, each.lastBy] : [])));
}
