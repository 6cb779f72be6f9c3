import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { addAbortSignal, Readable } from 'node:stream';
import { builtIn } from '@faucet/core';
import { failing } from './bytes/file-errors.ts';
import { CHUNK_BYTES, type InputFile, type RangeInput } from './location.ts';

const NAME = `a temporary file in ${tmpdir()}`;

/** Bytes on disk, for what cannot be read twice or from its end. It has no name, so it vanishes with the process. */
export class TempFile {
  size = 0;
  #handle: FileHandle | undefined;

  async append(bytes: Uint8Array): Promise<void> {
    this.#handle ??= await openUnnamed().catch(failing('write', NAME));
    await this.#handle.appendFile(bytes).catch(failing('write', NAME));
    this.size += bytes.length;
  }

  async read(start: number, end: number, room?: Buffer): Promise<Buffer> {
    const bytes = room ?? Buffer.allocUnsafeSlow(end - start);
    await this.#handle?.read(bytes, 0, end - start, start).catch(failing('read', NAME));
    return bytes;
  }

  /** Reads the file once, and gives one that can be read any number of times. */
  async keep<File extends InputFile>(file: File, signal: AbortSignal): Promise<File> {
    const start = this.size;
    try {
      for await (const bytes of addAbortSignal(signal, await file.open())) await this.append(bytes);
    } catch (thrown) {
      signal.throwIfAborted();
      failing('read', file.name)(thrown);
    }
    const input: RangeInput = {
      name: file.name,
      size: this.size - start,
      read: (from, to, room) => this.read(start + from, start + to, room),
    };
    return {
      ...file,
      isKept: true,
      open: async () => streamOf(input, 0, input.size),
      openRanges: async () => input,
    };
  }

  async close(): Promise<void> {
    await this.#handle?.close();
  }
}

async function openUnnamed(): Promise<FileHandle> {
  const path = join(tmpdir(), `faucet-${builtIn('crypto').randomUUID()}`);
  const handle = await open(path, 'wx+', 0o600);
  await unlink(path);
  return handle;
}

export function streamOf(input: RangeInput, start: number, end: number, step = CHUNK_BYTES): Readable {
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for (let at = start; at < end; at += step) yield await input.read(at, Math.min(at + step, end));
  }
  return Readable.from(chunks(), { objectMode: false });
}

/** Opens a file for many small reads. One that is not on this disk is fetched whole first. */
export async function openOnDisk(file: InputFile, format: string, signal: AbortSignal): Promise<RangeInput> {
  if (file.isKept || file.isLocal) return file.openRanges(format);
  const temp = new TempFile();
  try {
    return { ...(await (await temp.keep(file, signal)).openRanges(format)), close: () => temp.close() };
  } catch (thrown) {
    await temp.close();
    throw thrown;
  }
}
