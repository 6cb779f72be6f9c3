import type { ComponentContext, ProbeResult } from '@faucet/core';
import type { FileEntry, InputFile, Location, SinkLocation, SourceLocation } from '../../location.ts';
import type { ObjectSelection } from './selected.ts';
import { type StoreAccess, unlessDenied, unlessNotFound } from './store.ts';

/** Each holds up to a chunk. */
const MOST_OBJECTS_AHEAD = 32;

/** Where a sink's objects go: each is called `<prefix><uuid><extension>`, or there is one, which is replaced. */
export type ObjectTarget = { readonly prefix: string } | { readonly key: string };

export interface Verification {
  /** By default, true. */
  readonly verify_length?: boolean;
  readonly verify_checksum?: boolean;
}

export function storeInput(
  access: StoreAccess,
  names: Location,
  selection: ObjectSelection,
  verification: Verification = {},
): SourceLocation {
  return {
    uri: names.uri,
    dataset: { ...names.dataset, connects: 'anytime' },
    isObjectStore: true,
    filesAhead: Math.min(access.concurrency, MOST_OBJECTS_AHEAD),

    async *list(signal, purpose): AsyncGenerator<InputFile> {
      const { inputFiles } = await import('./read.ts');
      const verify_checksum = verification.verify_checksum && purpose === 'read';
      yield* inputFiles(await access.connect(), selection, { ...verification, verify_checksum }, signal);
    },

    async wouldList(id): Promise<FileEntry | undefined> {
      const written = keyIn(id, access);
      return written === undefined
        ? undefined
        : (await import('./selected.ts')).wouldSelect(selection, written);
    },
  };
}

export function storeOutput(access: StoreAccess, names: Location, target: ObjectTarget): SinkLocation {
  const path = 'key' in target ? target.key : target.prefix;
  const loads = (): Promise<typeof import('./load.ts')> => import('./load.ts');
  return {
    ...names,
    kind: 'key' in target ? 'file' : 'folder',
    name: access.root + path,
    id: destinationId(access, path),
    async hasFile(test, signal) {
      const store = await access.connect();
      // Credentials that may only write cannot show that it is empty.
      if ('prefix' in target) return (await store.hasObjects(path, signal)) ?? true;
      const { inputFile } = await import('./read.ts');
      const found = store.find(path, signal).catch(unlessNotFound);
      const hasRows = found.then(
        (object) => Boolean(object?.size) && test(inputFile(store, object!, {}, signal)),
      );
      return (await hasRows.catch(unlessDenied)) ?? true;
    },
    stage: async (staging, signal) =>
      (await loads()).ObjectLoad.open(await access.connect(), access.concurrency, target, staging, signal),
    async *probe(signal): AsyncGenerator<ProbeResult> {
      yield* (await loads()).probeTarget(access, path, signal);
    },
  };
}

/** The names of a path in a bucket, by their templates, so that a daily folder is one dataset. A whole bucket is `/`. */
export function bucketNames(
  root: (bucket: string) => string,
  bucket: string,
  path: string | undefined,
  { templates, secrets }: ComponentContext,
): Location {
  const templateOf = (text: string): string => templates?.get(text) ?? secrets.masked(text);
  const namespace = root(templateOf(bucket));
  const name = templateOf(path ?? '').replace(/^\/+|\/+$/g, '') || '/';
  return {
    uri: root(secrets.masked(bucket)) + (path === undefined ? '' : `/${secrets.masked(path)}`),
    dataset: { namespace, name, uri: namespace.includes('*') ? undefined : namespace },
  };
}

/** Names in `Destination.id`'s terms. */
function destinationId({ root, server }: StoreAccess, path: string): string {
  return `${root}${path}${server === undefined ? '' : ` at ${server}`}`;
}

/** The key or prefix that a `destinationId` names, if it is in this store. */
function keyIn(id: string, access: StoreAccess): string | undefined {
  const { root } = access;
  const server = destinationId(access, '').slice(root.length);
  const isHere = id.startsWith(root) && (server === '' ? !/ at https?:\/\//i.test(id) : id.endsWith(server));
  return isHere ? id.slice(root.length, id.length - server.length) : undefined;
}
