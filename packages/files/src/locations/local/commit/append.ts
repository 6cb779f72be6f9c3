import { createReadStream, fstatSync, readFileSync, readSync, statSync } from 'node:fs';
import { type FileHandle, link, open } from 'node:fs/promises';
import { basename } from 'node:path';
import { Ascii, FaucetError } from '@faucet/core';
import { codecOfContent, type StreamCodec } from '../../../compression/stream-codecs.ts';
import { commitJournalled, type FileStateChange } from './journalled.ts';
import { WorkFile } from './work-files.ts';

const CHUNK_BYTES = 1024 * 1024;

export interface Addition {
  readonly staged: WorkFile;
  /** What the file must start with, such as a CSV header. It is written if the file is empty. */
  readonly heading: Buffer | undefined;
  /** Whether a file that is not empty starts with that heading, however it is spelt. */
  hasHeading(): Promise<boolean>;
  readonly codec: StreamCodec | undefined;
}

/** Appends all of the staged file, and commits the state, or does neither, whatever other runs do. */
export async function appendWhole(
  target: string,
  addition: Addition,
  state?: FileStateChange,
): Promise<void> {
  const hardLink = state && new WorkFile(target, 'tmp');
  const workFiles = hardLink ? [addition.staged, hardLink] : [addition.staged];
  await commitJournalled({ target, state, workFiles }, async (begin) => {
    const file = await open(target, 'a+');
    try {
      const { ino, size } = fstatSync(file.fd);
      const lead = await leadIn(file, size, addition, target);
      const staged = { name: basename(addition.staged.path), size: statSync(addition.staged.path).size };
      // Some file systems have no hard links, and only a file that is moved after a kill needs it.
      if (hardLink) await link(target, hardLink.path).catch(() => {});
      await begin({
        kind: 'append',
        inode: ino,
        sizeBefore: size,
        sizeAfter: size + lead.length + staged.size,
        staged,
        link: hardLink && basename(hardLink.path),
      });
      await appendTo(file, size, lead, addition.staged.path, staged.size);
    } finally {
      await file.close();
    }
  }).finally(() => hardLink?.remove().catch(() => {}));
}

async function appendTo(
  file: FileHandle,
  size: number,
  lead: Buffer,
  stagedPath: string,
  stagedSize: number,
): Promise<void> {
  try {
    await file.appendFile(lead);
    const chunks =
      stagedSize <= CHUNK_BYTES
        ? [readFileSync(stagedPath)]
        : createReadStream(stagedPath, { highWaterMark: CHUNK_BYTES });
    for await (const chunk of chunks) await file.appendFile(chunk);
    await file.sync();
  } catch (thrown) {
    await file.truncate(size);
    throw thrown;
  }
}

/** What must go before the new rows for the file to stay well formed. */
async function leadIn(file: FileHandle, size: number, addition: Addition, target: string): Promise<Buffer> {
  const { heading, codec } = addition;
  if (size === 0) return heading ?? Buffer.alloc(0);
  const bytesAt = (position: number, length: number): Buffer => {
    const bytes = Buffer.alloc(length);
    readSync(file.fd, bytes, 0, length, position);
    return bytes;
  };
  if (['fffe', 'feff'].includes(bytesAt(0, 2).toString('hex'))) {
    throw new FaucetError('WRITE_FAILED', `cannot append UTF-8 to ${target}, which is UTF-16`, {
      hint: 'Save it as UTF-8.',
    });
  }
  const [found, wanted] = [codecOfContent(bytesAt(0, 4))?.name ?? 'none', codec?.name ?? 'none'];
  if (found !== wanted) {
    const message = `cannot append to ${target}: its compression is ${found}, and that of the new rows is ${wanted}`;
    throw new FaucetError('WRITE_FAILED', message, {
      hint: `Set compression: ${found}, or name another file.`,
    });
  }
  if (heading !== undefined && !(await addition.hasHeading())) {
    throw new FaucetError('DESTINATION_CONFLICT', `another run started ${target} with other columns`, {
      retryable: true,
      hint: 'Run again.',
    });
  }
  const endsLine = codec !== undefined || bytesAt(size - 1, 1)[0] === Ascii.LineFeed;
  return Buffer.from(endsLine ? '' : '\n');
}
