import { createHash } from 'node:crypto';
import { FaucetError } from '@faucet/core';
import { type Answer, headerOf } from '@faucet/net';
import { headersOf, NEVER, wasRefused, writeFailed } from '../store/http.ts';
import type { Upload } from '../store/store.ts';
import type { GcsBucket } from './store.ts';

/** Every chunk but the last is a multiple of this. */
const CHUNK_UNIT = 256 * 1024;
const INCOMPLETE = 308;

/** The object appears with its last chunk, so that one is kept back until the commit. */
export class ResumableUpload implements Upload {
  mayBeVisible = false;
  #session: URL | undefined;
  #sentBytes = 0;
  #last: Buffer = Buffer.alloc(0);
  #isPublished = false;
  /** Chunks must arrive in order. */
  #turn: Promise<void> = Promise.resolve();
  readonly #md5 = createHash('md5');

  constructor(
    private readonly bucket: GcsBucket,
    readonly key: string,
    private readonly contentType: string,
  ) {}

  addPart(bytes: Buffer, isLast: boolean, signal: AbortSignal): Promise<void> {
    this.#md5.update(bytes);
    const length = isLast
      ? Math.floor(Math.max(0, bytes.length - 1) / CHUNK_UNIT) * CHUNK_UNIT
      : bytes.length;
    if (isLast) this.#last = Buffer.from(bytes.subarray(length));
    this.#turn = this.#turn.then(() => this.#send(bytes.subarray(0, length), signal).catch(writeFailed));
    return this.#turn;
  }

  async publish(whole: Buffer | undefined): Promise<void> {
    const { bucket, key } = this;
    const content = whole ?? this.#last;
    if (whole !== undefined) this.#md5.update(whole);
    const md5 = this.#md5.digest('base64');
    const size = this.#sentBytes + content.length;
    const range = this.#session && `bytes ${this.#sentBytes}-${size - 1}/${size}`;
    const call = {
      method: this.#session ? 'PUT' : 'POST',
      url: this.#session ?? bucket.urlOf('upload/storage', undefined, { uploadType: 'media', name: key }),
      headers: headersOf({ 'content-range': range, 'x-goog-hash': `md5=${md5}` }),
      body: { type: this.contentType, content },
    };
    this.mayBeVisible = true;
    await bucket.send('write', key, call, NEVER).catch(async (thrown: unknown) => {
      this.mayBeVisible = !wasRefused(thrown);
      // An attempt may have worked and lost its answer.
      const found = this.mayBeVisible
        ? await bucket.resourceOf(key, NEVER).catch(() => undefined)
        : undefined;
      if (found?.md5Hash !== md5) writeFailed(thrown);
    });
    this.#isPublished = true;
  }

  async dropParts(signal: AbortSignal): Promise<void> {
    if (this.#session === undefined || this.#isPublished) return;
    // A cancelled session answers 499.
    const accepts = ({ status }: Answer): boolean => status < 500;
    await this.bucket.send('write', this.key, { method: 'DELETE', url: this.#session, accepts }, signal);
  }

  async unpublish(signal: AbortSignal): Promise<void> {
    const url = this.bucket.urlOf('storage', this.key);
    await this.bucket.send(
      'delete',
      this.key,
      { method: 'DELETE', url, accepts: ({ status }) => status === 404 },
      signal,
    );
    this.mayBeVisible = false;
  }

  async #send(bytes: Buffer, signal: AbortSignal): Promise<void> {
    const { bucket, key } = this;
    const end = this.#sentBytes + bytes.length;
    // The server may keep only the start of a chunk, and says how much.
    while (this.#sentBytes < end) {
      this.#session ??= await this.#start(signal);
      const call = {
        method: 'PUT',
        url: this.#session,
        headers: headersOf({ 'content-range': `bytes ${this.#sentBytes}-${end - 1}/*` }),
        body: { type: this.contentType, content: bytes.subarray(this.#sentBytes - end) },
        accepts: ({ status }: Answer) => status === INCOMPLETE,
      };
      const answer = await bucket.send('write', key, call, signal);
      const kept = Number(/-(\d+)$/.exec(headerOf(answer, 'range') ?? '')?.[1] ?? -1) + 1;
      if (kept <= this.#sentBytes || kept > end) throw this.#fault('the server did not keep a part of it');
      this.#sentBytes = kept;
    }
  }

  async #start(signal: AbortSignal): Promise<URL> {
    const { bucket, key, contentType } = this;
    const url = bucket.urlOf('upload/storage', undefined, { uploadType: 'resumable', name: key });
    const body = { type: 'application/json', content: JSON.stringify({ name: key, contentType }) };
    const session = URL.parse(
      headerOf(await bucket.send('write', key, { method: 'POST', url, body }, signal), 'location') ?? '',
    );
    if (session === null) throw this.#fault('the server began no upload');
    // An emulator may not know the address that it is reached at.
    return new URL(session.pathname + session.search, url);
  }

  #fault(problem: string): FaucetError {
    return new FaucetError('WRITE_FAILED', `cannot write ${this.bucket.placeOf(this.key)}: ${problem}`, {
      retryable: true,
    });
  }
}
