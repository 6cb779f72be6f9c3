import { sendAlerts } from '@faucet/alerts/send.ts';
import type { Notification, Secrets } from '@faucet/core';
import { type Graph, staleness } from '@faucet/graph';
import type { ServerContext } from '../context.ts';
import { pause, runClaimed } from '../tasks/claimed.ts';
import { dueAlerts, type Told } from './breaches.ts';

const SLOT = 'alerts';
const FORMAT = 1;
const CHECK_MS = 5000;
const RETRY_MS = 60_000;
/** Longer than a channel is waited for. */
const SENDING_MS = 15_000;

export interface AlertSettings {
  /** Each takes `sla_breach`. */
  readonly notifications: readonly Notification[];
  /** For the datasets that runs write, and that have no limit of their own. */
  readonly maxAgeSecs?: number;
  readonly secrets: Secrets;
}

/** In the store, so that it outlasts a restart and all replicas have the same. */
interface Memory {
  readonly told: readonly Told[];
  /** Until then a replica is sending. One that stalled may still believe that the task is its own. */
  readonly sendingUntil?: number;
}

const bytesOf = (memory: Memory): Buffer => Buffer.from(JSON.stringify(memory));

/** Tells each channel, once, of each dataset that has become overdue and of each that has recovered. */
export class OverdueWatch {
  /** By notification: when one whose alert did not arrive is next tried. */
  readonly #retryAt = new Map<string, number>();

  constructor(
    private readonly context: Pick<ServerContext, 'store' | 'log'>,
    private readonly settings: AlertSettings,
    private readonly graph: () => Promise<Graph>,
  ) {}

  async check(now: number): Promise<void> {
    const { store, log } = this.context;
    const { notifications, maxAgeSecs, secrets } = this.settings;
    // The memory comes first: with an older graph, another replica's newer alert would be taken back.
    const stored = await store.load(SLOT, FORMAT);
    const { told, sendingUntil = 0 }: Memory = stored ? JSON.parse(stored.toString()) : { told: [] };
    if (sendingUntil > Date.now()) return;
    const graph = await this.graph();
    const { overdue } = staleness(graph, { now, maxAgeSecs });
    const work = notifications
      .filter(({ name }) => now >= (this.#retryAt.get(name) ?? 0))
      .map((rule) => ({ rule, due: dueAlerts(rule, graph, overdue, told, now) }))
      .filter(({ due }) => due.length > 0);
    if (work.length === 0) return;

    const sending = bytesOf({ told, sendingUntil: Date.now() + SENDING_MS });
    if (!(await store.swap(SLOT, FORMAT, stored, sending))) return;
    const arrived = await Promise.all(
      work.map(async ({ rule, due }) => {
        const alerts = due.map(({ alert }) => alert);
        const delivered = await sendAlerts(rule, alerts, { log, secrets });
        if (delivered.size < due.length) this.#retryAt.set(rule.name, now + RETRY_MS);
        return due.flatMap((each) => (delivered.has(each.alert) ? each.told : []));
      }),
    );
    const latest = new Map(
      [...told, ...arrived.flat()].map((each) => [JSON.stringify([each.rule, each.dataset]), each]),
    );
    const windows = new Map(
      notifications.map(({ name, dedupe_window_secs }) => [name, dedupe_window_secs * 1000]),
    );
    const isNeeded = ({ rule, at, hasEnded }: Told): boolean =>
      !hasEnded || now - at < (windows.get(rule) ?? 0);
    await store.swap(SLOT, FORMAT, sending, bytesOf({ told: [...latest.values()].filter(isNeeded) }));
  }
}

export function watchOverdue(
  context: ServerContext,
  settings: AlertSettings,
  graph: () => Promise<Graph>,
): void {
  const watch = new OverdueWatch(context, settings, graph);
  runClaimed(context, 'send alerts', async (signal, progressed) => {
    while (!signal.aborted) {
      await watch.check(Date.now());
      progressed();
      await pause(CHECK_MS, signal);
    }
  });
}
