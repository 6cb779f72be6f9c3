// Azure Blob Storage, through its REST API. Accounts with a hierarchical namespace answer the same requests.

import { createHash, randomBytes } from 'node:crypto';
import { type ComponentContext, FaucetError } from '@faucet/core';
import { type Answer, headerOf } from '@faucet/net';
import { SaxesParser } from 'saxes';
import { bodyFrom, NEVER, wasRefused, writeFailed } from '../store/http.ts';
import { objectChanged, rangeOf, type Store, type StoredObject, type Upload } from '../store/store.ts';
import { type BlobRequest, Container } from './container.ts';
import type { AzureAccount } from './options.ts';

interface Page {
  readonly objects: StoredObject[];
  marker?: string;
}

export function azureStore(
  root: string,
  name: string,
  account: AzureAccount,
  isAnonymous: boolean,
  context: ComponentContext,
): Store {
  const container = new Container(root, name, account, isAnonymous, context);
  const listing = (key: string, more: Record<string, string>): BlobRequest => ({
    action: 'list',
    method: 'GET',
    key,
    query: { restype: 'container', comp: 'list', ...(key !== '' && { prefix: key }), ...more },
  });
  return {
    log: context.log,
    placeOf: (key) => root + key,
    upload: (key, contentType) => new BlockUpload(container, key, contentType),

    async *list(prefix, signal): AsyncGenerator<StoredObject> {
      for (let marker: string | undefined = ''; marker !== undefined; ) {
        const page: Page = pageIn(
          await container.send(listing(prefix, marker ? { marker } : {}), signal),
          root + prefix,
        );
        yield* page.objects;
        marker = page.marker;
      }
    },

    async find(key, signal) {
      const answer = await container.send({ action: 'read', method: 'HEAD', key }, signal);
      if (headerOf(answer, 'x-ms-meta-hdi_isfolder') === 'true')
        throw new FaucetError('NOT_FOUND', `${root}${key} is a folder`);
      return objectOf(key, (header) => headerOf(answer, header));
    },

    async get({ key, version }, start, end, signal) {
      const headers = { 'x-ms-range': rangeOf(start, end), 'if-match': version && `"${version}"` };
      const accepts = ({ status }: Answer): boolean => status === 412;
      const answer = await container.send(
        { action: 'read', method: 'GET', key, headers, accepts, wantsStream: true },
        signal,
      );
      if (answer.status === 412) throw objectChanged(root + key);
      return bodyFrom(answer, start, root + key);
    },

    async hasObjects(prefix, signal) {
      // Wrong credentials get 403 too, with another code.
      const accepts = (answer: Answer): boolean =>
        /^Authorization\w+Mismatch$/.test(headerOf(answer, 'x-ms-error-code') ?? '');
      const answer = await container.send({ ...listing(prefix, { maxresults: '2' }), accepts }, signal);
      if (answer.status === 403) return undefined;
      const { objects, marker } = pageIn(answer, root + prefix);
      return objects.some(({ size }) => size > 0) || marker !== undefined;
    },
  };
}

/** A listing calls a blob's properties as the headers do. */
function objectOf(key: string, property: (name: string) => string | undefined): StoredObject {
  return {
    key,
    size: Number(property('content-length') ?? 0),
    version: property('etag')?.replaceAll('"', ''),
    modifiedMs: Date.parse(property('last-modified') ?? '') || undefined,
    isGzipped: property('content-encoding') === 'gzip',
  };
}

function pageIn({ body }: Answer, place: string): Page {
  const page: Page = { objects: [] };
  const texts = new Map<string, string>();
  const parser = new SaxesParser();
  let text = '';
  let isListing = false;
  parser.on('opentag', ({ name }) => {
    isListing ||= name === 'EnumerationResults';
    if (name === 'Blob') texts.clear();
    text = '';
  });
  parser.on('text', (more) => {
    text += more;
  });
  parser.on('closetag', ({ name, attributes }) => {
    texts.set(name.toLowerCase(), attributes.Encoded === 'true' ? decodeURIComponent(text) : text);
    if (name === 'NextMarker' && text !== '') page.marker = text;
    if (name === 'Blob' && texts.get('resourcetype') !== 'directory')
      page.objects.push(objectOf(texts.get('name')!, (property) => texts.get(property)));
  });
  parser.on('error', () => {
    isListing = false;
  });
  parser.write(body.toString()).close();
  if (isListing) return page;
  const hint = 'Check that endpoint is the address of a storage account.';
  throw new FaucetError('CONNECTION_FAILED', `cannot list ${place}: the answer is not a listing`, { hint });
}

/** Blocks are not seen until their list is committed. Azure discards any that never are. */
class BlockUpload implements Upload {
  mayBeVisible = false;
  readonly #blocks: string[] = [];
  /** Two runs that replace one blob must not commit each other's blocks. */
  readonly #nonce = randomBytes(12).toString('hex');

  constructor(
    private readonly container: Container,
    readonly key: string,
    private readonly contentType: string,
  ) {}

  async addPart(bytes: Buffer, _: boolean, signal: AbortSignal): Promise<void> {
    const blockid = btoa(this.#nonce + String(this.#blocks.length).padStart(6, '0'));
    this.#blocks.push(blockid);
    await this.#put(bytes, { query: { comp: 'block', blockid } }, signal).catch(writeFailed);
  }

  async publish(whole: Buffer | undefined): Promise<void> {
    const headers = { 'x-ms-blob-content-type': this.contentType, 'x-ms-blob-type': whole && 'BlockBlob' };
    const blocks = this.#blocks.map((id) => `<Latest>${id}</Latest>`).join('');
    const list = Buffer.from(`<?xml version="1.0" encoding="utf-8"?><BlockList>${blocks}</BlockList>`);
    this.mayBeVisible = true;
    await this.#put(whole ?? list, { headers, query: whole ? {} : { comp: 'blocklist' } }, NEVER).catch(
      (thrown: unknown) => {
        this.mayBeVisible = !wasRefused(thrown);
        writeFailed(thrown);
      },
    );
  }

  async dropParts(): Promise<void> {
    // The API has no request that discards blocks and leaves the blob.
    this.#blocks.length = 0;
  }

  async unpublish(signal: AbortSignal): Promise<void> {
    await this.container.send(
      { action: 'delete', method: 'DELETE', key: this.key, accepts: ({ status }) => status === 404 },
      signal,
    );
    this.mayBeVisible = false;
  }

  #put(
    content: Buffer,
    { query, headers }: Pick<BlobRequest, 'query' | 'headers'>,
    signal: AbortSignal,
  ): Promise<Answer> {
    const checked = { ...headers, 'content-md5': createHash('md5').update(content).digest('base64') };
    const body = { type: 'application/octet-stream', content };
    return this.container.send(
      { action: 'write', method: 'PUT', key: this.key, query, headers: checked, body },
      signal,
    );
  }
}
