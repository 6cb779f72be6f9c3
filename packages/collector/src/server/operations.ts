import { Readable } from 'node:stream';
import { abortable, type Metrics } from '@faucet/core';
import type { Transport } from '@faucet/lineage';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { Refusal } from '../access/access.ts';
import type { ServerContext } from '../context.ts';
import { deadLetterLines, eventLines } from '../store/export.ts';
import { cursorOf } from '../tasks/forward.ts';

const HEALTH_TIMEOUT_MS = 3000;
const READ_ALL = { config: { access: 'read-all' } } as const;

export interface MetricsRegistry {
  readonly metrics: Metrics;
  readonly contentType: string;
  text(): Promise<string>;
}

/** A fault breaks the connection, so that no client takes a part for the whole. */
function sendLines(reply: FastifyReply, lines: AsyncIterable<string>): FastifyReply {
  async function* whileAllowed(): AsyncGenerator<string> {
    for await (const text of lines) {
      if (!reply.request.access.isCurrent()) throw new Refusal(401, 'the key was revoked');
      yield text;
    }
  }
  return reply
    .type('application/x-ndjson')
    .header('cache-control', 'no-store')
    .send(Readable.from(whileAllowed(), { objectMode: false }));
}

/** The routes for whoever runs the server: its health, its metrics, and its log. */
export function addOperationRoutes(
  app: FastifyInstance,
  { store, metrics }: ServerContext,
  registry: MetricsRegistry,
  forwards: readonly Transport[],
): void {
  // Checks share one query, as anyone may ask, and must not hold up the readers.
  let asking: Promise<number> | undefined;
  function headInTime(): Promise<number | undefined> {
    asking ??= store.head().finally(() => {
      asking = undefined;
    });
    return abortable(asking, AbortSignal.timeout(HEALTH_TIMEOUT_MS)).catch(() => undefined);
  }

  app.get('/healthz', { config: { access: 'public' } }, async () => {
    if ((await headInTime()) === undefined) throw new Refusal(503, 'the store does not answer');
    return { status: 'ok' };
  });

  const setUp = metrics.level({
    name: 'faucet_collector_store_up',
    help: '1 if the store answers.',
    labels: [],
  });
  const setBacklog = metrics.level({
    name: 'faucet_collector_forward_backlog',
    help: 'About how many events are yet to be forwarded.',
    labels: ['to'],
  });
  app.get('/metrics', READ_ALL, async (_request, reply) => {
    const head = await headInTime();
    setUp({}, Number(head !== undefined));
    if (head !== undefined)
      for (const each of forwards)
        setBacklog({ to: each.label }, Math.max(0, head - (await cursorOf(store, each)).position));
    return reply.type(registry.contentType).send(await registry.text());
  });

  app.get<{ Querystring: { after?: string } }>('/api/v1/events', READ_ALL, async ({ query }, reply) => {
    const { after = '0' } = query;
    if (!/^\d{1,15}$/.test(after)) throw new Refusal(400, '"after" must be a whole number');
    const head = await store.head();
    return sendLines(reply.header('faucet-position', head), eventLines(store, Number(after), head));
  });
  app.get('/api/v1/dead-letters', READ_ALL, (_request, reply) => sendLines(reply, deadLetterLines(store)));
}
