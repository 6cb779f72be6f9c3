import { HeadObjectCommand, ListObjectsV2Command, type ListObjectsV2Output } from '@aws-sdk/client-s3';
import { FaucetError } from '@faucet/core';
import type { StoredObject } from '../store/store.ts';
import type { Bucket } from './bucket.ts';

export function listPage(
  bucket: Bucket,
  prefix: string,
  page: { MaxKeys?: number; ContinuationToken?: string },
  signal: AbortSignal,
): Promise<ListObjectsV2Output> {
  return bucket.send({ action: 'list', key: prefix, signal }, async (client, { Bucket }, options) => {
    const listed = await client.send(new ListObjectsV2Command({ Bucket, Prefix: prefix, ...page }), options);
    if (listed.Name !== undefined || listed.IsTruncated !== undefined) return listed;
    // The SDK reads any web page as an empty listing.
    throw new FaucetError(
      'CONNECTION_FAILED',
      `cannot list ${bucket.placeOf(prefix)}: the answer is not a listing`,
      {
        hint: 'Check that endpoint_url is the address of an S3 API.',
      },
    );
  });
}

/** In the order of their keys, a page at a time. */
export async function* listObjects(
  bucket: Bucket,
  prefix: string,
  signal: AbortSignal,
): AsyncGenerator<StoredObject> {
  for (let token: string | undefined; ; ) {
    const page = await listPage(bucket, prefix, { ContinuationToken: token }, signal);
    for (const { Key = '', Size = 0, ETag, LastModified } of page.Contents ?? [])
      yield { key: Key, size: Size, version: ETag, modifiedMs: LastModified?.getTime() };
    if (!page.IsTruncated) break;
    if (!page.NextContinuationToken || page.NextContinuationToken === token) {
      const message = `cannot list ${bucket.placeOf(prefix)}: the server gives no way to its next page`;
      throw new FaucetError('READ_FAILED', message, { hint: 'It must support ListObjectsV2.' });
    }
    token = page.NextContinuationToken;
  }
}

export async function findObject(bucket: Bucket, key: string, signal: AbortSignal): Promise<StoredObject> {
  const head = await bucket.send({ action: 'read', key, signal }, (client, target, options) =>
    client.send(new HeadObjectCommand(target), options),
  );
  return { key, size: head.ContentLength!, version: head.ETag, modifiedMs: head.LastModified?.getTime() };
}

/** Servers differ in how they quote it. */
export function bareEtag(etag: string): string {
  return etag.replace(/^W\/|"/g, '');
}
