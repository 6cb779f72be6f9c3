import { access, mkdir, open } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { dirname } from 'node:path';
import {
  asFaucetError,
  type ComponentContext,
  type ErrorMeaning,
  FaucetError,
  messageOf,
} from '@faucet/core';
import type { Connection } from '@faucet/duckdb/connection.ts';
import { Database } from '@faucet/duckdb/database.ts';
import { quoteText } from '@faucet/duckdb/quoting.ts';
import { failing } from '@faucet/files/bytes/file-errors.ts';
import type { Purpose } from '../catalog/catalog.ts';
import { bucketOf, localPathOf } from '../catalog/locations.ts';
import type { LoadedTable, Properties } from '../catalog/metadata.ts';
import { s3Statements } from './s3-access.ts';

/** Each thread holds a row group of every file that it writes. */
const MOST_THREADS = 4;
const DIRECTORY = 'FAUCET_DUCKDB_EXTENSION_DIRECTORY';
const REPOSITORY = 'FAUCET_DUCKDB_EXTENSION_REPOSITORY';

/** By DuckDB's message; the first match counts. */
const STORAGE_FAULTS: readonly (readonly [RegExp, ErrorMeaning])[] = [
  [
    /required field 'sequence_number' is NULL/,
    {
      code: 'NOT_SUPPORTED',
      problem: 'DuckDB cannot read a snapshot from before its upgrade to format version 2',
      hint: "Any commit gives it a newer one, such as an append or Iceberg's rewrite_manifests.",
    },
  ],
  [
    /^HTTP Error: .*\b(HTTP|code) 40[13]\b/s,
    {
      code: 'PERMISSION_DENIED',
      problem: 'the storage refused the credentials',
      hint: 'Check the s3 keys in catalog.properties, and what they may do.',
    },
  ],
  [
    /^HTTP Error: .*\b(HTTP|code) 404\b|^IO Error: (No files found|.*No such file)/s,
    { code: 'NOT_FOUND', problem: 'the storage lacks its bucket or one of its files' },
  ],
  [
    /^HTTP Error: .*\b(HTTP|code) (429|5\d\d)\b|^IO Error: .*\bHTTP\b/s,
    { code: 'CONNECTION_FAILED', problem: 'the storage did not answer', retryable: true },
  ],
];

/** DuckDB, with a table's storage within its reach. It never talks to the catalog. */
export class Engine {
  readonly #loaded = new Set<string>();

  private constructor(
    private readonly database: Database,
    readonly connection: Connection,
    private readonly purpose: Purpose,
    private readonly context: ComponentContext,
  ) {}

  static async open(
    memoryLimit: string,
    purpose: Purpose,
    context: ComponentContext,
    signal: AbortSignal,
  ): Promise<Engine> {
    const { [DIRECTORY]: extension_directory, [REPOSITORY]: custom_extension_repository } = process.env;
    const settings = {
      ...(extension_directory && { extension_directory }),
      ...(custom_extension_repository && { custom_extension_repository }),
      allow_persistent_secrets: 'false',
      enable_external_file_cache: 'false',
    };
    const threads = Math.min(MOST_THREADS, availableParallelism());
    const database = await Database.open({ memoryLimit, threads, settings }, purpose.doing);
    try {
      return new Engine(database, await database.connect(purpose.doing, signal), purpose, context);
    } catch (thrown) {
      await database.close();
      throw thrown;
    }
  }

  /** Private, and removed on closing. */
  get folder(): string {
    return this.database.spillFolder;
  }

  /** For `iceberg_scan` and the partition transforms. */
  async loadIceberg(): Promise<void> {
    await this.#load('avro');
    await this.#load('iceberg');
  }

  /** Call it for each fresh answer of the catalog, whose credentials may be short-lived. */
  async reach(table: LoadedTable, catalogLayers: readonly Properties[]): Promise<void> {
    const { location } = table.metadata;
    const bucket = bucketOf(location);
    if (bucket !== undefined) {
      const statements = await s3Statements(bucket, table, catalogLayers, this.context);
      await this.#load('httpfs');
      await this.connection.run(`set enable_server_cert_verification = true; ${statements}`);
    } else if (localPathOf(location) === undefined) {
      const problem = `its files are in ${/^\w*/.exec(location)![0]}:// storage`;
      throw new FaucetError('NOT_SUPPORTED', `${this.purpose.doing}: ${problem}`, {
        hint: 'faucet reaches tables in S3 and on the local disk.',
      });
    }
    await checkDiskIsShared(table, this.purpose.doing);
  }

