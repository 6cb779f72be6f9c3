import { probeChannel } from '@faucet/alerts/probe.ts';
import type { ProbeResult } from '@faucet/core';
import type { Pipeline, Session } from '../session.ts';
import { Downstream } from './downstream.ts';
import { type MemoryFlags, memoryCopies } from './memory-copies.ts';

/** What `doctor` can check of alerts without sending one. */
export async function* probeAlerts(
  pipeline: Pipeline,
  flags: MemoryFlags,
  session: Session,
  deadline: () => AbortSignal,
): AsyncGenerator<ProbeResult> {
  const { alerts, env } = pipeline;
  if (alerts === undefined || alerts.notifications.length === 0) return;
  for (const rule of alerts.notifications) yield await probeChannel(rule, session.secrets, deadline());

  // A state store has been checked with its rows.
  const [local, inStore] = await memoryCopies(alerts, env, flags, session);
  for await (const result of local!.store.probe(deadline())) {
    const hint =
      'Without it alerts repeat, and no recovery follows. Set XDG_STATE_HOME, or add a state store.';
    if (result.status === 'ok') yield { ...result, name: 'memory' };
    else if (inStore === undefined) yield { ...result, name: 'memory', status: 'warn', hint };
  }

  const impact = await new Downstream(async () => pipeline, env, session).of([undefined]);
  yield 'unknown' in impact
    ? {
        name: 'downstream',
        status: 'warn',
        message: `an alert could not say what is stale: ${impact.unknown}`,
      }
    : { name: 'downstream', status: 'ok', message: 'the lineage events can be read' };
}
