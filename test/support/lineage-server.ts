import { randomUUID } from 'node:crypto';
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { hashOf, keyFileText, newToken } from '../../packages/collector/src/access/key-file.ts';
import { startServer } from '../../packages/collector/src/server/start.ts';
import { createRegistry } from '../../packages/runtime/src/metrics/prometheus.ts';
import { scratchFolder } from './scratch.ts';

const SETTINGS = {
  listen: { host: '127.0.0.1', port: 0 },
  maxBodyMib: 16,
  rateLimit: 20_000,
  keepRunsDays: 400,
  keepDeadLettersDays: 30,
  forward: [],
};

/** A valid RunEvent, with `changes` over it. */
export const runEvent = (changes = {}) => ({
  eventType: 'COMPLETE',
  eventTime: new Date().toISOString(),
  producer: 'https://example.com/producer',
  schemaURL: 'https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent',
  run: { runId: randomUUID() },
  job: { namespace: 'etl', name: 'orders' },
  inputs: [{ namespace: 'postgres://db:5432', name: 'shop.public.orders' }],
  outputs: [{ namespace: 's3://lake', name: 'orders' }],
  ...changes,
});

/** Writes a key file from `{ name: { write: [namespaces] } | { read: [namespaces] } }`. */
export function keyFile(path, wanted) {
  const tokens = Object.fromEntries(Object.keys(wanted).map((name) => [name, newToken()]));
  let keys = Object.entries(wanted).map(([name, { write, read }]) => ({
    name,
    sha256: hashOf(tokens[name]),
    role: write ? 'write' : 'read',
    namespaces: write ?? read,
    created: new Date().toISOString(),
  }));
  function save() {
    writeFileSync(`${path}.new`, keyFileText(keys));
    renameSync(`${path}.new`, path);
  }
  save();
  return {
    path,
    tokens,
    revoke(name) {
      keys = keys.filter((key) => key.name !== name);
      save();
    },
  };
}

function clientOf(url) {
  const request = (path, { key, headers, ...init } = {}) =>
    fetch(url + path, { ...init, headers: { ...(key && { authorization: `Bearer ${key}` }), ...headers } });
  return {
    url,
    request,
    /** Posts an event, a list of them, or a body as it is. */
    post: (body, { path = '/api/v1/lineage', headers, ...init } = {}) =>
      request(path, {
        method: 'POST',
        body: typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body),
        headers: { 'content-type': 'application/json', ...headers },
        ...init,
      }),
  };
}

/** A server in this process, on a free port, stopped when the test ends. `keys` is as for `keyFile`. */
export async function lineageServer({ keys: wanted, ...settings } = {}) {
  const folder = scratchFolder();
  const keys = wanted && keyFile(join(folder, 'keys.json'), wanted);
  const logged = [];
  const note = (message) => void logged.push(message);
  const location = settings.store ?? join(folder, 'lineage.db');
  const server = await startServer(
    { ...SETTINGS, registry: createRegistry(), keys: keys?.path, ...settings, store: location },
    { debug() {}, info: note, warn: note, error: note },
  );
  let stopped;
  const stop = () => (stopped ??= server.stop());
  onTestFinished(stop);
  return { ...server, ...clientOf(server.url), store: server.context.store, location, keys, logged, stop };
}

/** `faucet lineage serve` in a `project()` of cli.ts, on a free port. It is killed when the test ends. */
export async function servedLineage(project, args = ['--store', 'lineage.db'], options = {}) {
  const started = project.start(['lineage', 'serve', '--listen', '127.0.0.1:0', ...args], options);
  const url = await vi.waitUntil(
    () => {
      if (started.child.exitCode !== null) throw new Error(`the server ended:\n${started.output.stderr}`);
      return /listening on (http:\S+)/.exec(started.output.stderr)?.[1];
    },
    { timeout: 50_000, interval: 20 },
  );
  return { ...started, ...clientOf(url) };
}
