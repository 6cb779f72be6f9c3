import { createReadStream } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { FaucetError, messageOf, systemCodeOf } from '@faucet/core';

const CHUNK_BYTES = 64 * 1024;

function bytesOf(path: string): Readable {
  const file = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  if (!/\.gz$/i.test(path)) return file;
  // A fault of either stream reaches whoever iterates over the last.
  return pipeline(file, createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
}

/** A file's text in chunks, with no BOM, and with LF for each kind of line end. */
export async function* textChunks(path: string): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let followsReturn = false;
  for await (const chunk of bytesOf(path) as AsyncIterable<Buffer>) {
    decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? 'utf-8');
    const decoded = decoder.decode(chunk, { stream: true });
    const text = followsReturn && decoded.startsWith('\n') ? decoded.slice(1) : decoded;
    followsReturn = decoded.endsWith('\r');
    yield text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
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
