import { addAbortSignal, pipeline } from 'node:stream';
import { Ascii, type Logger, type OptionValues, option, type ReadOptions } from '@faucet/core';
import { readLimitOptions } from '@faucet/core/components/connector-options.ts';
import { fileError } from '../bytes/file-errors.ts';
import { type Scanner, scanBatches } from '../bytes/scan-batches.ts';
import { asUtf8 } from '../bytes/text-encoding.ts';
import { type Compression, codecOf, compressionOption } from '../compression/stream-codecs.ts';
import { isJobFile } from '../data-files.ts';
import type { ReadFormat } from '../format.ts';
import { CHUNK_BYTES, type InputFile } from '../location.ts';

export const textReadOptions = {
  encoding: option.string('The encoding of a file that has no byte order mark.').default('utf-8'),
  compression: compressionOption,
  ...readLimitOptions,
};

export type TextReadSettings = OptionValues<typeof textReadOptions>;

/** A format that is read from first byte to last. A scanner's first batch is the empty one that declares the fields. */
export function textReader(
  settings: TextReadSettings,
  scanner: (name: string, reject: ReadOptions['reject']) => Scanner,
): ReadFormat {
  return {
    skips: (file, prefix) => file.size === 0 || isJobFile(file.path, prefix),
    untyped: () => 'text',
    read(file, signal, reject, offload) {
      const text = textIn(file, settings, signal);
      if (file.isStdin) return scanBatches(text, scanner('stdin', reject), settings);
      const { name, size = 0 } = file;
      if (offload === undefined || size < 2 * offload.threads.rangeBytes)
        return scanBatches(withLastLineEnded(text), scanner(name, reject), settings);
      return (async function* () {
        const { scanRanges } = await import('../bytes/scan-ranges.ts');
        yield* scanRanges(withLastLineEnded(text), size, scanner(name, reject), settings, offload);
      })();
    },
  };
}

export type Warn = (place: string, doubt: string) => void;

/** The files of a glob tend to share their faults, so each is said once. */
export function warningOnce(log: Logger): Warn {
  const doubts = new Set<string>();
  return (place, doubt) => {
    if (!doubts.has(doubt)) log.warn(`${place}: ${doubt}`);
    doubts.add(doubt);
  };
}

/** A file's text, decompressed and as UTF-8. */
export function textIn(
  file: InputFile,
  { compression, encoding }: Pick<TextReadSettings, 'compression' | 'encoding'>,
  signal: AbortSignal,
): AsyncIterable<Buffer> {
  return asUtf8(decompressed(file, compression, signal), encoding);
}

/** Whether a file has anything but white space. */
export async function hasText(
  file: InputFile,
  compression: Compression,
  signal: AbortSignal,
): Promise<boolean> {
  for await (const chunk of textIn(file, { compression, encoding: 'utf-8' }, signal))
    if (chunk.some((byte) => byte > Ascii.Space)) return true;
  return false;
}

export async function* decompressed(
  file: InputFile,
  compression: Compression,
  signal: AbortSignal,
): AsyncGenerator<Buffer> {
  const codec = codecOf(file.path, compression);
  try {
    const stored = await file.open();
    // A fault in either stream ends the iteration, so the callback has nothing to do.
    yield* addAbortSignal(
      signal,
      codec ? pipeline(stored, codec.decompressor(CHUNK_BYTES), () => {}) : stored,
    );
  } catch (thrown) {
    signal.throwIfAborted();
    throw fileError('read', file.name, thrown);
  }
}

/** Without a line feed, the last record would come in a batch of its own, too late to have a say in a CSV header. */
async function* withLastLineEnded(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let held: Buffer | undefined;
  for await (const chunk of chunks) {
    if (chunk.length === 0) continue;
    if (held !== undefined) yield held;
    held = chunk;
  }
  if (held !== undefined)
    yield held.at(-1) === Ascii.LineFeed ? held : Buffer.concat([held, Buffer.of(Ascii.LineFeed)]);
}
