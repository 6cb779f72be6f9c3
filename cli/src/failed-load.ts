import { ConfigError } from '@faucet/config';
import { NO_METRICS } from '@faucet/core';
import { isLineageDisabled, type LineageReport, type LineageSettings, startLineage } from '@faucet/lineage';
import { lineageOf, timeOf } from './lineage.ts';
import { type LoadFlags, load, type Pipeline, type Session, secretFetcher } from './session.ts';

/** Whether all that names the job, and says where its events go, has its real value. */
function isReadable(settings: LineageSettings, placeholders: readonly string[]): boolean {
  const { namespace, job_name, transport, spool_path } = settings;
  const text = JSON.stringify([namespace, job_name, transport, spool_path], (key, value) =>
    key === 'definition' ? undefined : value instanceof Map ? [...value] : value,
  );
  return !placeholders.some((name) => text.includes(JSON.stringify(`\${${name}}`).slice(1, -1)));
}

/**
 * A config that lacks only variables, secrets or params, with the lineage of those rows that lack none for it.
 * Undefined if it has other faults, or if its lineage block cannot be read.
 */
export async function salvage(
  session: Session,
  path: string | undefined,
  flags: LoadFlags,
  own?: Parameters<typeof load>[3],
): Promise<Pipeline | undefined> {
  // The failed load has asked for each secret, so this one gets the same answers without asking.
  const lenient = { ...flags, secrets: false, paramPlaceholders: true };
  const pipeline = await load(path, lenient, session, { ...own, fetchSecret: secretFetcher(session) }).catch(
    () => undefined,
  );
  if (pipeline === undefined) return undefined;
  const readable = [...pipeline.lineageByRow].filter(([, each]) => isReadable(each, pipeline.placeholders));
  if (readable.length === 0 && pipeline.lineageByRow.size > 0) return undefined;
  return { ...pipeline, lineageByRow: new Map(readable) };
}

/** Sends a FAIL event for each row that can be salvaged. Without one, the job would look as if it had not been due. */
export async function reportFailedLoad(
  session: Session,
  path: string | undefined,
  flags: LoadFlags,
  error: unknown,
): Promise<LineageReport | undefined> {
  if (!(error instanceof ConfigError) || error.isFatal) return undefined;
  const pipeline = await salvage(session, path, flags);
  if (pipeline === undefined || isLineageDisabled(pipeline.env)) return undefined;
  const { env } = pipeline;
  // A child may have no record to run for next time, and then nothing would make its failure good.
  const roots = new Set(pipeline.plan.rows.filter(({ parent }) => parent === undefined).map(({ id }) => id));
  const lineageByRow = new Map([...pipeline.lineageByRow].filter(([id]) => roots.has(id)));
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
