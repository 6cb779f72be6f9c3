import { type Bookmark, FaucetError, type ReadOptions, type SourceMessage, type Stream } from '@faucet/core';
import type { Incremental } from '../incremental/options.ts';
import { bookmarkOf, stateOf } from './bookmark.ts';
import { checkKeyIsUnique, copyOf, readersFor, sideBySide } from './copies.ts';
import type { CatalogTable, MirrorDatabase } from './database.ts';
import { checkReadable, withKey } from './discovery.ts';
import { streamId } from './patterns.ts';

/** A mirror with no log: each table is read by its cursor, or else copied from one snapshot. */
export async function* readSnapshot(
  database: MirrorDatabase,
  streams: readonly Stream[],
  tables: ReadonlyMap<string, CatalogTable>,
  signal: AbortSignal,
  options: ReadOptions,
): AsyncGenerator<SourceMessage> {
  const saved = stateOf(options.bookmark).cursors ?? {};
  const cursors = new Map<string, Bookmark>();
  const whole: CatalogTable[] = [];
  // Cursors come first: they wait for open transactions, and the snapshot would be one.
  for (const { id, table: declared } of streams) {
    const table = tables.get(id)!;
    if (declared!.incremental === undefined) {
      whole.push(table);
      continue;
    }
    const bookmark = Object.hasOwn(saved, id) && !options.copyAgain?.has(id) ? saved[id] : undefined;
    const incremental = declared!.incremental as Incremental;
    const reached = yield* readCursor(database, table, incremental, signal, { ...options, bookmark });
    if (reached !== undefined) cursors.set(id, reached);
    if (table.mayRepeatKey) await checkKeyNow(database, table, signal);
  }
  if (whole.length > 0) yield* copyAll(database, whole, signal, options);
  if (whole.length < streams.length)
    yield { kind: 'checkpoint', bookmark: bookmarkOf({ cursors: Object.fromEntries(cursors) }), isDue: true };
}

/** A row past the cursor may repeat the key of one that an earlier run loaded, so the whole table is asked. */
async function checkKeyNow(
  database: MirrorDatabase,
  table: CatalogTable,
  signal: AbortSignal,
): Promise<void> {
  const snapshot = await database.snapshot([table], { inLog: false, readers: 1 }, signal);
  try {
    await checkKeyIsUnique(snapshot, table);
  } finally {
    await snapshot.close();
  }
}

async function* copyAll(
  database: MirrorDatabase,
  tables: readonly CatalogTable[],
  signal: AbortSignal,
  options: ReadOptions,
): AsyncGenerator<SourceMessage> {
  const readers = readersFor(tables.length, options);
  const snapshot = await database.snapshot(tables, { inLog: false, readers }, signal);
  try {
    const keys = new Map(
      tables.map((table) => [streamId(table), table.mayRepeatKey ? table.key : undefined]),
    );
    const left = snapshot.tables.map((table) => withKey(table, keys.get(streamId(table))));
    const present = new Set(left.map(streamId));
    const gone = tables.map(streamId).find((id) => !present.has(id));
    if (gone !== undefined)
      throw new FaucetError('NOT_FOUND', `${gone} was dropped as the run began`, { retryable: true });
    left.forEach(checkReadable);
    yield* sideBySide(
      () => left[0] && copyOf(snapshot, left.shift()!, true, options),
      snapshot.readers ?? readers,
    );
  } finally {
    await snapshot.close();
  }
}

/** The first read is a copy, which takes away whatever the target held. Later ones go in by key. */
async function* readCursor(
  database: MirrorDatabase,
  table: CatalogTable,
  incremental: Incremental,
  signal: AbortSignal,
  options: ReadOptions,
): AsyncGenerator<SourceMessage, Bookmark | undefined> {
  const stream = streamId(table);
  const isCopy = options.bookmark === undefined;
  const takesRepeats = table.key.length > 0;
  let reached: (() => Bookmark) | undefined;
  let isFirst = true;
  for await (const batch of database.readIncrement(table, incremental, signal, {
    ...options,
    takesRepeats,
  })) {
    if (isFirst) {
      yield { kind: 'schema', stream, fields: batch.columns.map(({ field }) => field) };
      if (isCopy) yield { kind: 'truncate', stream, startsCopy: true, standsAlone: false };
    }
    isFirst = false;
    reached = batch.bookmark ?? reached;
    if (batch.rowCount > 0) yield { kind: 'rows', stream, batch: { ...batch, bookmark: undefined } };
  }
  if (isCopy) yield { kind: 'copied', stream };
  return reached?.() ?? options.bookmark;
}
