import { setMaxListeners } from 'node:events';
import {
  type Batch,
  counted,
  emptyBatch,
  type FilesRead,
  type OneStreamSource,
  type ProbeResult,
  probe,
  type ReadOptions,
} from '@faucet/core';
import type { ReadFormat } from './format.ts';
import type { FileEntry, InputFile, SourceLocation } from './location.ts';

const MOST_FILES_NAMED = 100;

function noteRead(files: FilesRead, { name, size, isStdin }: InputFile): void {
  files.bytes = size === undefined || files.bytes === undefined ? undefined : files.bytes + size;
  if (!isStdin && files.count++ < MOST_FILES_NAMED) files.names.push(name);
}

/** Reads a location's files in a format, one after another. */
export function fileSource(
  location: SourceLocation,
  format: ReadFormat,
  maxFiles = Infinity,
): OneStreamSource {
  const { uri, dataset, isStdin, isObjectStore, filesAhead = 1 } = location;
  const isData = (file: FileEntry): boolean =>
    file.prefix === undefined || !format.skips?.(file, file.prefix);

  const filesRead: FilesRead = { count: 0, bytes: 0, names: [] };

  async function* listed(signal: AbortSignal, purpose: 'read' | 'probe'): AsyncGenerator<InputFile> {
    const ahead: InputFile[] = [];
    let left = purpose === 'probe' && isObjectStore ? 1 : maxFiles;
    for await (const file of location.list(signal, purpose)) {
      if (!isData(file)) continue;
      file.prefetch?.();
      if (ahead.push(file) >= filesAhead) yield ahead.shift()!;
      if (--left === 0) break;
    }
    while (ahead.length > 0) yield ahead.shift()!;
  }

  async function* dataFiles(
    runSignal: AbortSignal,
    purpose: 'read' | 'probe',
  ): AsyncGenerator<[InputFile, AbortSignal]> {
    const ended = new AbortController();
    const signal = AbortSignal.any([runSignal, ended.signal]);
    setMaxListeners(0, signal);
    try {
      const files = listed(signal, purpose);
      const surveyed = purpose === 'read' ? format.survey?.(files, signal) : undefined;
      for await (const file of surveyed ?? files) yield [file, signal];
    } finally {
      ended.abort();
    }
  }

  async function readFirstRows(runSignal: AbortSignal): Promise<string> {
    const names: string[] = [];
    let hasRows = false;
    for await (const [file, signal] of dataFiles(runSignal, 'probe')) {
      names.push(file.name);
      hasRows = (await hasRow(format.read(file, signal))) || hasRows;
    }
    if (isObjectStore && !hasRows) return `${uri} can be read, and starts with no rows`;
    return `read the first rows of ${names.length === 1 ? names[0] : counted(names.length, 'file')}`;
  }

  return {
    uri,
    dataset: { ...dataset, filesRead },
    readsOnce: isStdin,

    async *read(runSignal: AbortSignal, { reject }: ReadOptions = {}): AsyncGenerator<Batch> {
      let hasFile = false;
      for await (const [file, signal] of dataFiles(runSignal, 'read')) {
        hasFile = true;
        noteRead(filesRead, file);
        yield* format.read(file, signal, reject);
      }
      if (!hasFile) yield emptyBatch([]);
    },

    async *probe(signal: AbortSignal): AsyncGenerator<ProbeResult> {
      if (isStdin) yield { name: 'path', status: 'skip', message: 'stdin can be read only once' };
      else yield await probe(isObjectStore ? 'objects' : 'path', () => readFirstRows(signal));
    },

    reads: async () => (await location.reads?.()) ?? [],

    async readsUnder(id: string): Promise<boolean> {
      const added = await location.wouldList?.(id);
      return added !== undefined && isData(added);
    },
  };
}

/** Reads no further than the first row. */
export async function hasRow(batches: AsyncIterable<Batch>): Promise<boolean> {
  for await (const { rowCount } of batches) if (rowCount > 0) return true;
  return false;
}
