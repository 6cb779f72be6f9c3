import { FaucetError, isMirror, type PlannedRow } from '@faucet/core';
import { defaultSettings, forecastRows, type RowForecast } from '@faucet/lineage';
import { preflight, prepareInvocation, tablesOf } from '@faucet/runtime';
import { lineageOf } from '../../../lineage.ts';
import type { Pipeline, Session } from '../../../session.ts';

/** A loaded pipeline's lineage without a run. One that reports none is seen as OPENLINEAGE_URL would have it. */
export async function forecastPipeline(
  pipeline: Pipeline,
  session: Session,
  reach: { readonly offline: boolean; readonly signal: AbortSignal },
  onFailure?: (thrown: unknown) => undefined,
): Promise<RowForecast[]> {
  const { plan, env, unfetchedInNames } = pipeline;
  if (unfetchedInNames.length > 0) {
    const message = `${pipeline.path} names its datasets by ${unfetchedInNames.join(', ')}, which --offline does not fetch`;
    const hint = 'Leave out --offline, or take only the user and the password from the secret manager.';
    const error = new FaucetError('CONFIG_INVALID', message, { hint });
    if (onFailure === undefined) throw error;
    return onFailure(error) ?? [];
  }
  const lineageByRow =
    pipeline.lineageByRow.size > 0
      ? pipeline.lineageByRow
      : defaultSettings(plan, env, { type: 'console' }, session);
  async function tableRows(row: PlannedRow): Promise<PlannedRow[]> {
    if (!isMirror(row) || reach.offline) return [];
    const mirror = await prepareInvocation(row, session);
    if (mirror.sink.tables === undefined) throw (await preflight([mirror], session, {}))[0];
    const tables = await tablesOf(mirror, { context: session, signal: reach.signal });
    return tables.map(({ invocation }) => invocation.row);
  }
  const rows: PlannedRow[] = [];
  for (const row of plan.rows) {
    const tables = await tableRows(row).catch(onFailure);
    if (tables) rows.push(row, ...tables);
  }
  return forecastRows(rows, lineageOf({ ...pipeline, lineageByRow }, session), reach, onFailure);
}
