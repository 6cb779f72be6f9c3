import { setMaxListeners } from 'node:events';
import { FaucetError, type Logger, messageOf } from '@faucet/core';
import type { Transport } from '@faucet/lineage';
import { type GuardedRoute, guardRoutes, isLoopback } from '../access/guard.ts';
import { Keyring } from '../access/keyring.ts';
import { type AlertSettings, watchOverdue } from '../alerts/overdue.ts';
import type { ServerContext } from '../context.ts';
import { LiveGraph } from '../graph/live-graph.ts';
import { Intake } from '../ingest/intake.ts';
import { addIngestRoutes, type IngestLimits } from '../ingest/routes.ts';
import { openStore } from '../store/open.ts';
import { forward } from '../tasks/forward.ts';
import type { TopicOptions } from '../tasks/kafka.ts';
import { keepTrimmed, type Retention } from '../tasks/retention.ts';
import { type Address, createApp, drain, listen } from './http.ts';
import { addOperationRoutes, type MetricsRegistry } from './operations.ts';
import { addReaders } from './parts.ts';

export interface ServerSettings extends IngestLimits, Retention {
  readonly store: string;
  readonly listen: Address;
  /** The path of the key file. */
  readonly keys?: string;
  readonly alerts?: AlertSettings;
  readonly kafka?: TopicOptions;
  readonly forward: readonly Transport[];
  readonly registry: MetricsRegistry;
}

export interface Server {
  readonly url: string;
  readonly routes: readonly GuardedRoute[];
  readonly context: ServerContext;
  stop(): Promise<void>;
}

export async function startServer(settings: ServerSettings, log: Logger): Promise<Server> {
  if (settings.keys === undefined && !isLoopback(settings.listen.host))
    throw new FaucetError('CONFIG_INVALID', 'without --keys, the server listens on loopback only', {
      hint: 'Make keys with `faucet lineage key add`, or listen on 127.0.0.1.',
    });
  const keys = settings.keys === undefined ? undefined : new Keyring(settings.keys, log);
  const store = await openStore(settings.store);
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const lastWork: (() => Promise<unknown>)[] = [];
  const context: ServerContext = {
    store,
    log,
    metrics: settings.registry.metrics,
    hasKeys: keys !== undefined,
    signal: stopping.signal,
    onStop: (work) => void lastWork.push(work),
  };
  const app = createApp(context);

  async function stop(): Promise<void> {
    stopping.abort();
    await drain(app);
    for (const work of lastWork)
      await work().catch((thrown: unknown) => log.warn(`while stopping: ${messageOf(thrown)}`));
    await store.close();
  }

  try {
    const routes = guardRoutes(app, keys);
    const intake = new Intake(context);
    app.register(async (scope) => addIngestRoutes(scope, intake, settings));
    addOperationRoutes(app, context, settings.registry, settings.forward);
    const graph = await LiveGraph.open(context, settings.keepRunsDays);
    await addReaders(app, context, graph);
    const url = await listen(app, settings.listen);
    keepTrimmed(context, settings, settings.forward, graph);
    forward(context, settings.forward);
    if (settings.alerts !== undefined)
      watchOverdue(context, settings.alerts, async () => (await graph.current()).graph);
    if (settings.kafka !== undefined)
      (await import('../tasks/kafka.ts')).readTopic(context, intake, settings.kafka, settings.maxBodyMib);
    return { url, routes, context, stop };
  } catch (thrown) {
    await stop();
    throw thrown;
  }
}
