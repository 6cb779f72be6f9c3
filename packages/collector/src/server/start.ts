import type { AddressInfo } from 'node:net';
import { type Logger, NO_METRICS } from '@faucet/core';
import Fastify, { type FastifyError } from 'fastify';
import { type GuardedRoute, guardRoutes } from '../access/guard.ts';
import { Keyring } from '../access/keyring.ts';
import type { ServerContext } from '../context.ts';
import { addIngestRoutes } from '../ingest/routes.ts';
import { openStore } from '../store/open.ts';
import { addReaders } from './parts.ts';

export interface ServerSettings {
  readonly store: string;
  readonly listen: { readonly host: string; readonly port: number };
  readonly keys?: string;
}

export interface Server {
  readonly url: string;
  readonly routes: readonly GuardedRoute[];
  readonly context: ServerContext;
  stop(): Promise<void>;
}

export async function startServer(settings: ServerSettings, log: Logger): Promise<Server> {
  const keys = settings.keys === undefined ? undefined : new Keyring(settings.keys, log);
  const store = await openStore(settings.store);
  const stopping = new AbortController();
  const lastWork: (() => Promise<unknown>)[] = [];
  const context: ServerContext = {
    store,
    log,
    metrics: NO_METRICS,
    hasKeys: keys !== undefined,
    signal: stopping.signal,
    onStop: (work) => void lastWork.push(work),
  };
  const app = Fastify({ forceCloseConnections: true });
  const routes = guardRoutes(app, keys);
  app.setErrorHandler((error: FastifyError, _request, reply) =>
    reply.code(error.statusCode ?? 500).send({ error: error.message }),
  );
  app.get('/healthz', { config: { access: 'public' } }, async () => ({ status: 'ok' }));
  app.register(async (scope) => addIngestRoutes(scope, context));
  await addReaders(app, context);
  await app.listen(settings.listen);
  return {
    url: `http://${settings.listen.host}:${(app.server.address() as AddressInfo).port}`,
    routes,
    context,
    async stop(): Promise<void> {
      stopping.abort();
      await app.close();
      for (const work of lastWork) await work();
      await store.close();
    },
  };
}
