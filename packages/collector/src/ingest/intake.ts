import type { Recorder } from '@faucet/core';
import {
  datasetFault,
  datasetStatementOf,
  runFault,
  statementFault,
  statementOf,
  type ValidEvent,
} from '@faucet/graph';
import type { ServerContext } from '../context.ts';
import type { EventStore, NewDeadLetter, NewEvent } from '../store/event-store.ts';
import type { Verdict } from './judge.ts';

const MOST_SHAPES = 100_000;

/** A fault of the event at `index` in its body. */
export interface Finding {
  readonly index: number;
  readonly fault: string;
}

export interface Receipt {
  readonly stored: number;
  readonly repeated: number;
  /** Kept as dead letters. */
  readonly rejected: readonly Finding[];
  /** Kept, though a facet breaks its schema. */
  readonly flagged: readonly Finding[];
}

/** Stores and counts what was judged, however it came. */
export class Intake {
  readonly #store: EventStore;
  /** Shapes whose lasting facets were found sound, as a job sends the same ones in every run. */
  readonly #soundShapes = new Set<number>();
  readonly #countEvents: Recorder<'outcome'>;
  readonly #countFlagged: Recorder<never>;
  readonly #noteDelay: Recorder<never>;

  constructor({ store, metrics }: ServerContext) {
    this.#store = store;
    this.#countEvents = metrics.counter({
      name: 'faucet_collector_events_total',
      help: 'Events taken, by outcome: stored, repeated or dead_letter.',
      labels: ['outcome'],
    });
    this.#countFlagged = metrics.counter({
      name: 'faucet_collector_flagged_events_total',
      help: 'Events kept with a facet that breaks its schema.',
      labels: [],
    });
    this.#noteDelay = metrics.histogram({
      name: 'faucet_collector_event_delay_seconds',
      help: "From an event's time to its arrival.",
      labels: [],
    });
    for (const outcome of ['stored', 'repeated', 'dead_letter']) this.#countEvents({ outcome }, 0);
  }

  /** Resolves once all is durable. */
  async take(verdicts: readonly Verdict[], sender: string | undefined): Promise<Receipt> {
    const events: NewEvent[] = [];
    const letters: NewDeadLetter[] = [];
    const rejected: Finding[] = [];
    const flagged: Finding[] = [];
    for (const [index, verdict] of verdicts.entries()) {
      if (verdict.accepted === undefined) {
        letters.push({ ...verdict.letter, sender });
        rejected.push({ index, fault: verdict.letter.fault });
        continue;
      }
      events.push(verdict.accepted);
      const fault = this.#facetFault(verdict.accepted);
      if (fault !== undefined) flagged.push({ index, fault });
    }
    const now = Date.now();
    const stored = await this.#store.append(events, letters);
    const repeated = events.length - stored;
    if (stored > 0) this.#countEvents({ outcome: 'stored' }, stored);
    if (repeated > 0) this.#countEvents({ outcome: 'repeated' }, repeated);
    if (letters.length > 0) this.#countEvents({ outcome: 'dead_letter' }, letters.length);
    if (flagged.length > 0) this.#countFlagged({}, flagged.length);
    for (const { time } of events) this.#noteDelay({}, Math.max(0, now - time) / 1000);
    return { stored, repeated, rejected, flagged };
  }

  /** By the rules with which `audit` finds the same event invalid. */
  #facetFault({ event: sent, shape }: NewEvent): string | undefined {
    const event: ValidEvent = sent;
    if (!event.job) return datasetFault(datasetStatementOf(event.dataset!));
    const statement = statementOf(event);
    const hasAssertions = [...statement.inputs, ...statement.outputs].some(({ assertions }) => assertions);
    if (hasAssertions || !this.#soundShapes.has(shape)) {
      const fault = statementFault(statement);
      if (fault !== undefined) return fault;
      if (this.#soundShapes.size === MOST_SHAPES) this.#soundShapes.clear();
      this.#soundShapes.add(shape);
    }
    return runFault(event);
  }
}
