import type { AddressInfo } from 'node:net';
import { FaucetError, messageOf, systemCodeOf } from '@faucet/core';
import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import { Refusal } from '../access/access.ts';
import type { ServerContext } from '../context.ts';

/** For a request to arrive whole. */
const REQUEST_TIMEOUT_MS = 60_000;
const STOP_GRACE_MS = 5000;
const REPEAT_FAULT_MS = 60_000;

export interface Address {
  readonly host: string;
  readonly port: number;
}

const shown = ({ host, port }: Address): string => `${host.includes(':') ? `[${host}]` : host}:${port}`;

/** Every refusal is `{ "error": ... }`. What went wrong inside is only logged, since it may name the store. */
export function createApp({ log, metrics }: ServerContext): FastifyInstance {
  const app = Fastify({
    requestTimeout: REQUEST_TIMEOUT_MS,
    routerOptions: { ignoreTrailingSlash: true, ignoreDuplicateSlashes: true },
  });
  const countRefusal = metrics.counter({
    name: 'faucet_collector_refused_requests_total',
    help: 'Requests that were refused or failed, by status.',
    labels: ['status'],
  });
  let logged = { message: '', at: 0 };
  function refusalOf(error: FastifyError): Refusal {
    if (error instanceof Refusal) return error;
    if ((error.statusCode ?? 500) < 500) return new Refusal(error.statusCode!, error.message);
    if (error.message !== logged.message || Date.now() - logged.at > REPEAT_FAULT_MS) {
      logged = { message: error.message, at: Date.now() };
      log.error(`a request failed: ${error.message}`);
      log.debug(error.stack ?? '');
    }
    return new Refusal(
      error instanceof FaucetError ? 503 : 500,
      "the request failed; the server's log says why",
    );
  }
  app.setErrorHandler((error: FastifyError, _request, reply) => {
    const { statusCode, message } = refusalOf(error);
    countRefusal({ status: String(statusCode) }, 1);
    if (statusCode === 401) reply.header('www-authenticate', 'Bearer');
    if (statusCode === 503) reply.header('retry-after', 1);
    return reply.code(statusCode).type('application/json').send({ error: message });
  });
  app.setNotFoundHandler(() => {
    throw new Refusal(404, 'there is no such route; events go to POST /api/v1/lineage');
  });
  return app;
}

/** Gives the server's URL. */
export async function listen(app: FastifyInstance, address: Address): Promise<string> {
  await app.ready();
  try {
    await app.listen({ ...address });
  } catch (cause) {
    const why = systemCodeOf(cause) === 'EADDRINUSE' ? 'another program listens there' : messageOf(cause);
    throw new FaucetError('CONNECTION_FAILED', `cannot listen on ${shown(address)}: ${why}`, {
      hint: 'Choose another address with --listen.',
      cause,
    });
  }
  return `http://${shown({ ...address, port: (app.server.address() as AddressInfo).port })}`;
}

/** Takes no more requests, and lets those under way end. */
export async function drain(app: FastifyInstance): Promise<void> {
  // Node closes only the connections that are idle as it begins to stop.
  const sweep = setInterval(() => app.server.closeIdleConnections(), 20);
  const deadline = setTimeout(() => app.server.closeAllConnections(), STOP_GRACE_MS);
  await app.close();
  clearInterval(sweep);
  clearTimeout(deadline);
}
