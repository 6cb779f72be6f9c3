import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { afterAll, inject, onTestFinished, vi } from 'vitest';

const PEER = fileURLToPath(new URL('pyiceberg-peer.py', import.meta.url));
const services = inject('services') ?? {};

/** What a user would set to reach the catalog, and to find DuckDB's extensions with no network. */
export const ICEBERG_ENV = Object.fromEntries(
  Object.entries(services).filter(([name]) => /^(ICEBERG_URL|FAUCET_DUCKDB_)/.test(name)),
);

/** Call it in a `describe`. It gives what names a new table, which faucet and one pyiceberg process both reach. */
export function useIceberg() {
  let peer;
  afterAll(() => void peer?.child.kill());

  async function ask(request) {
    if (peer === undefined) {
      const child = spawn(services.ICEBERG_PYTHON, [PEER], { stdio: ['pipe', 'pipe', 'inherit'] });
      peer = { child, lines: createInterface(child.stdout)[Symbol.asyncIterator]() };
    }
    peer.child.stdin.write(`${JSON.stringify(request)}\n`);
    const { shown, error } = JSON.parse((await peer.lines.next()).value);
    if (error !== undefined) throw new Error(error);
    return shown;
  }

  return ({
    uri = services.ICEBERG_URL,
    namespace = [`n${randomUUID().slice(0, 8)}`],
    table = 't',
    properties = {},
  } = {}) => {
    for (const [name, value] of Object.entries(ICEBERG_ENV)) vi.stubEnv(name, value);
    onTestFinished(() => void vi.unstubAllEnvs());
    const name = [...namespace, table];
    /** Gives the values that the script showed. pyiceberg-peer.py has what it may use. */
    const python = (script, given) => ask({ catalog: { uri, ...properties }, name, script, given });
    return {
      uri,
      name: name.join('.'),
      python,
      config: (more = {}) => ({ catalog: { uri, properties }, namespace, table, ...more }),
      seed: ({ kinds, rows }) => python('seed(*given)', [kinds, rows]),
      /** By id, if they have one. */
      rows: async () => (await python('show(rows())'))[0].sort((a, b) => a.id - b.id),
    };
  };
}
