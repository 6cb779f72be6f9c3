import { statSync } from 'node:fs';
import { type Logger, messageOf } from '@faucet/core';
import { type Access, Scope } from './access.ts';
import { hashOf, type Key, readKeys } from './key-file.ts';

/** The keys of a file, as it is at each request. */
export class Keyring {
  #stamp: string;
  #byHash: Map<string, Key>;
  #isBroken = false;

  constructor(
    private readonly path: string,
    private readonly log: Logger,
  ) {
    this.#stamp = this.#stampOfFile();
    this.#byHash = this.#read();
  }

  /** While the file cannot be read, no key is good: the change may have been meant to revoke one. */
  get isBroken(): boolean {
    this.#refresh();
    return this.#isBroken;
  }

  accessOf(token: string): Access | undefined {
    const hash = hashOf(token);
    const key = this.#find(hash);
    if (key === undefined) return undefined;
    const scope = new Scope(key.namespaces);
    return {
      name: key.name,
      reads: key.role === 'read' ? scope : Scope.NONE,
      writes: key.role === 'write' ? scope : Scope.NONE,
      isCurrent: () => JSON.stringify(this.#find(hash)) === JSON.stringify(key),
    };
  }

  #find(hash: string): Key | undefined {
    return this.isBroken ? undefined : this.#byHash.get(hash);
  }

  #read(): Map<string, Key> {
    return new Map(readKeys(this.path).map((key) => [key.sha256, key]));
  }

  #stampOfFile(): string {
    try {
      const { ino, size, ctimeMs } = statSync(this.path);
      return `${ino} ${size} ${ctimeMs}`;
    } catch {
      return '';
    }
  }

  #refresh(): void {
    const stamp = this.#stampOfFile();
    if (stamp === this.#stamp && !this.#isBroken) return;
    this.#stamp = stamp;
    try {
      this.#byHash = this.#read();
      this.#isBroken = false;
    } catch (thrown) {
      if (!this.#isBroken) this.log.error(`${messageOf(thrown)}. No key works until that is mended.`);
      this.#isBroken = true;
    }
  }
}
