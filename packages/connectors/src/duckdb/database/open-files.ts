// DuckDB's lock on a file keeps out other processes only, and two instances of one file would damage it. So each file
// has one instance here, for as long as any session uses it.
import { randomUUID } from 'node:crypto';
import { access, constants, copyFile, link, mkdir, open, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { asFaucetError, FaucetError, systemCodeOf } from '@faucet/core';
import { Database } from '@faucet/duckdb/database.ts';
import { quoteText } from '@faucet/duckdb/quoting.ts';
import { fileError, unlessMissing } from '@faucet/files/bytes/file-errors.ts';
import { checkWritable, realTarget } from '@faucet/files/locations/local/commit/paths.ts';
import { type DatabaseFile, filesOfSinks } from './options.ts';

const LOCK_POLL_MS = 100;
const MAGIC = { at: 8, text: 'DUCK' };

/**
 * A commit then goes straight into the file, unless another transaction is open. A log that a kill leaves may be one
 * that other programs cannot replay, and closing the file would move it there anyway.
 */
const NO_LOG = { checkpoint_threshold: '0B', auto_checkpoint_skip_wal_threshold: '0' };

/** `inspect` is for a sink's file, which may not exist yet, and changes nothing. */
export type Access = 'read' | 'inspect' | 'write';

export interface Lease {
  readonly database: Database;
  /** The same by every route to the file. */
  readonly id: string;
  /** Never throws. */
  release(): Promise<void>;
}

interface OpenFile {
  readonly opening: Promise<Database>;
  readonly isWritable: boolean;
  users: number;
  closing?: Promise<void>;
}

const openFiles = new Map<string, OpenFile>();

/** Waits up to `lock_timeout` for another program. A missing file is inspected as an empty database. */
export async function leaseFile(
  file: DatabaseFile,
  purpose: Access,
  doing: string,
  signal: AbortSignal,
): Promise<Lease> {
  const { id, exists, mustWrite } = await locate(file, purpose).catch((thrown: unknown) => {
    throw fileError(purpose === 'read' ? 'read' : 'write', file.label, thrown);
  });
  if (!exists && purpose === 'inspect') {
    const database = await Database.open({ threads: 1 }, doing);
    return { database, id, release: () => database.close() };
  }
  for (const deadline = performance.now() + 1000 * file.lock_timeout; ; await sleep(LOCK_POLL_MS)) {
    signal.throwIfAborted();
    try {
      return await share(file, id, mustWrite, doing);
    } catch (thrown) {
      if (asFaucetError(thrown).code !== 'CONNECTION_FAILED' || performance.now() >= deadline) throw thrown;
    }
  }
}

async function locate(
  { path }: DatabaseFile,
  purpose: Access,
): Promise<{ id: string; exists: boolean; mustWrite: boolean }> {
  const id = await realTarget(path);
  if (purpose !== 'read') return { id, exists: await checkWritable(path), mustWrite: true };
  await access(id, constants.R_OK);
  const ofSinks = await Promise.all(Array.from(filesOfSinks, (each) => realTarget(each).catch(() => each)));
  return { id, exists: true, mustWrite: ofSinks.includes(id) };
}

async function share(file: DatabaseFile, id: string, mustWrite: boolean, doing: string): Promise<Lease> {
  while (openFiles.get(id)?.closing !== undefined) await openFiles.get(id)!.closing;
  const entry: OpenFile = openFiles.get(id) ?? {
    opening: openFile(file, id, mustWrite, doing),
    isWritable: mustWrite,
    users: 0,
  };
  if (mustWrite && !entry.isWritable)
    throw new FaucetError('CONNECTION_FAILED', `${doing}: another part of this run is reading the file`, {
      hint: 'Raise lock_timeout, or have one row depend on the other.',
      retryable: true,
    });
  openFiles.set(id, entry);
  entry.users++;
  async function release(): Promise<void> {
    if (--entry.users > 0) return;
    entry.closing = entry.opening
      .then(
        (database) => database.close(),
        () => {},
      )
      .finally(() => openFiles.delete(id));
    await entry.closing;
  }
  try {
    return { database: await entry.opening, id, release };
  } catch (thrown) {
    await release();
    throw thrown;
  }
}

async function openFile(
  file: DatabaseFile,
  path: string,
  isWritable: boolean,
  doing: string,
): Promise<Database> {
  try {
    if (isWritable && (await stat(path).catch(unlessMissing)) === undefined) await createFile(path, doing);
    await checkMagic(path, doing);
  } catch (thrown) {
    throw fileError(isWritable ? 'write' : 'read', file.label, thrown);
  }
  const options = {
    path,
    isReadOnly: !isWritable,
    memoryLimit: file.memory_limit,
    threads: file.threads,
    settings: NO_LOG,
  };
  return Database.open(options, doing).catch(async (thrown: unknown) => {
    if (!asFaucetError(thrown).detail?.includes('replaying WAL')) throw thrown;
    await replayLog(path, doing);
    return Database.open(options, doing);
  });
}

/**
 * DuckDB replays the log that a killed writer left as it opens a file. It cannot replay a new primary key when it opens
 * the file for reading, nor an ALTER that calls a function unless the file is attached to another database.
 */
async function replayLog(path: string, doing: string): Promise<void> {
  const database = await Database.open({}, doing);
  try {
    await (await database.connect(doing)).run(
      `attach ${quoteText(path)} as killed (type duckdb); checkpoint killed`,
    );
  } finally {
    await database.close();
  }
}

/** It is made under another name, since a kill while DuckDB makes a file leaves one that it cannot open. */
async function createFile(path: string, doing: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  if ((await stat(`${path}.wal`).catch(unlessMissing)) !== undefined)
    throw new FaucetError('WRITE_FAILED', `${doing}: the file is gone, but its .wal file is still there`, {
      hint: 'Put the file back, or delete the .wal file too.',
    });
  const draft = join(dirname(path), `.faucet-${randomUUID()}.duckdb`);
  try {
    await (await Database.open({ path: draft, threads: 1 }, doing)).close();
    // Unlike a rename, a link leaves alone a file that another run has just made. Some file systems have no links.
    await link(draft, path)
      .catch(() => copyFile(draft, path, constants.COPYFILE_EXCL))
      .catch(unlessExisting);
  } finally {
    await rm(draft, { force: true });
  }
}

function unlessExisting(thrown: unknown): void {
  if (systemCodeOf(thrown) !== 'EEXIST') throw thrown;
}

/** DuckDB opens a CSV, JSON or Parquet file as a database in memory, which would take a load and lose it. */
async function checkMagic(path: string, doing: string): Promise<void> {
  const handle = await open(path);
  const { buffer } = await handle
    .read(Buffer.alloc(MAGIC.text.length), { position: MAGIC.at })
    .finally(() => handle.close());
  if (buffer.toString('latin1') !== MAGIC.text)
    throw new FaucetError('BAD_INPUT', `${doing}: the file is not a DuckDB database`, {
      hint: 'Name a DuckDB file, or for a sink one that does not exist yet.',
    });
}
