import { parseClock } from '@faucet/config';
import { counted, grouped, messageOf } from '@faucet/core';
import { forecastRows, isLineageDisabled, verifiedEvents } from '@faucet/lineage';
import type { VerifyAccess } from '@faucet/runtime/verify/sides.ts';
import { type Verdict, verifyPlan } from '@faucet/runtime/verify/verify-plan.ts';
import { watchForCancellation } from '../cancellation.ts';
import { EXIT } from '../exit-codes.ts';
import { lineageOf } from '../lineage.ts';
import { reportError } from '../output/report-error.ts';
import { paint, print, printable, printJson } from '../output/style.ts';
import { type LoadFlags, load, type Pipeline, type Session } from '../session.ts';
import { spentBufferCollector } from '../spent-buffers.ts';
import { visitRefusedRows } from './dlq/refused-rows.ts';
import { Delivery } from './lineage/events/delivery.ts';

const COLOURS = { equal: 'green', repaired: 'green', different: 'red', unverified: 'yellow' } as const;
/** 400 days and 13:01:01, which changes every part of a date and a time. */
const CLOCK_SHIFT_SECONDS = 400 * 86_400 + 46_861;

export interface VerifyFlags extends LoadFlags {
  readonly repair?: boolean;
  readonly deleteExtra?: boolean;
  readonly json?: boolean;
}

export async function verify(
  session: Session,
  path: string | undefined,
  flags: VerifyFlags,
): Promise<number> {
  const { signal, exitCode } = watchForCancellation();
  const clock = flags.clock ?? parseClock();
  const pipeline = await load(path, { ...flags, clock }, session);
  // What differs under another clock is what depends on the clock.
  const earlier = { ...clock, unixSeconds: clock.unixSeconds - CLOCK_SHIFT_SECONDS };
  const { envFile, profile, param, paramEnv } = flags;
  const whole = await load(path, { envFile, profile, param, paramEnv, clock: earlier }, session);
  const onBatch = spentBufferCollector();
  const access: VerifyAccess = {
    context: session,
    signal,
    repairs: flags.repair || flags.deleteExtra,
    deletesExtra: flags.deleteExtra,
    onBatch,
    visitRefusedRows: (row, visit) => visitRefusedRows(row, access, visit),
  };
  const startedAt = new Date();
  const verdicts: Verdict[] = [];
  try {
    for await (const verdict of verifyPlan(pipeline.plan, whole.plan, access)) {
      verdicts.push(verdict);
      if (!flags.json) printVerdict(verdict, session);
    }
  } catch (thrown) {
    reportError(session.log, thrown);
    return exitCode();
  }
  await report(verdicts, pipeline, session, signal, startedAt);
  const counts = Object.keys(COLOURS).map(
    (status) => [status, verdicts.filter(({ found }) => found.status === status).length] as const,
  );
  const ok = verdicts.every(({ found }) => COLOURS[found.status] === 'green');
  if (flags.json) {
    printJson({ pipeline: pipeline.plan.name, ok, tables: verdicts.map((each) => jsonOf(each, session)) });
  } else {
    const parts = counts.flatMap(([status, count]) => (count === 0 ? [] : `${grouped(count)} ${status}`));
    print(`\n${counted(verdicts.length, 'table')}: ${parts.join(', ')}.`);
  }
  return ok ? EXIT.ok : EXIT.failed;
}

function jsonOf({ row, target, found }: Verdict, { secrets }: Session): object {
  const { status, key, missing, extra, different, pending, written, deleted, examples } = found;
  return {
    row_id: row.id,
    table: row.table ?? null,
    target,
    status,
    key,
    source_rows: found.sourceRows,
    target_rows: found.targetRows,
    missing,
    extra,
    different,
    pending,
    kept_out: found.keptOut,
    dead_letters: found.deadLetters,
    written,
    deleted,
    examples: examples.map(({ isDeadLetter, ...example }) => ({ ...example, dead_letter: isDeadLetter })),
    left_out: [...found.leftOut],
    unverified: Array.from(found.unverified, (why) => secrets.scrub(why)),
    unrepaired: [...found.unrepaired],
  };
}

function printVerdict({ row, target, found }: Verdict, { secrets }: Session): void {
  const { status, missing, extra, different, pending, keptOut, written, deleted } = found;
  const counts = Object.entries({ missing, extra, different, pending, 'kept out': keptOut, written, deleted })
    .filter(([, count]) => count > 0)
    .map(([name, count]) => `, ${grouped(count)} ${name}`);
  const isUnread = status === 'unverified' && found.sourceRows + found.targetRows === 0;
  const summary = isUnread ? '' : `: ${counted(found.sourceRows, 'row')}${counts.join('')}`;
  print(
    `${paint(COLOURS[status], status.padEnd(10), process.stdout)}  ${printable(row.table ?? target)}${summary}`,
  );
  const notes = [
    ...found.examples.flatMap(({ kind, key, columns, isDeadLetter }) => {
      const parts = Object.entries(key).map(([name, value]) => `${name}=${value}`);
      return parts.length === 0
        ? []
        : `${kind}: ${parts.join(', ')}${columns ? ` (${columns.join(', ')})` : ''}${isDeadLetter ? ', a dead letter' : ''}`;
    }),
    ...(found.deadLetters === 0
      ? []
      : [
          `dead letters: the target refused ${counted(found.deadLetters, 'row')}; faucet dlq inspect says why`,
        ]),
    ...(found.leftOut.size === 0 ? [] : [`left out: ${[...found.leftOut].join(', ')}`]),
    ...Array.from(found.unverified, (why) => `unverified: ${why}`),
    ...Array.from(found.unrepaired, (why) => `not repaired: ${why}`),
  ];
  for (const note of notes) print(`${' '.repeat(12)}${printable(secrets.scrub(note))}`);
}

/** A table that is unverified gets no assertion. As in a run, lineage that fails does not change the exit code. */
async function report(
  verdicts: readonly Verdict[],
  pipeline: Pipeline,
  session: Session,
  signal: AbortSignal,
  startedAt: Date,
): Promise<void> {
  const judged = verdicts.filter(
    ({ row, found }) => found.status !== 'unverified' && pipeline.lineageByRow.has(row.id),
  );
  if (judged.length === 0 || isLineageDisabled(pipeline.env, session.log)) return;
  const delivery = new Delivery({ ...session.log, info: () => {}, error: (text) => session.log.warn(text) });
  const warn = (thrown: unknown): void =>
    session.log.warn(`reporting the result failed: ${messageOf(thrown)}`);
  // An event needs only the table's name, so the server is asked only where the config may not have it.
  for (const offline of [true, false]) {
    const group = new Map(
      judged.flatMap((each) => (each.isNamedByConfig === offline ? [[each.row, each.found]] : [])),
    );
    if (group.size === 0) continue;
    const forecasts = await forecastRows(
      [...group.keys()],
      lineageOf(pipeline, session),
      { offline, signal },
      warn,
    ).catch(warn);
    for (const { row, settings, jobs } of forecasts ?? []) {
      try {
        const transports = await settings.transport.create(session);
        for (const event of verifiedEvents(jobs[0]!, group.get(row)!.status !== 'different', startedAt))
          await delivery.send(JSON.stringify(event), `job ${event.job.name}`, transports);
      } catch (thrown) {
        warn(thrown);
      }
    }
  }
  await delivery.finish();
}
