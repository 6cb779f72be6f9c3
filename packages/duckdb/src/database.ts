import { rmSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir, totalmem } from 'node:os';
import { join } from 'node:path';
import type { DuckDBInstance } from '@duckdb/node-api';
import { failing } from '@faucet/files/bytes/file-errors.ts';
import { Connection } from './connection.ts';
import { type Driver, loadDriver } from './driver.ts';
import { duckdbError } from './errors.ts';

export interface DatabaseOptions {
  /** A database file, which is made if it is missing. With none, the database is in memory. */
  readonly path?: string;
  readonly isReadOnly?: boolean;
  /** As DuckDB spells it, such as `512MB`; if unset, half of all. Past it, DuckDB spills to a folder that only this user can read. */
  readonly memoryLimit?: string;
  readonly threads?: number;
  /** SQL can then reach no file, network or extension, and change no setting. */
  readonly isLockedDown?: boolean;
  /** More of DuckDB's settings, by its own names. */
  readonly settings?: Readonly<Record<string, string>>;
}

/** Those of the open databases. One listener serves all, since Node warns of more than ten. */
const spillFolders = new Set<string>();

function removeSpills(): void {
  for (const folder of spillFolders) rmSync(folder, { recursive: true, force: true });
}

/** One instance of DuckDB. Whoever opens it closes it. */
export class Database {
  readonly #connections = new Set<Connection>();
  #closing: Promise<void> | undefined;

  private constructor(
    private readonly driver: Driver,
    private readonly instance: DuckDBInstance,
    /** Private, and removed on closing. */
    readonly spillFolder: string,
  ) {
    if (spillFolders.size === 0) process.once('exit', removeSpills);
    spillFolders.add(spillFolder);
  }

  /** `doing` starts the message of an error. */
  static async open(options: DatabaseOptions, doing: string): Promise<Database> {
    const driver = loadDriver();
    const folder = await mkdtemp(join(tmpdir(), 'faucet-duckdb-')).catch(failing('write', tmpdir()));
    let database: Database | undefined;
    try {
      const instance = await driver.api.DuckDBInstance.create(options.path, settingsOf(options, folder));
      database = new Database(driver, instance, folder);
      const connection = await database.connect(doing);
      // Both default to those of the machine.
      await connection.run("set global TimeZone = 'UTC'; set global Calendar = 'gregorian'");
      if (options.isLockedDown)
        await connection.run('set enable_external_access = false; set lock_configuration = true');
      await connection.close();
      return database;
    } catch (thrown) {
      await database?.close();
      rmSync(folder, { recursive: true, force: true });
      throw duckdbError(doing, thrown);
    }
  }

  /** `doing` starts the message of each error. Aborting the signal interrupts the connection's work. */
  async connect(doing: string, signal?: AbortSignal): Promise<Connection> {
    signal?.throwIfAborted();
    const native = await this.instance.connect().catch((thrown: unknown) => {
      throw duckdbError(doing, thrown);
    });
    const connection = new Connection(this.driver, native, doing, signal);
    this.#connections.add(connection);
    connection.onClose(() => this.#connections.delete(connection));
    return connection;
  }

  /** Closes its connections too. Never throws. */
  close(): Promise<void> {
    this.#closing ??= Promise.all(Array.from(this.#connections, (each) => each.close())).then(() => {
      this.instance.closeSync();
      rmSync(this.spillFolder, { recursive: true, force: true });
      spillFolders.delete(this.spillFolder);
      if (spillFolders.size === 0) process.off('exit', removeSpills);
    });
    return this.#closing;
  }
}

/** DuckDB's own default is 80%, which leaves too little for faucet's batches and for what DuckDB does not count. */
function halfOfMemory(): string {
  const bytes = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return `${Math.floor(bytes / 2 ** 21)}MiB`;
}

function settingsOf(options: DatabaseOptions, spillFolder: string): Record<string, string> {
  const { isReadOnly, memoryLimit, threads } = options;
  return {
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
    allow_community_extensions: 'false',
    temp_directory: spillFolder,
    ...(isReadOnly && { access_mode: 'read_only' }),
    memory_limit: memoryLimit ?? halfOfMemory(),
    ...(threads !== undefined && { threads: String(threads) }),
    ...options.settings,
  };
}
