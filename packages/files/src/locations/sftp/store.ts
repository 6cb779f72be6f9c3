// An SFTP server as a store. A key is a path from the root, or from the user's own folder if it starts with `~/`.

import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { type ComponentContext, FaucetError } from '@faucet/core';
import type { FileEntryWithStats, Stats } from 'ssh2';
import {
  objectChanged,
  type Store,
  type StoredObject,
  type Upload,
  unlessDenied,
  unlessNotFound,
} from '../store/store.ts';
import type { SftpSettings } from './options.ts';
import { RemoteFile, WINDOW_BYTES } from './remote-file.ts';
import { type Request, Session } from './session.ts';

const STAGED = /^\.faucet-[\da-f]+\.tmp$/;
/** No run leaves a staged file untouched for so long. */
const ABANDONED_AFTER_MS = 7 * 24 * 3_600_000;

const pathOf = (key: string): string =>
  (key.startsWith('~/') ? key.slice(2) : `/${key}`).replace(/(.)\/$/, '$1') || '.';
const folderOf = (key: string): string => key.replace(/[^/]*$/, '');

function objectOf(key: string, { size, mtime }: Stats): StoredObject {
  return { key, size, version: new Date(mtime * 1000).toISOString(), modifiedMs: mtime * 1000 };
}

export function sftpStore(root: string, settings: SftpSettings, context: ComponentContext): Store {
  return new SftpStore(root, Session.of(settings, context.secrets), context.log);
}

class SftpStore implements Store {
  readonly #folders = new Map<string, Promise<void>>();

  constructor(
    private readonly root: string,
    readonly session: Session,
    readonly log: Store['log'],
  ) {}

  placeOf(key: string): string {
    return this.root + key;
  }

  async *list(
    prefix: string,
    signal: AbortSignal,
    enters: (folder: string) => boolean,
  ): AsyncGenerator<StoredObject> {
    const folder = folderOf(prefix);
    const entries: [key: string, Stats][] = [];
    for (const { filename, attrs } of await this.#entriesOf(folder, signal)) {
      const key = folder + filename;
      if (!key.startsWith(prefix) || STAGED.test(filename)) continue;
      const status = attrs.isSymbolicLink() ? await this.#stat(key, signal) : attrs;
      if (!status.isDirectory()) entries.push([key, status]);
      else if (!enters(`${key}/`)) continue;
      else if (attrs.isSymbolicLink())
        this.log.warn(`${this.placeOf(key)} is a link to a folder, and is not followed`);
      else entries.push([`${key}/`, status]);
    }
    for (const [key, status] of entries.sort(([a], [b]) => (a < b ? -1 : 1)))
      if (status.isDirectory()) yield* this.list(key, signal, enters);
      else yield objectOf(key, status);
  }

  async find(key: string, signal: AbortSignal): Promise<StoredObject> {
    const status = await this.#stat(key, signal);
    if (status.isDirectory()) throw new FaucetError('NOT_FOUND', `${this.placeOf(key)} is a folder`);
    return objectOf(key, status);
  }

  async get(
    object: StoredObject,
    start: number,
    end: number | undefined,
    signal: AbortSignal,
  ): Promise<Readable> {
    const store = this;
    const place = this.placeOf(object.key);
    async function* bytes(last: number): AsyncGenerator<Buffer> {
      const file = await RemoteFile.open(store.session, pathOf(object.key), place, 'read', signal);
      try {
        for (let at = start; at < last; at += WINDOW_BYTES) {
          const chunk = await file.read(at, Math.min(WINDOW_BYTES, last - at), signal);
          // SFTP cannot ask for a version, so this is checked before the last bytes are given.
          const now = at + WINDOW_BYTES >= last ? await store.find(object.key, signal) : object;
          const isShort = chunk.length < Math.min(WINDOW_BYTES, last - at);
          if (isShort || now.size !== object.size || now.version !== object.version)
            throw objectChanged(place);
          yield chunk;
        }
      } finally {
        await file.close(signal).catch(() => {});
      }
    }
    return Readable.from(bytes(end ?? object.size), { highWaterMark: 1 });
  }

  async hasObjects(prefix: string, signal: AbortSignal): Promise<boolean | undefined> {
    // A refused login must not pass for a folder that may only be written to.
    await this.session.send('list', this.placeOf(prefix), (_, done) => done(), { signal });
    const first = async (): Promise<boolean> => {
      for await (const { size } of this.list(prefix, signal, () => true)) if (size > 0) return true;
      return false;
    };
    return first()
      .catch((thrown: unknown) => unlessNotFound(thrown) ?? false)
      .catch(unlessDenied);
  }

