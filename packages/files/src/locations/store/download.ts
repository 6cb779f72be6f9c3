import { addAbortSignal } from 'node:stream';
import { counted, FaucetError, grouped, messageOf } from '@faucet/core';
import { CHUNK_BYTES } from '../../location.ts';
import type { Store, StoredObject } from './store.ts';

/** How often in a row a connection may drop without having brought a byte. */
const FRUITLESS_ATTEMPTS = 3;

export interface Download {
  readonly store: Store;
  readonly object: StoredObject;
  readonly verifiesLength: boolean;
  readonly signal: AbortSignal;
}

/** An object's bytes, or those from `start` up to `end`. After a dropped connection it goes on where it was. */
export async function* download(what: Download, start = 0, end?: number): AsyncGenerator<Buffer> {
  const { store, object, signal } = what;
  const place = store.placeOf(object.key);
  const last = end ?? object.size;
  let at = start;
  for (let fruitless = 0; at < last; ) {
    const body = await store.get(object, at, end, signal);
    try {
      for await (const bytes of addAbortSignal(signal, body)) {
        at += bytes.length;
        fruitless = 0;
        yield bytes;
      }
      break;
    } catch (cause) {
      signal.throwIfAborted();
      if (cause instanceof FaucetError) throw cause;
      const problem = `the connection dropped at byte ${grouped(at)} (${messageOf(cause)})`;
      if (++fruitless > FRUITLESS_ATTEMPTS)
        throw new FaucetError('CONNECTION_FAILED', `cannot read ${place}: ${problem}`, {
          retryable: true,
          cause,
        });
      store.log.debug(`${place}: ${problem}; going on from there`);
    }
  }
  if (at === last || (end === undefined && !what.verifiesLength)) return;
  const problem = `${counted(at - start, 'byte')} came instead of ${grouped(last - start)}`;
  throw new FaucetError('READ_FAILED', `cannot read ${place}: ${problem}`, {
    hint: 'Run again. If the server changes objects as it sends them, set verify_length: false.',
    retryable: true,
  });
}

/** In chunks as large as a local file's, so that batches do not depend on how the network cuts the bytes. */
export async function* inChunks(pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const held: Buffer[] = [];
  let heldBytes = 0;
  for await (const piece of pieces) {
    held.push(piece);
    heldBytes += piece.length;
    if (heldBytes < CHUNK_BYTES) continue;
    heldBytes = 0;
    yield Buffer.concat(held.splice(0));
  }
  if (heldBytes > 0) yield Buffer.concat(held);
}

export async function readRange(what: Download, start: number, end: number): Promise<Buffer> {
  const bytes = Buffer.allocUnsafeSlow(end - start);
  let filled = 0;
  for await (const piece of download(what, start, end)) filled += piece.copy(bytes, filled);
  return bytes;
}
