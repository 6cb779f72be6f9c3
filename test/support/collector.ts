import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { onTestFinished } from 'vitest';
import { expectValidEvent } from './events.ts';

/**
 * A loopback OpenLineage collector for injecting faults. When the test ends it closes, and validates
 * every event that it was sent.
 *
 * `fault` can be changed at any time. It is one of these, or a function from the request
 * `{method, path, headers, event}` to one:
 * - undefined: accept the event with 201
 * - 'hang': never answer
 * - 'reset': drop the connection
 * - `{status = 201, headers, body, delayMs}`
 *
 * `stop()` makes it refuse connections, and `start()` brings it back on the same port.
 */
export async function startCollector(fault) {
  const unreadable = [];
  const server = createServer((request, response) => {
    answer(request, response).catch((error) => {
      if (request.complete) unreadable.push(error);
      response.destroy();
    });
  });
  let port = 0;

  const collector = {
    fault,
    url: '',
    /** Every request, whatever the answer. */
    requests: [],
    /** The events that were accepted, in order. */
    events: [],
    async start() {
      await once(server.listen(port, '127.0.0.1'), 'listening');
      port = server.address().port;
      collector.url = `http://127.0.0.1:${port}`;
    },
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };

  async function answer(request, response) {
    const { method, url: path, headers } = request;
    const sent = await buffer(request);
    const json = headers['content-encoding'] === 'gzip' && method === 'POST' ? gunzipSync(sent) : sent;
    const seen = { method, path, headers, event: method === 'POST' ? JSON.parse(json) : undefined };
    collector.requests.push(seen);

    const reply = (typeof collector.fault === 'function' ? collector.fault(seen) : collector.fault) ?? {};
    if (reply === 'hang') return;
    if (reply === 'reset') return request.socket.destroy();
    const { status = 201, delayMs = 0 } = reply;
    if (delayMs > 0) await sleep(delayMs);
    if (status < 300 && seen.event !== undefined) collector.events.push(seen.event);
    response.writeHead(status, reply.headers).end(reply.body);
  }

  await collector.start();
  onTestFinished(async () => {
    await collector.stop();
    if (unreadable.length > 0) throw unreadable[0];
    // What is fitted to DataHub has another's producer in its parent facet.
    for (const { event, path } of collector.requests)
      if (event !== undefined && !path.startsWith('/openapi/openlineage/')) expectValidEvent(event);
  });
  return collector;
}
