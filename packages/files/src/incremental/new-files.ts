import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { type Bookmark, counted, FaucetError, type ReadOptions } from '@faucet/core';
import { failing } from '../bytes/file-errors.ts';
import type { FileEntry, InputFile } from '../location.ts';
import { LoadedFiles } from './loaded-files.ts';

const MOST_NAMED_FILES = 10;
const MOST_BYTES_FETCHED_TWICE = 16 * 1024 * 1024;

/** One read of `incremental: {by: file}`: picks the files to load, and records each once it has been read. */
export class NewFiles {
  readonly #loaded: LoadedFiles;
  /** By path, the SHA-256 of the bytes that were read. */
  readonly #hashes = new Map<string, string>();
  /** The paths of loaded files that have a new version and the same bytes. */
  readonly #onlyTouched = new Set<string>();

  constructor(private readonly options: ReadOptions) {
    this.#loaded = new LoadedFiles(options.bookmark);
  }

  /** Set if there is something to record, which may be only a new time of a file with the same bytes. */
  get bookmark(): (() => Bookmark) | undefined {
    return this.#loaded.hasChanges ? () => this.#loaded.bookmark() : undefined;
  }

  isUnchanged(file: FileEntry): boolean {
    return this.#loaded.hasListing(file);
  }

  /** Looks at all the files that are not `isUnchanged` before any is loaded, so that a refusal changes nothing. */
  async check(files: Iterable<InputFile>): Promise<void> {
    if (this.#loaded.isEmpty) return;
    const { takesRepeats, replaceFiles } = this.options;
    const changed: string[] = [];
    for (const file of files) {
      const hash = (): Promise<string> => this.#hashOf(this.#hashing(file));
      if (this.#loaded.hasName(file)) {
        if (await this.#loaded.hasContent(file, hash)) {
          this.noteRead(file, true);
          this.#onlyTouched.add(file.path);
          continue;
        }
        changed.push(file.name);
      }
      if (!takesRepeats && (await this.#loaded.hasUnderFormerName(file, hash))) throw renamedFile(file);
    }
    if (changed.length === 0 || takesRepeats) return;
    if (replaceFiles === undefined) throw changedFiles(changed);
    replaceFiles(changed);
  }

  /** Of the files that were checked. */
  *toLoad(files: Iterable<InputFile>): Generator<InputFile> {
    for (const file of files) if (!this.#onlyTouched.has(file.path)) yield this.#hashing(file);
  }

  noteRead(file: InputFile, hasRows: boolean): void {
    this.#loaded.add(file, this.#hashes.get(file.path), hasRows);
    this.#hashes.delete(file.path);
  }

  /** A copy or an upload of the same bytes gives a file a new version, and only its hash shows that it is the same. */
  #hashing(file: InputFile): InputFile {
    const hashes = this.#hashes;
    async function* hashed(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
      const hash = createHash('sha256');
      for await (const chunk of chunks) {
        hash.update(chunk);
        yield chunk;
      }
      hashes.set(file.path, hash.digest('base64'));
    }
    const hashing: InputFile = {
      ...file,
      open: async () => Readable.from(hashed(await file.open()), { highWaterMark: 1 }),
      openRanges: async (format) => {
        // Before the read, so that a file which is replaced in between shows as changed.
        if (file.isLocal || file.version === undefined || file.size! <= MOST_BYTES_FETCHED_TWICE)
          await this.#hashOf(hashing);
        return file.openRanges(format);
      },
    };
    return hashing;
  }

  async #hashOf(file: InputFile): Promise<string> {
    const drain = async (): Promise<void> => {
      for await (const _ of await file.open());
    };
    if (!this.#hashes.has(file.path)) await drain().catch(failing('read', file.name));
    return this.#hashes.get(file.path)!;
  }
}

function renamedFile({ name }: InputFile): FaucetError {
  return new FaucetError(
    'STATE_INVALID',
    `${name} has the time and bytes of a file that was loaded under another name`,
    {
      hint: 'Nothing was changed. If it was renamed, give it its old name or move it out of the path. To load it as a new file, give it a new time, as touch does.',
    },
  );
}

function changedFiles(files: readonly string[]): FaucetError {
  const names = files.slice(0, MOST_NAMED_FILES);
  const more =
    files.length > names.length ? ` and ${counted(files.length - names.length, 'other file')}` : '';
  const verb = files.length === 1 ? 'has changed since it was' : 'have changed since they were';
  return new FaucetError('STATE_INVALID', `${names.join(', ')}${more} ${verb} loaded`, {
    hint: 'Nothing was changed. To load a changed file again by key, give the sink write_mode: upsert. A table whose rows have the metadata columns file and run_id can have them replaced, if there is no dlq. If it has only new rows, give it a new name. Or run with --full-refresh to load every file afresh.',
  });
}
