import { createHash } from 'node:crypto';
import type { Readable } from 'node:stream';
import { Crc32, Crc32c, Crc64Nvme } from '@aws-sdk/checksums/crc';
import { GetObjectCommand, HeadObjectCommand, type HeadObjectOutput } from '@aws-sdk/client-s3';
import { FaucetError } from '@faucet/core';
import type { StoredObject } from '../store/store.ts';
import type { Bucket } from './bucket.ts';
import { bareEtag } from './listing.ts';

interface Subject {
  readonly bucket: Bucket;
  readonly object: StoredObject;
  readonly signal: AbortSignal;
}

interface Hasher {
  update(bytes: Uint8Array): unknown;
  digest(): Uint8Array | Promise<Uint8Array>;
}

const HASHERS = {
  SHA256: (): Hasher => createHash('sha256'),
  SHA1: (): Hasher => createHash('sha1'),
  CRC32: (): Hasher => new Crc32(),
  CRC32C: (): Hasher => new Crc32c(),
  CRC64NVME: (): Hasher => new Crc64Nvme(),
  MD5: (): Hasher => createHash('md5'),
};

type Algorithm = keyof typeof HASHERS;

export interface Checksum {
  readonly algorithm: Algorithm;
  readonly digest: Buffer;
  /** Set when the digest is of the digests of the parts that the object was uploaded in. */
  readonly partSizes?: readonly number[];
}

/** What the server has to check the object against: a stored checksum, else an ETag that is made with MD5. */
export async function storedChecksum(what: Subject): Promise<Checksum | undefined> {
  const stored = checksumIn(await head(what), what.bucket.isDirectory);
  if (stored === undefined) return undefined;
  const { algorithm, text, encoding } = stored;
  const [digest, partCount] = text.split('-');
  const checksum = { algorithm, digest: Buffer.from(digest!, encoding) };
  if (partCount === undefined) return checksum;
  const partSizes: number[] = [];
  let unaccounted = what.object.size;
  while (partSizes.length < Number(partCount) && unaccounted > 0) {
    partSizes.push(await sizeOfPart(what, partSizes.length + 1));
    unaccounted -= partSizes.at(-1)!;
  }
  // A server that ignores the part number gives the size of the whole.
  return unaccounted === 0 && partSizes.length === Number(partCount) ? { ...checksum, partSizes } : undefined;
}

function head({ bucket, object, signal }: Subject): Promise<HeadObjectOutput> {
  return bucket.send({ action: 'read', key: object.key, signal }, (client, target, options) =>
    client.send(
      new HeadObjectCommand({ ...target, ChecksumMode: 'ENABLED', IfMatch: object.version }),
      options,
    ),
  );
}

/** By a GET that is not read, as not every server heeds the part number of a HEAD. */
async function sizeOfPart({ bucket, object, signal }: Subject, PartNumber: number): Promise<number> {
  const part = await bucket.send({ action: 'read', key: object.key, signal }, (client, target, options) =>
    client.send(new GetObjectCommand({ ...target, PartNumber, IfMatch: object.version }), options),
  );
  (part.Body as Readable).destroy();
  return part.ContentLength!;
}

function checksumIn(
  head: HeadObjectOutput,
  isDirectory: boolean,
): { algorithm: Algorithm; text: string; encoding: BufferEncoding } | undefined {
  for (const algorithm of Object.keys(HASHERS) as Algorithm[]) {
    const text = head[`Checksum${algorithm}`];
    // One that is made of parts is of no use without their number.
    if (text && (text.includes('-') || head.ChecksumType !== 'COMPOSITE'))
      return { algorithm, text, encoding: 'base64' };
  }
  const text = bareEtag(head.ETag ?? '');
  // In a directory bucket, and under these kinds of encryption, an ETag only looks like an MD5.
  const isOpaque =
    isDirectory || head.ServerSideEncryption?.startsWith('aws:kms') || head.SSECustomerAlgorithm;
  return isOpaque || !/^[\da-f]{32}(-\d+)?$/i.test(text)
    ? undefined
    : { algorithm: 'MD5', text, encoding: 'hex' };
}

/** Passes the bytes on, and throws after the last if they do not match. */
export async function* verified(
  chunks: AsyncIterable<Buffer>,
  { algorithm, digest, partSizes }: Checksum,
  place: string,
): AsyncGenerator<Buffer> {
  const whole = HASHERS[algorithm]();
  const sizes = [...(partSizes ?? [])];
  const nextPart = (): { hasher: Hasher; left: number } =>
    sizes.length > 0
      ? { hasher: HASHERS[algorithm](), left: sizes.shift()! }
      : { hasher: whole, left: Infinity };
  let part = nextPart();
  for await (const chunk of chunks) {
    for (let rest = chunk; rest.length > 0; ) {
      const taken = rest.subarray(0, Math.min(rest.length, part.left));
      rest = rest.subarray(taken.length);
      part.hasher.update(taken);
      part.left -= taken.length;
      if (part.left > 0) continue;
      whole.update(await part.hasher.digest());
      part = nextPart();
    }
    yield chunk;
  }
  if (digest.equals(await whole.digest())) return;
  throw new FaucetError(
    'READ_FAILED',
    `cannot read ${place}: its bytes do not match its ${algorithm} checksum`,
    {
      hint: 'Run again. If it fails again, the stored object is damaged.',
      retryable: true,
    },
  );
}
