import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { type Logger, type MetricSpec, type Metrics, messageOf, publicUrl } from '@faucet/core';
import { writeAllOrNone } from '@faucet/core/basics/write-whole.ts';
import { Counter, Gauge, Histogram, Pushgateway, Registry } from 'prom-client';
import type { Exposition, PrometheusSettings } from './exposition.ts';

const PUSH_TIMEOUT_MS = 10_000;

export async function exposeToPrometheus(
  settings: PrometheusSettings,
  pipeline: string,
  log: Logger,
  shard: number | undefined,
): Promise<Exposition> {
  const { listen, textfile, pushgateway, buckets } = settings;
  const registry = new Registry();
  const warnOf =
    (what: string) =>
    (thrown: unknown): undefined => {
      log.warn(`cannot ${what}: ${messageOf(thrown)}`);
    };
  const server =
    listen === undefined
      ? undefined
      : await serve(registry, listen).catch(warnOf(`serve metrics on ${listen}`));
  return {
    metrics: metricsIn(registry, buckets),
    async close(): Promise<void> {
      server?.close().closeAllConnections();
      if (textfile !== undefined)
        await writeAllOrNone(new Map([[textfile, await registry.metrics()]])).catch(
          warnOf(`write metrics to ${textfile}`),
        );
      if (pushgateway !== undefined)
        await push(registry, pushgateway, pipeline, shard).catch(
          warnOf(`push metrics to ${publicUrl(pushgateway)}`),
        );
    },
  };
}

/** For a server that has a route of its own for them. */
export function createRegistry(buckets?: readonly number[]): {
  readonly metrics: Metrics;
  readonly contentType: string;
  text(): Promise<string>;
} {
  const registry = new Registry();
  return {
    metrics: metricsIn(registry, buckets),
    contentType: registry.contentType,
    text: () => registry.metrics(),
  };
}

function metricsIn(registry: Registry, buckets: readonly number[] | undefined): Metrics {
  const configOf = <Label extends string>({ name, help, labels }: MetricSpec<Label>) => ({
    name,
    help,
    labelNames: labels,
    registers: [registry],
  });
  return {
    counter(spec) {
      const counter = new Counter(configOf(spec));
      return (labels, amount) => counter.inc(labels, amount);
    },
    gauge(spec) {
      const gauge = new Gauge(configOf(spec));
      return (labels, amount) => gauge.inc(labels, amount);
    },
    level(spec) {
      const gauge = new Gauge(configOf(spec));
      return (labels, value) => gauge.set(labels, value);
    },
    histogram(spec) {
      const histogram = new Histogram({ ...configOf(spec), ...(buckets && { buckets: [...buckets] }) });
      return (labels, amount) => histogram.observe(labels, amount);
    },
  };
}

async function serve(registry: Registry, address: string): Promise<Server> {
  const colon = address.lastIndexOf(':');
  const server = createServer(async (_request, response) => {
    response.setHeader('content-type', registry.contentType).end(await registry.metrics());
  });
  server.listen(
    Number(address.slice(colon + 1)),
    address.slice(0, colon).replace(/^\[|\]$/g, '') || undefined,
  );
  await once(server, 'listening');
  return server;
}

async function push(
  registry: Registry,
  url: string,
  pipeline: string,
  shard: number | undefined,
): Promise<void> {
  const gateway = new Pushgateway(url.replace(/\/+$/, ''), { timeout: PUSH_TIMEOUT_MS }, registry);
  // A push replaces its group, so each shard has one of its own.
  await gateway.push({ jobName: pipeline, groupings: shard === undefined ? {} : { shard: String(shard) } });
}
