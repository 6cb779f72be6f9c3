import { Writable } from 'node:stream';
import {
  abortable,
  asFaucetError,
  type CommitReport,
  counted,
  FaucetError,
  messageOf,
  type ProbeResult,
  probe,
} from '@faucet/core';
import { v7 as uuidV7 } from 'uuid';
import { type ByteOutput, StreamOutput } from '../../byte-output.ts';
import type { FileOpener, FileSeries, Staging } from '../../location.ts';
import type { ObjectTarget } from './location.ts';
import { PART_BYTES, PartQueue } from './part-queue.ts';
import type { Store, StoreAccess, Upload } from './store.ts';

const CLEANUP_TIMEOUT_MS = 10_000;
/** Of the 10,000 that S3 takes. The rest is room for what a writer still holds by then. */
const PARTS_OF_FULL_OBJECT = 9000;

/** An object's bytes that are not yet in a part. */
interface Tail {
  readonly upload: Upload;
  buffer: Buffer;
  length: number;
  partCount: number;
}

/** The objects of one commit. Each waits as an unfinished upload, or in memory, until all are whole. */
export class ObjectLoad implements FileSeries {
  readonly name: string;
  readonly isOneFile: boolean;
  readonly #path: string;
  readonly #uploads: Upload[] = [];
  readonly #parts: PartQueue;
  readonly #outputs = new Set<ByteOutput>();
  readonly #top = this.within('');
  /** Of the object that was closed last. If no other follows and it is small, one request makes it. */
  #closed: Tail | undefined;
  #hasEnded = false;

  private constructor(
    private readonly store: Store,
    private readonly concurrency: number,
    target: ObjectTarget,
    private readonly staging: Staging,
    private readonly signal: AbortSignal,
    private readonly creates: boolean,
  ) {
    this.isOneFile = 'key' in target;
    this.#path = pathOf(target);
    this.name = store.placeOf(this.#path);
    this.#parts = new PartQueue(concurrency);
  }

  static async open(
    store: Store,
    concurrency: number,
    target: ObjectTarget,
    staging: Staging,
    signal: AbortSignal,
  ): Promise<ObjectLoad> {
    const creates = (await store.hasObjects(pathOf(target), signal)) === false;
    return new ObjectLoad(store, concurrency, target, staging, signal, creates);
  }

  get isFileFull(): boolean {
    return !this.isOneFile && Boolean(this.#top.isFileFull);
  }

  open(): ReturnType<FileOpener['open']> {
    return this.#top.open();
  }

  close(): Promise<void> {
    return this.#top.close();
  }

  within(subfolder: string): FileOpener {
    let file: { readonly tail: Tail; readonly output: ByteOutput } | undefined;
    return {
      get isFileFull() {
        return file !== undefined && file.tail.partCount >= PARTS_OF_FULL_OBJECT;
      },
      open: async () => {
        await this.#sendClosed();
        const { extension, contentType, codec } = this.staging;
        // These sort by time, so the objects are listed in the order of their rows.
        const key = this.isOneFile ? this.#path : this.#path + subfolder + uuidV7() + extension;
        const upload = this.store.upload(key, contentType, this.isOneFile);
        const tail = { upload, buffer: this.#parts.newBuffer(), length: 0, partCount: 0 };
        const stream = new Writable({
          write: (bytes: Buffer, _, done) =>
            abortable(this.#add(tail, bytes), this.signal).then(() => done(), done),
        });
        file = { tail, output: new StreamOutput(stream, codec) };
        this.#uploads.push(upload);
        this.#outputs.add(file.output);
        return file.output;
      },
      close: async () => {
        const { tail, output } = file!;
        await output.commit();
        this.#outputs.delete(output);
        file = undefined;
        await this.#sendClosed();
        this.#closed = tail;
      },
    };
  }

  async commit(): Promise<CommitReport> {
    const tail = this.#closed;
    if (tail === undefined) return {};
    const whole = tail.partCount === 0 ? tail.buffer.subarray(0, tail.length) : undefined;
    if (whole === undefined) await this.#sendClosed();
    await abortable(this.#parts.drain(), this.signal);
    let hasFailed = false;
    const failures = await this.#forEachUpload(async (upload) => {
      if (hasFailed) return;
      await upload.publish(upload === tail.upload ? whole : undefined).catch((thrown: unknown) => {
        hasFailed = true;
        throw thrown;
      });
    });
    if (hasFailed) throw await this.#takeBack(failures[0]);
    this.#hasEnded = true;
    await this.#dropParts();
    return { created: this.creates };
  }

  async abort(): Promise<void> {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    for (const output of this.#outputs) await output.abort();
    await this.#parts.close();
    await this.#dropParts();
  }

  async #add(tail: Tail, bytes: Buffer): Promise<void> {
    this.#parts.throwIfFailed();
    for (let at = 0; at < bytes.length; ) {
      if (tail.length === PART_BYTES) {
        await this.#parts.send(tail.upload, tail.buffer, tail.length, false);
        tail.partCount++;
        tail.buffer = this.#parts.newBuffer();
        tail.length = 0;
      }
      const copied = bytes.copy(tail.buffer, tail.length, at);
      tail.length += copied;
      at += copied;
    }
  }

  async #sendClosed(): Promise<void> {
    const tail = this.#closed;
    this.#closed = undefined;
    if (tail !== undefined)
      await abortable(this.#parts.send(tail.upload, tail.buffer, tail.length, true), this.signal);
  }

  /** Undoes a commit that failed part way, and gives the error to report. */
  async #takeBack(failure: unknown): Promise<FaucetError> {
    // First, so that no upload can still become an object after its delete.
    await this.abort();
    // A file that was to be replaced has the old rows or the new, and either is whole.
    if (!this.isOneFile)
      await this.#cleanUp(async (upload, signal) =>
        upload.mayBeVisible ? upload.unpublish(signal) : undefined,
      );
    const error = asFaucetError(failure);
    const left = this.#uploads
      .filter((upload) => upload.mayBeVisible)
      .map(({ key }) => this.store.placeOf(key));
    if (left.length === 0) return error;
    const [outcome, hint] = this.isOneFile
      ? ['it may have been replaced all the same', 'Run again.']
      : [
          `${counted(left.length, 'object')} of this commit may be left`,
          'Delete any that are there before you run again, or their rows will be repeated.',
        ];
    return new FaucetError(error.code, `${error.message}; ${outcome}`, {
      detail: left.join('\n'),
      hint,
      cause: error,
      retryable: error.retryable,
      kind: 'commit_in_doubt',
    });
  }

  async #dropParts(): Promise<void> {
    const [failure] = await this.#cleanUp((upload, signal) => upload.dropParts(signal));
    if (failure === undefined) return;
    this.store.log.warn(
      `unfinished uploads may be left under ${this.name}, and take up storage: ${messageOf(failure)}`,
    );
  }

