import { once } from 'node:events';
import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { type ServerSettings, startServer } from '@faucet/collector/server/start.ts';
import { secretsInUrl } from '@faucet/core';
import { createRegistry } from '@faucet/runtime/metrics/prometheus.ts';
import { watchForCancellation } from '../../../cancellation.ts';
import { EXIT } from '../../../exit-codes.ts';
import type { Session } from '../../../session.ts';
import { alertsOf } from './notifications.ts';
import { forwardsOf, topicOf } from './peers.ts';

/** With much memory at hand, V8 lets the heap grow to four times the graph before it collects. */
const HEAP_GROWTH_PERCENT = 25;
/** Nearly all that a snapshot loads is kept, so collecting would only delay the start. */
const HEAP_GROWTH_PERCENT_AT_START = 100;
/** A small heap may grow towards this size between collections, which would otherwise come several times a second. */
const SMALL_HEAP_BYTES = 192 * 1024 * 1024;
const HEAP_CHECK_MS = 250;
const DELAY_BUCKETS = [1, 10, 60, 600, 3600, 86_400];

interface ServeFlags extends Omit<ServerSettings, 'alerts' | 'kafka' | 'forward' | 'registry'> {
  readonly notifications?: string;
  readonly kafka?: string;
  readonly forward?: readonly string[];
}

function limitHeapGrowth(): void {
  const room = Math.round(100 * (SMALL_HEAP_BYTES / getHeapStatistics().used_heap_size - 1));
  setFlagsFromString(`--heap-growing-percent=${Math.max(HEAP_GROWTH_PERCENT, room)}`);
}

export async function serve(session: Session, flags: ServeFlags): Promise<number> {
  const { log, secrets } = session;
  for (const secret of secretsInUrl(flags.store)) secrets.add(secret);
  const settings: ServerSettings = {
    ...flags,
    alerts: flags.notifications === undefined ? undefined : await alertsOf(flags.notifications, session),
    kafka: flags.kafka === undefined ? undefined : await topicOf(flags.kafka, session),
    forward: await forwardsOf(flags.forward ?? [], session),
    registry: createRegistry(DELAY_BUCKETS),
  };
  setFlagsFromString(`--heap-growing-percent=${HEAP_GROWTH_PERCENT_AT_START}`);
  const server = await startServer(settings, log);
  limitHeapGrowth();
  setInterval(limitHeapGrowth, HEAP_CHECK_MS).unref();
  const { signal } = watchForCancellation();
  log.result(`listening on ${server.url}`);
  await once(signal, 'abort');
  await server.stop();
  log.result('stopped');
  return EXIT.ok;
}
