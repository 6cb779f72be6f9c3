import type { Name } from '../model/model.ts';
import { statementFault, withFaultsMarked } from '../sources/facet-schemas.ts';
import { fitsJson, type JsonPattern, patternOf } from '../sources/json-pattern.ts';
import type { JsonPool } from '../sources/json-pool.ts';
import { normalized } from '../sources/normalize.ts';
import type { Statement } from '../sources/statement.ts';
import type { Verdict } from './check-log.ts';
import { type Basis, isBusy, isTerminal, type ParsedEvent, RunRecord } from './run-record.ts';
import type { WriteLog } from './write-log.ts';

const MOST_ENDED_RUNS = 10;
const MOST_OPEN_RUNS = 200;
const MOST_FORGOTTEN_IDS = 5000;
const MOST_STATEMENTS = 6;

/** A key that a snapshot leaves out. */
const PATTERN = Symbol();

export interface HistoryListener {
  readonly pool: JsonPool;
  onStatement(statement: Statement, job: JobHistory): void;
  /** `isLate`: it is only a late event of a run that was let go before. */
  onForgotten(run: RunRecord, job: JobHistory, isLate?: boolean): void;
}

export interface SharedStatement {
  readonly asSent: Statement;
  [PATTERN]?: JsonPattern;
  readonly statement: Statement;
  /** How one of its facets breaks its schema. */
  readonly fault: string | undefined;
}

/** Small enough for V8 to hold without a box. */
function fingerprintOf(id: string): number {
  let hash = 0;
  for (let at = 0; at < id.length; at++) hash = Math.imul(hash ^ id.charCodeAt(at), 0x01000193);
  return hash >> 1;
}

function insertInOrder(runs: RunRecord[], run: RunRecord): void {
  const before = runs.findLastIndex((other) => run.isAfter(other));
  if (before === runs.length - 1) runs.push(run);
  else runs.splice(before + 1, 0, run);
}

function takeOut(runs: RunRecord[], id: string): RunRecord | undefined {
  const at = runs.findLastIndex((run) => run.id === id);
  return at < 0 ? undefined : runs.splice(at, 1)[0];
}

/** What is known of a job, in a space that does not grow with the number of its runs. A snapshot holds its fields. */
export class JobHistory implements Name {
  /** Goes up with each change. */
  version = 0;
  /** Its latest JobEvents. Matrix rows that share a job name give several with one time. */
  declarations: ParsedEvent[] = [];
  /** From its latest event that gives any. */
  formerNames:
    | { readonly time: number; readonly names: readonly unknown[]; readonly basis: Basis }
    | undefined;
  /** Of every dataset that its events have named. */
  readonly namespaces: string[] = [];
  /** Of its views, and of the runs that it has let go. */
  readonly writes: WriteLog = { byNames: new Map(), recent: undefined };
  verdicts: Map<string, Verdict> | undefined;
  private readonly statements: SharedStatement[] = [];
  /** Every run, when none is let go. */
  private readonly all: Map<string, RunRecord> | undefined;
  /** Both have the earliest first. */
  private readonly ended: RunRecord[] = [];
  private readonly open: RunRecord[] = [];
  /** Ended runs that were let go. A late START of one must not pass for a run that never ended. */
  private forgottenIds: number[] = [];
  private forgottenUntil = Number.NEGATIVE_INFINITY;
  /** Up to this time even the ids are gone. */
  private horizon = Number.NEGATIVE_INFINITY;

  constructor(
    readonly namespace: string,
    readonly name: string,
    keepsEveryRun: boolean,
  ) {
    this.all = keepsEveryRun ? new Map() : undefined;
  }

  get runs(): RunRecord[] {
    return this.all === undefined ? [...this.ended, ...this.open] : [...this.all.values()];
  }

