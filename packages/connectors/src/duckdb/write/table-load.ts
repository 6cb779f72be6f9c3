import { type Batch, FaucetError, findColumn, rowError, type Savepoints, type SqlName } from '@faucet/core';
import { quoteName } from '@faucet/duckdb/quoting.ts';
import { Appender } from '@faucet/duckdb/write/appender.ts';
import { type EncodedRows, encodeRows, NULL_CELL, recycle } from '@faucet/duckdb/write/encode.ts';
import { missingKey } from '@faucet/tables/write/column-mapping.ts';
import type { TableColumn, TableColumns } from '@faucet/tables/write/dialect.ts';
import type { RowRules } from '@faucet/tables/write/mirror/dialect.ts';
import { type DuckTable, describeTable } from '../database/catalog.ts';
import type { Session } from '../database/session.ts';
import { alterations, alterTable, withoutPrimaryKey } from './alter.ts';
import { checkConstraints, constraintsOn, type Target, type Write } from './constraints.ts';
import { type Action, Stage, shapesOf } from './stage.ts';
import { failTheLoad } from './transaction.ts';
import type { ColumnType } from './types.ts';

/** Rows that wait only for their defaults are inserted once there are this many. */
const MOST_STAGED_INSERTS = 250_000;

/** `insert` appends rows, `merge` applies them by key, and `deleteEqual` takes away one equal row for each. */
export type Way = 'insert' | 'merge' | 'deleteEqual';

type Columns = TableColumns<ColumnType>;

const storedOf = (columns: Columns): TableColumn<ColumnType>[] =>
  [...columns.values()].filter(({ isGenerated }) => !isGenerated);

/** One table's part in a session's transaction. Its operations take effect in the order of their calls. */
export class TableLoad {
  /** Merged rows that had the key of an earlier one. */
  repeats = 0;
  readonly quoted: string;
  #columns: Columns;
  #key: readonly string[] = [];
  /** A new table gets its primary key last: that is faster, and until then the key's columns can change their types. */
  #newKey: readonly string[] = [];
  /** `old` while it has rows from before the load, and `changed` once some of those may be updated or deleted. */
  #age: 'new' | 'old' | 'changed';
  #isEmpty = false;
  #appender: Appender | undefined;
  #held: Write[] | undefined;
  #staged: { readonly stage: Stage; readonly way: Way } | undefined;

  constructor(
    private readonly session: Session,
    private readonly name: SqlName,
    private readonly existing: DuckTable | undefined,
    /** Each write is one call of `encode`, so refusing its rows leaves nothing of it. */
    private readonly writesWhole = false,
  ) {
    this.quoted = session.quote(name);
    this.#columns = existing?.columns ?? new Map();
    this.#age = existing === undefined ? 'new' : 'old';
  }

