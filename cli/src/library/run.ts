import { FaucetError, quoted } from '@faucet/core';
import { RunAlerts } from '../alerts/run-alerts.ts';
import { catalog } from '../catalog.ts';
import { execute } from '../execute.ts';
import { jsonSummary } from '../output/summary.ts';
import { load, type Session, secretFetcher } from '../session.ts';
import type { PipelineConfig, RunOptions, RunSummary } from './index.ts';
import { programSource } from './program-source.ts';
import { exactJson, NO_FILE } from './session.ts';

/** Throws when no matrix row could start. Otherwise `error` is why the run failed, if it did. */
export async function runInProcess(
  session: Session,
  config: string | PipelineConfig,
  { sources = {}, params = {}, signal, fullRefresh, keepBookmark, dropPending }: RunOptions,
): Promise<{ summary: RunSummary; error?: FaucetError }> {
  const startedAt = new Date();
  const isFile = typeof config === 'string';
  if (!isFile && !config?.name)
    throw new FaucetError(
      'CONFIG_INVALID',
      'the config must be the path of a file, or an object with a name',
    );
  const flags = { envFile: false, param: paramFlags(params) } as const;
  const path = isFile ? config : NO_FILE;
  const own = { text: isFile ? undefined : exactJson(config, 'config'), catalog: withSources(sources) };
  const alerts = new RunAlerts(session, {}, async () =>
    (await import('../failed-load.ts')).salvage(session, path, flags, own),
  );

  const cancellation = new AbortController();
  const cancel = (): void => cancellation.abort(new FaucetError('CANCELLED', 'cancelled by the program'));
  if (signal?.aborted) cancel();
  signal?.addEventListener('abort', cancel);
  try {
    const pipeline = await load(path, flags, session, {
      ...own,
      onAlertSettings: alerts.onAlertSettings,
      fetchSecret: secretFetcher(session, cancellation.signal),
    });
    const outcome = await execute(
      session,
      pipeline,
      { fullRefresh, keepBookmark, dropPending },
      cancellation.signal,
      undefined,
      await alerts.watch(pipeline),
    );
    await alerts.finish(cancellation.signal);
    const record = { pipeline: pipeline.plan.name, startedAt, dryRun: false, ...outcome };
    const unfinished = outcome.results.filter(({ status }) => status !== 'committed');
    return {
      // As JSON, it has no key whose value is undefined.
      summary: JSON.parse(JSON.stringify(jsonSummary(record, session.secrets))),
      error: (unfinished.find(({ status }) => status === 'failed') ?? unfinished[0])?.error,
    };
  } catch (thrown) {
    await alerts.finish(cancellation.signal, thrown);
    throw thrown;
  } finally {
    signal?.removeEventListener('abort', cancel);
  }
}

/** A Date or an object has no text of its own: JavaScript's would depend on the time zone, or say nothing. */
function paramFlags(params: Readonly<Record<string, unknown>>): string[] {
  return Object.entries(params).flatMap(([name, value]) => {
    if (value === undefined) return [];
    if (['string', 'number', 'bigint', 'boolean'].includes(typeof value) || value instanceof String)
      return [`${name}=${value}`];
    throw new FaucetError(
      'CONFIG_INVALID',
      `the param ${quoted(name)} must be a string, a number or a boolean`,
      {
        hint: 'For a Date, pass toISOString(). For the default, pass undefined.',
      },
    );
  });
}

/** The program's source takes the place of a built-in one of its name, so that a new connector breaks no program. */
function withSources(sources: NonNullable<RunOptions['sources']>): typeof catalog {
  const isFree = (type: string): boolean => !Object.hasOwn(sources, type);
  return {
    ...catalog,
    components: [
      ...catalog.components.filter(({ kind, type }) => kind !== 'source' || isFree(type)),
      ...Object.entries(sources).map(([type, source]) => programSource(type, source)),
    ],
  };
}
