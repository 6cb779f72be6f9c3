import { setImmediate } from 'node:timers/promises';
import { Chunk, type SqlName } from '@faucet/core';
import { asSubquery } from '@faucet/tables/read/sql-text.ts';
import type { BoundSql, ResultColumn, Row } from '@faucet/tables/sql/engine.ts';
import { quoteName, quoteTable } from '@faucet/tables/sql/quoting.ts';
import { parameterOf } from './dialect.ts';
import type { Handle } from './driver.ts';
import { packedRow, rowSize } from './packed-rows.ts';

/** As many as libsql fetches at once. */
const ROWS_IN_STEP = 100;
const ROWS_IN_FIRST_PAGE = 16;
const CELLS_IN_PAGE = 32 * 1024;
const BYTES_IN_PAGE = 1024 * 1024;
const FIRST_ROWID = -(2n ** 63n);
const LAST_ROWID = 2n ** 63n - 1n;
/** A column may have taken any of the rowid's names. */
const ROWID_NAME = `select column1 from (values ('rowid'), ('_rowid_'), ('oid'))
  where column1 not in (select lower(name) from pragma_table_xinfo(?1))
    and exists (select 1 from pragma_table_list(?1) where schema = 'main' and type = 'table' and not wr) limit 1`;

/** Waits for a lock, and explains an error. */
type Attempt = <Result>(work: () => Result | Promise<Result>) => Promise<Result>;

type Range = readonly [first: bigint, last: bigint];
const NO_ROWS: Range = [1n, 0n];

interface Page {
  readonly packed: Row[0];
  /** The rowids to pack next, and the one from which to measure. Unset for the last page. */
  readonly next?: readonly [Range, bigint | undefined];
}

/** Reads a result as chunks of whole packed rows. */
export class PackedReader {
  constructor(
    private readonly handle: Handle,
    private readonly attempt: Attempt,
    private readonly columns: readonly ResultColumn[],
    private readonly isUtf8: boolean,
  ) {}

  async *read(query: BoundSql, table: SqlName | undefined): AsyncGenerator<Chunk> {
    const [rowid] = (table && (await (await this.#prepare(ROWID_NAME))(table.name))) ?? [];
    yield* rowid === undefined ? this.#rowByRow(query) : this.#pageByPage(quoteTable(table!), String(rowid));
  }

  /** Only a range of rowids can be packed into one value with no sorting. The next is read while this one is unpacked. */
  async *#pageByPage(table: string, rowid: string): AsyncGenerator<Chunk> {
    const names = this.columns.map(({ field }) => quoteName(field.name));
    const page = `(select ${this.#asBytes(`group_concat(${packedRow(names, this.columns, this.isUtf8)}, '')`)}
      from ${table} not indexed where ${rowid} between ? and ?)`;
    const size = rowSize(names, this.columns);
    // One statement packs a range and measures the next, since a second could not start while this thread is busy.
    const step = await this.#prepare(`select ${page}, count(*), max(id), total(size) from (
      select ${rowid} as id, ${size} as size from ${table} not indexed where ${rowid} >= ? order by ${rowid} limit ?)`);
    const mostRows = Math.ceil(CELLS_IN_PAGE / names.length);
    // It starts small and grows by steps, since measuring reads the rows too.
    let limit = Math.min(ROWS_IN_FIRST_PAGE, mostRows);

    async function read(range: Range, first: bigint | undefined): Promise<Page> {
      const row = await step(...range, first ?? LAST_ROWID, BigInt(first === undefined ? 0 : limit));
      const [packed, count, last, bytes] = row as [Row[0], bigint, bigint | null, number];
      if (last === null) return { packed };
      const isLast = count < limit || last === LAST_ROWID;
      const fitting = Math.floor((Number(count) * BYTES_IN_PAGE) / (bytes + 1));
      limit = Math.max(1, Math.min(mostRows, 4 * limit, fitting));
      if (bytes > 2 * BYTES_IN_PAGE && count > 1n) return { packed, next: [NO_ROWS, first] };
      return { packed, next: [[first!, last], isLast ? undefined : last + 1n] };
    }

    // Outside a transaction, this makes the pages those of one moment.
    await this.attempt(() => this.handle.exec('savepoint faucet_read'));
    let coming: Promise<Page> | undefined = read(NO_ROWS, FIRST_ROWID);
    try {
      while (coming !== undefined) {
        const { packed, next }: Page = await coming;
        coming = next && read(...next);
        coming?.catch(() => {});
        if (packed !== null) yield this.#chunkOf([[packed]]);
      }
    } finally {
      await coming?.catch(() => {});
      await this.handle.exec('release faucet_read').catch(() => {});
    }
  }

  async *#rowByRow({ sql, values }: BoundSql): AsyncGenerator<Chunk> {
    const names = this.columns.map((_, index) => `c${index}`);
    // The OFFSET keeps each expression from being worked out once for each mention.
    const select = `with faucet_rows(${names}) as (select * from ${asSubquery(sql, 'sqlite')} limit -1 offset 0)
      select ${this.#asBytes(packedRow(names, this.columns, this.isUtf8))} from faucet_rows`;
    const statement = (await this.attempt(() => this.handle.prepare(select))).raw();
    const cursor = await this.attempt(() => statement.iterate(values.map(parameterOf)));
    let isDone = false;
    try {
      while (!isDone) {
        const rows: Row[] = [];
        await this.attempt(() => {
          for (let next = cursor.next(); !next.done && rows.push(next.value) < ROWS_IN_STEP; )
            next = cursor.next();
        });
        isDone = rows.length < ROWS_IN_STEP;
        yield this.#chunkOf(rows);
        // Lets timers and signals in, and libsql free what it has handed over.
        await setImmediate();
      }
    } finally {
      if (!isDone) this.#abandon(cursor);
    }
  }

  /** libsql cannot reset a statement, and one that is under way holds a lock. An interruption ends it. */
  #abandon(cursor: Iterator<Row>): void {
    this.handle.interrupt();
    try {
      while (!cursor.next().done);
    } catch {
      // The interruption.
    }
  }

  /** For a statement that gives at most one row. */
  async #prepare(sql: string): Promise<(...values: unknown[]) => Promise<Row | undefined>> {
    const statement = (await this.attempt(() => this.handle.prepare(sql))).raw();
    return (...values) => this.attempt(async () => [...(await statement.iterate(values))][0]);
  }

  #asBytes(packed: string): string {
    return this.isUtf8 ? `cast(${packed} as blob)` : packed;
  }

  #chunkOf(rows: readonly Row[]): Chunk {
    return new Chunk(
      rows.map(([packed]) => (this.isUtf8 ? (packed as Uint8Array) : Buffer.from(packed as string))),
    );
  }
}
