import { createReadStream } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { Ascii, FaucetError, messageOf, systemCodeOf } from '@faucet/core';
import { asUtf8 } from '@faucet/files/bytes/text-encoding.ts';

const CHUNK_BYTES = 512 * 1024;

function bytesOf(path: string): Readable {
  const file = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  if (!/\.gz$/i.test(path)) return file;
  // A fault of either stream reaches whoever iterates over the last.
  return pipeline(file, createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
}

/** A file's text in chunks of UTF-8, with no BOM, and with LF for each kind of line end. */
export async function* textChunks(path: string): AsyncGenerator<Buffer> {
  let followsReturn = false;
  for await (const chunk of asUtf8(bytesOf(path), 'utf-8')) {
    const text = followsReturn && chunk[0] === Ascii.LineFeed ? chunk.subarray(1) : chunk;
    followsReturn = chunk.at(-1) === Ascii.Return;
    yield text.includes(Ascii.Return)
      ? Buffer.from(text.toString('latin1').replace(/\r\n?/g, '\n'), 'latin1')
      : text;
  }
}

export function unreadable(path: string, thrown: unknown): FaucetError {
  const code = systemCodeOf(thrown);
  if (code === 'ENOENT' || code === 'ENOTDIR')
    return new FaucetError('NOT_FOUND', `cannot read ${path}: there is no such file or folder`, {
      hint: 'Events are written when a pipeline runs. --from names another file or folder.',
    });
  if (code === 'EACCES')
    return new FaucetError('PERMISSION_DENIED', `cannot read ${path}: permission denied`);
  return new FaucetError('READ_FAILED', `cannot read ${path}: ${messageOf(thrown)}`, { cause: thrown });
}
