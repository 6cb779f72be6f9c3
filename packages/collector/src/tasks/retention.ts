import { counted } from '@faucet/core';
import type { Transport } from '@faucet/lineage';
import type { ServerContext } from '../context.ts';
import type { LiveGraph } from '../graph/live-graph.ts';
import { pause, runClaimed } from './claimed.ts';
import { cursorOf } from './forward.ts';

const DAY_MS = 86_400_000;

export interface Retention {
  readonly keepRunsDays: number;
  readonly keepDeadLettersDays: number;
}

/** Removes what is past its time, at the start and then daily. What is yet to be forwarded stays. */
export function keepTrimmed(
  context: ServerContext,
  retention: Retention,
  forwards: readonly Transport[],
  graph: LiveGraph,
): void {
  const { store, log } = context;
  runClaimed(context, 'remove old events', async (signal, progressed) => {
    const cursors = await Promise.all(forwards.map((transport) => cursorOf(store, transport)));
    const runsBefore = Date.now() - retention.keepRunsDays * DAY_MS;
    const removal = {
      runsBefore,
      spared: () => graph.basis(runsBefore),
      deadLettersBefore: Date.now() - retention.keepDeadLettersDays * DAY_MS,
      through: Math.min(await store.head(), ...cursors.map(({ position }) => position)),
    };
    const removed = await store.removeExpired(removal, signal);
    if (removed > 0)
      log.info(`removed ${counted(removed, 'event')} older than ${counted(retention.keepRunsDays, 'day')}`);
    progressed();
    await pause(DAY_MS, signal);
  });
}
