import type { Clock } from '@faucet/config';
import type { ComponentContext } from '@faucet/core';
import type { PipelineLineage, SqlTracer } from '@faucet/lineage';
import type { Pipeline } from './session.ts';

export async function loadTracer(): Promise<SqlTracer> {
  const { fingerprint, traceBigQuery, traceDuckdbQuery, traceEngine, tracePostgres, withoutLiterals } =
    await import('@faucet/sql-lineage');
  return {
    trace: ({ text, dialect, database }, catalog) =>
      dialect === 'postgres'
        ? tracePostgres(text, catalog)
        : dialect === 'bigquery'
          ? traceBigQuery(text, catalog, { project: database })
          : dialect === 'duckdb'
            ? traceDuckdbQuery(text, catalog)
            : traceEngine(text, catalog, dialect),
    withoutLiterals,
    fingerprint,
  };
}

export function lineageOf(
  { path, plan, lineageByRow, publicConfig, maxStalenessSecs }: Pipeline,
  context: ComponentContext,
): PipelineLineage {
  const pipeline = { name: plan.name, maxStalenessSecs };
  return { settingsByRow: lineageByRow, pipeline, publicConfig, configPath: path, loadTracer, context };
}

/** In RFC 3339, in UTC. */
export function timeOf({ unixSeconds, fraction }: Clock): string {
  return new Date(unixSeconds * 1000).toISOString().replace('.000', `.${fraction.padEnd(3, '0')}`);
}
