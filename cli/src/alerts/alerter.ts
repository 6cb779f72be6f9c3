import type { Alert } from '@faucet/alerts/alert.ts';
import {
  type Condition,
  conditionsOf,
  lastWrites,
  type RowReport,
  type Sla,
} from '@faucet/alerts/conditions.ts';
import { dueAlerts } from '@faucet/alerts/due.ts';
import { AlertMemory, type Notes } from '@faucet/alerts/memory.ts';
import { sendAlerts } from '@faucet/alerts/send.ts';
import { type AlertSettings, ConfigError, type Environment } from '@faucet/config';
import { asFaucetError, counted, type Notification, type RunObserver } from '@faucet/core';
import type { RowResult } from '@faucet/runtime';
import { errorText } from '../output/report-error.ts';
import type { Pipeline, Session } from '../session.ts';
import { Downstream } from './downstream.ts';
import { type MemoryFlags, memoryCopies } from './memory-copies.ts';
import { Tally } from './tally.ts';

/** With --follow, how often the rows are looked at, and the least time between two alerts of dead letters. */
const FOLLOW_CHECK_MS = 2000;
const FOLLOW_DEAD_LETTERS_SECS = 300;

interface Setup {
  readonly settings: AlertSettings;
  readonly env: Environment;
  readonly flags: MemoryFlags & { readonly follow?: boolean };
  pipeline(): Promise<Pipeline | undefined>;
}

/** Follows a run, and tells each channel what is due: at the end, and with --follow as it happens. */
export class Alerter {
  readonly observer: RunObserver;
  readonly #tally: Tally;
  readonly #timer: NodeJS.Timeout | undefined;
  /** The conditions that this run has dealt with, so that one which follows says each once. */
  readonly #seen = new Set<string>();
  /** By notification and row: the dead letters that it has been sent, and when. */
  readonly #letters = new Map<string, { count: number; at: number }>();
  #memory: Promise<AlertMemory> | undefined;
  #checking: Promise<void> | undefined;

  constructor(
    private readonly setup: Setup,
    private readonly session: Session,
  ) {
    const { shard, follow = false } = setup.flags;
    this.#tally = new Tally({ isShard: shard !== undefined, follows: follow });
    this.observer = this.#tally.observer;
    const check = (): void => {
      this.#checking ??= this.#report(this.#tally.reports(false), false)
        .catch((thrown: unknown) => session.log.warn(`alerting failed: ${asFaucetError(thrown).message}`))
        .finally(() => {
          this.#checking = undefined;
        });
    };
    this.#timer = follow ? setInterval(check, FOLLOW_CHECK_MS).unref() : undefined;
  }

  onResult(result: RowResult): void {
    this.#tally.add(result);
  }

  async finish(wasInterrupted: boolean, thrown: unknown): Promise<void> {
    clearInterval(this.#timer);
    await this.#checking;
    const reports = thrown === undefined ? this.#tally.reports(true) : [{ failure: failureOf(thrown) }];
    const told = reports.filter(({ failure }) => !(wasInterrupted && failure?.code === 'CANCELLED'));
    await this.#report(told, true, told.length < reports.length);
  }

  async #report(ofRows: readonly RowReport[], hasEnded: boolean, isCutShort = false): Promise<void> {
    const { settings, env, flags } = this.setup;
    const { notifications } = settings;
    const sla: Sla = settings.sla ?? {};
    const now = Date.now();
    const isWell = !isCutShort && ofRows.every(({ failure }) => failure === undefined);
    const hasStarted = isWell && (hasEnded || ofRows.some(({ succeededAt }) => succeededAt));
    const reports = hasStarted ? [...ofRows, { succeededAt: now }] : ofRows;

    this.#memory ??= memoryCopies(settings, env, flags, this.session).then(
      (copies) => new AlertMemory(copies, this.session.log),
    );
    const memory = await this.#memory;
    const notes: Notes = notifications.length === 0 ? new Map() : await memory.read();
    const conditions = reports.flatMap((each) => conditionsOf(each, sla, notes, now)).filter(this.#isNews);
    for (const { event, code, row, message } of conditions)
      if (event === 'sla_breach' && code) this.session.log.warn(`sla.${code}: ${message}`, { row });
    if (hasEnded && isWell) {
      const message = `it wrote ${counted(this.#tally.written, 'row')}`;
      conditions.push({ event: 'run_success', check: 'run', code: 'run_success', message });
    }

    const isNoteworthy = hasEnded || conditions.some(({ check }) => check !== 'dlq_threshold');
    const keepsWrites = isNoteworthy && notifications.length > 0 && sla.max_staleness_secs !== undefined;
    const changes: Notes = keepsWrites ? lastWrites(reports, notes, now) : new Map();
    const downstream = new Downstream(this.setup.pipeline, env, this.session);
    await Promise.all(
      notifications.map(async (rule) => {
        const own = conditions.flatMap((each) => this.#forRule(rule, each, hasEnded, now));
        const due = dueAlerts(rule, this.session.secrets.masked(settings.pipeline), own, notes, now);
        if (due.length === 0) return;
        const alerts = await Promise.all(due.map(({ alert }) => withImpact(alert, downstream)));
        const delivered = await sendAlerts(rule, alerts, this.session);
        for (const [index, each] of due.entries())
          if (delivered.has(alerts[index]!)) for (const [id, note] of each.notes) changes.set(id, note);
      }),
    );
    await memory.save(changes);
  }

  readonly #isNews = ({ check, row, code }: Condition): boolean => {
    const id = JSON.stringify([check, row, code]);
    return check === 'dlq_threshold' || this.#seen.size < this.#seen.add(id).size;
  };

  /** A run that follows has no end at which to count its dead letters, so each alert counts those since the last. */
  #forRule(rule: Notification, condition: Condition, hasEnded: boolean, now: number): Condition[] {
    if (condition.check !== 'dlq_threshold') return [condition];
    const id = JSON.stringify([rule.name, condition.row]);
    const last = this.#letters.get(id) ?? { count: 0, at: -Infinity };
    const count = condition.count! - last.count;
    const pause = Math.max(FOLLOW_DEAD_LETTERS_SECS, rule.dedupe_window_secs) * 1000;
    if (count < rule.dlq_threshold || (!hasEnded && now - last.at < pause)) return [];
    this.#letters.set(id, { count: condition.count!, at: now });
    return [{ ...condition, count, message: counted(count, 'dead letter') }];
  }
}

/** An error's detail and hint stay out: the one may quote a record, and the other a file's first line. */
function failureOf(thrown: unknown): RowReport['failure'] {
  const error = asFaucetError(thrown);
  return {
    code: error.code,
    message: error instanceof ConfigError ? errorText(error).replaceAll('\n', '; ') : error.message,
  };
}

async function withImpact(alert: Alert, downstream: Downstream): Promise<Alert> {
  if (alert.event === 'run_success') return alert;
  return { ...alert, impact: await downstream.of(alert.causes.map(({ row }) => row)) };
}
