import { asFaucetError, type FaucetError, type RowPlaces } from '@faucet/core';
import type { Rows } from '../write/dialect.ts';
import {
  type EncodedColumn as Encoded,
  encodeColumns,
  type InvalidValues,
  refusalOfRow,
} from '../write/fit-values.ts';
import type { Session, Stored, TableColumns } from './engine.ts';
import { nameList, quoteName } from './quoting.ts';

const MOST_ROWS = 200;
const MOST_VALUES = 30_000;
/** Escaped, this is well within the smallest packet that a MySQL server takes by default. */
const MOST_BYTES = 512 * 1024;

type EncodedColumn = Encoded<Stored>;

export interface EncodedRows {
  readonly columns: readonly EncodedColumn[];
  /** For each row, whether it deletes its key. */
  readonly deletes: readonly boolean[];
  readonly places: RowPlaces;
}

export function encodeRows(rows: Rows, table: TableColumns, invalid: InvalidValues): EncodedRows {
  const { rowCount, places } = rows.batch;
  const deletes = Array.from({ length: rowCount }, (_, row) => rows.isDeletion(row));
  return { columns: encodeColumns(rows, table, invalid), deletes, places };
}

/** Consecutive rows that one statement can take. */
interface Run {
  readonly start: number;
  readonly end: number;
  /** Those that it sets. */
  readonly columns: readonly EncodedColumn[];
}

const isRowsFault = (error: FaucetError): boolean => error.code === 'VALUE_REJECTED';

/** Applies rows to a table, as if one after another. With a key, they are upserts and deletes. */
export class RowStatements {
  constructor(
    private readonly session: Session,
    /** Quoted. */
    private readonly table: string,
    private readonly key: readonly string[],
  ) {}

  /** Takes all of the rows or, if it throws a RowError, none. */
  async apply(rows: EncodedRows, table: TableColumns): Promise<void> {
    await this.session.run('savepoint faucet_write');
    try {
      for (const run of this.#runsOf(rows)) await this.#applyRun(rows, run, table);
    } catch (thrown) {
      if (isRowsFault(asFaucetError(thrown))) await this.session.run('rollback to faucet_write');
      throw thrown;
    }
    await this.session.run('release savepoint faucet_write');
  }

  /** Sets these columns in the rows that the table has, and adds none. */
  async updateEach({ columns, deletes }: EncodedRows): Promise<void> {
    for (const start of deletes.keys()) await this.#update({ start, end: start + 1, columns });
  }

  *#runsOf({ columns, deletes }: EncodedRows): Generator<Run> {
    // An absent cell keeps its old value or gets the default. Otherwise it is as good as null.
    const telling = columns.filter(({ column }) => this.key.length > 0 || column.hasDefault);
    const isLike = (a: number, b: number): boolean =>
      deletes[a] === deletes[b] &&
      telling.every(({ values }) => (values[a] === undefined) === (values[b] === undefined));
    for (let start = 0, end = 0; start < deletes.length; start = end) {
      const set = columns.filter((each) => each.values[start] !== undefined || !telling.includes(each));
      const last = Math.min(
        deletes.length,
        start + (set.length === 0 ? 1 : Math.min(MOST_ROWS, Math.floor(MOST_VALUES / set.length))),
      );
      for (let bytes = 0; end < last && isLike(start, end); end++) {
        for (const { values } of set) bytes += (values[end] as { length?: number } | null)?.length ?? 0;
        if (bytes > MOST_BYTES && end > start) break;
      }
      yield { start, end, columns: set };
    }
  }

  async #applyRun(rows: EncodedRows, run: Run, table: TableColumns): Promise<void> {
    const isDelete = rows.deletes[run.start]!;
    // An upsert checks NOT NULL before it looks for the old row, which has the value.
    const lacksRequired = (): boolean =>
      [...table.values()].some(
        ({ name, isRequired, hasDefault }) =>
          isRequired && !hasDefault && !run.columns.some(({ column }) => column.name === name),
      );
    if (isDelete || this.key.length === 0 || !lacksRequired()) {
      try {
        return await (isDelete ? this.#delete(run) : this.#insert(run, this.key.length > 0));
      } catch (thrown) {
        if (!isRowsFault(asFaucetError(thrown))) throw thrown;
      }
    }
    // A statement that fails takes back its own rows. One by one, they show which is at fault.
    for (let row = run.start; row < run.end; row++) {
      const one = { start: row, end: row + 1, columns: run.columns };
      try {
        if (isDelete) await this.#delete(one);
        else if (this.key.length === 0 || !(await this.#update(one))) await this.#insert(one, false);
      } catch (thrown) {
        const error = asFaucetError(thrown);
        throw isRowsFault(error) ? refusalOfRow(error, rows.places, row) : error;
      }
    }
  }

  async #insert({ start, end, columns }: Run, upserts: boolean): Promise<void> {
    const { dialect } = this.session;
    const names = columns.map(({ column }) => column.name);
    const bound: Stored[] = [];
    let tuples = '';
    for (let row = start; row < end; row++) {
      for (let index = 0; index < columns.length; index++)
        tuples +=
          (index > 0 ? ',' : row > start ? '),(' : '(') +
          dialect.placeholder(columns[index]!.values[row] ?? null, bound);
    }
    const body = names.length === 0 ? dialect.defaultRow : `(${nameList(names)}) values ${tuples})`;
    const updated = names.filter((name) => !this.key.includes(name));
    const conflict = upserts ? dialect.onConflict(this.key.map(quoteName), updated.map(quoteName)) : '';
    await this.session.run(`${dialect.insert} ${this.table} ${body} ${conflict}`, bound);
  }

  /** Whether there was such a row. */
  async #update({ start, columns }: Run): Promise<boolean> {
    const bound: Stored[] = [];
    const assignments = this.#equations(columns, start, bound).join(', ');
    return (
      (await this.session.run(
        `update ${this.table} set ${assignments} where ${this.#hasKey(columns, start, bound)}`,
        bound,
      )) > 0
    );
  }

  async #delete({ start, end, columns }: Run): Promise<void> {
    const bound: Stored[] = [];
    const matches = Array.from({ length: end - start }, (_, index) =>
      this.#hasKey(columns, start + index, bound),
    );
    await this.session.run(`delete from ${this.table} where ${matches.join(' or ')}`, bound);
  }

  #hasKey(columns: readonly EncodedColumn[], row: number, bound: Stored[]): string {
    return this.#equations(
      columns.filter(({ column }) => this.key.includes(column.name)),
      row,
      bound,
    ).join(' and ');
  }

  #equations(columns: readonly EncodedColumn[], row: number, bound: Stored[]): string[] {
    return columns.map(
      ({ column, values }) =>
        `${quoteName(column.name)} = ${this.session.dialect.placeholder(values[row] ?? null, bound)}`,
    );
  }
}
