import {
  type Bookmark,
  type ChangeLog,
  counted,
  FaucetError,
  type Logger,
  type LogWatch,
  probe,
  type Source,
  type Stream,
} from '@faucet/core';
import { stateOf } from './bookmark.ts';
import type { CatalogTable, DatabaseLog, MirrorDatabase, TableName } from './database.ts';
import { checkReadable, findTables, isFollowed, streamOf, withKey } from './discovery.ts';
import { CHECKPOINT_CHANGES, LogMirror } from './log-mode.ts';
import { changedRows } from './log-watch.ts';
import type { MirrorOptions } from './options.ts';
import { readSnapshot } from './snapshot-mode.ts';

export interface MirrorSettings extends Pick<Source, 'uri' | 'dataset' | 'serverId'> {
  readonly options: MirrorOptions;
  readonly log: Logger;
  /** A table's `Destination.id`. */
  tableId?(table: TableName): string;
  /** Imports the driver. It is called once. */
  open(): Promise<MirrorDatabase>;
}

interface HasLog {
  readonly log?: Pick<DatabaseLog, 'acknowledge' | 'lag' | 'release'>;
  close(): Promise<void>;
}

/** A database that is imported on first use, and whose connections end when its last user is done. */
export class SharedDatabase<Database extends HasLog> {
  #opened: Promise<Database> | undefined;
  #users = 0;

  constructor(private readonly open: () => Promise<Database>) {}

  async *stream<Item>(work: (database: Database) => AsyncIterable<Item>): AsyncGenerator<Item> {
    const database = await this.#enter();
    try {
      yield* work(database);
    } finally {
      if (--this.#users === 0) await database.close();
    }
  }

  async use<Result>(work: (database: Database) => Promise<Result>): Promise<Result> {
    const database = await this.#enter();
    try {
      return await work(database);
    } finally {
      if (--this.#users === 0) await database.close();
    }
  }

  readonly changeLog: ChangeLog = {
    lag: (bookmark, signal) => this.use(({ log }) => log!.lag(stateOf(bookmark).place?.position, signal)),
    release: (signal) => this.use(({ log }) => log!.release(signal)),
  };

  readonly acknowledge = async (bookmark: Bookmark): Promise<void> => {
    const position = stateOf(bookmark).place?.position;
    if (position !== undefined) await this.use(async ({ log }) => log!.acknowledge?.(position));
  };

  async #enter(): Promise<Database> {
    this.#opened ??= this.open();
    const database = await this.#opened;
    this.#users++;
    return database;
  }
}

/** The source of a config with `tables`. */
export function mirrorSource({ options: given, log, tableId, open, ...names }: MirrorSettings): Source {
  const shared = new SharedDatabase(open);
  const hasLog = given.changes !== undefined;
  let discovered: ReadonlyMap<string, CatalogTable> | undefined;

  async function discover(signal: AbortSignal): Promise<Stream[]> {
    const tables = await shared.use((database) => findTables(database, given, signal));
    const streams = tables.map((table) => streamOf(table, given));
    discovered = new Map(streams.map(({ id }, index) => [id, tables[index]!]));
    return streams;
  }

  async function watch({ id, table: declared }: Stream, signal: AbortSignal): Promise<LogWatch | undefined> {
    const table = withKey(discovered!.get(id)!, declared!.key);
    if (!isFollowed(table)) return undefined;
    const fork = await shared.use(async ({ log }) => log!.fork?.(signal));
    return {
      changedSince: (bookmark) =>
        shared.stream(({ log }) => changedRows(log!, fork ?? log!, table, bookmark, signal)),
      close: async () => fork?.close(),
    };
  }

  return {
    ...names,
    hasTables: true,
    discover,
    ...(hasLog && {
      changeLog: { ...shared.changeLog, watch },
      increments: { checkpointRows: CHECKPOINT_CHANGES, repeatsRows: false, acknowledge: shared.acknowledge },
    }),
    reads: async () => (tableId === undefined ? [] : [...(discovered?.values() ?? [])].map(tableId)),
    read: (streams, signal, options = {}) =>
      shared.stream(async function* (database) {
        if (discovered === undefined) await discover(signal);
        checkMode(streams, hasLog, options.bookmark);
        const tables = new Map(
          streams.map(({ id, table }) => [id, withKey(discovered!.get(id)!, table!.key)]),
        );
        tables.forEach(checkReadable);
        const run = { database, given, streams, discovered: discovered!, options, log, signal };
        if (hasLog && options.acknowledges) return yield* new LogMirror(run).read();
        const bookmark = hasLog ? undefined : options.bookmark;
        yield* readSnapshot(database, streams, tables, signal, { ...options, bookmark });
      }),
    probe: (signal) =>
      shared.stream(async function* (database) {
        let isConnected = true;
        for await (const result of database.probe(signal)) {
          isConnected &&= !(result.name === 'connection' && result.status === 'fail');
          yield result;
        }
        if (!isConnected) return;
        let streams: Stream[] = [];
        yield await probe('tables', async () => {
          streams = await discover(signal);
          return `${counted(streams.length, 'table')} found`;
        });
        for (const { id, table } of streams)
          for (const lack of table!.lacks) yield { ...lack, message: `${id}: ${lack.message}` };
      }),
  };
}

function checkMode(streams: readonly Stream[], hasLog: boolean, bookmark: Bookmark | undefined): void {
  const withCursor = streams.find(({ table }) => table!.incremental !== undefined);
  if (hasLog && withCursor !== undefined) {
    throw new FaucetError(
      'CONFIG_INVALID',
      `${withCursor.id} cannot have both incremental and changes: log`,
      {
        hint: 'The log has all its changes, so remove incremental.',
      },
    );
  }
  if (!hasLog && stateOf(bookmark).place !== undefined) {
    throw new FaucetError('STATE_INVALID', 'the bookmark is a place in the log, but changes is not set', {
      hint: 'Put changes: log back and run "faucet state reset", so that the server stops keeping its log.',
    });
  }
}
