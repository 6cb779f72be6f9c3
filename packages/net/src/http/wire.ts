import type { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { brotliDecompress, unzip } from 'node:zlib';
import {
  abortable,
  FaucetError,
  LIMITS,
  type Logger,
  messageOf,
  quoted,
  systemCodeOf,
  VERSION,
} from '@faucet/core';
import type { Connections, HttpResponse } from './connections.ts';
import { Deadline } from './deadline.ts';

export interface Outgoing {
  readonly method: string;
  readonly url: URL;
  /** By lower-case name. */
  readonly headers?: ReadonlyMap<string, string>;
  readonly body?: { readonly type: string; readonly content: string | Buffer };
  /** The status is the answer. Only the start of the body is read, and a body that breaks off is no fault. */
  readonly wantsStatusOnly?: boolean;
  /** A success comes as `Answer.stream`, as it is sent and of any length. The caller must read or destroy that. */
  readonly wantsStream?: boolean;
}

export interface Answer {
  /** Where it came from, after any redirects. */
  readonly url: URL;
  readonly status: number;
  readonly headers: HttpResponse['headers'];
  /** Whole, and decompressed. */
  readonly body: Buffer;
  readonly stream?: Readable;
}

const DECOMPRESSORS = new Map([
  ['gzip', promisify(unzip)],
  ['x-gzip', promisify(unzip)],
  ['deflate', promisify(unzip)],
  ['br', promisify(brotliDecompress)],
]);
const QUOTABLE_BYTES = 16 * 1024;
const TLS_FAULT = /CERT|^ERR_(TLS|SSL)_|^UNABLE_TO_/;

/** Sends one request, and reads its whole answer. `what` names the request in an error. */
export async function exchange(
  connections: Connections,
  request: Outgoing,
  { what, timeout, log }: { what: string; timeout: number | undefined; log: Logger | undefined },
  cancelled: AbortSignal,
): Promise<Answer> {
  cancelled.throwIfAborted();
  // AbortSignal.any would keep something of every request for as long as the run's signal lives.
  const ending = new AbortController();
  const end = (): void => ending.abort();
  const deadline = new Deadline(what, timeout, log, end);
  cancelled.addEventListener('abort', end);
  try {
    return await abortable(ask(connections, request, what, deadline, ending.signal), ending.signal);
  } catch (thrown) {
    cancelled.throwIfAborted();
    throw deadline.error ?? (thrown instanceof FaucetError ? thrown : connectionError(what, thrown));
  } finally {
    deadline.clear();
    cancelled.removeEventListener('abort', end);
  }
}

async function ask(
  connections: Connections,
  request: Outgoing,
  what: string,
  deadline: Deadline,
  signal: AbortSignal,
): Promise<Answer> {
  const { method, url, body } = request;
  const headers = new Map([
    ['user-agent', `faucet/${VERSION}`],
    ['accept', request.wantsStream ? '*/*' : 'application/json, */*;q=0.5'],
    ['accept-encoding', request.wantsStatusOnly || request.wantsStream ? 'identity' : 'gzip, br'],
    ...(body === undefined ? [] : [['content-type', body.type] as const]),
    ...(request.headers ?? []),
  ]);
  const bodyTimeout = request.wantsStream ? deadline.silenceMs : undefined;
  const response = await connections.request({
    method,
    url,
    headers,
    body: body?.content,
    signal,
    bodyTimeout,
  });
  deadline.heard();
  if (request.wantsStream && response.statusCode < 300) {
    // Its reader meets any fault, and there may be none left to hear of the one that destroying it makes.
    const stream = response.body.on('error', () => {});
    return { url, status: response.statusCode, headers: response.headers, body: Buffer.alloc(0), stream };
  }
  const parts: Buffer[] = [];
  let length = 0;
  try {
    for await (const part of response.body as AsyncIterable<Buffer>) {
      deadline.heard();
      length += part.length;
      if (length > LIMITS.responseBytes) throw tooLarge(what);
      parts.push(part);
      if (request.wantsStatusOnly && length >= QUOTABLE_BYTES) break;
    }
  } catch (thrown) {
    if (!request.wantsStatusOnly) throw thrown;
  }
  const answer = { url, status: response.statusCode, headers: response.headers, body: Buffer.concat(parts) };
  const encoding = headerOf(answer, 'content-encoding')?.toLowerCase() || 'identity';
  if (encoding === 'identity' || length === 0 || request.wantsStatusOnly) return answer;
  return { ...answer, body: await decompressed(answer.body, encoding, what) };
}

export function headerOf({ headers }: Answer, name: string): string | undefined {
  return headers[name]?.toString();
}

async function decompressed(bytes: Buffer, encoding: string, what: string): Promise<Buffer> {
  const decompress = DECOMPRESSORS.get(encoding);
  const problem = `${what}: the answer has Content-Encoding ${quoted(encoding)}`;
  if (decompress === undefined) throw new FaucetError('NOT_SUPPORTED', `${problem}, which is not supported`);
  return decompress(bytes, { maxOutputLength: LIMITS.responseBytes }).catch((thrown: unknown) => {
    if (systemCodeOf(thrown) === 'ERR_BUFFER_TOO_LARGE') throw tooLarge(what);
    throw new FaucetError('BAD_INPUT', `${problem}, but is damaged: ${messageOf(thrown)}`, {
      retryable: true,
    });
  });
}

function tooLarge(what: string): FaucetError {
  const limit = `${LIMITS.responseBytes / 2 ** 20} MiB`;
  return new FaucetError('LIMIT_EXCEEDED', `${what}: the answer is over the limit of ${limit}`, {
    hint: 'Ask for smaller pages, or download it and use the json source, which reads files of any size.',
  });
}

function connectionError(what: string, thrown: unknown): FaucetError {
  const code = systemCodeOf(thrown) ?? '';
  const isTls = TLS_FAULT.test(code);
  return new FaucetError('CONNECTION_FAILED', `${what}: ${messageOf(thrown)}`, {
    hint: isTls
      ? 'Check that the server speaks TLS. For a private certificate authority, set NODE_EXTRA_CA_CERTS.'
      : 'Check the URL, and that the server is running.',
    retryable: !isTls && code !== 'UND_ERR_INVALID_ARG',
    kind: /TIMEOUT|TIMEDOUT/.test(code) ? 'timeout' : 'connection',
    cause: thrown,
  });
}
