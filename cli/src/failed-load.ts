import { ConfigError } from '@faucet/config';
import { NO_METRICS } from '@faucet/core';
import { isLineageDisabled, type LineageReport, type LineageSettings, startLineage } from '@faucet/lineage';
import { lineageOf, timeOf } from './lineage.ts';
import { type LoadFlags, load, type Session } from './session.ts';

/** Whether all that names the job, and says where its events go, has its real value. */
function isReadable(settings: LineageSettings, placeholders: readonly string[]): boolean {
  const { namespace, job_name, transport, spool_path } = settings;
  const text = JSON.stringify([namespace, job_name, transport, spool_path], (key, value) =>
    key === 'definition' ? undefined : value instanceof Map ? [...value] : value,
  );
  return !placeholders.some((name) => text.includes(JSON.stringify(`\${${name}}`).slice(1, -1)));
}

/**
 * Sends a FAIL event for each row of a config that lacks only variables, secret files or params. Without one, the
 * job would look as if it had not been due. Undefined if the config has other faults, or its lineage block cannot be read.
 */
export async function reportFailedLoad(
  session: Session,
  path: string | undefined,
  flags: LoadFlags,
  error: unknown,
): Promise<LineageReport | undefined> {
  if (!(error instanceof ConfigError) || error.isFatal) return undefined;
  const pipeline = await load(path, { ...flags, secrets: false, paramPlaceholders: true }, session).catch(
    () => undefined,
  );
  if (pipeline === undefined || isLineageDisabled(pipeline.env)) return undefined;
  const { env, placeholders } = pipeline;
  // A child may have no record to run for next time, and then nothing would make its failure good.
  const roots = new Set(pipeline.plan.rows.filter(({ parent }) => parent === undefined).map(({ id }) => id));
  const lineageByRow = new Map(
    [...pipeline.lineageByRow].filter(
      ([id, settings]) => roots.has(id) && isReadable(settings, placeholders),
    ),
  );
  if (lineageByRow.size === 0) return undefined;
  const lineage = await startLineage({
    ...lineageOf({ ...pipeline, lineageByRow }, session),
    env,
    nominalTime: flags.clock && timeOf(flags.clock),
    metrics: NO_METRICS,
  });
  lineage.failToStart([...new Set(error.faults.map(({ message }) => message))].join('; '));
  return lineage.close();
}
