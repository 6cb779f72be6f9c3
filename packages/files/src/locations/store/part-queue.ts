import { setMaxListeners } from 'node:events';
import type { Upload } from './store.ts';

/** The least that S3 takes, but for an object's last part. It is also a multiple of 256 KiB, as Cloud Storage asks. */
export const PART_BYTES = 5 * 1024 * 1024;
const MOST_BYTES_UNDER_WAY = 3 * PART_BYTES;
/** A part that is cut off may still be stored after its upload is aborted, so it first gets time to arrive. */
const GRACE_MS = 3000;

/** Sends parts in the background, a bounded number at once, from buffers that it reuses. */
export class PartQueue {
  readonly #underWay = new Set<Promise<void>>();
  readonly #spare: Buffer[] = [];
  readonly #stop = new AbortController();
  #bytesUnderWay = 0;
  #failure: unknown;

  constructor(private readonly concurrency: number) {
    setMaxListeners(0, this.#stop.signal);
  }

  newBuffer(): Buffer {
    return this.#spare.pop() ?? Buffer.allocUnsafeSlow(PART_BYTES);
  }

  /** Takes over the buffer, and resolves once there is room for another part. It throws what any part has thrown. */
  async send(upload: Upload, buffer: Buffer, length: number, isLast: boolean): Promise<void> {
    this.throwIfFailed();
    this.#bytesUnderWay += length;
    const sending = upload
      .addPart(buffer.subarray(0, length), isLast, this.#stop.signal)
      .then(() => void this.#spare.push(buffer))
      .catch((thrown: unknown) => {
        this.#failure ??= thrown;
      })
      .finally(() => {
        this.#bytesUnderWay -= length;
        this.#underWay.delete(sending);
      });
    this.#underWay.add(sending);
    while (this.#underWay.size >= this.concurrency || this.#bytesUnderWay >= MOST_BYTES_UNDER_WAY)
      await Promise.race(this.#underWay);
    this.throwIfFailed();
  }

  throwIfFailed(): void {
    if (this.#failure !== undefined) throw this.#failure;
  }

  async drain(): Promise<void> {
    await Promise.all(this.#underWay);
    this.throwIfFailed();
  }

  /** Afterwards no part is under way, and none is taken. */
  async close(): Promise<void> {
    this.#failure ??= new Error('the upload was aborted');
    const timer = setTimeout(() => this.#stop.abort(), GRACE_MS);
    await Promise.all(this.#underWay);
    clearTimeout(timer);
  }
}
