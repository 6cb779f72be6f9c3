import { createHash } from 'node:crypto';
import { crc32 } from 'node:zlib';
import {
  AbortMultipartUploadCommand,
  type CompletedPart,
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  DeleteObjectCommand,
  ListMultipartUploadsCommand,
  PutObjectCommand,
  UploadPartCommand,
} from '@aws-sdk/client-s3';
import type { Upload } from '../store/store.ts';
import type { Bucket } from './bucket.ts';
import { statusOf, wasRefused } from './errors.ts';
import { findObject } from './listing.ts';

const LOOKUP_TIMEOUT_MS = 10_000;

export class MultipartUpload implements Upload {
  mayBeVisible = false;
  #starting: Promise<string> | undefined;
  #id: string | undefined;
  /** The server may have begun an upload whose id was lost on the way back. */
  #mayHaveStrays = false;
  #version: string | undefined;
  #isPublished = false;
  readonly #parts: CompletedPart[] = [];

  constructor(
    private readonly bucket: Bucket,
    readonly key: string,
    private readonly contentType: string,
    private readonly replaces: boolean,
  ) {}

  async addPart(bytes: Buffer, _: boolean, signal: AbortSignal): Promise<void> {
    const PartNumber = this.#parts.push({});
    this.#starting ??= this.#start(signal);
    const part = { UploadId: await this.#starting, PartNumber, ...bodyOf(bytes, this.bucket) };
    const { ETag } = await this.bucket.send(
      { action: 'write', key: this.key, signal },
      (client, target, options) => client.send(new UploadPartCommand({ ...target, ...part }), options),
    );
    this.#parts[PartNumber - 1] = { ETag, PartNumber, ChecksumCRC32: part.ChecksumCRC32 };
  }

  async publish(whole: Buffer | undefined): Promise<void> {
    const { bucket, key } = this;
    this.mayBeVisible = true;
    try {
      const { VersionId } = await bucket.send({ action: 'write', key }, (client, target) =>
        whole === undefined
          ? client.send(
              new CompleteMultipartUploadCommand({
                ...target,
                UploadId: this.#id,
                MultipartUpload: { Parts: this.#parts },
              }),
            )
          : client.send(
              new PutObjectCommand({ ...target, ContentType: this.contentType, ...bodyOf(whole, bucket) }),
            ),
      );
      this.#version = VersionId;
    } catch (thrown) {
      this.mayBeVisible = !wasRefused(thrown);
      // An attempt may have worked and lost its answer. No one else writes a new key.
      const isThere =
        this.mayBeVisible &&
        !this.replaces &&
        (await findObject(bucket, key, AbortSignal.timeout(LOOKUP_TIMEOUT_MS)).catch(() => false));
      if (!isThere) throw thrown;
    }
    this.#isPublished = true;
  }

  async dropParts(signal: AbortSignal): Promise<void> {
    const { bucket, key } = this;
    const drop = (UploadId: string): Promise<unknown> =>
      bucket
        .send({ action: 'write', key, signal }, (client, target, options) =>
          client.send(new AbortMultipartUploadCommand({ ...target, UploadId }), options),
        )
        .catch(unlessGone);
    if (this.#id !== undefined && !this.#isPublished) await drop(this.#id);
    // Another run may be replacing the same object.
    if (this.#mayHaveStrays && !this.replaces)
      for (const id of await unfinishedUploads(bucket, key, signal)) await drop(id);
  }

  /** In a bucket with versions, a plain delete would only hide it. */
  async unpublish(signal: AbortSignal): Promise<void> {
    const remove = (VersionId?: string): Promise<unknown> =>
      this.bucket.send({ action: 'delete', key: this.key, signal }, (client, target, options) =>
        client.send(new DeleteObjectCommand({ ...target, VersionId }), options),
      );
    // Deleting a version takes a permission of its own.
    await (this.#version === undefined ? remove() : remove(this.#version).catch(() => remove()));
    this.mayBeVisible = false;
  }

  async #start(signal: AbortSignal): Promise<string> {
    this.#mayHaveStrays = true;
    const ChecksumAlgorithm = this.bucket.isDirectory ? 'CRC32' : undefined;
    const started = await this.bucket
      .send({ action: 'write', key: this.key, signal }, (client, target, options) =>
        client.send(
          new CreateMultipartUploadCommand({ ...target, ContentType: this.contentType, ChecksumAlgorithm }),
          options,
        ),
      )
      .catch((thrown: unknown) => {
        this.#mayHaveStrays = !wasRefused(thrown);
        throw thrown;
      });
    this.#mayHaveStrays = started.$metadata.attempts !== 1;
    this.#id = started.UploadId!;
    return this.#id;
  }
}

/** The first thousand. */
export async function unfinishedUploads(
  bucket: Bucket,
  prefix: string,
  signal: AbortSignal,
): Promise<string[]> {
  // A directory bucket lists only by a prefix that ends in a slash.
  const Prefix = bucket.isDirectory ? prefix.slice(0, prefix.lastIndexOf('/') + 1) : prefix;
  const { Uploads = [] } = await bucket.send(
    { action: 'list', key: prefix, signal },
    (client, { Bucket }, options) =>
      client.send(new ListMultipartUploadsCommand({ Bucket, Prefix }), options),
  );
  return Uploads.filter(({ Key }) => Key?.startsWith(prefix)).map(({ UploadId }) => UploadId!);
}

/** A directory bucket refuses an MD5, and many servers other than Amazon's take nothing else. */
function bodyOf(
  bytes: Buffer,
  { isDirectory }: Bucket,
): { Body: Buffer; ContentMD5?: string; ChecksumCRC32?: string } {
  if (!isDirectory) return { Body: bytes, ContentMD5: createHash('md5').update(bytes).digest('base64') };
  const checksum = Buffer.alloc(4);
  checksum.writeUInt32BE(crc32(bytes));
  return { Body: bytes, ChecksumCRC32: checksum.toString('base64') };
}

function unlessGone(thrown: unknown): void {
  if (statusOf((thrown as Error).cause) !== 404) throw thrown;
}
