import { abortable, messageOf } from '@faucet/core';
import { NOT_FORWARDED } from '@faucet/graph';
import { statusOf, type Transport, Unavailable } from '@faucet/lineage/transports/transport.ts';
import type { ServerContext } from '../context.ts';
import { type EventStore, eventOf, type LogEntry } from '../store/event-store.ts';
import { follow } from '../store/follow.ts';
import { pause, runClaimed } from './claimed.ts';

const CURSOR_VERSION = 1;
const SAVE_EVERY_MS = 1000;
/** These blame the event. */
const EVENT_FAULTS = [400, 413, 422];
/** Some collectors answer 500 to an event that they cannot digest, and so does one that is only unwell. */
const TRIES_ON_500 = 10;

interface Cursor {
  /** The events up to here were delivered, or set aside. */
  position: number;
  /** The position of the latest that the collector took. */
  accepted?: number;
}

const slotOf = ({ label }: Transport): string => `forwarded to ${label}`;

export async function cursorOf(store: EventStore, transport: Transport): Promise<Cursor> {
  const saved = await store.load(slotOf(transport), CURSOR_VERSION);
  return saved === undefined ? { position: 0 } : JSON.parse(saved.toString());
}

/** Sends the log to one collector, in order. */
class Forwarder {
  constructor(
    private readonly context: ServerContext,
    private readonly transport: Transport,
    private readonly cursor: Cursor,
    private readonly signal: AbortSignal,
  ) {}

  async run(onForwarded: (outcome: string) => void): Promise<void> {
    const { context, cursor, signal } = this;
    let saved = JSON.stringify(cursor);
    const save = async (): Promise<void> => {
      const text = JSON.stringify(cursor);
      if (text !== saved) await context.store.save(slotOf(this.transport), CURSOR_VERSION, Buffer.from(text));
      saved = text;
    };
    // A cursor that is behind only sends some events twice.
    const timer = setInterval(() => save().catch(() => {}), SAVE_EVERY_MS);
    try {
      for await (const entries of follow(context.store, cursor.position, signal, context.log)) {
        for (const entry of entries) {
          const isAccepted = await this.#deliver(entry);
          cursor.position = entry.position;
          if (isAccepted) cursor.accepted = entry.position;
          onForwarded(isAccepted ? 'sent' : 'refused');
        }
      }
    } catch (thrown) {
      if (thrown instanceof Unavailable) await pause(Math.min(thrown.retryAfterMs, 60_000), signal);
      throw thrown;
    } finally {
      clearInterval(timer);
      await save();
    }
  }

  /** False if it was set aside as a dead letter. Throws if the fault may be the collector's. */
  async #deliver(entry: LogEntry): Promise<boolean> {
    for (let tries = 1; ; tries++) {
      try {
        await this.#send(entry.text);
        return true;
      } catch (thrown) {
        const status = statusOf(thrown);
        const isSuspect = status === 500 || !(thrown instanceof Unavailable);
        if (!isSuspect || this.signal.aborted) throw thrown;
        // A refusal is of this event only if the collector still takes others, and then refuses it again.
        if (tries === (status === 500 ? TRIES_ON_500 : 2)) return this.#setAside(entry, thrown);
        if (!(await this.#resendAccepted()) && !EVENT_FAULTS.includes(status ?? 0)) throw thrown;
      }
    }
  }

  /** False if the collector never took an event. */
  async #resendAccepted(): Promise<boolean> {
    const { accepted } = this.cursor;
    const [entry] = accepted === undefined ? [] : await this.context.store.read(accepted - 1);
    if (entry === undefined || entry.position !== accepted) return false;
    await this.#send(entry.text);
    return true;
  }

  async #send(text: string): Promise<void> {
    const { signal, transport } = this;
    signal.throwIfAborted();
    const attempt = new AbortController();
    const giveUp = (): void => attempt.abort(new Unavailable('no answer in time'));
    const timer = setTimeout(giveUp, transport.timeoutMs);
    signal.addEventListener('abort', giveUp);
    try {
      await abortable(transport.send(text, attempt.signal), attempt.signal);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', giveUp);
    }
  }

  async #setAside(entry: LogEntry, thrown: unknown): Promise<false> {
    const { store, log } = this.context;
    const { job, dataset } = eventOf(entry);
    const { namespace } = (job ?? dataset) as { namespace: string };
    const fault = `${this.transport.label} ${NOT_FORWARDED}`;
    await store.append([], [{ fault, namespace, body: Buffer.from(entry.text) }]);
    log.warn(
      `${this.transport.label} refuses an event, which is kept as a dead letter: ${messageOf(thrown)}`,
    );
    return false;
  }
}

export function forward(context: ServerContext, transports: readonly Transport[]): void {
  const count = context.metrics.counter({
    name: 'faucet_collector_forwarded_total',
    help: 'Events forwarded, by outcome: sent or refused.',
    labels: ['to', 'outcome'],
  });
  for (const transport of transports) {
    runClaimed(context, `forward to ${transport.label}`, async (signal, progressed) => {
      const cursor = await cursorOf(context.store, transport);
      await new Forwarder(context, transport, cursor, signal).run((outcome) => {
        count({ to: transport.label, outcome }, 1);
        progressed();
      });
    });
    context.onStop(async () => transport.close?.());
  }
}
