import { type Logger, type Metrics, NO_METRICS } from '@faucet/core';

export interface PrometheusSettings {
  readonly listen?: string;
  readonly textfile?: string;
  readonly pushgateway?: string;
  readonly buckets?: readonly number[];
}

export interface Exposition {
  readonly metrics: Metrics;
  /** Writes and pushes the final figures. A failure is a warning. */
  close(): Promise<void>;
}

export async function exposeMetrics(
  settings: PrometheusSettings | undefined,
  pipeline: string,
  log: Logger,
  shard?: number,
): Promise<Exposition> {
  if (settings === undefined) return { metrics: NO_METRICS, close: async () => {} };
  return (await import('./prometheus.ts')).exposeToPrometheus(settings, pipeline, log, shard);
}
