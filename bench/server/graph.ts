import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ROOT } from '../../scripts/bundle.ts';
import { eventTexts, tableId, tableName } from '../lineage-events.ts';
import { median } from '../measure.ts';
import { MACHINE, printTable, verdict } from '../report.ts';
import { type ServerProcess, startProcess } from './server-process.ts';

const RESTART_SECONDS = 5;
const TRACE_MS = 100;
const MEMORY_MIB = 500;
const EVENTS_PER_POST = 200;
const TRACES = 15;
const REFRESHES = 5;
const SERVE = [
  join(ROOT, 'dist/faucet.js'),
  'lineage',
  'serve',
  '--store',
  'graph.db',
  '--listen',
  '127.0.0.1:0',
  '--rate-limit',
  '1000000',
  // The events have fixed dates.
  '--keep-runs-days',
  '100000',
];

export interface GraphSize {
  readonly events: number;
  readonly datasets: number;
}

async function post({ url }: ServerProcess, path: string, body: string): Promise<string> {
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(url + path, { method: 'POST', headers, body });
  if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
  return response.text();
}

function view(server: ServerProcess, selection?: object): Promise<string> {
  const request = { selection, depth: 2, more: [], rows: [], lengths: [] };
  return post(server, '/api/v1/page/view', JSON.stringify({ request }));
}

function ask(server: ServerProcess, question: object): Promise<string> {
  return post(server, '/api/v1/graph/answers', JSON.stringify({ now: Date.now(), ...question }));
}

const traceOf = (direction: string, table: number): object => ({
  kind: 'trace',
  direction,
  name: tableName(table),
  column: 'email',
});

/** How the server restarts and answers with a large log, and in how much memory. */
export async function benchGraph({ events, datasets }: GraphSize, folder: string): Promise<void> {
  const whole = (value: number): string => Math.round(value).toLocaleString('en-US');
  const rows: string[][] = [];
  let server = await startProcess(SERVE, folder);
  let sent = 0;
  const textOf = eventTexts(datasets);
  const send = (count: number): Promise<string> =>
    post(server, '/api/v1/lineage/batch', `[${Array.from({ length: count }, () => textOf(sent++))}]`);
  const sendRun = (): Promise<string> => send(2);
  const noteMemory = (when: string): void => {
    const peak = server.peakMiB();
    rows.push([`Peak memory ${when}`, `${whole(peak)} MiB`, '', verdict(peak, MEMORY_MIB, ' MiB')]);
  };

  async function restart(how: string, signal: NodeJS.Signals): Promise<void> {
    const question = { kind: 'trace', direction: 'upstream', name: tableName(datasets - 1), maxAgeSecs: 1 };
    const expected = await ask(server, question);
    await server.stop(signal);
    const began = performance.now();
    server = await startProcess(SERVE, folder);
    if ((await ask(server, question)) !== expected) throw new Error('the answer changed with the restart');
    const seconds = (performance.now() - began) / 1000;
    rows.push([
      `Restart ${how}, to the first answer`,
      `${seconds.toFixed(2)} s`,
      `${server.cpuSeconds().toFixed(2)} s`,
      verdict(seconds, RESTART_SECONDS, ' s'),
    ]);
  }

  async function timeTrace(question: object, when: string, before?: () => Promise<unknown>): Promise<void> {
    const times: number[] = [];
    const cpuBefore = server.cpuSeconds();
    let text = '';
    for (let nth = 0; nth < TRACES; nth++) {
      await before?.();
      const began = performance.now();
      text = await ask(server, question);
      times.push(performance.now() - began);
    }
    const cpu = (1000 * (server.cpuSeconds() - cpuBefore)) / TRACES;
    const name = `Trace to ${whole(JSON.parse(text).answer.places.length)} columns${when}`;
    rows.push([
      name,
      `${whole(median(times))} ms`,
      `${whole(cpu)} ms`,
      verdict(median(times), TRACE_MS, ' ms'),
    ]);
  }

  async function timePage(name: string, times: number, load: () => Promise<unknown>): Promise<void> {
    const [began, cpuBefore] = [performance.now(), server.cpuSeconds()];
    for (let nth = 0; nth < times; nth++) await load();
    const [wall, cpu] = [performance.now() - began, 1000 * (server.cpuSeconds() - cpuBefore)];
    rows.push([name, `${whole(wall / times)} ms`, `${whole(cpu / times)} ms`, '']);
  }

  try {
    const writer = async (): Promise<void> => {
      while (sent < events) await send(Math.min(EVENTS_PER_POST, events - sent));
    };
    const began = performance.now();
    await Promise.all([writer(), writer(), writer()]);
    await ask(server, traceOf('upstream', datasets - 1));
    rows.push([
      'Taking the events',
      `${whole((performance.now() - began) / 1000)} s`,
      `${whole(server.cpuSeconds())} s`,
      '',
    ]);
    // The snapshot is made at the first lull.
    await sleep(Math.min(10_000, events / 20));
    noteMemory('while it took them');
    await restart('after a kill', 'SIGKILL');
    const traces = [
      traceOf('upstream', datasets - 1),
      traceOf('downstream', datasets >> 5),
      traceOf('downstream', 0),
    ];
    for (const question of traces) await timeTrace(question, '');
    for (const question of traces) await timeTrace(question, ', after a new run each time', sendRun);
    noteMemory('since the restart');
    const dataset = tableId(datasets >> 5);
    await timePage("The page's first view", 1, () => view(server));
    for (const [what, selection] of Object.entries({
      overview: undefined,
      dataset: { dataset },
      column: { dataset, column: 'email' },
    }))
      await timePage(`A new run, and the page's ${what}`, REFRESHES, () =>
        sendRun().then(() => view(server, selection)),
      );
    noteMemory('with the page open');
    await restart('after a stop', 'SIGTERM');
  } finally {
    await server.stop();
  }
  console.log(
    `\nA log of ${whole(events)} events over ${whole(datasets)} datasets, on SQLite, Node ${process.versions.node}, ${MACHINE}`,
  );
  printTable(['What', 'faucet', "Server's CPU", 'Target'], rows);
}
