import type { FileHandle } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { bufferWithMargins } from '@faucet/core';

/** The first `size` bytes of a file, in buffers that become chunks with no copy. It closes the file. */
export function chunkStream(file: FileHandle, size: number, chunkBytes: number): Readable {
  let position = 0;
  return new Readable({
    highWaterMark: chunkBytes,
    read(): void {
      if (position === size) return void this.push(null);
      const buffer = bufferWithMargins(Math.min(chunkBytes, size - position));
      file.read(buffer, 0, buffer.length, position).then(
        ({ bytesRead }) => {
          position += bytesRead;
          this.push(
            bytesRead === buffer.length ? buffer : bytesRead === 0 ? null : buffer.subarray(0, bytesRead),
          );
        },
        (error: Error) => this.destroy(error),
      );
    },
    destroy(error, done): void {
      file.close().then(() => done(error), done);
    },
  });
}
