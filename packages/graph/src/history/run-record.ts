import type { Run } from '../model/model.ts';
import type { EventDetails } from '../sources/details.ts';
import { type Statement, slotOf } from '../sources/statement.ts';

/** In the order of a run's life, which settles events of the same millisecond. */
const EVENT_TYPES = ['START', 'RUNNING', 'COMPLETE', 'ABORT', 'FAIL'] as const;
const MOST_EVENTS = 32;

export const START = EVENT_TYPES.indexOf('START');
export const RUNNING = EVENT_TYPES.indexOf('RUNNING');

/** OTHER, and an event with no type, say as little of the state as RUNNING does. */
export function phaseOf(eventType: unknown): number {
  const phase = (EVENT_TYPES as readonly unknown[]).indexOf(eventType);
  return phase < 0 ? RUNNING : phase;
}

/** The events that a fact comes from. A run's are kept or deleted together, as some alone would tell of another end. */
export interface Basis {
  readonly events: readonly Pick<ParsedEvent, 'origin'>[];
}

/** What is kept of one event. */
export interface ParsedEvent {
  readonly time: number;
  readonly phase: number;
  readonly statement: Statement;
  readonly rowCounts?: readonly (number | undefined)[];
  readonly rowsCommitted?: number;
  readonly error?: string;
  readonly details?: EventDetails;
  /** Its position in a server's log, or the run whose event carried it. */
  readonly origin?: number | Basis;
}

export function isTerminal({ phase }: ParsedEvent): boolean {
  return phase > RUNNING;
}

/** The events of one run. What it holds does not depend on their order or on repeats. */
export class RunRecord {
  /** The earliest first. */
  events: readonly ParsedEvent[];
  /** The latest terminal event, or else the latest event. */
  outcome: ParsedEvent;

  constructor(
    readonly id: string,
    first: ParsedEvent,
  ) {
    this.events = [first];
    this.outcome = first;
  }

  copy(): RunRecord {
    const copy = new RunRecord(this.id, this.outcome);
    copy.events = this.events;
    return copy;
  }

  get hasEnded(): boolean {
    return isTerminal(this.outcome);
  }

  get state(): Run['state'] {
    return this.hasEnded ? (EVENT_TYPES[this.outcome.phase] as Run['state']) : 'RUNNING';
  }

  get hasDatasets(): boolean {
    return this.events.some(({ statement }) => statement.inputs.length + statement.outputs.length > 0);
  }

  get hasFailed(): boolean {
    return this.hasEnded && this.state !== 'COMPLETE';
  }

  get isStream(): boolean {
    return this.events.some(({ statement }) => statement.job.jobType?.processingType === 'STREAMING');
  }

  /** When it last wrote with success: at its end if it completed, or for a stream at its latest sign of life. */
  get writtenAt(): number | undefined {
    if (this.state === 'COMPLETE') return this.outcome.time;
    return this.isStream ? this.events.findLast(({ phase }) => phase === RUNNING)?.time : undefined;
  }

  /** It wrote no row and has no column edges, as when a source that declares no fields had nothing new. */
  get wasIdle(): boolean {
    const { rowCounts, statement } = this.outcome;
    return (
      (rowCounts?.includes(0, slotOf(statement, 'outputs', 0)) ?? false) &&
      this.events.every(({ statement }) => statement.outputs.every(({ columnLineage }) => !columnLineage))
    );
  }

  add(parsed: ParsedEvent): void {
    // Heartbeats differ only in their counts, so the latest stands for all.
    const twin = this.events.findIndex(
      ({ phase, statement }) => phase === parsed.phase && statement === parsed.statement,
    );
    if (twin >= 0 && this.events[twin]!.time >= parsed.time) return;
    const others = twin < 0 ? this.events : this.events.toSpliced(twin, 1);
    const before = others.findLastIndex(
      ({ time, phase }) => (time - parsed.time || phase - parsed.phase) <= 0,
    );
    const all = others.toSpliced(before + 1, 0, parsed);
    this.outcome = all.findLast(isTerminal) ?? all.at(-1)!;
    const spare =
      all.length > MOST_EVENTS ? all.findIndex((each, at) => at > 0 && each !== this.outcome) : -1;
    this.events = spare < 0 ? all : all.toSpliced(spare, 1);
  }

  wroteAfter(other: RunRecord | undefined): boolean {
    const lead = (this.writtenAt ?? Number.NaN) - (other?.writtenAt ?? Number.NEGATIVE_INFINITY);
    return lead === 0 ? this.id > other!.id : lead > 0;
  }

  isAfter(other: RunRecord | undefined): boolean {
    if (other === undefined) return true;
    const lead = this.outcome.time - other.outcome.time;
    return lead === 0 ? this.id > other.id : lead > 0;
  }
}

/** Whether its column edges, or its lack of them, still hold after later runs that were idle. */
export function isBusy(run: RunRecord): boolean {
  return run.state === 'COMPLETE' && run.hasDatasets && !run.wasIdle;
}
