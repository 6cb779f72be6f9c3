import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { ROOT } from '../scripts/bundle.ts';
import { tableName, writeEvents } from './lineage-events.ts';
import { type Contender, measure } from './measure.ts';
import { MACHINE, printRow, printTable, verdict } from './report.ts';

const TRACE_RATIO = 2;
const STATUS_RATIO = 2.5;
/** The larger file has this many times the events, over the same graph. */
const GROWTH = 2;

const PARSE_ONLY = `
let rest = '';
let count = 0;
for await (const chunk of (await import('node:fs')).createReadStream('events.jsonl', 'utf8')) {
  const lines = (rest + chunk).split('\\n');
  rest = lines.pop();
  for (const line of lines) if (JSON.parse(line).eventTime) count++;
}
console.log(count);`;

const { values: flags } = parseArgs({
  options: {
    events: { type: 'string', default: '200000' },
    datasets: { type: 'string', default: '10000' },
    rounds: { type: 'string', default: '3' },
    /** Another build's faucet.js, whose trace takes its turn too. */
    against: { type: 'string' },
  },
});
const datasets = Number(flags.datasets);
const folder = mkdtempSync(join(tmpdir(), 'faucet-bench-'));

/** It fails unless its output has `expected`. */
function contender(name: string, args: readonly string[], expected: string): Contender {
  return {
    name,
    command: ['sh', '-c', 'exec "$@" >answer', 'sh', process.execPath, ...args],
    reset: () => rmSync(join(folder, 'answer'), { force: true }),
    digest(): string {
      if (readFileSync(join(folder, 'answer'), 'utf8').includes(expected)) return expected;
      throw new Error(`${name} did not print ${expected}`);
    },
  };
}

function tableRows(events: number): string[][] {
  writeEvents(join(folder, 'events.jsonl'), events, datasets);
  const ask = (
    name: string,
    args: readonly string[],
    expected: string,
    cli = join(ROOT, 'dist/faucet.js'),
  ): Contender => contender(name, [cli, ...args, '--from', 'events.jsonl'], expected);
  const written = (datasets - 1).toLocaleString('en-US');
  const trace = ['lineage', 'downstream', tableName(0), '--column', 'email'];
  const targets = new Map([
    [ask('trace', trace, `${written} columns`), TRACE_RATIO],
    [ask('status', ['status'], `0 failed, ${written} ok`), STATUS_RATIO],
  ]);
  if (flags.against !== undefined)
    targets.set(
      ask('trace, by the other build', trace, `${written} columns`, resolve(flags.against)),
      TRACE_RATIO,
    );
  const parsing = contender('parsing', ['--input-type=module', '-e', PARSE_ONLY], String(events));
  const measured = measure([...targets.keys(), parsing], folder, Number(flags.rounds));
  const theirs = measured.get(parsing)!;
  return Array.from(targets, ([faucet, target]) => {
    const ours = measured.get(faucet)!;
    const ratio = ours.medianSeconds / theirs.medianSeconds;
    return [
      faucet.name,
      events.toLocaleString('en-US'),
      `${(statSync(join(folder, 'events.jsonl')).size / 2 ** 20).toFixed(0)} MiB`,
      `${ours.medianSeconds.toFixed(2)} s`,
      `${theirs.medianSeconds.toFixed(2)} s`,
      `${ratio.toFixed(2)}x`,
      verdict(ratio, target),
      `${ours.peakMiB.toFixed(0)} MiB`,
    ];
  });
}

try {
  console.log(
    `A column traced through ${datasets.toLocaleString('en-US')} datasets, and their status, medians of ${flags.rounds}, Node ${process.versions.node}, ${MACHINE}`,
  );
  printTable(['Question', 'Events', 'File', 'faucet', 'Only parsing', 'Ratio', 'Target', 'Peak memory']);
  for (const events of [Number(flags.events), Number(flags.events) * GROWTH])
    for (const row of tableRows(events)) printRow(row);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