  /** Goes on for as long as the server answers, also in a run that was cancelled. */
  #cleanUp(work: (upload: Upload, signal: AbortSignal) => Promise<void>): Promise<unknown[]> {
    let silence: FaucetError | undefined;
    return this.#forEachUpload(async (upload) => {
      if (silence !== undefined) return;
      const signal = AbortSignal.timeout(CLEANUP_TIMEOUT_MS);
      await work(upload, signal).catch((thrown: unknown) => {
        if (signal.aborted)
          silence = new FaucetError('CONNECTION_FAILED', 'the server did not answer in time');
        throw silence ?? thrown;
      });
    });
  }

  /** Gives what was thrown. */
  async #forEachUpload(work: (upload: Upload) => Promise<void>): Promise<unknown[]> {
    const waiting = this.#uploads.values();
    const failures: unknown[] = [];
    const worker = async (): Promise<void> => {
      for (const upload of waiting) await work(upload).catch((thrown: unknown) => failures.push(thrown));
    };
    await Promise.all(Array.from({ length: Math.min(this.concurrency, this.#uploads.length) }, worker));
    return failures;
  }
}

function pathOf(target: ObjectTarget): string {
  return 'key' in target ? target.key : target.prefix;
}

export async function* probeTarget(
  access: StoreAccess,
  path: string,
  signal: AbortSignal,
): AsyncGenerator<ProbeResult> {
  const store = await access.connect();
  let canList = false;
  const reached = await probe('bucket', async () => {
    canList = (await store.hasObjects(path, signal)) !== undefined;
    return `${store.placeOf(path)} can${canList ? '' : 'not'} be listed; only a run can show that it can be written`;
  });
  if (reached.status !== 'ok') return yield reached;
  if (!canList)
    return yield { ...reached, status: 'warn', hint: 'That is fine for credentials that may only write.' };
  yield reached;
  const leftovers = await store.probeLeftovers?.(path, signal);
  if (leftovers !== undefined) yield leftovers;
}