  async read(location: string): Promise<Buffer> {
    const [row] = await this.connection.all<{ bytes: string }>(
      `select to_base64(content) as bytes from read_blob(${quoteText(location)})`,
    );
    if (row !== undefined) return Buffer.from(row.bytes, 'base64');
    throw new FaucetError('NOT_FOUND', `${this.purpose.doing}: the storage lacks one of its files`, {
      detail: location,
    });
  }

  async write(location: string, bytes: Buffer): Promise<void> {
    await this.makeFolder(dirname(location));
    const copy = `copy (select from_base64(?)) to ${quoteText(location)} (format blob, use_tmp_file false)`;
    await this.connection.run(copy, [bytes.toString('base64')]);
    await this.flush([location]);
  }

  async makeFolder(location: string): Promise<void> {
    const path = localPathOf(location);
    if (path !== undefined) await mkdir(path, { recursive: true }).catch(failing('write', path));
  }

  /** A commit that outlives a power cut must not point at files that do not. */
  async flush(locations: readonly string[]): Promise<void> {
    const files = locations.flatMap((each) => localPathOf(each) ?? []);
    const folders = process.platform === 'win32' ? [] : files.flatMap((file) => foldersAbove(file, 3));
    for (const path of new Set([...files, ...folders])) {
      const handle = await open(path).catch(failing('write', path));
      await handle
        .sync()
        .catch(failing('write', path))
        .finally(() => handle.close());
    }
  }

  /** DuckDB's error, said of the storage where that is at fault. */
  explained(thrown: unknown): unknown {
    if (!(thrown instanceof FaucetError) || thrown.cause === undefined) return thrown;
    const said = messageOf(thrown.cause);
    const { doing, failure } = this.purpose;
    const isUnreadable = /^Invalid (Input|Configuration) Error/.test(said);
    const meaning =
      STORAGE_FAULTS.find(([pattern]) => pattern.test(said))?.[1] ??
      (isUnreadable ? { code: failure, problem: 'DuckDB cannot read one of its files' } : undefined);
    if (meaning === undefined) return thrown;
    return new FaucetError(meaning.code, `${doing}: ${meaning.problem}`, { ...meaning, detail: said });
  }

  close(): Promise<void> {
    return this.database.close();
  }

  /** INSTALL fetches nothing if the extension is there. DuckDB checks its signature on each load. */
  async #load(name: string): Promise<void> {
    if (this.#loaded.has(name)) return;
    await this.connection.run(`install ${name}; load ${name}`).catch(async (thrown: unknown) => {
      const { code, cause } = asFaucetError(thrown);
      if (code === 'CANCELLED' || code === 'TIMED_OUT') throw thrown;
      const [{ version } = { version: '' }] = await this.connection.all<{ version: string }>(
        'select version() as version',
      );
      const problem = `DuckDB's ${name} extension is not installed, and cannot be fetched`;
      throw new FaucetError('NOT_SUPPORTED', `${this.purpose.doing}: ${problem}`, {
        detail: messageOf(cause).split('\n', 1)[0],
        hint: `Where there is a network, run "INSTALL avro; INSTALL iceberg; INSTALL httpfs" in DuckDB ${version} for this platform. Copy ~/.duckdb/extensions to the same place here, or to a folder that ${DIRECTORY} names. ${REPOSITORY} can name a mirror.`,
      });
    });
    this.#loaded.add(name);
  }
}

function foldersAbove(path: string, count: number): string[] {
  return count === 0 ? [] : [dirname(path), ...foldersAbove(dirname(path), count - 1)];
}

/** A catalog in a container names paths on its own disk, and files written to those paths here would reach no reader. */
export async function checkDiskIsShared(table: LoadedTable, doing: string): Promise<void> {
  const path = localPathOf(table['metadata-location'] ?? '');
  if (path === undefined) return;
  await access(path).catch(() => {
    throw new FaucetError('NOT_FOUND', `${doing}: the catalog keeps it on a disk that cannot be seen here`, {
      detail: path,
      hint: "Mount the catalog's warehouse at the same path here, or keep the warehouse in S3.",
    });
  });
}
