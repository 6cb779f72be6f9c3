// Rows that cannot simply be appended wait in a temporary table. A few statements then apply all of them, since a
// statement costs DuckDB much and a row little.
import type { Batch } from '@faucet/core';
import type { Connection } from '@faucet/duckdb/connection.ts';
import { quoteName } from '@faucet/duckdb/quoting.ts';
import { conversion } from '@faucet/duckdb/types/pick.ts';
import type { DuckType } from '@faucet/duckdb/types/type.ts';
import { Appender } from '@faucet/duckdb/write/appender.ts';
import { type EncodedRows, type TargetColumn, textColumn } from '@faucet/duckdb/write/encode.ts';

/** `put` inserts a row or updates the one with its key. `update` and `delete` pass over a row that is not there. */
export const ACTION = { put: 'p', update: 'u', delete: 'd' } as const;
export type Action = keyof typeof ACTION;

/** The table that staged rows are for. */
export interface StageTarget {
  /** Quoted. */
  readonly table: string;
  readonly columns: readonly TargetColumn[];
  readonly key: readonly string[];
  readonly defaults: ReadonlyMap<string, string>;
}

/** DuckDB's unique indexes ignore a column's collation, and its comparisons do not. */
export function byBytes(sql: string, { name }: DuckType): string {
  return name === 'VARCHAR' ? `${sql} collate "binary"` : sql;
}

/** The condition that the table's row `t` has the key of the staged row `s`. */
export function sameKey({ columns, key }: StageTarget): string {
  const parts = columns.flatMap(({ name, type }, index) =>
    key.includes(name) ? `${byBytes(`t.${quoteName(name)}`, type)} = s.c${index}` : [],
  );
  return parts.join(' and ') || 'false';
}

/** For each row, the letter of its action, and then for each column a 1 if the row has that field. */
export function shapesOf(
  batch: Batch,
  columns: readonly TargetColumn[],
  actionOf: (row: number) => Action,
): string[] {
  const byName = new Map(batch.columns.map(({ field, cells }) => [field.name, cells]));
  const given = columns.map(({ name }) => byName.get(name));
  const has = (row: number): string =>
    given.map((cells) => (cells?.isAbsent(row) === false ? '1' : '0')).join('');
  const ofAll = given.some((cells) => cells?.hasAbsent()) ? undefined : has(0);
  const whole = { put: ACTION.put + ofAll, update: ACTION.update + ofAll, delete: ACTION.delete };
  return Array.from({ length: batch.rowCount }, (_, row) => {
    const action = actionOf(row);
    return ofAll !== undefined || action === 'delete' ? whole[action] : ACTION[action] + has(row);
  });
}

let stageCount = 0;

/** Its columns are `shape`, and `c0`, `c1` and so on for those of the table. Its `rowid` is the order of the rows. */
export class Stage {
  rowCount = 0;
  readonly #name = `faucet_stage_${++stageCount}`;
  readonly #table = `temp.main.${this.#name}`;
  readonly #actions = new Set<string>();
  /** For each column, how many of the rows that are no deletes have it. */
  readonly #present: number[] = [];
  #storedCount = 0;
  #types: readonly DuckType[] = [];
  #appender: Appender | undefined;

  constructor(private readonly connection: Connection) {}

