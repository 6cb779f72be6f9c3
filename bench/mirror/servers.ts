import { use } from '../contenders.ts';
import { digestOfRows } from '../digests.ts';
import { median, runOnce, type Sample } from '../measure.ts';
import { type OrderColumn, seedOrders } from '../orders.ts';
import { printRow, verdict } from '../report.ts';
import { Workbench } from '../workbench.ts';

export const TABLES = 50;
const MEMORY_TARGET_MIB = 250;

export const tableNames = (count: number): string[] => Array.from({ length: count }, (_, at) => `t${at}`);
export const spelt = (count: number): string => count.toLocaleString('en-US');

/** A source server whose table `orders` has a fiftieth of the rows, and a target server. */
export class Servers {
  /** Whether faucet-stream catches up too. It is the one peer that reads a log as it is installed. */
  hasPeer = false;

  private constructor(
    readonly source: Workbench,
    readonly target: Workbench,
    readonly rows: number,
    readonly rounds: number,
  ) {}

  static async open(rows: number, rounds: number, columns?: readonly OrderColumn[]): Promise<Servers> {
    const [source, target] = await Promise.all([
      Workbench.open(Math.ceil(rows / TABLES), ['wal_level=logical'], columns),
      // Otherwise a subscription waits up to five seconds before it starts.
      Workbench.open(0, ['wal_retrieve_retry_interval=10ms'], columns),
    ]);
    seedOrders(source);
    return new Servers(source, target, source.rows * TABLES, rounds);
  }

  /** Makes a schema in the source, whose tables have a primary key and the first `rows` orders. */
  seed(schema: string, tables: readonly string[], rows: number): void {
    const statements = tables.map(
      (name) => `create table ${schema}.${name} as select * from orders limit ${rows};
        alter table ${schema}.${name} add primary key (id);`,
    );
    this.source.sql(`set synchronous_commit = off; create schema ${schema}; ${statements.join('\n')}
      vacuum freeze analyze ${tables.map((name) => `${schema}.${name}`)}`);
  }

  /** The command that mirrors a schema into the target's `<schema>_copy`. */
  mirror(schema: string): string[] {
    const { source, target } = this;
    return source.faucet(schema, {
      source: use('postgres', { connection_url: source.url, tables: [`${schema}.*`], changes: 'log' }),
      sink: use('postgres', { connection_url: target.url, schema: `${schema}_copy` }),
    });
  }

  /** Drops the mirror's slot and bookmark. */
  retire(schema: string): void {
    this.source.run(this.mirror(schema).flatMap((word) => (word === 'run' ? ['state', 'reset'] : word)));
  }

  time(name: string, command: readonly string[]): Sample {
    return runOnce({ name, command, reset: () => this.target.sql('checkpoint') }, this.source.folder);
  }

  /** Throws unless each of these schemas of the target has the rows of the source's. */
  check(schema: string, tables: readonly string[], copies: readonly string[] = [`${schema}_copy`]): void {
    const all = (within: string): string =>
      `(${tables.map((name) => `select '${name}', * from ${within}.${name}`).join(' union all ')})`;
    const wanted = digestOfRows(this.source, all(schema));
    for (const copy of copies)
      if (digestOfRows(this.target, all(copy)) !== wanted) throw new Error(`${copy} differs from its source`);
  }

  async close(): Promise<void> {
    await Promise.all([this.source.close(), this.target.close()]);
  }
}

export const HEADER = [
  'Move',
  'faucet',
  'Its CPU',
  'Yardstick',
  'Its time',
  'Ratio',
  'Target',
  'Peak memory',
];

export interface Yardstick {
  readonly name: string;
  readonly samples: readonly Sample[];
  readonly target: number;
}

export function printMove(name: string, samples: readonly Sample[], yardstick?: Yardstick): void {
  const middle = (of: readonly Sample[], key: keyof Sample): number => median(of.map((each) => each[key]));
  const spell = (of: readonly Sample[], key: keyof Sample): string => `${middle(of, key).toFixed(2)} s`;
  const against = ({ name, samples: theirs, target }: Yardstick): string[] => {
    const ratio = middle(samples, 'seconds') / middle(theirs, 'seconds');
    return [name, spell(theirs, 'seconds'), `${ratio.toFixed(2)}x`, verdict(ratio, target)];
  };
  const peak = Math.max(...samples.map(({ peakMiB }) => peakMiB));
  printRow([
    name,
    spell(samples, 'seconds'),
    spell(samples, 'cpuSeconds'),
    ...(yardstick ? against(yardstick) : ['', '', '', '']),
    `${peak.toFixed(0)} MiB${peak <= MEMORY_TARGET_MIB ? '' : ' MISSED'}`,
  ]);
}
