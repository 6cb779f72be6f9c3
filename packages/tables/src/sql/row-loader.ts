import {
  asFaucetError,
  type Cell,
  DecodedCells,
  FaucetError,
  type FieldType,
  KeySet,
  Numeral,
  parseJson,
  type RowPlaces,
  sourceBatch,
  sourceField,
  stringifyJson,
} from '@faucet/core';
import type { LoadTarget, RowLoader, Rows } from '../write/dialect.ts';
import { InvalidValues } from '../write/fit-values.ts';
import { removeRowsOfFiles } from '../write/remove-files.ts';
import { Spool } from '../write/spool.ts';
import { Appender } from './appender.ts';
import type { ColumnChange, ColumnType, Reference, Session, TableColumns } from './engine.ts';
import { quoteName, quoteTable } from './quoting.ts';
import { type EncodedRows, encodeRows, RowStatements } from './row-statements.ts';

/**
 * Loads in bulk or by multi-row INSERT. Where a change to a table would commit the transaction, the rows are also
 * kept in a journal: a new table is made and filled at the commit, and an old one is changed between a rollback and a replay.
 */
export class InsertLoader implements RowLoader<ColumnType> {
  rowsCollapsed = 0;
  hasCreated = false;
  readonly #statements: RowStatements;
  readonly #appender: Appender;
  readonly #journal: Journal | undefined;
  readonly #keysSeen = new KeySet();
  #columns: TableColumns | undefined;
  /** The foreign keys that went unchecked when the table was emptied. */
  #unchecked: readonly Reference[] = [];

  constructor(
    private readonly session: Session,
    readonly target: LoadTarget<ColumnType>,
    private readonly doing: string,
    private readonly countsRepeats: boolean,
  ) {
    this.#statements = new RowStatements(session, quoteTable(target.name), target.key);
    this.#appender = new Appender(session, quoteTable(target.name));
    this.#journal = session.dialect.ddlCommits && target.mayAlter ? new Journal() : undefined;
  }

  /** Called at the start of each transaction. */
  async emptyIfReplacing(): Promise<void> {
    const { session } = this;
    const { replaces, reloads, existing, name } = this.target;
    if (existing === undefined) return;
    if (replaces) this.#unchecked = await session.empty(name);
    else if (reloads)
      await removeRowsOfFiles(reloads, existing, {
        table: quoteTable(name),
        quoteName,
        placeholder: (text, bound) => session.dialect.placeholder(text, bound),
        hasRow: async (select, values) => (await session.rows(select, values)).length > 0,
        run: (statement, values) => session.run(statement, values),
      });
  }

  create(columns: TableColumns): Promise<TableColumns> {
    return this.alter([], columns);
  }

