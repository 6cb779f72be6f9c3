import { type Bookmark, ByteWriter, builtIn, counted, FaucetError } from '@faucet/core';
import type { FileEntry } from '../location.ts';
import { DigestIndex } from './digest-index.ts';

const FORMAT = 1;
// The lengths of an entry's digests, in base64: of the path, of the path with its size and version, of the size and time,
// and of the bytes.
const NAME = 10;
const LISTING = 12;
const TIME = 4;
const CONTENT = 10;
const ENTRY = NAME + LISTING + TIME + CONTENT;
const UNKNOWN_CONTENT = '.'.repeat(CONTENT);
/** In place of the content of a file that had no rows, such as an upload that had only begun. */
const NO_ROWS = '-'.repeat(CONTENT);

function digest(text: string, length: number): string {
  return builtIn('crypto').hash('sha256', text, 'base64').slice(0, length);
}

/** A local file is told by its two times, and an object by its version. */
function listingDigest({ path, size, version, modifiedMs, changedMs }: FileEntry): string {
  return digest(`${path}\n${size}\n${changedMs === undefined ? version : modifiedMs}\n${changedMs}`, LISTING);
}

/** What a rename leaves as it was. */
function timeDigest({ size, modifiedMs }: FileEntry): string {
  return digest(`${size}\n${modifiedMs}`, TIME);
}

/**
 * The files that a pipeline has loaded, as its bookmark keeps them. It holds digests and no names, so a file takes
 * 36 bytes and no secret in a path is stored. A file that has since been removed stays in it.
 */
export class LoadedFiles {
  /** The entries of the bookmark, end to end. */
  readonly #stored: string;
  readonly #byListing: DigestIndex;
  readonly #byName: DigestIndex;
  /** By entry, 1 if this run has listed a file of its name. */
  readonly #isListed: Uint8Array;
  /** The entries that this run has made, end to end. As strings, each would take ten times its length. */
  readonly #added = new ByteWriter();
  /** Where the stored entries start that those replace. */
  readonly #replaced: number[] = [];
  /** Of the files that are gone: by the digest of their size and time, those of their bytes. */
  #gone: Map<string, string[]> | undefined;

  constructor(bookmark: Bookmark | undefined) {
    const { format, files } = (bookmark?.context ?? {}) as { format?: unknown; files?: unknown };
    const isWhole = format === FORMAT && typeof files === 'string' && files.length % ENTRY === 0;
    if (bookmark !== undefined && !isWhole) {
      const isNewer = typeof format === 'number' && format > FORMAT;
      const problem = isNewer
        ? `is in format ${format}, from a later faucet`
        : 'is not a record of loaded files';
      const hint = isNewer ? 'Upgrade faucet.' : 'Run with --full-refresh to load every file afresh.';
      throw new FaucetError('STATE_INVALID', `the bookmark ${problem}`, { hint });
    }
    this.#stored = isWhole ? files : '';
    this.#byName = new DigestIndex(this.#stored, ENTRY, 0);
    this.#byListing = new DigestIndex(this.#stored, ENTRY, NAME);
    this.#isListed = new Uint8Array(this.#stored.length / ENTRY);
  }

  get hasChanges(): boolean {
    return this.#added.length > 0;
  }

  /** No earlier run has loaded a file. */
  get isEmpty(): boolean {
    return this.#stored === '';
  }

  /** Whether it was loaded with this size and version. It also notes that the file is still there. */
  hasListing(file: FileEntry): boolean {
    if (this.#stored === '') return false;
    const hasVersion = (file.changedMs ?? file.version) !== undefined;
    const same = hasVersion ? this.#byListing.find(listingDigest(file)) : undefined;
    const at = same ?? this.#byName.find(digest(file.path, NAME));
    if (at !== undefined) this.#isListed[at / ENTRY] = 1;
    return same !== undefined;
  }

  /** Whether rows were loaded from a file of its name. */
  hasName(file: FileEntry): boolean {
    return (this.#contentOf(file) ?? NO_ROWS) !== NO_ROWS;
  }

  /** Whether a loaded file that is now gone had its time and bytes. Ask once `hasListing` has seen every file. */
  async hasUnderFormerName(file: FileEntry, hash: () => Promise<string>): Promise<boolean> {
    if (file.modifiedMs === undefined || this.#stored === '') return false;
    this.#gone ??= this.#goneFiles();
    const contents = this.#gone.get(timeDigest(file));
    return contents?.includes((await hash()).slice(0, CONTENT)) ?? false;
  }

  /** Whether the loaded file of its name had the bytes that `hash` gives the SHA-256 of. */
  async hasContent(file: FileEntry, hash: () => Promise<string>): Promise<boolean> {
    const content = this.#contentOf(file)!;
    return content !== UNKNOWN_CONTENT && (await hash()).startsWith(content);
  }

  /** `hash` is the SHA-256 of its bytes in base64, if they were all read. A run adds each path once at most. */
  add(file: FileEntry, hash: string | undefined, hasRows: boolean): void {
    const name = digest(file.path, NAME);
    const content = hasRows ? (hash?.slice(0, CONTENT) ?? UNKNOWN_CONTENT) : NO_ROWS;
    const before = this.#byName.find(name);
    if (before !== undefined) this.#replaced.push(before);
    this.#added.text(name + listingDigest(file) + timeDigest(file) + content);
  }

  bookmark(): Bookmark {
    const kept: string[] = [];
    let from = 0;
    for (const at of this.#replaced.sort((a, b) => a - b)) {
      kept.push(this.#stored.slice(from, at));
      from = at + ENTRY;
    }
    const added = this.#added.bytes.toString('latin1', 0, this.#added.length);
    const files = [...kept, this.#stored.slice(from), added].join('');
    return { value: counted(files.length / ENTRY, 'file'), context: { format: FORMAT, files } };
  }

  #contentOf({ path }: FileEntry): string | undefined {
    const at = this.#byName.find(digest(path, NAME));
    return at === undefined ? undefined : this.#stored.slice(at + ENTRY - CONTENT, at + ENTRY);
  }

  #goneFiles(): Map<string, string[]> {
    const gone = new Map<string, string[]>();
    for (let at = this.#isListed.indexOf(0); at >= 0; at = this.#isListed.indexOf(0, at + 1)) {
      const end = (at + 1) * ENTRY;
      const time = this.#stored.slice(end - CONTENT - TIME, end - CONTENT);
      if (!gone.has(time)) gone.set(time, []);
      gone.get(time)!.push(this.#stored.slice(end - CONTENT, end));
    }
    return gone;
  }
}
