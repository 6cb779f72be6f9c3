import { addAbortSignal, pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { type ComponentContext, FaucetError, messageOf, quoted } from '@faucet/core';
import { type Answer, headerOf } from '@faucet/net';
import type { InputFile } from '../../location.ts';
import { openOnDisk } from '../../temp-file.ts';
import { inChunks } from '../store/download.ts';
import { fileClient } from '../store/http.ts';
import { objectChanged } from '../store/store.ts';
import type { HttpSettings } from './location.ts';

const HTML = /^\s*<(!doctype html|html|head)\b/i;

/** Its size and version come with the GET that reads it, since a signed URL is good for no other method. */
export async function fileAt(
  url: URL,
  name: string,
  { headers, http_retries, http_read_timeout_secs }: HttpSettings,
  context: ComponentContext,
  signal: AbortSignal,
): Promise<InputFile> {
  const client = fileClient({ url, headers }, context, http_retries, http_read_timeout_secs);
  const what = `cannot read ${name}`;
  const hints = {
    401: 'The server wants credentials, or did not accept these. Put them in headers, or in the URL.',
  };

  async function get(): Promise<Answer> {
    const answer = await client.send({ what, method: 'GET', url, hints, wantsStream: true }, signal);
    addAbortSignal(signal, answer.stream!);
    if (answer.status === 200) return answer;
    throw new FaucetError('READ_FAILED', `${what}: HTTP ${answer.status}, which is not a whole file`);
  }

  let unread: Answer | undefined = await get();
  const version = versionOf(unread);
  const length = headerOf(unread, 'content-length');
  const modifiedMs = Date.parse(headerOf(unread, 'last-modified') ?? '') || undefined;

  async function* bytes(): AsyncGenerator<Buffer> {
    const answer = unread ?? (await get());
    unread = undefined;
    if (versionOf(answer) !== version) throw objectChanged(name);
    let isStart = true;
    try {
      for await (const chunk of inChunks(decoded(answer, url, what))) {
        if (
          isStart &&
          HTML.test(chunk.toString('utf8', 0, 256)) &&
          /html/.test(headerOf(answer, 'content-type') ?? '')
        ) {
          const hint =
            "It may be a login page, or a page about the file. Give the URL of the file's own bytes.";
          throw new FaucetError('BAD_INPUT', `${what}: the server sent a web page`, { hint });
        }
        isStart = false;
        yield chunk;
      }
    } catch (cause) {
      signal.throwIfAborted();
      if (cause instanceof FaucetError) throw cause;
      const message = `${what}: the download broke off (${messageOf(cause)})`;
      throw new FaucetError('CONNECTION_FAILED', message, { retryable: true, cause });
    }
  }

  const file: InputFile = {
    name,
    path: url.pathname,
    size: length === undefined ? undefined : Number(length),
    version,
    modifiedMs,
    open: async () => Readable.from(bytes(), { highWaterMark: 1 }),
    openRanges: (format) => openOnDisk(file, format, signal),
  };
  return file;
}

function versionOf(answer: Answer): string | undefined {
  return headerOf(answer, 'etag')?.replace(/^W\/|"/g, '') ?? headerOf(answer, 'last-modified');
}

/** A server may call a .gz file gzip-encoded, and mean only that. */
function decoded(answer: Answer, url: URL, what: string): Readable {
  const encoding = headerOf(answer, 'content-encoding')?.toLowerCase() || 'identity';
  const isGzip = /^(x-)?gzip$/.test(encoding);
  if (encoding === 'identity' || (isGzip && /\.gz$/i.test(url.pathname))) return answer.stream!;
  // A fault in either stream ends the iteration, so the callback has nothing to do.
  if (isGzip) return pipeline(answer.stream!, createGunzip(), () => {});
  throw new FaucetError('NOT_SUPPORTED', `${what}: it came with Content-Encoding ${quoted(encoding)}`);
}
