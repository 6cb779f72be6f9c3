import { randomUUID } from 'node:crypto';
import { SEVERITY_BY_EVENT } from '@faucet/core';
import type { Alert } from './alert.ts';
import { linesOf, oneLine } from './message.ts';

/** Receivers limit the size of a body. `total` has the full counts. */
const MOST_ITEMS = 100;
const LONGEST_CAUSE = 2000;

/** Programs depend on these keys. `id` and `time` are signed with the rest, so that a receiver can refuse a replay. */
export function webhookBody(alert: Alert): object {
  const { event, recovered = false, pipeline = null, title, causes, impact } = alert;
  const known = impact !== undefined && 'stale' in impact ? impact : undefined;
  return {
    id: randomUUID(),
    time: new Date().toISOString(),
    event,
    severity: SEVERITY_BY_EVENT[event],
    recovered,
    pipeline,
    title: oneLine(title),
    message: linesOf(alert).join('\n'),
    causes: causes
      .slice(0, MOST_ITEMS)
      .map((cause) => ({ ...cause, message: cause.message.slice(0, LONGEST_CAUSE).toWellFormed() })),
    stale: known?.stale.slice(0, MOST_ITEMS) ?? null,
    downstream: known?.downstream.slice(0, MOST_ITEMS) ?? null,
    downstream_unknown: impact !== undefined && 'unknown' in impact ? impact.unknown : known?.gap,
    total: { causes: causes.length, stale: known?.stale.length, downstream: known?.downstream.length },
  };
}
