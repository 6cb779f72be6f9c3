import type { Name } from '../model/model.ts';
import { statementFault } from '../sources/facet-schemas.ts';
import { fitsJson, type JsonPattern, patternOf } from '../sources/json-pattern.ts';
import { normalized } from '../sources/normalize.ts';
import { lastingCopy, type Statement } from '../sources/statement.ts';
import { isBusy, isTerminal, type ParsedEvent, RunRecord } from './run-record.ts';

const MOST_ENDED_RUNS = 10;
const MOST_OPEN_RUNS = 200;
const MOST_FORGOTTEN_IDS = 5000;
const MOST_STATEMENTS = 6;

export interface HistoryListener {
  onStatement(statement: Statement): void;
  /** `isLate`: it is only a late event of a run that was let go before. */
  onForgotten(run: RunRecord, job: JobHistory, isLate?: boolean): void;
}

export interface SharedStatement {
  /** Of the statement as it was sent. */
  readonly pattern: JsonPattern;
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

/** What is known of a job, in a space that does not grow with the number of its runs. */
export class JobHistory implements Name {
  /** Its latest JobEvents. Matrix rows that share a job name give several with one time. */
  declarations: ParsedEvent[] = [];
  /** From its latest event that gives any. */
  formerNames: { readonly time: number; readonly names: readonly unknown[] } | undefined;
  readonly #listener: HistoryListener;
  readonly #statements: SharedStatement[] = [];
  /** Every run, when none is let go. */
  readonly #all: Map<string, RunRecord> | undefined;
  /** Both have the earliest first. */
  readonly #ended: RunRecord[] = [];
  readonly #open: RunRecord[] = [];
  /** Ended runs that were let go. A late START of one must not pass for a run that never ended. */
  #forgottenIds: number[] = [];
  #forgottenUntil = Number.NEGATIVE_INFINITY;
  /** Up to this time even the ids are gone. */
  #horizon = Number.NEGATIVE_INFINITY;

  constructor(
    readonly namespace: string,
    readonly name: string,
    listener: HistoryListener,
    keepsEveryRun: boolean,
  ) {
    this.#all = keepsEveryRun ? new Map() : undefined;
    this.#listener = listener;
  }

  get runs(): RunRecord[] {
    return this.#all === undefined ? [...this.#ended, ...this.#open] : [...this.#all.values()];
  }

  /** The copy that is already held, if there is one. */
  share(sent: Statement): SharedStatement {
    const held = this.#statements.findLast(({ pattern }) => fitsJson(sent, pattern));
    if (held !== undefined) return held;
    const asSent = lastingCopy(sent);
    const shared = { pattern: patternOf(sent), statement: normalized(asSent), fault: statementFault(asSent) };
    if (this.#statements.push(shared) > MOST_STATEMENTS) this.#statements.shift();
    this.#listener.onStatement(shared.statement);
    return shared;
  }

  declare(parsed: ParsedEvent): void {
    const latest = this.declarations[0]?.time ?? Number.NEGATIVE_INFINITY;
    if (parsed.time > latest) this.declarations = [];
    const isRepeat = this.declarations.some(({ statement }) => statement === parsed.statement);
    if (parsed.time >= latest && !isRepeat) this.declarations.push(parsed);
  }

  record(runId: string, parsed: ParsedEvent): void {
    if (this.#all !== undefined) {
      const kept = this.#all.get(runId);
      if (kept === undefined) this.#all.set(runId, new RunRecord(runId, parsed));
      else kept.add(parsed);
      return;
    }
    const known = takeOut(this.#open, runId) ?? takeOut(this.#ended, runId);
    known?.add(parsed);
    const run = known ?? new RunRecord(runId, parsed);
    if (known === undefined && !isTerminal(parsed) && this.#mayBeForgotten(run)) {
      this.#listener.onForgotten(run, this, true);
      return;
    }
    insertInOrder(run.hasEnded ? this.#ended : this.#open, run);
    if (this.#open.length > MOST_OPEN_RUNS) this.#listener.onForgotten(this.#open.shift()!, this);
    if (this.#ended.length > MOST_ENDED_RUNS) this.#forgetOne();
  }

  #mayBeForgotten({ id, outcome: { time } }: RunRecord): boolean {
    return (
      time <= this.#horizon ||
      (time <= this.#forgottenUntil && this.#forgottenIds.includes(fingerprintOf(id)))
    );
  }

  /** The earliest goes, unless the job's edges come from it or may yet do so, or it is the latest to have failed. */
  #forgetOne(): void {
    const complete = this.#ended.findLast((run) => run.state === 'COMPLETE');
    const defining = this.#ended.findLast((run) => run.state === 'COMPLETE' && run.hasDatasets);
    const busy = defining?.wasIdle ? this.#ended.findLast(isBusy) : undefined;
    const failed = this.#ended.findLast((run) => run.hasFailed);
    const at = this.#ended.findIndex(
      (run) => run !== complete && run !== defining && run !== busy && run !== failed,
    );
    const run = this.#ended.splice(at, 1)[0]!;
    if (this.#forgottenIds.length === MOST_FORGOTTEN_IDS) {
      this.#forgottenIds = [];
      this.#horizon = this.#forgottenUntil;
    }
    this.#forgottenIds.push(fingerprintOf(run.id));
    this.#forgottenUntil = Math.max(this.#forgottenUntil, run.outcome.time);
    this.#listener.onForgotten(run, this);
  }
}
