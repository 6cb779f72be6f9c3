import { type ComponentContext, MASK } from '@faucet/core';
import { labelOf, type TableAddress, type TableNames } from '../options/address.ts';
import { localPathOf } from './locations.ts';
import type { TableMetadata } from './metadata.ts';

/** Tells lineage where the table's files are, by the name that Spark's events give the table. */
export function noteLocation(
  { location }: TableMetadata,
  given: TableAddress,
  { name, storage }: TableNames['dataset'],
  { secrets }: ComponentContext,
): void {
  // A name with a secret or a `*` in it would be given away by its path, or stands for many paths.
  if (name !== labelOf(given) || secrets.scrub(location).includes(MASK)) return;
  const path = location.replace(/\/+$/, '');
  const local = localPathOf(path);
  const [, namespace, key] = /^(\w+:\/\/[^/]+)\/?(.*)$/s.exec(path.replace(/^s3[an]:/, 's3:')) ?? [];
  if (local !== undefined) storage.location = { namespace: 'file', name: local };
  else if (namespace !== undefined) storage.location = { namespace, name: key || '/' };
}
