import { createReadStream, existsSync, lstatSync, realpathSync, statSync } from 'node:fs';
import { open, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, normalize } from 'node:path';
import { Readable } from 'node:stream';
import type { FileEntry } from '../../location.ts';
import { isPartition } from '../../partitions/names.ts';
import { chunkStream } from './chunk-stream.ts';
import { isUnfinished, type Journal, readJournal } from './commit/journal.ts';
import { locksIn } from './commit/work-files.ts';

/** Some file systems round a file's time down by this much. */
const CLOCK_SLACK_MS = 2000;

interface Listing {
  readonly takenAt: number;
  readonly journals: readonly Journal[];
}

/** A time in the future says nothing, and would have the folder listed for every file. */
function mayFollow(changedAt: number, takenAt: number): boolean {
  return changedAt > takenAt - CLOCK_SLACK_MS && changedAt < Date.now() + CLOCK_SLACK_MS;
}

async function readJournals(folder: string): Promise<Journal[]> {
  // A file may be readable where its folder or a lock is not.
  const locks = await locksIn(folder).catch(() => []);
  const found = await Promise.all(locks.map((lock) => readJournal(lock).catch(() => undefined)));
  return found.filter((journal) => journal !== undefined);
}

/** A file's journal is beside the file itself, and not beside a link to it. A fault is for the read to report. */
function behindLink(path: string): string {
  try {
    return lstatSync(path).isSymbolicLink() ? realpathSync(path) : path;
  } catch {
    return path;
  }
}

/** The paths, less the files of a commit of several that is under way or was killed. */
export async function withoutUncommitted(
  paths: readonly string[],
  journalsIn: typeof readJournals = readJournals,
): Promise<string[]> {
  const uncommitted = new Set<string>();
  const folders = new Set<string>();
  for (const path of paths) folders.add(dirname(path));
  // The journal of a partition's file is in the folder above all partitions. The loop also visits what it adds.
  for (const folder of folders) {
    if (isPartition(basename(folder))) folders.add(dirname(folder));
    for (const journal of await journalsIn(folder)) {
      if (journal.kind !== 'rename') continue;
      const isWhole = journal.renames.every(({ from }) => !existsSync(join(folder, from)));
      if (isWhole && journal.pendingState !== undefined) continue;
      for (const { to } of journal.renames) uncommitted.add(join(folder, to));
    }
  }
  if (uncommitted.size === 0) return [...paths];
  return paths.filter((path) => !uncommitted.has(normalize(path)));
}

/**
 * Opens files as of their last commit. A reader so gets no part of an append that is under way or was
 * killed, and never chases its own output.
 */
export class CommittedFiles {
  /** By folder, since a glob can name many thousands of files in one. */
  readonly #listings = new Map<string, Listing>();

  /**
   * Gives null for each file that is not committed, and the committed size of each that is being appended to: it would
   * otherwise be recorded as loaded with rows that were not read. Every path must have been looked up before the call.
   */
  async among(paths: readonly string[]): Promise<Map<string, number | null>> {
    const appends: Extract<Journal, { kind: 'append' }>[] = [];
    const journalsIn = async (folder: string): Promise<Journal[]> => {
      const journals = await this.#list(await realpath(folder).catch(() => folder));
      appends.push(...journals.filter((journal) => journal.kind === 'append'));
      return journals;
    };
    const targets = paths.map(behindLink);
    const committed = await withoutUncommitted(targets, journalsIn);
    const unfinished = new Map<string, number | null>();
    let committedCount = 0;
    for (const [index, path] of paths.entries()) {
      if (committed[committedCount] !== targets[index]) {
        unfinished.set(path, null);
        continue;
      }
      committedCount++;
      const status = appends.length === 0 ? undefined : statSync(path, { throwIfNoEntry: false });
      const append = status && appends.find((each) => isUnfinished(each, status));
      if (append !== undefined) unfinished.set(path, append.sizeBefore);
    }
    return unfinished;
  }

  /** `checked` has been through `among`. While the file is as it was then, no append can have added to it since. */
  async open(path: string, highWaterMark: number, checked?: FileEntry): Promise<Readable> {
    const found = await stat(path);
    if (!found.isFile()) return createReadStream(path, { highWaterMark });
    // A deleted file, as a shell's here-document is, has no real path.
    const folder = dirname(await realpath(path).catch(() => path));
    const isSame = found.size === checked?.size && found.ctimeMs === checked.changedMs;
    const known = this.#listings.get(folder);
    const isKnown = known !== undefined && (isSame || !mayFollow(found.mtimeMs, known.takenAt));
    const journals = isKnown ? known.journals : await this.#list(folder);
    const file = await open(path, 'r');
    const status = await file.stat();
    const appends = journals.filter((journal) => journal.kind === 'append');
    // The files of /proc have no size.
    const size = appends.find((each) => isUnfinished(each, status))?.sizeBefore ?? (status.size || Infinity);
    if (size > highWaterMark && size < Infinity) return chunkStream(file, size, highWaterMark);
    if (size > 0) return file.createReadStream({ highWaterMark, end: size - 1 });
    await file.close();
    return Readable.from([]);
  }

  async #list(folder: string): Promise<Journal[]> {
    const takenAt = Date.now();
    const journals = await readJournals(folder);
    this.#listings.set(folder, { takenAt, journals });
    return journals;
  }
}
