// A store is a bucket, a container or a server that keeps files by key. It makes the requests; what is selected,
// how a download goes on after a fault, and how several files commit is decided once for all stores.

import type { Readable } from 'node:stream';
import { FaucetError, type Logger, type ProbeResult } from '@faucet/core';

/** One version of an object. Every read of it asks for this version. */
export interface StoredObject {
  readonly key: string;
  readonly size: number;
  readonly version: string | undefined;
  readonly modifiedMs?: number;
  /** It is stored with `Content-Encoding: gzip`, whatever its name says. */
  readonly isGzipped?: boolean;
}

export interface Store {
  readonly log: Logger;
  /** A URL for messages. */
  placeOf(key: string): string;
  /** The objects whose keys start so, in the order of their keys. It may leave out the folders that `enters` refuses. */
  list(prefix: string, signal: AbortSignal, enters: (folder: string) => boolean): AsyncIterable<StoredObject>;
  /** Throws NOT_FOUND if there is none. */
  find(key: string, signal: AbortSignal): Promise<StoredObject>;
  /** From `start` up to `end`, or to the last byte. It throws if the object has changed. */
  get(object: StoredObject, start: number, end: number | undefined, signal: AbortSignal): Promise<Readable>;
  /** Checks all of an object's bytes as they pass, against a checksum that the store has. */
  verified?(object: StoredObject, bytes: AsyncIterable<Buffer>, signal: AbortSignal): AsyncIterable<Buffer>;
  /** Throws if the store is missing or the credentials are wrong. Undefined if they may only write. */
  hasObjects(prefix: string, signal: AbortSignal): Promise<boolean | undefined>;
  /** `replaces` says that the key may have an object already. */
  upload(key: string, contentType: string, replaces: boolean): Upload;
  /** Says what killed runs have left under a prefix, if that takes up storage. */
  probeLeftovers?(prefix: string, signal: AbortSignal): Promise<ProbeResult | undefined>;
}

/** One object on its way in. Nobody sees it before `publish`. */
export interface Upload {
  readonly key: string;
  /** Whether a request that makes the object has been sent, whatever came of it. */
  readonly mayBeVisible: boolean;
  /** Parts follow in the order of the calls, which may overlap. The bytes are reused once it resolves. */
  addPart(bytes: Buffer, isLast: boolean, signal: AbortSignal): Promise<void>;
  /** Makes the object of its parts or, if it has none, of `whole`. */
  publish(whole: Buffer | undefined): Promise<void>;
  /** Removes the parts that are not, and now will not be, in the object. */
  dropParts(signal: AbortSignal): Promise<void>;
  /** Takes back an object that may be visible. */
  unpublish(signal: AbortSignal): Promise<void>;
}

/** What is known of a store before any request. */
export interface StoreAccess {
  /** The URL that keys follow, such as `s3://shop-lake/`. */
  readonly root: string;
  /** Tells apart stores of one name on several servers. It holds no secret. */
  readonly server?: string;
  /** The most requests at once. */
  readonly concurrency: number;
  /** Loads the store's code. */
  connect(): Promise<Store>;
}

export function objectChanged(place: string): FaucetError {
  return new FaucetError('READ_FAILED', `cannot read ${place}: the object has changed since it was listed`, {
    hint: 'Run again to read it as it is now.',
    retryable: true,
  });
}

export function rangeIgnored(place: string): FaucetError {
  const problem = 'the server does not send the part of it that is asked for';
  return new FaucetError('READ_FAILED', `cannot read ${place}: ${problem}`, { retryable: true });
}

/** The value of a `Range` header, unless the whole object is wanted. */
export function rangeOf(start: number, end: number | undefined): string | undefined {
  return start === 0 && end === undefined ? undefined : `bytes=${start}-${end === undefined ? '' : end - 1}`;
}

/** For `.catch`: a missing object gives undefined. */
export function unlessNotFound(thrown: unknown): undefined {
  if (thrown instanceof FaucetError && thrown.code === 'NOT_FOUND') return undefined;
  throw thrown;
}

/** For `.catch`: credentials that may not do this give undefined. */
export function unlessDenied(thrown: unknown): undefined {
  if (thrown instanceof FaucetError && thrown.code === 'PERMISSION_DENIED') return undefined;
  throw thrown;
}
