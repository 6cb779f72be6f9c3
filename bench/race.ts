import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { ROOT } from '../scripts/bundle.ts';
import { freePort } from '../scripts/services/free-port.ts';
import { COURSES, type Course, faucetOn, rightDigest, runner, STORE_COURSES } from './courses.ts';
import { duckdbProgram } from './duckdb.ts';
import { type Contender, type Measurement, measure, secondsWithin } from './measure.ts';
import { seedOrders } from './orders.ts';
import { dlt } from './peers/dlt.ts';
import { faucetStream } from './peers/faucet-stream.ts';
import { ingestr } from './peers/ingestr.ts';
import type { Peer, PeerCommand } from './peers/peer.ts';
import { sling } from './peers/sling.ts';
import { isStore, STORES, stopStores } from './peers/stores.ts';
import { memoryVerdict, printSetting, printTable, timeOf, verdict } from './report.ts';
import { Workbench } from './workbench.ts';

const MEMORY_GROWTH_TARGET = 1.2;
const START_UP_TARGET = 5;
const START_UP_ROUNDS = 31;

const { values: flags } = parseArgs({
  options: {
    rows: { type: 'string', default: '5000000' },
    rounds: { type: 'string', default: '5' },
    only: { type: 'string', default: '' },
    peers: { type: 'string', default: '' },
    /** A peer is stopped once it has taken this many times as long as faucet. */
    patience: { type: 'string', default: '5' },
  },
});

const peers = [faucetStream, sling, dlt, ingestr].filter(({ name }) =>
  new RegExp(flags.peers, 'i').test(name),
);
const commands = new Map<Peer, PeerCommand | undefined>();
for (const peer of peers)
  commands.set(peer, await peer.install().catch((thrown: Error) => void console.error(thrown.message)));
duckdbProgram();
// Some peers look for updates even with telemetry off. This proxy refuses at once, so nothing installs from here on.
const refusing = `http://127.0.0.1:${await freePort()}`;
Object.assign(process.env, { HTTPS_PROXY: refusing, HTTP_PROXY: refusing, http_proxy: refusing });

const [bench, tenth] = [
  await Workbench.open(Number(flags.rows)),
  await Workbench.open(Number(flags.rows) / 10),
];
try {
  printSetting(bench, flags.rounds);
  const courses = [...COURSES, ...STORE_COURSES].filter(({ name }) => new RegExp(flags.only, 'i').test(name));
  const stores = new Set(courses.flatMap(({ from, to }) => [from, to]).filter(isStore));
  for (const each of [bench, tenth]) {
    seedOrders(each);
    for (const name of stores) await STORES[name].seed(each);
  }
  const lines = courses.map(race);
  printTable(
    ['Move', 'faucet', 'Yardstick', 'Its time', 'Ratio', 'Target'],
    [...lines.map((each) => each.speed), startUp()],
  );
  printTable(
    ['Move', ...peers.map(({ name, version }) => `${name} ${version}`)],
    lines.map((each) => each.peers),
  );
  printTable(
    ['Peak memory', 'A tenth of the rows', 'All rows', 'Target', 'Growth', 'Target'],
    lines.map((each) => each.memory),
  );
} finally {
  await Promise.all([bench.close(), tenth.close(), stopStores()]);
}

function race(course: Course): Record<'speed' | 'peers' | 'memory', string[]> {
  const right = rightDigest(bench, course);
  const yardstick = course.yardstick?.(bench, course);
  const contenders = [faucetOn(bench, course), ...(yardstick ? [yardstick] : [])];
  const [ours, theirs] = checked(contenders, bench, Number(flags.rounds), right) as [
    Measurement,
    Measurement?,
  ];
  const [smaller] = checked([faucetOn(tenth, course)], tenth, 2, rightDigest(tenth, course)) as [Measurement];
  const growth = ours.peakMiB / smaller.peakMiB;
  const lines = {
    speed: [course.name, timeOf(ours), ...(theirs ? against(ours, yardstick!, theirs, course.target) : [])],
    peers: [course.name, ...peers.map((peer) => peerResult(peer, course, ours.medianSeconds, right))],
    memory: [
      course.name,
      ...[smaller, ours].map(({ peakMiB }) => `${peakMiB.toFixed(0)} MiB`),
      memoryVerdict(ours, contenders[0]!),
      `${growth.toFixed(2)}x`,
      verdict(growth, MEMORY_GROWTH_TARGET),
    ],
  };
  console.error(Object.values(lines).flat().join(' | '));
  return lines;
}

function checked(contenders: Contender[], on: Workbench, rounds: number, right: string): Measurement[] {
  return Array.from(measure(contenders, on.folder, rounds), ([{ name }, measurement]) => {
    if (measurement.digest !== right) throw new Error(`${name} wrote the wrong rows`);
    return measurement;
  });
}

function against(ours: Measurement, { name }: Contender, theirs: Measurement, target?: number): string[] {
  const ratio = ours.medianSeconds / theirs.medianSeconds;
  return [name, timeOf(theirs), `${ratio.toFixed(2)}x`, verdict(ratio, target)];
}

/** One run. A peer that has to be stopped is checked on a tenth of the rows instead. */
function peerResult(peer: Peer, course: Course, ourSeconds: number, right: string): string {
  const commandOf = commands.get(peer);
  if (commandOf === undefined) return 'would not install';
  if ([course.from, course.to].some((name) => isStore(name) && !peer.stores?.includes(name)))
    return 'not set up';
  const command = commandOf(course, bench);
  if (command === undefined) return 'cannot';
  try {
    const whole = runner(bench, course, peer.name, command);
    const seconds = secondsWithin(whole, bench.folder, Number(flags.patience) * ourSeconds);
    if (seconds !== undefined)
      return whole.digest() === right
        ? `${seconds.toFixed(1)} s, ${(seconds / ourSeconds).toFixed(1)}x`
        : 'wrong rows';
    const part = runner(tenth, course, peer.name, commandOf(course, tenth)!);
    const partSeconds = secondsWithin(part, tenth.folder, Infinity)!;
    if (part.digest() !== rightDigest(tenth, course)) return 'wrong rows';
    return `over ${flags.patience}x (${partSeconds.toFixed(1)} s for a tenth)`;
  } catch (thrown) {
    console.error((thrown as Error).message.slice(-1000));
    return 'failed';
  }
}

function startUp(): string[] {
  const node = (name: string, ...args: string[]): Contender => ({
    name,
    command: [process.execPath, ...args],
    reset: () => {},
    digest: () => '',
  });
  const quickstart = join(ROOT, 'examples/quickstart/faucet.yaml');
  const validate = node('faucet validate', join(ROOT, 'dist/faucet.js'), 'validate', quickstart);
  const bare = node('node -e 0', '-e', '0');
  const [ours, theirs] = measure([validate, bare], bench.folder, START_UP_ROUNDS).values();
  return [validate.name, timeOf(ours!), ...against(ours!, bare, theirs!, START_UP_TARGET)];
}
