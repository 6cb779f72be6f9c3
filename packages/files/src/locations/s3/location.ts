import type { ComponentContext } from '@faucet/core';
import type { Location, SinkLocation, SourceLocation } from '../../location.ts';
import { bucketNames, storeInput, storeOutput, type Verification } from '../store/location.ts';
import type { StoreAccess } from '../store/store.ts';
import type { BucketAccess } from './options.ts';

type S3Settings = BucketAccess & { readonly concurrency: number };

export function s3Access(settings: S3Settings, context: ComponentContext): StoreAccess {
  const { bucket, endpoint_url, concurrency } = settings;
  return {
    root: `s3://${bucket}/`,
    server: endpoint_url && context.secrets.maskedUrl(endpoint_url),
    concurrency,
    connect: async () => (await import('./store.ts')).s3Store(settings, context),
  };
}

/** One object, or those under a prefix. */
export function s3Input(
  settings: S3Settings & Verification & { readonly key?: string; readonly prefix?: string },
  context: ComponentContext,
): SourceLocation {
  const { bucket, key, prefix = '' } = settings;
  const names = s3Names(bucket, (key ?? prefix) || undefined, context);
  return storeInput(s3Access(settings, context), names, key === undefined ? { prefix } : { key }, settings);
}

/** A prefix that each load adds objects under. */
export function s3Output(
  settings: S3Settings & { readonly prefix: string },
  context: ComponentContext,
): SinkLocation {
  const { bucket, prefix } = settings;
  // Basic lineage names a sink with a slash after the bucket even when nothing follows it.
  return storeOutput(s3Access(settings, context), s3Names(bucket, prefix, context), { prefix });
}

export function s3Names(bucket: string, path: string | undefined, context: ComponentContext): Location {
  return bucketNames((name) => `s3://${name}`, bucket, path, context);
}
