import { asFaucetError } from '@faucet/core';
import type { Rows } from '../write/dialect.ts';
import { cellStorer, InvalidValues } from '../write/fit-values.ts';
import { BulkColumn } from './bulk/bulk-column.ts';
import type { BulkLoad, Session, TableColumns } from './engine.ts';
import { encodeRows, RowStatements } from './row-statements.ts';

/** Each keeps its batch in memory until the load has been checked. */
const MOST_WRITES_IN_LOAD = 4;

/** Sends one write again, by INSERT. */
type Redo = () => Promise<void>;

/**
 * Appends rows in the engine's bulk form. That cannot say which row was at fault, so rows that it does not take
 * exactly are taken back and sent again by INSERT.
 */
export class Appender {
  /** The load that is under way. Nothing else may use the session until it is settled. */
  #pending: { readonly isExact: Promise<boolean>; readonly redos: readonly Redo[] } | undefined;
  /** The writes that wait for others to share their load. */
  #gathered: { readonly load: BulkLoad; readonly redos: readonly Redo[] } | undefined;
  #isGivenUp = false;

  constructor(
    private readonly session: Session,
    /** Quoted. */
    private readonly table: string,
  ) {}

  /**
   * Gives the function that sends the rows, or undefined if they must go by INSERT. That function may return before
   * the database has taken them, so that the next rows are encoded meanwhile. `settle` then throws their fault.
   */
  encode(rows: Rows, columns: TableColumns, invalid: InvalidValues): (() => Promise<void>) | undefined {
    const { adjusted } = invalid;
    const load = this.#bulkLoad(rows, columns, invalid);
    if (load === undefined) {
      invalid.adjusted = adjusted;
      return undefined;
    }
    // The adjusted values have been counted.
    const redo = (): Promise<void> =>
      new RowStatements(this.session, this.table, []).apply(
        encodeRows(rows, columns, new InvalidValues(invalid.policy, invalid.key)),
        columns,
      );
    return async () => {
      const joined = this.#gathered && load.after?.(this.#gathered.load);
      if (joined === undefined) await this.#send();
      const redos = [...(this.#gathered?.redos ?? []), redo];
      this.#gathered = { load: joined ?? load, redos };
      if (load.after === undefined || redos.length === MOST_WRITES_IN_LOAD) await this.#send();
    };
  }

  /** Waits for all the rows. If it throws a RowError after a single write, none of that write was taken. */
  async settle(): Promise<void> {
    await this.#send();
    await this.#check();
  }

  async #send(): Promise<void> {
    if (this.#gathered === undefined) return;
    const { load, redos } = this.#gathered;
    this.#gathered = undefined;
    await this.#check();
    await this.session.run('savepoint faucet_bulk');
    await new Promise<void>((sent) => {
      const isExact = load(sent).catch((thrown: unknown) => {
        if (asFaucetError(thrown).code === 'VALUE_REJECTED') return false;
        throw thrown;
      });
      this.#pending = { isExact, redos };
      isExact.then(
        () => sent(),
        () => sent(),
      );
    });
  }

  async #check(): Promise<void> {
    const pending = this.#pending;
    if (pending === undefined) return;
    this.#pending = undefined;
    const isExact = await pending.isExact;
    if (!isExact) await this.session.run('rollback to faucet_bulk');
    await this.session.run('release savepoint faucet_bulk');
    if (isExact) return;
    for (const redo of pending.redos) await redo();
    // No row was at fault, so the next ones would be sent twice too.
    this.#isGivenUp = true;
  }

  #bulkLoad({ batch }: Rows, table: TableColumns, invalid: InvalidValues): BulkLoad | undefined {
    const { rowCount, places } = batch;
    if (this.#isGivenUp || rowCount < 2 || batch.columns.length === 0) return undefined;
    const columns: BulkColumn[] = [];
    for (const given of batch.columns) {
      const column = table.get(given.field.name)!;
      if (column.isGenerated || (column.hasDefault && given.cells.hasAbsent())) return undefined;
      columns.push(new BulkColumn(column, given, cellStorer(given.field, column, places, invalid)));
    }
    return this.session.bulkLoad(this.table, table, columns, rowCount);
  }
}
