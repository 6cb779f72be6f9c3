import { readFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { toFile, use } from './contenders.ts';
import { type Contender, type Measurement, measure } from './measure.ts';
import { printTable, timeOf, verdict } from './report.ts';
import { type Row, SHAPES, type Shape, seedShape } from './shaped-data.ts';
import { Workbench } from './workbench.ts';

/** The most that twice the data may cost. Start-up is paid once, so linear growth shows as a little under 2. */
const LINEAR = 2.2;

interface Steps {
  readonly transforms: readonly object[];
  resultOf(row: Row): object;
}

function flattened(row: object, prefix = ''): [string, string][] {
  return Object.entries(row).flatMap(([name, value]): [string, string][] =>
    typeof value === 'string' ? [[prefix + name, value]] : flattened(value, `${prefix}${name}__`),
  );
}

const FLATTEN: Steps = {
  transforms: [use('flatten', {})],
  resultOf: (row) => Object.fromEntries(flattened(row)),
};

const RENAME_AND_SET: Steps = {
  transforms: [
    use('rename_field', { fields: { k0000: 'first' } }),
    use('set', { values: { origin: 'shop' } }),
  ],
  resultOf: ({ k0000: first, ...others }) => ({ ...(first && { first }), ...others, origin: 'shop' }),
};

interface Move {
  readonly name: string;
  readonly kinds: readonly Shape['kind'][];
  readonly from: 'csv' | 'jsonl' | 'postgres';
  readonly to: 'jsonl' | 'postgres';
  readonly steps?: Steps;
}

const MOVES: readonly Move[] = [
  { name: 'CSV -> JSONL', kinds: ['flat'], from: 'csv', to: 'jsonl' },
  { name: 'JSONL -> JSONL', kinds: ['flat', 'keyed'], from: 'jsonl', to: 'jsonl' },
  { name: 'JSONL -> flatten -> JSONL', kinds: ['nested'], from: 'jsonl', to: 'jsonl', steps: FLATTEN },
  {
    name: 'JSONL -> rename, set -> JSONL',
    kinds: ['flat', 'keyed'],
    from: 'jsonl',
    to: 'jsonl',
    steps: RENAME_AND_SET,
  },
  { name: 'JSONL -> Postgres', kinds: ['flat', 'nested'], from: 'jsonl', to: 'postgres' },
  { name: 'Postgres -> JSONL', kinds: ['flat', 'nested'], from: 'postgres', to: 'jsonl' },
];

const { values: flags } = parseArgs({
  options: {
    mib: { type: 'string', default: '16' },
    rounds: { type: 'string', default: '2' },
    only: { type: 'string', default: '' },
  },
});
const sizes = [Number(flags.mib), 2 * Number(flags.mib)];
const moves = MOVES.filter(({ name }) => new RegExp(flags.only, 'i').test(name));
const shapesOf = (move: Move): Shape[] => SHAPES.filter(({ kind }) => move.kinds.includes(kind));
const dataName = (shape: Shape, mib: number): string => `shape_${SHAPES.indexOf(shape)}_${mib}`;
const bench = await Workbench.open(0);

/** Throws unless `output` has the records of this file after these steps, in its order. Their keys may be in any order. */
function checkOutput(expected: string, steps: Steps | undefined): string {
  const linesOf = (file: string): string[] => readFileSync(join(bench.folder, file), 'utf8').split('\n');
  const [ours, theirs] = [linesOf('output'), linesOf(expected)];
  const isSame = (line: string, at: number): boolean => {
    if (line === theirs[at] && (steps === undefined || line === '')) return true;
    const row = JSON.parse(theirs[at]!);
    return isDeepStrictEqual(JSON.parse(line), steps?.resultOf(row) ?? row);
  };
  if (ours.length !== theirs.length || !ours.every(isSame)) throw new Error(`the output is not ${expected}`);
  return expected;
}

function contender({ name, from, to, steps }: Move, data: string): Contender {
  const connection_url = bench.url;
  const command = bench.faucet(
    data,
    {
      source: use(
        from,
        from === 'postgres' ? { connection_url, query: `table ${data}` } : { path: `${data}.${from}` },
      ),
      transforms: steps?.transforms ?? [],
      sink: use(
        to,
        to === 'postgres'
          ? { connection_url, table_name: 'target', column_mapping: 'auto_map' }
          : { path: 'output' },
      ),
    },
    { mode: 'full' },
  );
  const check = (): string => checkOutput(`${data}.jsonl`, steps);
  if (to === 'jsonl') return toFile(bench, name, command, check);
  return {
    name,
    command,
    reset: () => bench.sql(`drop table if exists target; create table target (like ${data})`),
    digest(): string {
      bench.sql(`\\copy (select row_to_json(target) from target order by ctid) to 'output'`);
      return check();
    },
  };
}

function tableRows(move: Move): string[][] {
  const contenders = new Map(
    shapesOf(move).map((shape) => [shape, sizes.map((mib) => contender(move, dataName(shape, mib)))]),
  );
  const measured = measure([...contenders.values()].flat(), bench.folder, Number(flags.rounds));
  const of = (shape: Shape, size: number): Measurement => measured.get(contenders.get(shape)![size]!)!;
  return shapesOf(move).map((shape) => {
    const [small, large] = [of(shape, 0), of(shape, 1)];
    const ratios = (other: Measurement): string =>
      `${(large.medianSeconds / other.medianSeconds).toFixed(2)}x (${(large.cpuSeconds / other.cpuSeconds).toFixed(2)}x)`;
    return [
      move.name,
      shape.name,
      timeOf(large),
      shape.ordinary === undefined ? '' : ratios(of(shape.ordinary, 1)),
      ratios(small),
      verdict(large.medianSeconds / small.medianSeconds, LINEAR),
      `${small.peakMiB.toFixed(0)}, ${large.peakMiB.toFixed(0)} MiB`,
    ];
  });
}

try {
  console.log(
    `${sizes.join(' and ')} MiB of each shape as JSONL, full lineage, medians of ${flags.rounds}, Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0]?.model}`,
  );
  bench.sql('alter database postgres set synchronize_seqscans = off');
  for (const shape of new Set(moves.flatMap(shapesOf)))
    for (const mib of sizes) seedShape(bench, shape, dataName(shape, mib), mib * 2 ** 20);
  printTable(
    ['Move', 'Shape', 'Time', 'Against the ordinary shape', 'Against half the data', 'Target', 'Peak memory'],
    moves.flatMap(tableRows),
  );
  console.log("\nRatios in brackets are of faucet's CPU time. Each output was checked against its input.");
} finally {
  await bench.close();
}
