import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { onTestFinished } from 'vitest';
import { eventKind, Refusal } from './marquez/acceptance.ts';
import { answerGet } from './marquez/routes.ts';
import { Store } from './marquez/store.ts';

/**
 * A Marquez for one test: the real one at FAUCET_TEST_MARQUEZ_URL, else a strict in-memory fake of the
 * HTTP API of Marquez 0.51, written from its published source and corrected where a running server differed.
 * A real server keeps what earlier tests sent, so give jobs and datasets names of your own.
 *
 * `get(path)` takes a URL-encoded path under /api/v1, gives the parsed body, and throws unless it is a 200.
 */
export async function startMarquez() {
  const url = process.env.FAUCET_TEST_MARQUEZ_URL?.replace(/\/+$/, '') || (await startFake());
  return {
    url,
    async get(path) {
      const response = await fetch(`${url}/api/v1/${path.replace(/^\/?(api\/v1\/)?/, '')}`);
      const text = await response.text();
      if (response.status !== 200) throw new Error(`GET ${path} gave ${response.status}: ${text}`);
      return JSON.parse(text);
    },
  };
}

async function startFake() {
  const store = new Store();
  const server = createServer(async (request, response) => {
    const { status, body } = await answer(store, request).catch((error) => {
      const code = error instanceof Refusal ? error.status : 500;
      return { status: code, body: error.body ?? { code, message: error.message } };
    });
    if (body?.page) return response.writeHead(status, { 'content-type': 'text/html' }).end(body.page);
    response.writeHead(status, body && { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(async () => {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
  });
  return `http://127.0.0.1:${server.address().port}`;
}

async function answer(store, request) {
  const url = new URL(request.url, 'http://127.0.0.1');
  const sent = await buffer(request);
  if (['GET', 'HEAD'].includes(request.method)) return { status: 200, body: answerGet(store, url) };
  if (url.pathname !== '/api/v1/lineage') throw new Refusal(404, 'HTTP 404 Not Found');
  if (request.method !== 'POST') throw new Refusal(405, 'HTTP 405 Method Not Allowed');
  if (!request.headers['content-type']?.startsWith('application/json'))
    throw new Refusal(415, 'HTTP 415 Unsupported Media Type');
  const event = parse(sent, request.headers['content-encoding']);
  store.record(eventKind(event), event);
  return { status: 201 };
}

function parse(bytes, encoding) {
  try {
    return JSON.parse(encoding === 'gzip' ? gunzipSync(bytes) : bytes);
  } catch {
    throw new Refusal(500, 'There was an error processing your request.');
  }
}
