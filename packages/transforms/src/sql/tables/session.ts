import type { ComponentContext, RelationSource, TransformInput } from '@faucet/core';
import type { Connection } from '@faucet/duckdb/connection.ts';
import { Database } from '@faucet/duckdb/database.ts';
import { readRelation } from '../../relations/read.ts';
import type { Analysis } from '../analysis/index.ts';
import { KeptTable } from './kept-table.ts';
import { MACROS } from './macros.ts';
import type { Table } from './slots.ts';

interface Relation {
  readonly name: string;
  readonly source: RelationSource;
}

interface SessionOptions {
  readonly memory_limit: string;
  readonly threads: number | undefined;
  readonly relations: readonly Relation[] | undefined;
}

/** One step's own DuckDB, with its relations loaded. */
export class Session {
  readonly relations: Table[] = [];
  readonly inputs: TransformInput[] = [];

  private constructor(
    readonly analysis: Analysis,
    private readonly database: Database,
    readonly connection: Connection,
  ) {}

  static async open(
    analysis: Analysis,
    options: SessionOptions,
    context: ComponentContext,
  ): Promise<Session> {
    const { memory_limit: memoryLimit, threads, relations = [] } = options;
    const database = await Database.open({ isLockedDown: true, memoryLimit, threads }, 'sql');
    try {
      const session = new Session(analysis, database, await database.connect('sql'));
      await session.connection.run(MACROS + stoppedClock(context.now ?? new Date()));
      for (const relation of relations) await session.#load(relation, context);
      return session;
    } catch (thrown) {
      await database.close();
      throw thrown;
    }
  }

  /** A relation's fields are not known, as in an offline export, so neither are those of the result. */
  get lacksFields(): boolean {
    return this.inputs.some(({ relation }) => relation?.unknown !== undefined);
  }

  close(): Promise<void> {
    return this.database.close();
  }

  async #load({ name, source }: Relation, context: ComponentContext): Promise<void> {
    const stored = `faucet_relation_${this.relations.length}`;
    const table = new KeptTable(this.connection, stored, this.analysis.uses);
    const label = `relation ${JSON.stringify(name)}`;
    this.inputs.push(...(await readRelation(source, label, context, (batch) => table.add(batch))));
    await table.flush();
    const { slots } = table;
    // An empty JSON file has no fields, and still joins.
    this.relations.push({ names: [name], stored, slots, isComplete: slots.length > 0 });
  }
}

/** DuckDB reads the clock for each statement, and so for each batch. These macros hide its functions. */
function stoppedClock(now: Date): string {
  const at = `timestamptz '${now.toISOString()}'`;
  const readings = {
    timestamptz: ['now', 'get_current_timestamp', 'transaction_timestamp'],
    date: ['today', 'current_date'],
    timestamp: ['current_localtimestamp'],
    timetz: ['get_current_time'],
    'timestamp::time': ['current_localtime'],
  };
  const macros = Object.entries(readings).flatMap(([type, names]) =>
    names.map((name) => `create macro "${name}"() as ${at}::${type}`),
  );
  const age = `create macro age(a) as system.main.age(${at}::date::timestamp, a), (a, b) as system.main.age(a, b)`;
  return [...macros, age].join(';');
}
