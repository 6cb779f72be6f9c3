import type { DuckDBConnection } from '@duckdb/node-api';
import { FaucetError } from '@faucet/core';
import type { Driver } from './driver.ts';
import { duckdbError } from './errors.ts';

/** DuckDB forgets an interrupt that comes just before a statement starts, so it is repeated. */
const INTERRUPT_EVERY_MS = 20;

export type Parameter = string | boolean | null;

/** Runs one statement at a time, in the order of the calls. Its errors are FaucetErrors, or the signal's reason. */
export class Connection {
  readonly #cleanUps = new Set<() => unknown>();
  #queue: Promise<unknown> = Promise.resolve();
  #closing: Promise<void> | undefined;

  constructor(
    readonly driver: Driver,
    private readonly native: DuckDBConnection,
    readonly doing: string,
    private readonly signal: AbortSignal | undefined,
  ) {
    signal?.addEventListener('abort', this.#interrupt, { once: true });
  }

  /** Gives the number of rows that changed. With no parameters, `sql` may be several statements. */
  run(sql: string, parameters?: readonly Parameter[]): Promise<number> {
    return this.use(async (native) => (await native.run(sql, parameters && [...parameters])).rowsChanged);
  }

  /** For a few rows, as from the catalog. A 64-bit integer comes as a string. Records go through `Query`. */
  all<Row = Record<string, unknown>>(sql: string, parameters?: readonly Parameter[]): Promise<Row[]> {
    return this.use(async (native) => {
      const reader = await native.runAndReadAll(sql, parameters && [...parameters]);
      return reader.getRowObjectsJson() as Row[];
    });
  }

  /** Gives the driver's connection to one piece of work, in its turn. */
  use<Result>(work: (native: DuckDBConnection) => Result | Promise<Result>): Promise<Result> {
    const result = this.#queue.then(async () => {
      this.#throwIfEnded();
      try {
        return await work(this.native);
      } catch (thrown) {
        this.#throwIfEnded();
        throw duckdbError(this.doing, thrown);
      }
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  /** For what would keep the database open. Gives the function that takes the clean-up back. */
  onClose(cleanUp: () => unknown): () => void {
    this.#cleanUps.add(cleanUp);
    return () => this.#cleanUps.delete(cleanUp);
  }

  /** Interrupts its work, and takes back all that is not committed. Never throws. */
  close(): Promise<void> {
    this.#closing ??= this.#interrupt().then(async () => {
      this.signal?.removeEventListener('abort', this.#interrupt);
      for (const cleanUp of this.#cleanUps) await cleanUp();
      // A result that is not yet collected keeps its transaction alive. With none open this fails, harmlessly.
      await this.native.run('rollback').catch(() => {});
      this.native.closeSync();
    });
    return this.#closing;
  }

  /** It is closed, or its signal has aborted. */
  get hasEnded(): boolean {
    return this.#closing !== undefined || Boolean(this.signal?.aborted);
  }

  #throwIfEnded(): void {
    this.signal?.throwIfAborted();
    if (this.#closing !== undefined)
      throw new FaucetError('CANCELLED', `${this.doing}: the connection is closed`);
  }

  readonly #interrupt = async (): Promise<void> => {
    const timer = setInterval(() => this.native.interrupt(), INTERRUPT_EVERY_MS);
    await this.#queue;
    clearInterval(timer);
  };
}