  upload(key: string, _: string, replaces: boolean): Upload {
    return new StagedUpload(this, key, replaces);
  }

  /** Makes a folder and those above it, or clears it of what killed runs left long ago. A fault shows when a file is opened. */
  prepare(folder: string): Promise<void> {
    const prepare = async (): Promise<void> => {
      for (const { filename, attrs } of await this.#entriesOf(folder).catch(() =>
        this.#make(folder).then(() => []),
      ))
        if (STAGED.test(filename) && Date.now() - attrs.mtime * 1000 > ABANDONED_AFTER_MS)
          await this.remove(folder + filename);
    };
    if (!this.#folders.has(folder))
      this.#folders.set(
        folder,
        prepare().catch(() => {}),
      );
    return this.#folders.get(folder)!;
  }

  async remove(key: string, signal?: AbortSignal): Promise<void> {
    const unlink: Request<void> = (sftp, done) => sftp.unlink(pathOf(key), done);
    await this.session.send('delete', this.placeOf(key), unlink, { signal }).catch(unlessNotFound);
  }

  async #make(folder: string): Promise<void> {
    if (folder === '' || folder === '~/' || (await this.#stat(folder).catch(unlessNotFound))) return;
    // Another file of the load may be making the same one.
    await this.#make(folderOf(folder.slice(0, -1))).catch(() => {});
    await this.session.send('write', this.placeOf(folder), (sftp, done) => sftp.mkdir(pathOf(folder), done));
  }

  #stat(key: string, signal?: AbortSignal): Promise<Stats> {
    return this.session.send('read', this.placeOf(key), (sftp, done) => sftp.stat(pathOf(key), done), {
      signal,
    });
  }

  #entriesOf(folder: string, signal?: AbortSignal): Promise<FileEntryWithStats[]> {
    return this.session.send(
      'list',
      this.placeOf(folder),
      (sftp, done) => sftp.readdir(pathOf(folder), done),
      { signal },
    );
  }
}

/** Written under a hidden name in its folder, and renamed at the commit. */
class StagedUpload implements Upload {
  mayBeVisible = false;
  readonly #staged: string;
  #file: RemoteFile | undefined;
  #size = 0;
  #isPublished = false;
  /** Some servers take a file's bytes only in order. */
  #turn: Promise<void> | undefined;

  constructor(
    private readonly store: SftpStore,
    readonly key: string,
    private readonly replaces: boolean,
  ) {
    this.#staged = `${folderOf(key)}.faucet-${randomBytes(12).toString('hex')}.tmp`;
  }

  addPart(bytes: Buffer, isLast: boolean, signal?: AbortSignal): Promise<void> {
    const { store, key } = this;
    this.#turn = (this.#turn ?? store.prepare(folderOf(key))).then(async () => {
      this.#file ??= await RemoteFile.open(
        store.session,
        pathOf(this.#staged),
        store.placeOf(key),
        'write',
        signal,
      );
      await this.#file.write(bytes, this.#size, signal);
      this.#size += bytes.length;
      if (isLast) await this.#file.close(signal);
    });
    return this.#turn;
  }

  async publish(whole: Buffer | undefined): Promise<void> {
    if (whole !== undefined) await this.addPart(whole, true);
    const [from, to] = [pathOf(this.#staged), pathOf(this.key)];
    const rename: Request<void> = (sftp, done) => {
      // SFTP's own rename may refuse to replace a file. The library throws if the server lacks the one that does.
      try {
        if (this.replaces) return sftp.ext_openssh_rename(from, to, done);
      } catch {}
      sftp.rename(from, to, done);
    };
    this.mayBeVisible = true;
    await this.store.session
      .send('write', this.store.placeOf(this.key), rename)
      .catch((thrown: FaucetError) => {
        this.mayBeVisible = thrown.code === 'CONNECTION_FAILED';
        if (!this.replaces || thrown.code !== 'WRITE_FAILED') throw thrown;
        const hint =
          'The server may be unable to replace a file in one step. Write to a folder, or put ${now.*} in the name.';
        throw new FaucetError(thrown.code, thrown.message, { hint, cause: thrown });
      });
    this.#isPublished = true;
  }

  async dropParts(signal: AbortSignal): Promise<void> {
    if (this.#turn === undefined || this.#isPublished) return;
    await this.#file?.close(signal).catch(() => {});
    await this.store.remove(this.#staged, signal);
  }

  async unpublish(signal: AbortSignal): Promise<void> {
    await this.store.remove(this.key, signal);
    this.mayBeVisible = false;
  }
}
