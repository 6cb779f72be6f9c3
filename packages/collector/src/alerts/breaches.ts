import type { Alert, Cause } from '@faucet/alerts/alert.ts';
import { impactOn } from '@faucet/alerts/impact.ts';
import { counted, type Notification } from '@faucet/core';
import { type Graph, type Job, type Overdue, writersIn } from '@faucet/graph';

/** A breach that a channel was told of. */
export interface Told {
  readonly rule: string;
  readonly dataset: string;
  /** In milliseconds since the epoch. */
  readonly at: number;
  /** It was told of the recovery too. Only `dedupe_window_secs` still needs this entry. */
  readonly hasEnded?: boolean;
}

export interface Due {
  readonly alert: Alert;
  /** To be remembered once it has arrived, each in place of the entry for its dataset. */
  readonly told: readonly Told[];
}

function stateOf({ id, lastRun }: Job, lastWrittenAt = ''): string {
  if (lastRun === undefined) return `${id} has never started`;
  if (Date.parse(lastRun.at) <= Date.parse(lastWrittenAt)) return `${id} has not started since`;
  const end = {
    RUNNING: 'has not ended',
    FAIL: 'failed',
    ABORT: 'was aborted',
    COMPLETE: 'did not write it',
  };
  return `the last run of ${id} ${end[lastRun.state]}`;
}

/** A job's own error stays out: another tool's may quote a record. */
function causeOf({ dataset, maxAgeSecs, lastWrittenAt }: Overdue, writers: readonly Job[]): Cause {
  const age = `${lastWrittenAt ? `last written at ${lastWrittenAt}` : 'never written'}, and the limit is ${maxAgeSecs} s`;
  const states = writers.filter(({ isView }) => !isView).map((job) => stateOf(job, lastWrittenAt));
  return { dataset, code: 'max_staleness_secs', message: [age, ...states].join('; ') };
}

/** What one channel has yet to hear: the recoveries, and then the new breaches. */
export function dueAlerts(
  rule: Notification,
  graph: Graph,
  overdue: readonly Overdue[],
  told: readonly Told[],
  now: number,
): Due[] {
  const own = new Map(told.filter((each) => each.rule === rule.name).map((each) => [each.dataset, each]));
  const late = new Set(overdue.map(({ dataset }) => dataset));
  const ended = [...own.values()].filter(({ dataset, hasEnded }) => !hasEnded && !late.has(dataset));
  const begun = overdue.filter(({ dataset, lastWrittenAt = '' }) => {
    const last = own.get(dataset);
    if (last === undefined) return true;
    // It may have been written, and become overdue again, while no server was looking.
    const isAnother = last.hasEnded || Date.parse(lastWrittenAt) > last.at;
    return isAnother && now - last.at >= rule.dedupe_window_secs * 1000;
  });

  const subject = (all: readonly { dataset: string }[]): string =>
    all.length === 1 ? `faucet: ${all[0]!.dataset} is` : `faucet: ${counted(all.length, 'dataset')} are`;
  const due: Due[] = [];
  if (ended.length > 0) {
    const written = new Map(graph.datasets.map(({ id, lastWrittenAt }) => [id, lastWrittenAt]));
    const causes = ended.map(({ dataset }) => ({
      dataset,
      message: written.get(dataset) ? `last written at ${written.get(dataset)}` : 'it is no longer watched',
    }));
    due.push({
      alert: { event: 'run_success', recovered: true, title: `${subject(ended)} no longer overdue`, causes },
      told: ended.map((each) => ({ ...each, hasEnded: true })),
    });
  }
  if (begun.length > 0) {
    const writersOf = writersIn(graph);
    const datasets = begun.map(({ dataset }) => dataset);
    const causes = begun.map((each) => causeOf(each, writersOf(each.dataset)));
    due.push({
      alert: {
        event: 'sla_breach',
        title: `${subject(begun)} overdue`,
        causes,
        impact: impactOn(graph, datasets),
      },
      told: datasets.map((dataset) => ({ rule: rule.name, dataset, at: now })),
    });
  }
  return due;
}