  async create(columns: Columns, key: readonly string[]): Promise<void> {
    const definitions = Array.from(columns.values(), ({ name, type }) => `${quoteName(name)} ${type.sql}`);
    await this.session.connection.run(`create table ${this.quoted} (${definitions.join(', ')})`);
    [this.#columns, this.#newKey, this.#isEmpty] = [columns, key, true];
  }

  async alter(columns: Columns): Promise<void> {
    const clauses = alterations(this.#columns, columns, this.#isEmpty);
    if (clauses.length > 0) {
      await this.flush();
      const table = (await describeTable(this.session, this.name))!;
      const dropsKey = table.primaryKey.some(
        (name) => table.columns.get(name)!.type.sql !== columns.get(name)!.type.sql,
      );
      const altered = dropsKey ? withoutPrimaryKey(table) : table;
      if (await alterTable(this.session, altered, clauses, dropsKey || this.#age === 'changed'))
        this.#age = 'new';
      if (dropsKey) this.#newKey = table.primaryKey;
      await this.#staged?.stage.reshape(storedOf(columns));
    }
    this.#columns = columns;
  }

  /** Runs an UPDATE or a DELETE, after the rows so far. */
  async change(sql: string, parameters?: readonly string[]): Promise<void> {
    await this.#settle();
    await this.session.connection.run(sql, parameters);
    if (this.#age === 'old') this.#age = 'changed';
  }

  async empty(): Promise<void> {
    await this.#staged?.stage.drop();
    this.#staged = undefined;
    await this.change(`delete from ${this.quoted}`);
    this.#isEmpty = true;
  }

  /**
   * Checks rows against these columns, and gives the function that sends them once the table has those. Throws a
   * RowError for whatever can be known here, since any error of DuckDB's ends the transaction.
   */
  encode(
    batch: Batch,
    planned: Columns,
    way: Way,
    actionOf: (row: number) => Action,
    { key, invalidValues }: RowRules,
  ): () => Promise<void> {
    const columns = storedOf(planned);
    const rows = encodeRows(batch, columns, (unfit, value, place) =>
      actionOf(place.row) === 'delete' && !key.includes(place.column)
        ? null
        : invalidValues.substitute(unfit, value, place),
    );
    if (way !== 'deleteEqual') checkNulls(batch, rows, columns, key, way === 'insert', actionOf);
    const needsDefaults = columns.some(
      ({ name, hasDefault }) => hasDefault && (findColumn(batch, name)?.cells.hasAbsent() ?? true),
    );
    const send = async (): Promise<void> => {
      // An insert by key may as well wait with the changes before it.
      const waits = way === 'insert' && this.#staged?.way === 'merge';
      if (!waits && this.#staged !== undefined && this.#staged.way !== way) await this.#settle();
      if (way === 'insert' && !needsDefaults && this.#staged === undefined) return this.#append(rows);
      if (this.#staged === undefined) {
        this.#staged = { stage: new Stage(this.session.connection), way };
        await this.#staged.stage.reshape(columns);
      }
      await this.#staged.stage.add(rows, shapesOf(batch, columns, actionOf));
      recycle(rows);
      if (this.#staged.way === 'insert' && this.#staged.stage.rowCount >= MOST_STAGED_INSERTS)
        await this.#settle();
    };
    return async () => {
      if (rows.rowCount === 0) return;
      this.#key = key;
      const write = { batch, rows, actionOf, send };
      if (this.#held !== undefined) this.#held.push(write);
      // Rows have serials where a bad one can become a dead letter.
      else await (this.writesWhole && batch.places.serials ? this.#sendChecked([write]) : send());
    };
  }

  /**
   * A search for broken constraints costs much, so these hold writes back to search many at once. Undefined if there is
   * nothing to search for. They cannot undo `alter`.
   */
  savepoints(key: readonly string[]): Savepoints | undefined {
    const { session, existing } = this;
    if (!existing || constraintsOn(session, existing, { ...this.#target, key }, () => true).length === 0)
      return undefined;
    const take = (): Write[] => {
      const held = this.#held ?? [];
      this.#held = undefined;
      return held;
    };
    return {
      begin: async () => {
        this.#held = [];
      },
      confirm: () => this.#sendChecked(take()).catch(failTheLoad),
      undo: async () => void take(),
    };
  }

  /** Lets go of the memory of the rows that are still to be appended. */
  async flush(): Promise<void> {
    await this.#appender?.close();
    this.#appender = undefined;
  }

  /** Called before the commit. */
  async finish(): Promise<void> {
    if (this.#held !== undefined) await this.#sendChecked(this.#held);
    await this.#settle();
    if (this.#newKey.length > 0)
      await this.session.connection.run(
        `alter table ${this.quoted} add primary key (${this.#newKey.map(quoteName).join(', ')})`,
      );
  }

  async #sendChecked(writes: readonly Write[]): Promise<void> {
    const { session, existing } = this;
    const isLacking = (name: string): boolean =>
      writes.some(({ batch }) => findColumn(batch, name)?.cells.hasAbsent() ?? true);
    const constraints = existing ? constraintsOn(session, existing, this.#target, isLacking) : [];
    if (constraints.length > 0 && writes.length > 0) {
      await this.#settle();
      await checkConstraints(session, this.#target, constraints, writes);
    }
    for (const { send } of writes) await send();
  }

  get #target(): Target {
    const defaults = this.existing?.defaults ?? new Map();
    return { table: this.quoted, columns: storedOf(this.#columns), key: this.#key, defaults };
  }

  async #append(rows: EncodedRows): Promise<void> {
    const { session } = this;
    this.#appender ??= await Appender.open(session.connection, { ...this.name, catalog: session.catalog });
    this.#isEmpty = false;
    await this.#appender.append(rows);
    recycle(rows);
  }

  /** Puts all the rows so far in the table. */
  async #settle(): Promise<void> {
    await this.flush();
    if (this.#staged === undefined) return;
    const { stage, way } = this.#staged;
    this.#staged = undefined;
    const target = this.#target;
    if (way === 'insert') await stage.insertInto(target);
    else if (way === 'merge') this.repeats += await stage.mergeInto(target, this.#isEmpty);
    else await stage.deleteEqualFrom(this.#withRowIds(target));
    await stage.drop();
    this.#isEmpty = false;
    if (way !== 'insert' && this.#age === 'old') this.#age = 'changed';
  }

  #withRowIds(target: Target): Target {
    if (![...this.#columns.keys()].some((name) => name.toLowerCase() === 'rowid')) return target;
    throw new FaucetError(
      'NOT_SUPPORTED',
      `${this.session.connection.doing}: with no key, a column named rowid hides which row to delete`,
      {
        hint: 'Give the table a key, or use the rename_field transform, under per_table.',
      },
    );
  }
}

function checkNulls(
  batch: Batch,
  { bounds }: EncodedRows,
  columns: readonly TableColumn<ColumnType>[],
  key: readonly string[],
  areNew: boolean,
  actionOf: (row: number) => Action,
): void {
  const { places } = batch;
  for (const [index, { name, isRequired, hasDefault }] of columns.entries()) {
    const isKey = key.includes(name);
    if (!isKey && !isRequired) continue;
    const cells = findColumn(batch, name)?.cells;
    for (
      let at = bounds[index]!.indexOf(NULL_CELL);
      at >= 0;
      at = bounds[index]!.indexOf(NULL_CELL, at + 2)
    ) {
      const row = at / 2;
      if (isKey) throw missingKey(places, row, name);
      const isLeftToTable = (cells?.isAbsent(row) ?? true) && (hasDefault || !areNew);
      if (!isLeftToTable && actionOf(row) !== 'delete')
        throw rowError('VALUE_REJECTED', {
          places,
          row,
          column: name,
          problem: 'it is null, and the column is NOT NULL',
          hint: 'Give it a value with the coalesce transform.',
        });
    }
  }
}
