import { createWriteStream, mkdirSync, openSync, type Stats, statSync } from 'node:fs';
import { chmod, chown, rename } from 'node:fs/promises';
import { dirname } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { StateChange } from '@faucet/core';
import { type ByteOutput, StreamOutput } from '../../../byte-output.ts';
import { fileError } from '../../../bytes/file-errors.ts';
import type { StreamCodec } from '../../../compression/stream-codecs.ts';
import { appendWhole } from './append.ts';
import { commitRenames } from './journalled.ts';
import { syncPath } from './paths.ts';
import { clearAbandonedWork } from './recovery.ts';
import { hadWorkFiles, WorkFile } from './work-files.ts';

/** Syncing as the file grows leaves the commit little to wait for. */
const SYNC_AHEAD_BYTES = 16 * 1024 * 1024;

export interface FileMode {
  readonly append: boolean;
  readonly codec?: StreamCodec;
  /** An earlier file of the load has cleared up after killed runs. */
  readonly isCleared?: boolean;
  /** Only its owner may read the file, unless it replaces one that others could. */
  readonly isPrivate?: boolean;
  /** Set for a file that runs append to: where its states are. Even a commit that replaces it takes its lock. */
  readonly statesFolder?: string;
  /** Whether the file, as it is at the commit of an append, starts with this heading. */
  hasHeading?(heading: Buffer): Promise<boolean>;
}

/** Writes under a temporary name. The commit renames that over the target, or appends it. */
export class StagedFile implements ByteOutput {
  readonly bytesWorthWriting: number = 1024 * 1024;
  #heading: Buffer | undefined;
  #unsyncedBytes = 0;
  #syncing: Promise<void> | undefined;

  private constructor(
    private readonly target: string,
    private readonly mode: FileMode,
    readonly staged: WorkFile,
    private readonly output: StreamOutput,
  ) {}

  /** A later run clears a killed one's work only if it has the same `workName`, in the target's folder. */
  static async open(target: string, mode: FileMode, workName = target): Promise<StagedFile> {
    mkdirSync(dirname(target), { recursive: true });
    // This only tidies: a commit that needs a killed one settled does that under its lock.
    if (!mode.isCleared && (await hadWorkFiles(workName))) await clearAbandonedWork(workName);
    const existing = statSync(target, { throwIfNoEntry: false });
    const staged = new WorkFile(workName, 'tmp');
    const fd = openSync(staged.path, 'wx', existing || mode.isPrivate ? 0o600 : 0o666);
    const stream = createWriteStream(staged.path, { fd, flush: !mode.append });
    return new StagedFile(target, mode, staged, new StreamOutput(stream, mode.codec));
  }

  write(bytes: Buffer): Promise<void> {
    this.#unsyncedBytes += bytes.length;
    if (this.#unsyncedBytes >= SYNC_AHEAD_BYTES && !this.mode.append) {
      this.#unsyncedBytes = 0;
      // The commit's own sync reports any fault.
      this.#syncing ??= syncPath(this.staged.path)
        .catch(() => {})
        .finally(() => {
          this.#syncing = undefined;
        });
    }
    return this.output.write(bytes);
  }

  async writeHeading(bytes: Buffer): Promise<void> {
    // Whether an append starts the file is known only under the lock.
    if (this.mode.append) this.#heading = bytes;
    else await this.write(bytes);
  }

  /** Syncs and closes it ahead of the commit, for a load of many files. */
  close(): Promise<void> {
    return this.output.commit();
  }

  async commit(change?: StateChange): Promise<void> {
    const { target, staged } = this;
    const { append, codec, statesFolder, hasHeading } = this.mode;
    const state = change && statesFolder !== undefined ? { ...change, folder: statesFolder } : undefined;
    await this.close();
    if (append) {
      const heading = this.#heading;
      const addition = {
        staged,
        heading: heading && codec ? await buffer(codec.compressor().end(heading)) : heading,
        hasHeading: async () => (await hasHeading?.(heading!)) ?? true,
        codec,
      };
      await appendWhole(target, addition, state);
    } else {
      const replaced = statSync(target, { throwIfNoEntry: false });
      if (replaced !== undefined) await copyPermissions(replaced, staged.path);
      if (statesFolder === undefined) await rename(staged.path, target);
      else await commitRenames({ target, state }, new Map([[target, staged]]), true);
    }
    // The rows are in place, so nothing from here on may fail the run.
    await this.staged.remove().catch(() => {});
    await syncPath(dirname(this.target)).catch(() => {});
  }

  async abort(): Promise<void> {
    await this.output.abort();
    await this.staged.remove();
  }
}

async function copyPermissions(from: Stats, to: string): Promise<void> {
  // Only root may give a file away.
  await chown(to, from.uid, from.gid).catch(() => {});
  await chmod(to, from.mode);
}

/** A new file is private, since what faucet keeps for itself can hold a token. */
export async function replaceFile(path: string, text: string): Promise<void> {
  let file: StagedFile | undefined;
  try {
    file = await StagedFile.open(path, { append: false, isPrivate: true });
    await file.write(Buffer.from(text));
    await file.commit();
  } catch (thrown) {
    await file?.abort();
    throw fileError('write', path, thrown);
  }
}