  /** The copy that is already held, if there is one. */
  share(sent: Statement, listener: HistoryListener): SharedStatement {
    for (let at = this.statements.length - 1; at >= 0; at--) {
      const held = this.statements[at]!;
      held[PATTERN] ??= patternOf(held.asSent, true);
      if (fitsJson(sent, held[PATTERN])) return held;
    }
    const asSent = listener.pool.copy(sent);
    const fault = statementFault(asSent);
    const { job, inputs, outputs } = asSent;
    const statement = normalized(
      fault === undefined
        ? asSent
        : { job, inputs: inputs.map(withFaultsMarked), outputs: outputs.map(withFaultsMarked) },
    );
    const shared = { asSent, [PATTERN]: undefined, statement, fault };
    if (this.statements.push(shared) > MOST_STATEMENTS) this.statements.shift();
    listener.onStatement(statement, this);
    return shared;
  }

  declare(parsed: ParsedEvent): void {
    this.version++;
    const latest = this.declarations[0]?.time ?? Number.NEGATIVE_INFINITY;
    if (parsed.time > latest) this.declarations = [];
    const isRepeat = this.declarations.some(({ statement }) => statement === parsed.statement);
    if (parsed.time >= latest && !isRepeat) this.declarations.push(parsed);
  }

  record(runId: string, parsed: ParsedEvent, listener: HistoryListener): RunRecord {
    this.version++;
    const known = this.all ? this.all.get(runId) : (takeOut(this.open, runId) ?? takeOut(this.ended, runId));
    known?.add(parsed);
    const run = known ?? new RunRecord(runId, parsed);
    if (this.all !== undefined) this.all.set(runId, run);
    else if (known === undefined && !isTerminal(parsed) && this.mayBeForgotten(run))
      listener.onForgotten(run, this, true);
    else {
      insertInOrder(run.hasEnded ? this.ended : this.open, run);
      if (this.open.length > MOST_OPEN_RUNS) listener.onForgotten(this.open.shift()!, this);
      if (this.ended.length > MOST_ENDED_RUNS) {
        const needed = this.needed();
        this.forget(this.ended.find((each) => !needed.includes(each))!, listener);
      }
    }
    return run;
  }

  /** Its runs from before a time, but for those that its edges and its state come from. */
  expired(before: number): RunRecord[] {
    // A failure would stand again without the run that made it good.
    const until = Math.min(before, this.ended.find((run) => run.hasFailed)?.outcome.time ?? before);
    const defining = this.ended.findLast((run) => run.state === 'COMPLETE' && run.hasDatasets);
    const needed = this.needed();
    return [
      ...this.ended.filter((run) => run.outcome.time < until && !needed.includes(run)),
      ...this.open.filter((run) => run.outcome.time < before && defining?.isAfter(run)),
    ];
  }

  expire(before: number, listener: HistoryListener): void {
    for (const run of this.expired(before)) {
      this.version++;
      if (run.hasEnded) this.forget(run, listener);
      else listener.onForgotten(takeOut(this.open, run.id)!, this);
    }
  }

  private mayBeForgotten({ id, outcome: { time } }: RunRecord): boolean {
    return (
      time <= this.horizon || (time <= this.forgottenUntil && this.forgottenIds.includes(fingerprintOf(id)))
    );
  }

  /** The ended runs that the job's edges come from or may yet do so, and the latest to have failed. */
  private needed(): (RunRecord | undefined)[] {
    const complete = this.ended.findLast((run) => run.state === 'COMPLETE');
    const defining = this.ended.findLast((run) => run.state === 'COMPLETE' && run.hasDatasets);
    const busy = defining?.wasIdle ? this.ended.findLast(isBusy) : undefined;
    return [complete, defining, busy, this.ended.findLast((run) => run.hasFailed)];
  }

  private forget(run: RunRecord, listener: HistoryListener): void {
    this.ended.splice(this.ended.indexOf(run), 1);
    if (this.forgottenIds.length === MOST_FORGOTTEN_IDS) {
      this.forgottenIds = [];
      this.horizon = this.forgottenUntil;
    }
    this.forgottenIds.push(fingerprintOf(run.id));
    this.forgottenUntil = Math.max(this.forgottenUntil, run.outcome.time);
    listener.onForgotten(run, this);
  }
}
