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

/** By the rules with which `audit` finds the same event invalid. */
function facetFault(event: ValidEvent): string | undefined {
  if (!event.job) return datasetFault(datasetStatementOf(event.dataset!));
  return statementFault(statementOf(event)) ?? runFault(event);
}

/** Stores and counts what was judged, however it came. */
export class Intake {
  readonly #store: EventStore;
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
      const fault = facetFault(verdict.accepted.event);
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
}
