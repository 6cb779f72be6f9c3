import type { SFTPWrapper } from 'ssh2';
import type { Request, Session } from './session.ts';

/** The library splits a larger request, and its second half would then arrive out of order, which some servers refuse. */
const BLOCK_BYTES = 31 * 1024;
/** Each request waits for its answer, so a far server is fast only with many under way. */
export const WINDOW_BYTES = 64 * BLOCK_BYTES;

/** An open file on an SFTP server. */
export class RemoteFile {
  #isClosed = false;

  private constructor(
    private readonly session: Session,
    private readonly place: string,
    private readonly action: 'read' | 'write',
    private readonly sftp: SFTPWrapper,
    private readonly handle: Buffer,
  ) {
    session.openFiles++;
  }

  static async open(
    session: Session,
    path: string,
    place: string,
    action: 'read' | 'write',
    signal?: AbortSignal,
  ): Promise<RemoteFile> {
    const opening: Request<[SFTPWrapper, Buffer]> = (sftp, done) =>
      sftp.open(path, action === 'read' ? 'r' : 'w', (error, handle) => done(error, [sftp, handle]));
    return new RemoteFile(
      session,
      place,
      action,
      ...(await session.send(action, place, opening, { signal })),
    );
  }

  /** Fewer bytes come only where the file ends. */
  async read(position: number, length: number, signal: AbortSignal): Promise<Buffer> {
    const bytes = Buffer.allocUnsafeSlow(length);
    const ends = await inBlocks(length, async (start, end) => {
      for (let at = start; at < end; ) {
        const count = await this.#send<number>(
          (sftp, done) => sftp.read(this.handle, bytes, at, end - at, position + at, done),
          signal,
        );
        if (!count) return at;
        at += count;
      }
      return length;
    });
    return bytes.subarray(0, Math.min(length, ...ends));
  }

  async write(bytes: Buffer, position: number, signal?: AbortSignal): Promise<void> {
    await inBlocks(bytes.length, (start, end) =>
      this.#send(
        (sftp, done) => sftp.write(this.handle, bytes, start, end - start, position + start, done),
        signal,
      ),
    );
  }

  /** A server may report a failed write only now. */
  async close(signal?: AbortSignal): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.session.openFiles--;
    await this.#send((sftp, done) => sftp.close(this.handle, done), signal);
  }

  #send<Result = void>(request: Request<Result>, signal: AbortSignal | undefined): Promise<Result> {
    return this.session.send(this.action, this.place, request, { signal, within: this.sftp });
  }
}

function inBlocks<Result>(
  length: number,
  work: (start: number, end: number) => Promise<Result>,
): Promise<Result[]> {
  const starts = Array.from({ length: Math.ceil(length / BLOCK_BYTES) }, (_, index) => index * BLOCK_BYTES);
  return Promise.all(starts.map((start) => work(start, Math.min(start + BLOCK_BYTES, length))));
}
