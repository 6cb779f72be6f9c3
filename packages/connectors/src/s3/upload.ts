import { createHash } from 'node:crypto';
import {
  AbortMultipartUploadCommand,
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  DeleteObjectCommand,
  ListMultipartUploadsCommand,
  PutObjectCommand,
  UploadPartCommand,
} from '@aws-sdk/client-s3';
import type { Bucket } from './bucket.ts';
import { statusOf, wasRefused } from './errors.ts';
import { findObject } from './listing.ts';

const LOOKUP_TIMEOUT_MS = 10_000;

/** One object on its way in. Nobody sees it before `publish`. */
export class Upload {
  /** Whether a request that makes the object has been sent, whatever came of it. */
  mayBeVisible = false;
  #starting: Promise<string> | undefined;
  #id: string | undefined;
  /** The server may have begun an upload whose id was lost on the way back. */
  #mayHaveStrays = false;
  #version: string | undefined;
  #isPublished = false;
  readonly #etags: (string | undefined)[] = [];

  constructor(
    private readonly bucket: Bucket,
    readonly key: string,
    private readonly contentType: string,
  ) {}

  get partCount(): number {
    return this.#etags.length;
  }

  /** Parts are numbered in the order of the calls, which may overlap. */
  async addPart(bytes: Buffer, signal: AbortSignal): Promise<void> {
    const PartNumber = this.#etags.push(undefined);
    this.#starting ??= this.#start(signal);
    const part = { UploadId: await this.#starting, PartNumber, ...bodyOf(bytes) };
    const { ETag } = await this.bucket.send(
      { action: 'write', key: this.key, signal },
      (client, target, options) => client.send(new UploadPartCommand({ ...target, ...part }), options),
    );
    this.#etags[PartNumber - 1] = ETag;
  }

  /** Makes the object of its parts or, if it has none, of `whole`. */
  async publish(whole: Buffer | undefined): Promise<void> {
    const { bucket, key } = this;
    const Parts = this.#etags.map((ETag, index) => ({ ETag, PartNumber: index + 1 }));
    this.mayBeVisible = true;
    try {
      const { VersionId } = await bucket.send({ action: 'write', key }, (client, target) =>
        whole === undefined
          ? client.send(
              new CompleteMultipartUploadCommand({
                ...target,
                UploadId: this.#id,
                MultipartUpload: { Parts },
              }),
            )
          : client.send(new PutObjectCommand({ ...target, ContentType: this.contentType, ...bodyOf(whole) })),
      );
      this.#version = VersionId;
    } catch (thrown) {
      this.mayBeVisible = !wasRefused(thrown);
      // An attempt may have worked and lost its answer. No one else writes this key.
      const isThere =
        this.mayBeVisible &&
        (await findObject(bucket, key, AbortSignal.timeout(LOOKUP_TIMEOUT_MS)).catch(() => false));
      if (!isThere) throw thrown;
    }
    this.#isPublished = true;
  }

  /** Removes the parts that are not, and now will not be, in the object. */
  async dropParts(signal: AbortSignal): Promise<void> {
    const { bucket, key } = this;
    const drop = (UploadId: string): Promise<unknown> =>
      bucket
        .send({ action: 'write', key, signal }, (client, target, options) =>
          client.send(new AbortMultipartUploadCommand({ ...target, UploadId }), options),
        )
        .catch(unlessGone);
    if (this.#id !== undefined && !this.#isPublished) await drop(this.#id);
    if (this.#mayHaveStrays) for (const id of await unfinishedUploads(bucket, key, signal)) await drop(id);
  }

  /** Takes back the object. In a bucket with versions, a plain delete would only hide it. */
  async unpublish(signal: AbortSignal): Promise<void> {
    if (!this.mayBeVisible) return;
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
    const started = await this.bucket
      .send({ action: 'write', key: this.key, signal }, (client, target, options) =>
        client.send(new CreateMultipartUploadCommand({ ...target, ContentType: this.contentType }), options),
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
  const { Uploads = [] } = await bucket.send(
    { action: 'list', key: prefix, signal },
    (client, { Bucket }, options) =>
      client.send(new ListMultipartUploadsCommand({ Bucket, Prefix: prefix }), options),
  );
  return Uploads.filter(({ Key }) => Key?.startsWith(prefix)).map(({ UploadId }) => UploadId!);
}

function bodyOf(bytes: Buffer): { Body: Buffer; ContentMD5: string } {
  return { Body: bytes, ContentMD5: createHash('md5').update(bytes).digest('base64') };
}

function unlessGone(thrown: unknown): void {
  if (statusOf((thrown as Error).cause) !== 404) throw thrown;
}