  async alter(changes: readonly ColumnChange[], columns: TableColumns): Promise<TableColumns> {
    await this.#appender.settle();
    this.#columns = columns;
    if (!this.#isPostponed) await this.#changeTable(changes, columns).catch(failTheLoad);
    return columns;
  }

  encode(rows: Rows, columns: TableColumns): () => Promise<void> {
    if (columns.size === 0)
      throw new FaucetError('WRITE_FAILED', `${this.doing}: records with no field give it no column`);
    const { send, encoded } = this.#encode(rows, columns, this.target.invalidValues);
    return async () => {
      if (!this.#isPostponed) await send();
      // A row can go to the dead letters only if its own write fails.
      if (!this.target.failsOnBadRow) await this.#appender.settle();
      await this.#journal?.append(rows);
      if (this.countsRepeats) this.#countRepeatedKeys(encoded!);
    };
  }

  async finish(): Promise<void> {
    await this.#appender.settle();
    if (this.#isPostponed && this.#columns !== undefined) await this.#changeTable([], this.#columns);
    for (const reference of this.#unchecked) await this.#checkReference(reference);
  }

  async close(): Promise<void> {
    await this.#journal?.close();
  }

  get #isPostponed(): boolean {
    return this.target.existing === undefined && this.#journal !== undefined;
  }

  async #changeTable(changes: readonly ColumnChange[], columns: TableColumns): Promise<void> {
    const { session, target } = this;
    if (this.#journal !== undefined) await session.run('rollback');
    if (target.existing === undefined && !this.hasCreated) {
      await session.create(target.name, columns, target.key);
      this.hasCreated = true;
    } else await target.afterReaders(session.alter(target.name, changes));
    if (this.#journal === undefined) return;
    await session.begin();
    await this.emptyIfReplacing();
    // The adjusted values were counted the first time.
    const uncounted = new InvalidValues(target.invalidValues.policy, target.key);
    for await (const rows of this.#journal.changes()) await this.#encode(rows, columns, uncounted).send();
    await this.#appender.settle();
  }

  #encode(
    rows: Rows,
    columns: TableColumns,
    invalid: InvalidValues,
  ): { send(): Promise<void>; encoded?: EncodedRows } {
    const inBulk = this.target.key.length === 0 ? this.#appender.encode(rows, columns, invalid) : undefined;
    if (inBulk !== undefined) return { send: inBulk };
    const encoded = encodeRows(rows, columns, invalid);
    return {
      encoded,
      send: () => this.#appender.settle().then(() => this.#statements.apply(encoded, columns)),
    };
  }

  #countRepeatedKeys({ columns, deletes }: EncodedRows): void {
    const key = this.target.key.map((name) => columns.find(({ column }) => column.name === name)!.values);
    for (let row = 0; row < deletes.length; row++) {
      const parts = key.map((values) =>
        typeof values[row] === 'bigint' ? values[row] : JSON.stringify(values[row]),
      );
      if (!this.#keysSeen.add(parts.join())) this.rowsCollapsed++;
    }
  }

  async #checkReference({ child, parent, pairs }: Reference): Promise<void> {
    const isSet = pairs.map(([own]) => `c.${quoteName(own)} is not null`).join(' and ');
    const matches = pairs.map(([own, its]) => `p.${quoteName(its)} = c.${quoteName(own)}`).join(' and ');
    const orphans = await this.session.rows(
      `select 1 from ${quoteTable(child)} c where ${isSet} and not exists (select 1 from ${quoteTable(parent)} p where ${matches}) limit 1`,
    );
    if (orphans.length === 0) return;
    const message = `${this.doing}: rows of ${child.name} would refer to rows that ${parent.name} lacks`;
    throw new FaucetError('WRITE_FAILED', message, {
      hint: 'Both tables are as they were. Delete those rows first, or use upsert.',
    });
  }
}

/** The rows before a change to the table may be gone by then, so no row can go to the dead letters instead. */
function failTheLoad(thrown: unknown): never {
  const error = asFaucetError(thrown);
  throw error.code === 'VALUE_REJECTED' ? new FaucetError('WRITE_FAILED', error.message, error) : thrown;
}

const ABSENT = 0;

/** A number is its digits in a list, and what is nested is its JSON in an object. */
type Saved = null | boolean | string | typeof ABSENT | [string] | { readonly json: string };

interface Entry {
  readonly columns: [name: string, type: FieldType, cells: Saved[]][];
  readonly deletes: readonly boolean[];
  readonly places: Omit<RowPlaces, 'serials'>;
}

function saved(cell: Cell): Saved {
  if (cell === undefined) return ABSENT;
  if (cell === null || typeof cell !== 'object') return cell;
  return cell instanceof Numeral ? [cell.text] : { json: stringifyJson(cell) };
}

function restored(cell: Saved): Cell {
  if (cell === ABSENT) return undefined;
  if (cell === null || typeof cell !== 'object') return cell;
  return Array.isArray(cell) ? new Numeral(cell[0]) : parseJson(cell.json);
}

/** A load's rows on disk, for an engine in which they cannot share a transaction with a change to their table. */
export class Journal {
  #spool: Spool | undefined;

  async append({ batch, isDeletion }: Rows): Promise<void> {
    const { file, unit, numbers } = batch.places;
    const entry: Entry = {
      columns: batch.columns.map(({ field, cells }) => [field.name, field.type, cells.values().map(saved)]),
      deletes: Array.from(numbers, (_, row) => isDeletion(row)),
      places: { file, unit, numbers: Array.from(numbers) },
    };
    this.#spool ??= await Spool.open(Infinity);
    await this.#spool.append(Buffer.from(`${JSON.stringify(entry)}\n`));
  }

  async *changes(): AsyncGenerator<Rows> {
    for await (const block of this.#spool?.parts[0]?.() ?? []) {
      for (const line of block.toString().split('\n').slice(0, -1)) {
        const entry: Entry = JSON.parse(line);
        const columns = entry.columns.map(([name, type, cells]) => ({
          field: sourceField(name, type),
          cells: new DecodedCells(cells.map(restored)),
        }));
        yield { batch: sourceBatch(columns, entry.places), isDeletion: (row) => entry.deletes[row]! };
      }
    }
  }

  async close(): Promise<void> {
    await this.#spool?.close();
  }
}
