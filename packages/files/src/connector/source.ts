import { setMaxListeners } from 'node:events';
import {
  type Batch,
  counted,
  type EncodedRows,
  emptyBatch,
  FaucetError,
  type FilesRead,
  type OneStreamSource,
  type ProbeResult,
  probe,
  type ReadOptions,
} from '@faucet/core';
import type { Offload, RangeTask } from '../bytes/ranges.ts';
import type { ReadFormat } from '../format.ts';
import type { NewFiles } from '../incremental/new-files.ts';
import type { FileEntry, InputFile, SourceLocation } from '../location.ts';

const MOST_FILES_NAMED = 100;

function noteRead(files: FilesRead, { name, size, version, isStdin }: InputFile): void {
  files.bytes = size === undefined || files.bytes === undefined ? undefined : files.bytes + size;
  if (!isStdin && files.count++ < MOST_FILES_NAMED) files.first.push({ name, size, version });
}

/** Which of a location's files are read. */
export interface FileChoice {
  readonly maxFiles?: number;
  /** A file that was changed less than this long ago is left for a later run. */
  readonly stable_for_secs?: number;
  /** Only the files that earlier runs have not loaded. */
  readonly incremental?: { readonly checkpoint_rows: number };
}

/** Reads a location's files in a format, one after another. */
export function fileSource(
  location: SourceLocation,
  format: ReadFormat,
  { maxFiles = Infinity, stable_for_secs, incremental }: FileChoice = {},
): OneStreamSource {
  const { uri, dataset, isStdin, isObjectStore, filesAhead = 1 } = location;
  const isData = (file: FileEntry): boolean =>
    file.prefix === undefined || !format.skips?.(file, file.prefix);

  const filesRead: FilesRead = { count: 0, bytes: 0, first: [] };

  /** Tells the files that a read which begins now should take. */
  function choice(): (file: FileEntry & { name?: string }) => boolean {
    const settledBy = stable_for_secs ? Date.now() - stable_for_secs * 1000 : Infinity;
    return (file) => {
      if (!isData(file)) return false;
      if (stable_for_secs && file.modifiedMs === undefined) {
        const message = `cannot tell when ${file.name ?? file.path} was last changed`;
        throw new FaucetError('NOT_SUPPORTED', message, { hint: 'Leave stable_for_secs out.' });
      }
      return (file.modifiedMs ?? 0) <= settledBy;
    };
  }

  async function* dataFiles(
    signal: AbortSignal,
    purpose: 'read' | 'probe',
    isChosen = choice(),
  ): AsyncGenerator<InputFile> {
    for await (const file of location.list(signal, purpose)) if (isChosen(file)) yield file;
  }

  async function* newDataFiles(signal: AbortSignal, newFiles: NewFiles): AsyncGenerator<InputFile> {
    const isChosen = choice();
    const isWanted = (file: FileEntry): boolean => !newFiles.isUnchanged(file) && isChosen(file);
    const held: InputFile[] = [];
    const listed = await location.listWanted?.(isWanted);
    if (listed === undefined) for await (const file of dataFiles(signal, 'read', isWanted)) held.push(file);
    await newFiles.check(listed ?? held);
    yield* newFiles.toLoad(listed ?? takenFrom(held));
  }

  async function* fetchedAhead(files: AsyncIterable<InputFile>, most: number): AsyncGenerator<InputFile> {
    const ahead: InputFile[] = [];
    let left = most;
    for await (const file of files) {
      file.prefetch?.();
      if (ahead.push(file) >= filesAhead) yield ahead.shift()!;
      if (--left === 0) break;
    }
    while (ahead.length > 0) yield ahead.shift()!;
  }

  async function readFirstRows(runSignal: AbortSignal): Promise<string> {
    const [signal, end] = untilEnded(runSignal);
    const names: string[] = [];
    let hasRows = false;
    try {
      // A drop folder may hold years of files that no run will read again.
      const most = isObjectStore || incremental ? 1 : maxFiles;
      for await (const file of fetchedAhead(dataFiles(signal, 'probe'), most)) {
        names.push(file.name);
        hasRows = (await hasRow(format.read(file, signal))) || hasRows;
      }
    } finally {
      end();
    }
    if (isObjectStore && !hasRows) return `${uri} can be read, and starts with no rows`;
    return `read the first rows of ${names.length === 1 ? names[0] : counted(names.length, 'file')}`;
  }

  return {
    uri,
    dataset: { filesRead, ...dataset },
    readsOnce: isStdin,
    increments: incremental && { checkpointRows: incremental.checkpoint_rows, repeatsRows: false },

    async *read(runSignal: AbortSignal, options: ReadOptions = {}): AsyncGenerator<Batch> {
      const newFiles =
        incremental &&
        new (await import('../incremental/new-files.ts')).NewFiles(
          // With a limit, a changed file could lose its rows and not be read.
          maxFiles === Infinity ? options : { ...options, replaceFiles: undefined },
        );
      const [signal, end] = untilEnded(runSignal);
      let hasFile = false;
      // Of the file being read. A rejected row counts, since a replay may load it.
      let hasRows = false;
      const reject: ReadOptions['reject'] =
        options.reject &&
        ((...letter) => {
          hasRows = true;
          return options.reject!(...letter);
        });
      try {
        const listed = newFiles ? newDataFiles(signal, newFiles) : dataFiles(signal, 'read');
        const files = fetchedAhead(listed, maxFiles);
        for await (const file of format.survey?.(files, signal, options) ?? files) {
          hasFile = true;
          noteRead(filesRead, file);
          hasRows = false;
          for await (const batch of format.read(file, signal, reject, offloadOf(options))) {
            hasRows ||= batch.rowCount > 0;
            yield batch;
          }
          if (newFiles === undefined) continue;
          newFiles.noteRead(file, hasRows);
          yield { bookmark: newFiles.bookmark, ...emptyBatch([]) };
        }
      } finally {
        end();
      }
      if (!hasFile) yield { ...emptyBatch([]), bookmark: newFiles?.bookmark };
    },

    async *probe(signal: AbortSignal): AsyncGenerator<ProbeResult> {
      if (isStdin) yield { name: 'path', status: 'skip', message: 'stdin can be read only once' };
      else yield await probe(isObjectStore ? 'objects' : 'path', () => readFirstRows(signal));
    },

    reads: async (among) => (await location.reads?.(among)) ?? [],

    async readsUnder(id: string): Promise<boolean> {
      const added = await location.wouldList?.(id);
      return added !== undefined && isData(added);
    },
  };
}

/** A file that has been read must not be held, with what it fetched ahead. */
function* takenFrom(files: InputFile[]): Generator<InputFile> {
  for (files.reverse(); files.length > 0; ) yield files.pop()!;
}

function offloadOf({ threads, laneRecipe }: ReadOptions): Offload | undefined {
  return (
    threads && {
      threads,
      task(): RangeTask | undefined {
        const recipe = laneRecipe?.();
        return recipe && { kind: 'encode', ...recipe };
      },
      take: (rows) => ({ ...emptyBatch([]), encoded: rows as EncodedRows }),
    }
  );
}

/** A signal that also aborts when the read ends, and the function that says so. */
function untilEnded(runSignal: AbortSignal): [AbortSignal, () => void] {
  const ended = new AbortController();
  const signal = AbortSignal.any([runSignal, ended.signal]);
  setMaxListeners(0, signal);
  return [signal, () => ended.abort()];
}

/** Reads no further than the first row. */
export async function hasRow(batches: AsyncIterable<Batch>): Promise<boolean> {
  for await (const { rowCount } of batches) if (rowCount > 0) return true;
  return false;
}
