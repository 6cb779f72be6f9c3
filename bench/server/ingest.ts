import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { ROOT } from '../../scripts/bundle.ts';
import { eventOf } from '../lineage-events.ts';
import { median } from '../measure.ts';
import { MACHINE, printTable } from '../report.ts';
import { type ServerProcess, startProcess } from './server-process.ts';

const WRITERS = 16;
const LEAST_RATIO = 0.5;
const WARM_UP_SHARE = 0.1;
const CLI = join(ROOT, 'dist/faucet.js');
const BARE = join(import.meta.dirname, 'bare-server.mjs');

export interface IngestSize {
  readonly events: number;
  readonly datasets: number;
  readonly rounds: number;
}

interface Contender {
  readonly name: string;
  readonly args: readonly string[];
  /** How many events it holds. */
  count(server: ServerProcess, folder: string): Promise<number>;
}

interface Sample {
  readonly perSecond: number;
  readonly cpuMicros: number;
  readonly peakMiB: number;
}

/** Each writer sends one event, waits for its answer, and sends the next. An HTTP client would be slower than the servers. */
async function send(url: string, requests: readonly Buffer[]): Promise<void> {
  let next = 0;
  const writer = (): Promise<void> =>
    new Promise((resolve, reject) => {
      const socket = connect({ host: '127.0.0.1', port: Number(new URL(url).port), noDelay: true });
      const sendNext = (): unknown =>
        next < requests.length ? socket.write(requests[next++]!) : socket.end(resolve);
      socket.on('error', reject).on('connect', sendNext);
      socket.on('data', (answer: Buffer) =>
        answer.toString('latin1', 0, 12) === 'HTTP/1.1 200'
          ? sendNext()
          : socket.destroy(new Error(`refused: ${answer}`)),
      );
    });
  await Promise.all(Array.from({ length: WRITERS }, writer));
}

function requestOf(event: object, key: string): Buffer {
  const body = JSON.stringify(event);
  const headers = `host: 127.0.0.1\r\nauthorization: Bearer ${key}\r\ncontent-type: application/json\r\ncontent-length: ${body.length}`;
  return Buffer.from(`POST /api/v1/lineage HTTP/1.1\r\n${headers}\r\n\r\n${body}`);
}

async function sample(
  { name, args, count }: Contender,
  requests: readonly Buffer[],
  parent: string,
): Promise<Sample> {
  const folder = mkdtempSync(join(parent, 'round-'));
  const server = await startProcess(args, folder);
  try {
    // A server runs for months, so the time in which V8 compiles it is left out.
    const timed = requests.slice(Math.floor(requests.length * WARM_UP_SHARE));
    await send(server.url, requests.slice(0, -timed.length));
    const [began, cpuBefore] = [performance.now(), server.cpuSeconds()];
    await send(server.url, timed);
    const perSecond = (1000 * timed.length) / (performance.now() - began);
    const cpuMicros = (1e6 * (server.cpuSeconds() - cpuBefore)) / timed.length;
    const held = await count(server, folder);
    if (held !== requests.length) throw new Error(`${name} holds ${held} of ${requests.length} events`);
    return { perSecond, cpuMicros, peakMiB: server.peakMiB() };
  } finally {
    await server.stop();
    rmSync(folder, { recursive: true });
  }
}

/** How fast the server takes events, with keys and its default limits, beside servers that do the least possible. */
export async function benchIngest({ events, datasets, rounds }: IngestSize, folder: string): Promise<void> {
  const keys = join(folder, 'keys.json');
  const addKey = (...args: string[]): string =>
    execFileSync(process.execPath, [CLI, 'lineage', 'key', 'add', ...args, '--keys', keys], { stdio: 'pipe' })
      .toString()
      .trim();
  const [writer, reader] = [addKey('writer', '--write', 'bench'), addKey('reader', '--read')];
  const requests = Array.from({ length: events }, (_, index) => requestOf(eventOf(index, datasets), writer));
  const bare = (name: string, syncs: string): Contender => ({
    name,
    args: [BARE, 'events.jsonl', syncs],
    count: async (_server, at) => readFileSync(join(at, 'events.jsonl'), 'latin1').split('\n').length - 1,
  });
  const faucet: Contender = {
    name: 'faucet, on SQLite',
    args: [CLI, 'lineage', 'serve', '--store', 'lineage.db', '--listen', '127.0.0.1:0', '--keys', keys],
    async count({ url }): Promise<number> {
      const headers = { authorization: `Bearer ${reader}` };
      const metrics = await (await fetch(`${url}/metrics`, { headers })).text();
      return Number(/outcome="stored"} (\d+)/.exec(metrics)?.[1]);
    },
  };
  const contenders = [
    faucet,
    bare('Bare, one sync for each event', 'each'),
    bare('Bare, syncing events in groups', 'groups'),
  ];
  const samples = contenders.map((): Sample[] => []);
  for (let round = 0; round < rounds; round++)
    for (const [at, contender] of contenders.entries())
      samples[at]!.push(await sample(contender, requests, folder));

  const figure = (at: number, key: keyof Sample): number => median(samples[at]!.map((each) => each[key]));
  const whole = (value: number): string => Math.round(value).toLocaleString('en-US');
  console.log(
    `${whole(events)} events over ${whole(datasets)} datasets from ${WRITERS} writers, medians of ${rounds}, Node ${process.versions.node}, ${MACHINE}`,
  );
  printTable(
    ['Server', 'Events a second', 'CPU for each', 'Peak memory', "faucet's share", 'Target'],
    contenders.map(({ name }, at) => {
      const ratio = figure(0, 'perSecond') / figure(at, 'perSecond');
      const judged =
        at === 0
          ? []
          : [`${ratio.toFixed(2)}x`, `${LEAST_RATIO}x ${ratio >= LEAST_RATIO ? 'met' : 'MISSED'}`];
      return [
        name,
        whole(figure(at, 'perSecond')),
        `${whole(figure(at, 'cpuMicros'))} µs`,
        `${whole(figure(at, 'peakMiB'))} MiB`,
        ...judged,
      ];
    }),
  );
}
