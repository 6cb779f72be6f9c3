import { counted, FaucetError } from '@faucet/core';
import { isLineageDisabled, probeLineage } from '@faucet/lineage';
import { type Diagnosis, diagnoseRow, preflight, prepareInvocations } from '@faucet/runtime';
import { EXIT } from '../exit-codes.ts';
import { paint, print, printable, printJson } from '../output/style.ts';
import { type LoadFlags, load, type Pipeline, type Session } from '../session.ts';
import { sideFilesOf } from '../side-files.ts';

const COLOURS = { ok: 'green', warn: 'yellow', fail: 'red', skip: 'dim' } as const;

export interface DoctorFlags extends LoadFlags {
  readonly timeoutSecs: number;
  readonly json?: boolean;
}

interface Finding extends Diagnosis {
  readonly row_id?: string;
}

export async function doctor(
  session: Session,
  path: string | undefined,
  flags: DoctorFlags,
): Promise<number> {
  const pipeline = await load(path, flags, session);
  const { secrets } = session;
  const findings: Finding[] = [];
  for await (const found of examine(session, pipeline, flags)) {
    const finding = {
      ...found,
      message: secrets.scrub(found.message),
      hint: found.hint && secrets.scrub(found.hint),
    };
    if (!flags.json) printFinding(finding, pipeline.plan.rows.length > 1);
    findings.push(finding);
  }
  const failed = findings.filter(({ status }) => status === 'fail').length;
  if (flags.json) printJson({ pipeline: pipeline.plan.name, failed, probes: findings });
  else print(failed === 0 ? '\nNo check failed.' : `\n${counted(failed, 'check')} failed.`);
  return Math.min(failed, EXIT.most);
}

async function* examine(session: Session, pipeline: Pipeline, flags: DoctorFlags): AsyncGenerator<Finding> {
  yield { component: 'config', name: 'file', status: 'ok', message: `${pipeline.path} is valid` };
  // Components cannot be made from placeholders.
  if (pipeline.placeholders.length > 0) {
    const message = `--offline does not fetch ${pipeline.placeholders.join(', ')}`;
    yield { component: 'config', name: 'rows', status: 'skip', message };
    return;
  }
  const invocations = await prepareInvocations(pipeline.plan, session);
  for (const { message, hint, code } of await preflight(invocations, session, {
    sideFiles: sideFilesOf(pipeline),
  })) {
    yield { component: 'config', name: 'rows', status: 'fail', message, hint, code };
  }
  if (flags.offline) return;

  const deadline = (): AbortSignal => deadlineAfter(flags.timeoutSecs);
  for (const invocation of invocations) {
    for await (const diagnosis of diagnoseRow(invocation, session, deadline))
      yield { row_id: invocation.row.id, ...diagnosis };
  }
  if (pipeline.alerts !== undefined) {
    const { probeAlerts } = await import('../alerts/probe-alerts.ts');
    for await (const result of probeAlerts(pipeline, flags, session, deadline))
      yield { component: 'alerts', ...result };
  }
  if (isLineageDisabled(pipeline.env)) {
    yield {
      component: 'lineage',
      name: 'transport',
      status: 'skip',
      message: 'OPENLINEAGE_DISABLED is true',
    };
    return;
  }
  for await (const result of probeLineage([...pipeline.lineageByRow.values()], session, deadline()))
    yield { component: 'lineage', ...result };
}

function deadlineAfter(seconds: number): AbortSignal {
  const controller = new AbortController();
  const hint = 'Check the address, or allow longer with --timeout-secs.';
  setTimeout(
    () => controller.abort(new FaucetError('TIMED_OUT', `no answer within ${seconds} s`, { hint })),
    seconds * 1000,
  );
  return controller.signal;
}

function printFinding({ row_id, component, name, status, message, hint }: Finding, namesRows: boolean): void {
  const row = namesRows && row_id !== undefined ? `[${row_id}] ` : '';
  print(
    `${paint(COLOURS[status], status.padEnd(4), process.stdout)}  ${row}${component}, ${name}: ${printable(message)}`,
  );
  if (hint !== undefined) print(`      ${paint('dim', 'hint:', process.stdout)} ${printable(hint)}`);
}