  /** Columns are only ever added at the end. */
  async reshape(columns: readonly TargetColumn[]): Promise<void> {
    await this.#closeAppender();
    const types = columns.map(({ type }) => type);
    const statements = types.flatMap((type, index) => {
      const old = this.#types[index];
      if (old === undefined) return `alter table ${this.#table} add column c${index} ${type.sql}`;
      if (old.sql === type.sql) return [];
      return `alter table ${this.#table} alter c${index} type ${type.sql} using ${conversion(`c${index}`, old, type)}`;
    });
    const creation = `create temp table ${this.#name} (shape VARCHAR, ${types.map(({ sql }, index) => `c${index} ${sql}`).join(', ')})`;
    for (const sql of this.#types.length === 0 ? [creation] : statements) await this.connection.run(sql);
    this.#types = types;
  }

  async add(rows: EncodedRows, shapes: readonly string[]): Promise<void> {
    for (let row = 0, end = 0; row < shapes.length; row = end) {
      const shape = shapes[row]!;
      while (shapes[end] === shape) end++;
      this.#actions.add(shape[0]!);
      if (shape !== ACTION.delete) this.#storedCount += end - row;
      for (let at = 1; at < shape.length; at++)
        if (shape[at] === '1') this.#present[at - 1] = (this.#present[at - 1] ?? 0) + end - row;
    }
    this.#appender ??= await Appender.open(this.connection, {
      catalog: 'temp',
      schema: 'main',
      name: this.#name,
    });
    await this.#appender.append({ ...rows, bounds: [textColumn(rows, shapes), ...rows.bounds] });
    this.rowCount += rows.rowCount;
  }

  /** Appends the rows in order, with the default of a column that a row lacks. */
  async insertInto(target: StageTarget): Promise<void> {
    await this.#closeAppender();
    await this.#insert(target, this.#rows(target, this.#table));
  }

  /** Applies the rows by key, as if one by one. Gives how many had the key of an earlier one. */
  async mergeInto(target: StageTarget, isEmpty: boolean): Promise<number> {
    await this.#closeAppender();
    const { connection } = this;
    const { table, columns, key } = target;
    const places = key.map((name) => columns.findIndex((column) => column.name === name));
    const keys = places.map((index) => `c${index}`).join(', ');
    const matches = sameKey(target);
    const repeated = `${this.#table}_repeated`;
    await connection.run(`create temp table ${this.#name}_repeated as
      select ${keys}, count(*) - 1 as repeats,
        coalesce(max(rowid) filter (shape = '${ACTION.delete}'), -1) as last_delete,
        list(rowid) filter (shape ^@ '${ACTION.put}') as puts
      from ${this.#table} semi join (select ${keys} from ${this.#table} group by all having count(*) > 1) using (${keys})
      group by ${keys}`);
    const [counts] = await connection.all<{ repeats: string }>(
      `select coalesce(sum(repeats), 0) as repeats from ${repeated}`,
    );
    const repeats = Number(counts!.repeats);

    /** One row for each key, with the last value of each column among the rows that pass. */
    const latest = (isSingle: string, isAmongRepeats: string): string => {
      const singles = this.#rows(
        target,
        `${this.#table} anti join ${repeated} using (${keys}) where ${isSingle}`,
      );
      const folded = columns.map((_, index) => {
        const has = this.#has(index);
        return `arg_max_null(s.c${index}, s.rowid) filter (${has}) as c${index}, bool_or(${has}) as has${index}`;
      });
      const rest = `select ${folded.join(', ')} from ${this.#table} s join ${repeated} r using (${keys})
        where ${isAmongRepeats} group by ${places.map((index) => `s.c${index}`).join(', ')}`;
      return repeats === 0 ? singles : `${singles} union all ${rest}`;
    };

    if (this.#actions.has(ACTION.delete) && !isEmpty)
      await connection.run(
        `delete from ${table} t using (from ${this.#table} where shape = '${ACTION.delete}') s where ${matches}`,
      );
    const changes = columns.flatMap(({ name }, index) =>
      places.includes(index) || !this.#present[index]
        ? []
        : `${quoteName(name)} = ${this.#valueOr(index, `t.${quoteName(name)}`)}`,
    );
    if (changes.length > 0 && !isEmpty) {
      const rows = latest(`shape <> '${ACTION.delete}'`, 's.rowid > last_delete');
      await connection.run(`update ${table} t set ${changes.join(', ')} from (${rows}) s where ${matches}`);
    }
    if (this.#actions.has(ACTION.put)) {
      // An update that comes before the first put finds no row.
      const firstPut = 'list_min(list_filter(puts, lambda put: put > last_delete))';
      await connection.run(
        `create or replace temp table ${this.#name}_repeated as select *, ${firstPut} as first_put from ${repeated}`,
      );
      const rows = latest(`shape ^@ '${ACTION.put}'`, 's.rowid >= first_put');
      await this.#insert(
        target,
        isEmpty ? rows : `select s.* from (${rows}) s anti join ${table} t on ${matches}`,
      );
    }
    await connection.run(`drop table ${repeated}`);
    return repeats;
  }

  /** For a table with no key: deletes one equal row for each. Only the columns that the rows have are compared. */
  async deleteEqualFrom({ table, columns }: StageTarget): Promise<void> {
    await this.#closeAppender();
    const places = [...columns.keys()].filter((index) => this.#present[index]);
    const isEqual = places.map(
      (index) =>
        `${byBytes(`t.${quoteName(columns[index]!.name)}`, columns[index]!.type)} is not distinct from s.c${index}`,
    );
    await this.connection.run(`delete from ${table} where rowid in (
      select t.rowid from ${table} t
      join (select ${places.map((index) => `c${index}`).join(', ')}, count(*) as wanted, min(rowid) as id from ${this.#table} group by all) s
      on ${isEqual.join(' and ')} qualify row_number() over (partition by s.id) <= s.wanted)`);
  }

  /** Gives its name, for a query of all its rows. */
  async flushed(): Promise<string> {
    await this.#closeAppender();
    return this.#table;
  }

  async drop(): Promise<void> {
    await this.#closeAppender();
    await this.connection.run(`drop table ${this.#table}`);
  }

  #has(index: number): string {
    return this.#present[index] === this.#storedCount ? 'true' : `shape[${index + 2}] = '1'`;
  }

  #rows({ columns }: StageTarget, from: string): string {
    return `select ${columns.map((_, index) => `c${index}, ${this.#has(index)} as has${index}`).join(', ')} from ${from}`;
  }

  #valueOr(index: number, otherwise: string | undefined): string {
    const isAlwaysThere = otherwise === undefined || this.#present[index] === this.#storedCount;
    return isAlwaysThere ? `s.c${index}` : `case when s.has${index} then s.c${index} else ${otherwise} end`;
  }

  async #insert({ table, columns, defaults }: StageTarget, rows: string): Promise<void> {
    const names = columns.map(({ name }) => quoteName(name));
    const values = columns.map(({ name, type }, index) =>
      this.#valueOr(index, defaults.has(name) ? `(${defaults.get(name)})::${type.sql}` : undefined),
    );
    await this.connection.run(
      `insert into ${table} (${names.join(', ')}) select ${values.join(', ')} from (${rows}) s`,
    );
  }

  async #closeAppender(): Promise<void> {
    await this.#appender?.close();
    this.#appender = undefined;
  }
}
