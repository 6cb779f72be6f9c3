import { asFaucetError, ByteWriter, type RowPlaces } from '@faucet/core';
import type { Rows } from '../write/dialect.ts';
import { cellStorer, InvalidValues } from '../write/fit-values.ts';
import { BulkColumn } from './bulk/bulk-column.ts';
import type { BulkLines, BulkLoad, LineFormat, Session, TableColumns } from './engine.ts';
import { type EncodedRows, encodeRows, RowStatements } from './row-statements.ts';

/** The first loads are short, so that the server starts soon. Later ones are long, since it idles between two. */
const [FIRST_LOAD_BYTES, MOST_LOAD_BYTES] = [128 * 1024, 2 * 1024 * 1024];

interface Load {
  readonly columns: TableColumns;
  readonly run: BulkLoad;
  /** Its rows as INSERT takes them, write by write. */
  writes(): Iterable<EncodedRows>;
}

/** The lines of writes that share a load. It keeps no batch: those would outlive the young generation, and pile up. */
class SharedLoad implements Load {
  readonly #writes: { readonly end: number; readonly places: RowPlaces }[] = [];
  #rowCount = 0;

  constructor(
    readonly format: LineFormat,
    readonly columns: TableColumns,
    readonly out: ByteWriter,
  ) {
    out.length = 0;
  }

  add(lines: Buffer, { rowCount, places }: Rows['batch']): void {
    const { out } = this;
    out.reserve(lines.length);
    out.length += lines.copy(out.bytes, out.length);
    this.#writes.push({ end: out.length, places });
    this.#rowCount += rowCount;
  }

  run(sent: () => void): Promise<boolean> {
    return this.format.loadOf(this.out.bytes.subarray(0, this.out.length), this.#rowCount)(sent);
  }

  *writes(): Generator<EncodedRows> {
    let start = 0;
    for (const { end, places } of this.#writes) {
      const columns = this.format.decode(this.out.bytes.subarray(start, end));
      yield { columns, deletes: columns[0]!.values.map(() => false), places };
      start = end;
    }
  }
}

/**
 * Appends rows in the engine's bulk form. That cannot say which row was at fault, so rows that it does not take
 * exactly are taken back and sent again by INSERT.
 */
export class Appender {
  /** The load that is under way. Nothing else may use the session until it is settled. */
  #pending: { readonly isExact: Promise<boolean>; readonly load: Load } | undefined;
  /** The writes that wait for others to share their load. */
  #gathered: SharedLoad | undefined;
  /** The memory of the last load that has ended, for the next. */
  #spare: ByteWriter | undefined;
  #loadBytes = FIRST_LOAD_BYTES;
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
    if ('lines' in load) return () => this.#gather(load, rows, columns);
    // The adjusted values have been counted.
    const writes = (): EncodedRows[] => [
      encodeRows(rows, columns, new InvalidValues(invalid.policy, invalid.key)),
    ];
    return () => this.#send({ columns, run: load, writes });
  }

  /** Waits for all the rows. If it throws a RowError after a single write, none of that write was taken. */
  async settle(): Promise<void> {
    await this.#sendGathered();
    await this.#check();
    this.#spare = undefined;
  }

  async #gather({ format, lines }: BulkLines, { batch }: Rows, columns: TableColumns): Promise<void> {
    if (this.#gathered?.format.statement !== format.statement) await this.#sendGathered();
    this.#gathered ??= new SharedLoad(format, columns, this.#spare ?? new ByteWriter(lines.length));
    this.#spare = undefined;
    this.#gathered.add(lines, batch);
    if (this.#gathered.out.length + lines.length <= this.#loadBytes) return;
    this.#loadBytes = Math.min(2 * this.#loadBytes, MOST_LOAD_BYTES);
    await this.#sendGathered();
  }

  async #sendGathered(): Promise<void> {
    const load = this.#gathered;
    this.#gathered = undefined;
    if (load !== undefined) await this.#send(load);
  }

  async #send(load: Load): Promise<void> {
    await this.#check();
    await this.session.run('savepoint faucet_bulk');
    await new Promise<void>((sent) => {
      const isExact = load.run(sent).catch((thrown: unknown) => {
        if (asFaucetError(thrown).code === 'VALUE_REJECTED') return false;
        throw thrown;
      });
      this.#pending = { isExact, load };
      isExact.then(
        () => sent(),
        () => sent(),
      );
    });
  }

  async #check(): Promise<void> {
    if (this.#pending === undefined) return;
    const { load, isExact: ending } = this.#pending;
    this.#pending = undefined;
    const isExact = await ending;
    if (!isExact) await this.session.run('rollback to faucet_bulk');
    await this.session.run('release savepoint faucet_bulk');
    if (isExact && load instanceof SharedLoad) this.#spare = load.out;
    if (isExact) return;
    const statements = new RowStatements(this.session, this.table, []);
    for (const rows of load.writes()) await statements.apply(rows, load.columns);
    // No row was at fault, so the next ones would be sent twice too.
    this.#isGivenUp = true;
  }

  #bulkLoad({ batch }: Rows, table: TableColumns, invalid: InvalidValues): BulkLoad | BulkLines | undefined {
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
