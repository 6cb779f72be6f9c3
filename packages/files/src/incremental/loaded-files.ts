import { type Bookmark, builtIn, counted, FaucetError } from '@faucet/core';
import type { FileEntry } from '../location.ts';

const FORMAT = 1;
// The lengths of an entry's three digests, in base64: of the path, of the path with its size and version, and of the bytes.
const NAME = 10;
const LISTING = 12;
const CONTENT = 10;
const ENTRY = NAME + LISTING + CONTENT;
const UNKNOWN_CONTENT = '.'.repeat(CONTENT);

function digest(text: string, length: number): string {
  return builtIn('crypto').hash('sha256', text, 'base64').slice(0, length);
}

function listingDigest({ path, size, version }: FileEntry): string {
  return digest(`${path}\n${size}\n${version}`, LISTING);
}

/**
 * The files that a pipeline has loaded, as its bookmark keeps them. It holds digests and no names, so a file takes
 * 32 bytes and no secret in a path is stored. A file that has since been removed stays in it.
 */
export class LoadedFiles {
  /** The entries of the bookmark, end to end. */
  readonly #stored: string;
  readonly #listings = new Set<string>();
  /** By the digest of the path, the entries that this run has added or replaced. */
  readonly #changes = new Map<string, string>();
  #offsets: Map<string, number> | undefined;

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
    for (let at = NAME; at < this.#stored.length; at += ENTRY)
      this.#listings.add(this.#stored.slice(at, at + LISTING));
  }

  get hasChanges(): boolean {
    return this.#changes.size > 0;
  }

  /** Whether it was loaded with this size and version. */
  hasListing(file: FileEntry): boolean {
    return file.version !== undefined && this.#listings.size > 0 && this.#listings.has(listingDigest(file));
  }

  /** Whether a file of its name was loaded. */
  hasName(file: FileEntry): boolean {
    return this.#contentOf(file) !== undefined;
  }

  /** Whether the loaded file of its name had the bytes that `hash` gives the SHA-256 of. */
  async hasContent(file: FileEntry, hash: () => Promise<string>): Promise<boolean> {
    const content = this.#contentOf(file)!;
    return content !== UNKNOWN_CONTENT && (await hash()).startsWith(content);
  }

  /** `hash` is the SHA-256 of its bytes in base64, if they were all read. */
  add(file: FileEntry, hash: string | undefined): void {
    const name = digest(file.path, NAME);
    this.#changes.set(name, name + listingDigest(file) + (hash?.slice(0, CONTENT) ?? UNKNOWN_CONTENT));
  }

  bookmark(): Bookmark {
    const kept: string[] = [];
    let from = 0;
    const replaced = [...this.#changes.keys()].flatMap((name) => this.#offsetOf(name) ?? []);
    for (const at of replaced.sort((a, b) => a - b)) {
      kept.push(this.#stored.slice(from, at));
      from = at + ENTRY;
    }
    const files = [...kept, this.#stored.slice(from), ...this.#changes.values()].join('');
    return { value: counted(files.length / ENTRY, 'file'), context: { format: FORMAT, files } };
  }

  #contentOf({ path }: FileEntry): string | undefined {
    const at = this.#offsetOf(digest(path, NAME));
    return at === undefined ? undefined : this.#stored.slice(at + NAME + LISTING, at + ENTRY);
  }

  #offsetOf(name: string): number | undefined {
    if (this.#offsets === undefined) {
      this.#offsets = new Map();
      for (let at = 0; at < this.#stored.length; at += ENTRY)
        this.#offsets.set(this.#stored.slice(at, at + NAME), at);
    }
    return this.#offsets.get(name);
  }
}
