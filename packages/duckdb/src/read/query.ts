import type { DuckDBResult } from '@duckdb/node-api';
import {
  type Batch,
  type CellEncoding,
  FaucetError,
  type Field,
  quoted,
  RawCells,
  sourceBatch,
  sourceField,
} from '@faucet/core';
import type { Connection } from '../connection.ts';
import { quoteText } from '../quoting.ts';
import { type DuckType, duckType, fieldTypeOf } from '../types/type.ts';
import { encodingOf, rendering } from './rendering.ts';
import { type CopiedStrings, copyStrings } from './vectors.ts';

export interface ResultColumn {
  readonly name: string;
  readonly type: DuckType;
}

export interface ReadOptions {
  /** The most rows in a batch. There are never more than 2,048. */
  readonly batchSize?: number;
  /** The result fits in memory. It is then worked out before the first batch, so an error comes before any row. */
  readonly isSmall?: boolean;
}

/** One SELECT. It can be read again and again, while the tables that it reads keep their columns. */
export class Query {
  /** Each is its own origin. */
  readonly fields: readonly Field[];
  readonly #encodings: readonly CellEncoding[];
  readonly #rendered: string;

  private constructor(
    private readonly connection: Connection,
    from: string,
    readonly columns: readonly ResultColumn[],
  ) {
    this.fields = columns.map(({ name, type }) => sourceField(name, fieldTypeOf(type)));
    this.#encodings = columns.map(({ type }) => encodingOf(type));
    const texts = columns.map(({ type }, index) => rendering(`c${index}`, type));
    this.#rendered = `select ${texts.join(', ')} from ${from} as result(${columns.map((_, index) => `c${index}`).join(', ')})`;
  }

  /** Finds the columns, and runs nothing. The detail of an error shows its place in `sql`. */
  static async prepare(connection: Connection, sql: string): Promise<Query> {
    const { doing, driver } = connection;
    const names = await connection.use(async (native) => {
      const statements = await native.extractStatements(sql);
      const statement = statements.count === 1 ? await statements.prepare(0) : undefined;
      try {
        if (statement?.statementType !== driver.api.StatementType.SELECT)
          throw new FaucetError('QUERY_FAILED', `${doing}: the query must be one SELECT statement`, {
            hint: /\bpivot\b/i.test(sql) ? 'List the values of a PIVOT with IN.' : undefined,
          });
        return Array.from({ length: statement.columnCount }, (_, index) => statement.columnName(index));
      } finally {
        statement?.destroySync();
      }
    });
    const twice = names.find((name, index) => names.indexOf(name) !== index);
    if (twice !== undefined)
      throw new FaucetError('QUERY_FAILED', `${doing}: the query has two columns named ${quoted(twice)}`, {
        hint: 'Rename one with AS.',
      });
    // Unlike brackets, query() takes a closing semicolon or comment.
    const from = `query(${quoteText(sql)})`;
    const described = await connection.all<{ column_type: string }>(`describe from ${from}`);
    const columns = described.map(({ column_type }, index) => ({
      name: names[index]!,
      type: duckType(column_type),
    }));
    return new Query(connection, from, columns);
  }

  /** The rows in the query's order, as raw cells. Any other statement on the connection ends the reading, with an error. */
  async *batches({ batchSize, isSmall }: ReadOptions = {}): AsyncGenerator<Batch> {
    const { connection } = this;
    let abandon: (() => Promise<void>) | undefined;
    let forget: (() => void) | undefined;
    const result = await connection.use(async (native) => {
      const opened = await (isSmall ? native.run(this.#rendered) : native.stream(this.#rendered));
      // A stream keeps its database open, and its file locked, until it is read to its end.
      abandon = async () => {
        if (opened.isStreaming) native.interrupt();
        while ((await opened.fetchChunk())?.rowCount);
      };
      forget = connection.onClose(abandon);
      return opened;
    });
    let isRead = false;
    try {
      let rowsRead = 0;
      for (let next = this.#fetch(result); ; ) {
        const pieces = await next;
        isRead = pieces.length === 0;
        if (isRead) return;
        // DuckDB works on the next chunk meanwhile.
        next = this.#fetch(result);
        next.catch(() => {});
        for (const piece of pieces) {
          const step = batchSize || piece.rowCount;
          for (let first = 0; first < piece.rowCount; first += step)
            yield this.#batchOf(piece, first, Math.min(first + step, piece.rowCount), rowsRead);
          rowsRead += piece.rowCount;
        }
      }
    } finally {
      // If the connection has ended, closing it does this.
      await (isRead ? Promise.resolve() : connection.use(abandon!)).then(forget, () => {});
    }
  }

  #batchOf({ chunk, bounds }: CopiedStrings, first: number, end: number, rowsBefore: number): Batch {
    const columns = this.fields.map((field, index) => ({
      field,
      cells: new RawCells(chunk, bounds[index]!.subarray(2 * first, 2 * end), this.#encodings[index]!),
    }));
    const numbers = new Float64Array(end - first);
    for (let row = 0; row < numbers.length; row++) numbers[row] = rowsBefore + first + row + 1;
    return sourceBatch(columns, { numbers });
  }

  /** Gives nothing at the end. */
  #fetch(result: DuckDBResult): Promise<CopiedStrings[]> {
    const { driver, doing } = this.connection;
    return this.connection.use(async (native) => {
      const fetched = await result.fetchChunk();
      if (fetched !== null && fetched.rowCount > 0) {
        const copied = copyStrings(driver, fetched.chunk);
        // The garbage collector does not know of the chunk's memory, and would free it late.
        fetched.reset();
        return copied;
      }
      if (result.returnType !== driver.api.ResultReturnType.INVALID) return [];
      // The driver ends a stream that has failed as if it were complete, and keeps its error. Running it again finds that.
      if (!this.connection.hasEnded)
        await native.run(`select max(hash(columns(*))) from (${this.#rendered})`);
      throw new FaucetError('READ_FAILED', `${doing}: the query stopped before its last row`);
    });
  }
}
