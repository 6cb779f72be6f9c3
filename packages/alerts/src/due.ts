import { type AlertEvent, type Notification, takesEvent } from '@faucet/core';
import type { Alert } from './alert.ts';
import type { Condition } from './conditions.ts';
import { digestOf, type Notes } from './memory.ts';

const TITLES = {
  run_failure: 'failed',
  sla_breach: 'is in breach of its SLA',
  dlq_threshold: 'has dead letters',
  run_success: 'succeeded',
} satisfies Record<AlertEvent, string>;

export interface Due {
  readonly alert: Alert;
  /** To be remembered once it has arrived. One that did not arrive is due again in the next run. */
  readonly notes: Notes;
}

/** What one channel is to be told: one alert for each event, however many rows have it, and a recovery first. */
export function dueAlerts(
  rule: Notification,
  pipeline: string,
  conditions: readonly Condition[],
  notes: Notes,
  now: number,
): Due[] {
  const idOf = ({ event, check, row }: Condition): string => digestOf(rule.name, event, check, row);
  const isRepeat = (condition: Condition): boolean => {
    const told = notes.get(idOf(condition));
    // A clock that was set back must not silence a channel.
    const age = told === undefined || told.at > now ? Infinity : now - told.at;
    return told?.code === condition.code && age < rule.dedupe_window_secs * 1000;
  };
  const due = (event: AlertEvent, title: string, all: readonly Condition[], recovered?: boolean): Due[] => {
    const causes = all.map(({ row, code, message }) => ({
      row,
      code: event === 'run_success' ? undefined : code,
      message,
    }));
    const alert = { event, recovered, pipeline, title: `faucet: ${pipeline} ${title}`, causes };
    const told: Notes = new Map(all.map((each) => [idOf(each), { at: now, code: each.code }]));
    return all.length === 0 ? [] : [{ alert, notes: told }];
  };

  const ended = conditions.filter(
    (each) => each.code === undefined && notes.get(idOf(each))?.code !== undefined,
  );
  const isWhole = !conditions.some(({ event, code }) => event === 'run_failure' && code !== undefined);
  const news = conditions.filter(
    (each) =>
      each.code !== undefined &&
      takesEvent(rule, each.event) &&
      !isRepeat(each) &&
      (each.event !== 'run_success' || ended.length === 0),
  );
  return [
    ...due('run_success', isWhole ? 'recovered' : 'recovered in part', ended, true),
    ...(Object.keys(TITLES) as AlertEvent[]).flatMap((event) =>
      due(
        event,
        TITLES[event],
        news.filter((each) => each.event === event),
      ),
    ),
  ];
}
