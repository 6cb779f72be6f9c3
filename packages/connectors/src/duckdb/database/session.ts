import type { SqlName } from '@faucet/core';
import type { Connection } from '@faucet/duckdb/connection.ts';
import { quoteName } from '@faucet/duckdb/quoting.ts';
import { type Access, type Lease, leaseFile } from './open-files.ts';
import { type DatabaseFile, DEFAULT_SCHEMA } from './options.ts';

/** One connection to a database file. Aborting its signal closes it. */
export class Session {
  #closing: Promise<void> | undefined;
  readonly #onAbort = (): void => {
    this.interruption.abort(this.signal.reason);
    void this.close();
  };

  private constructor(
    private readonly lease: Lease,
    readonly connection: Connection,
    /** DuckDB's name for the file. */
    readonly catalog: string,
    private readonly signal: AbortSignal,
    private readonly interruption: AbortController,
  ) {
    signal.addEventListener('abort', this.#onAbort, { once: true });
  }

  /** `doing` starts the message of each error. */
  static async open(
    file: DatabaseFile,
    access: Access,
    doing: string,
    signal: AbortSignal,
  ): Promise<Session> {
    const lease = await leaseFile(file, access, doing, signal);
    const interruption = new AbortController();
    let connection: Connection | undefined;
    try {
      connection = await lease.database.connect(doing, interruption.signal);
      // DuckDB leaves the text of long strings out of this size, so with its default it reads far ahead of a slow sink.
      const [row] = await connection.all<{ name: string }>(
        "set streaming_buffer_size = '128KB'; select current_database() as name",
      );
      signal.throwIfAborted();
      return new Session(lease, connection, row!.name, signal, interruption);
    } catch (thrown) {
      await connection?.close();
      await lease.release();
      throw thrown;
    }
  }

  /** The same by every route to the file. */
  get fileId(): string {
    return this.lease.id;
  }

  /** With the file's name, since a schema may have that name too. */
  quote({ schema = DEFAULT_SCHEMA, name }: SqlName): string {
    return [this.catalog, schema, name].map(quoteName).join('.');
  }

  async about(): Promise<string> {
    const [row] = await this.connection.all(
      'select version() as version, count(*) as tables from duckdb_tables() where not temporary',
    );
    return `DuckDB ${row!.version}, tables: ${row!.tables}`;
  }

  /** Once begun, it is not cancelled. */
  async commit(): Promise<void> {
    // After an error, DuckDB takes COMMIT for ROLLBACK and says nothing. Any other statement fails.
    await this.connection.run('select 1');
    this.signal.removeEventListener('abort', this.#onAbort);
    await this.connection.run('commit');
  }

  /** Takes back all that is not committed. Never throws. */
  close(): Promise<void> {
    this.signal.removeEventListener('abort', this.#onAbort);
    this.#closing ??= this.connection.close().then(() => this.lease.release());
    return this.#closing;
  }
}
