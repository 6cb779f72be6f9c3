import type { IncomingMessage } from 'node:http';
import { createGunzip } from 'node:zlib';
import { Refusal } from '../access/access.ts';

const MiB = 1024 * 1024;
/** Of all the bodies that are being read or stored. Parsed, they take several times this. */
const MOST_HELD_BYTES = 64 * MiB;

/** Reads bodies, and holds each, and all of them together, to a size. */
export class BodyReader {
  #held = 0;

  constructor(private readonly mostMiB: number) {}

  /** The body is counted until `use` has ended. */
  async with<Result>(request: IncomingMessage, use: (body: Buffer) => Promise<Result>): Promise<Result> {
    let size = 0;
    try {
      const body = await this.#read(request, (bytes) => {
        size += bytes;
        this.#held += bytes;
        if (size > this.mostMiB * MiB) return this.#tooLarge();
        // Not 429, after which the reference clients drop the event.
        return this.#held > MOST_HELD_BYTES ? new Refusal(503, 'the server is busy') : undefined;
      });
      return await use(body);
    } finally {
      this.#held -= size;
    }
  }

  #tooLarge(): Refusal {
    return new Refusal(413, `the body is over the limit of ${this.mostMiB} MiB`);
  }

  #read(request: IncomingMessage, count: (bytes: number) => Refusal | undefined): Promise<Buffer> {
    const { 'content-length': length, 'content-encoding': encoding = 'identity' } = request.headers;
    if (Number(length) > this.mostMiB * MiB) throw this.#tooLarge();
    const isGzip = /^(x-)?gzip$/i.test(encoding);
    if (!isGzip && !/^(identity)?$/i.test(encoding))
      throw new Refusal(415, 'the Content-Encoding must be gzip, or absent');
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      const gunzip = isGzip ? request.pipe(createGunzip()) : undefined;
      const source = gunzip ?? request;
      function refuse(refusal: Refusal): void {
        source.off('data', take).off('end', finish);
        // The rest is read and dropped. A client that is cut off while it sends never sees the answer.
        request.unpipe().resume();
        gunzip?.destroy();
        reject(refusal);
      }
      function take(chunk: Buffer): void {
        const refusal = count(chunk.length);
        if (refusal === undefined) chunks.push(chunk);
        else refuse(refusal);
      }
      const finish = (): void => resolve(chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks));
      source.on('data', take).on('end', finish);
      request.on('error', () => refuse(new Refusal(400, 'the body was cut short')));
      gunzip?.on('error', () => refuse(new Refusal(400, 'the body is not valid gzip data')));
    });
  }
}
