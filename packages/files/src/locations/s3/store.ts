import type { Readable } from 'node:stream';
import { GetObjectCommand } from '@aws-sdk/client-s3';
import { type ComponentContext, counted, type ProbeResult } from '@faucet/core';
import { objectChanged, rangeIgnored, rangeOf, type Store, type StoredObject } from '../store/store.ts';
import { Bucket } from './bucket.ts';
import { storedChecksum, verified } from './checksum.ts';
import { isAccessDenied } from './errors.ts';
import { bareEtag, findObject, listObjects, listPage } from './listing.ts';
import type { BucketAccess } from './options.ts';
import { MultipartUpload, unfinishedUploads } from './upload.ts';

export function s3Store(options: BucketAccess, context: ComponentContext): Store {
  const bucket = new Bucket(options, context);
  let hasWarned = false;
  return {
    log: bucket.log,
    placeOf: (key) => bucket.placeOf(key),
    list: (prefix, signal) => listObjects(bucket, prefix, signal),
    find: (key, signal) => findObject(bucket, key, signal),
    get: (object, start, end, signal) => get(bucket, object, start, end, signal),
    upload: (key, contentType, replaces) => new MultipartUpload(bucket, key, contentType, replaces),

    async *verified(object, bytes, signal): AsyncGenerator<Buffer> {
      const place = bucket.placeOf(object.key);
      const checksum = await storedChecksum({ bucket, object, signal });
      if (checksum !== undefined) return yield* verified(bytes, checksum, place);
      if (!hasWarned)
        bucket.log.warn(`${place} has no checksum to verify; it and any others like it are read unchecked`);
      hasWarned = true;
      yield* bytes;
    },

    // An emptied folder may still have its marker, which has no bytes.
    hasObjects: (prefix, signal) =>
      listPage(bucket, prefix, { MaxKeys: 2 }, signal).then(
        (page) => Boolean(page.Contents?.some(({ Size }) => Size !== 0) || page.IsTruncated),
        (thrown: unknown) => (isAccessDenied(thrown) ? undefined : Promise.reject(thrown)),
      ),

    async probeLeftovers(prefix, signal): Promise<ProbeResult | undefined> {
      // Listing them takes a permission that a run does not need.
      const { length } = await unfinishedUploads(bucket, prefix, signal).catch(() => []);
      if (length === 0) return undefined;
      return {
        name: 'uploads',
        status: 'warn',
        message: `the prefix has ${counted(length, 'unfinished upload')}, of a run that is under way or was killed`,
        hint: 'Their parts take up storage. A lifecycle rule with AbortIncompleteMultipartUpload removes them.',
      };
    },
  };
}

async function get(
  bucket: Bucket,
  { key, version }: StoredObject,
  start: number,
  end: number | undefined,
  signal: AbortSignal,
): Promise<Readable> {
  const answer = await bucket.send({ action: 'read', key, signal }, (client, target, options) =>
    client.send(new GetObjectCommand({ ...target, Range: rangeOf(start, end), IfMatch: version }), options),
  );
  const body = answer.Body as Readable;
  // A server may ignore either header.
  const hasChanged = version && answer.ETag && bareEtag(answer.ETag) !== bareEtag(version);
  const isMisplaced = start > 0 && !answer.ContentRange?.startsWith(`bytes ${start}-`);
  if (!hasChanged && !isMisplaced) return body;
  body.destroy();
  throw (hasChanged ? objectChanged : rangeIgnored)(bucket.placeOf(key));
}
