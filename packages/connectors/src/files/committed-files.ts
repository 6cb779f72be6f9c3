import { createReadStream } from 'node:fs';
import { open, realpath, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Readable } from 'node:stream';
import { isUnfinished, type Journal, readJournal } from './append.ts';
import { locksIn } from './work-files.ts';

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

/**
 * Opens files as of their last commit. A reader so gets no part of an append that is under way or was
 * killed, and never chases its own output.
 */
export class CommittedFiles {
  /** By folder, since a glob can name many thousands of files in one. */
  readonly #listings = new Map<string, Listing>();

  async open(path: string, highWaterMark: number): Promise<Readable> {
    const found = await stat(path);
    if (!found.isFile()) return createReadStream(path, { highWaterMark });
    // A deleted file, as a shell's here-document is, has no real path.
    const journals = await this.#journalsIn(dirname(await realpath(path).catch(() => path)), found.mtimeMs);
    const file = await open(path, 'r');
    const status = await file.stat();
    // The files of /proc have no size.
    const size = journals.find((each) => isUnfinished(each, status))?.sizeBefore ?? (status.size || Infinity);
    if (size > 0) return file.createReadStream({ highWaterMark, end: size - 1 });
    await file.close();
    return Readable.from([]);
  }

  async #journalsIn(folder: string, changedAt: number): Promise<readonly Journal[]> {
    const known = this.#listings.get(folder);
    if (known !== undefined && !mayFollow(changedAt, known.takenAt)) return known.journals;
    const takenAt = Date.now();
    // A file may be readable where its folder or a lock is not.
    const locks = await locksIn(folder).catch(() => []);
    const found = await Promise.all(locks.map((lock) => readJournal(lock).catch(() => undefined)));
    const journals = found.filter((journal) => journal !== undefined);
    this.#listings.set(folder, { takenAt, journals });
    return journals;
  }
}
