// Google Cloud Storage, through its JSON API.

import { type ComponentContext, FaucetError } from '@faucet/core';
import type { Answer, Call, Tokens } from '@faucet/net';
import { bodyFrom, fileClient, headersOf } from '../store/http.ts';
import { objectChanged, rangeOf, type Store, type StoredObject } from '../store/store.ts';
import { ResumableUpload } from './upload.ts';

const OBJECT_FIELDS = 'name,size,generation,updated,contentEncoding,md5Hash';
const ROLES = {
  list: 'storage.objects.list',
  read: 'storage.objects.get',
  write: 'storage.objects.create, and to replace an object storage.objects.delete',
  delete: 'storage.objects.delete',
};

export interface Resource {
  readonly name: string;
  readonly size?: string;
  readonly generation?: string;
  readonly updated?: string;
  readonly contentEncoding?: string;
  readonly md5Hash?: string;
}

export interface GcsBucket {
  placeOf(key: string): string;
  /** Of the objects, or of one, in the API for metadata or in that for uploads. */
  urlOf(api: 'storage' | 'upload/storage', key: string | undefined, query?: Record<string, string>): URL;
  send(
    action: keyof typeof ROLES,
    key: string,
    call: Omit<Call, 'what'>,
    signal: AbortSignal,
  ): Promise<Answer>;
  resourceOf(key: string, signal: AbortSignal): Promise<Resource>;
}

export function gcsStore(
  name: string,
  host: string,
  tokens: Tokens | undefined,
  context: ComponentContext,
): Store {
  const client = fileClient({ url: new URL(host), tokens }, context);
  const placeOf = (key: string): string => `gs://${name}/${key}`;
  const unsigned = 'It is not public. Leave anonymous out, and give credentials.';

  function jsonIn<Content>(answer: Answer, key: string): Content {
    try {
      return JSON.parse(answer.body.toString());
    } catch {
      const hint = 'Check that storage_host is the address of the Cloud Storage API.';
      throw new FaucetError('CONNECTION_FAILED', `cannot read ${placeOf(key)}: the answer is not JSON`, {
        hint,
      });
    }
  }

  const bucket: GcsBucket = {
    placeOf,
    urlOf(api, key, query = {}) {
      const object = key === undefined ? '' : `/${encodeURIComponent(key)}`;
      return new URL(
        `${host.replace(/\/+$/, '')}/${api}/v1/b/${encodeURIComponent(name)}/o${object}?${new URLSearchParams(query)}`,
      );
    },
    send(action, key, call, signal) {
      const hints = {
        401: tokens ? 'The credentials were not accepted. Check "auth".' : unsigned,
        403: tokens ? `The credentials need ${ROLES[action]}.` : unsigned,
        404:
          action === 'read'
            ? 'Check the bucket and the path.'
            : 'Check the name of the bucket. faucet makes no buckets.',
      };
      return client.send({ ...call, what: `cannot ${action} ${placeOf(key)}`, hints }, signal);
    },
    async resourceOf(key, signal) {
      const url = bucket.urlOf('storage', key, { fields: OBJECT_FIELDS });
      return jsonIn(await bucket.send('read', key, { method: 'GET', url }, signal), key);
    },
  };

  async function page(
    prefix: string,
    query: Record<string, string>,
    signal: AbortSignal,
  ): Promise<{ items?: Resource[]; nextPageToken?: string } | undefined> {
    const url = bucket.urlOf('storage', undefined, {
      prefix,
      fields: `nextPageToken,items(${OBJECT_FIELDS})`,
      ...query,
    });
    // Only a look for any object takes a refusal for an answer.
    const accepts = ({ status }: Answer): boolean => status === 403 && 'maxResults' in query;
    const answer = await bucket.send('list', prefix, { method: 'GET', url, accepts }, signal);
    return answer.status === 403 ? undefined : jsonIn(answer, prefix);
  }

  return {
    log: context.log,
    placeOf,
    find: async (key, signal) => objectOf(await bucket.resourceOf(key, signal)),
    upload: (key, contentType) => new ResumableUpload(bucket, key, contentType),

    async *list(prefix, signal): AsyncGenerator<StoredObject> {
      for (let query: Record<string, string> | undefined = {}; query !== undefined; ) {
        const { items = [], nextPageToken }: { items?: Resource[]; nextPageToken?: string } = (await page(
          prefix,
          query,
          signal,
        ))!;
        yield* items.map(objectOf);
        query = nextPageToken ? { pageToken: nextPageToken } : undefined;
      }
    },

    async get({ key, version }, start, end, signal) {
      const url = bucket.urlOf('storage', key, { alt: 'media', ...(version && { generation: version }) });
      // With gzip accepted, an object that is stored so comes as it is, and its ranges hold.
      const headers = headersOf({ range: rangeOf(start, end), 'accept-encoding': 'gzip' });
      const accepts = ({ status }: Answer): boolean => status === 404;
      const answer = await bucket.send(
        'read',
        key,
        { method: 'GET', url, headers, accepts, wantsStream: true },
        signal,
      );
      if (answer.status === 404) throw objectChanged(placeOf(key));
      return bodyFrom(answer, start, placeOf(key));
    },

    async hasObjects(prefix, signal) {
      const found = await page(prefix, { maxResults: '2' }, signal);
      return found && Boolean(found.items?.some(({ size }) => Number(size) > 0) || found.nextPageToken);
    },
  };
}

function objectOf({ name, size = '0', generation, updated, contentEncoding }: Resource): StoredObject {
  return {
    key: name,
    size: Number(size),
    version: generation,
    modifiedMs: Date.parse(updated ?? '') || undefined,
    isGzipped: contentEncoding === 'gzip',
  };
}
