// A format knows records: how to find them in bytes, and how to write them. It knows nothing of where files are.

import type { Batch, ReadOptions, SinkDataset, SinkWriter } from '@faucet/core';
import type { Offload } from './bytes/ranges.ts';
import type { FileEntry, FileSeries, InputFile, Location } from './location.ts';

export interface ReadFormat {
  /** The first batch has no rows, and declares the file's fields. Whoever changes the batches must not pass `offload` on. */
  read(
    file: InputFile,
    signal: AbortSignal,
    reject?: ReadOptions['reject'],
    offload?: Offload,
  ): AsyncIterable<Batch>;
  /** Whether a file that this prefix matched is no part of the data. */
  skips?(file: FileEntry, prefix: string): boolean;
  /** Set for a file that does not declare its types. A sheet is too slow to parse twice. */
  untyped?(file: FileEntry): 'text' | 'sheet' | undefined;
  /**
   * For a format that must see all of a run's files before it reads one, as to infer types. It gives the same
   * files in the same order, and `read` takes those. A probe does without it.
   */
  survey?(
    files: AsyncIterable<InputFile>,
    signal: AbortSignal,
    options?: ReadOptions,
  ): AsyncIterable<InputFile>;
}

/** `appendsTo` is the existing file that the rows will follow, if there is one. */
export interface WriteFormat {
  readonly extension: string;
  readonly contentType: string;
  /** For `Sink.commitsOnce`. */
  readonly commitsOnce?: boolean;
  /** The writer commits or aborts the files. */
  writer(files: FileSeries, signal: AbortSignal, appendsTo: InputFile | undefined): Promise<SinkWriter>;
  dataset(address: Location['dataset'], appendsTo: () => InputFile | undefined): SinkDataset;
  /** Whether the file, which is not empty, has a record. It reads no further than the first. */
  hasRecord(file: InputFile, signal: AbortSignal): Promise<boolean>;
  /** The heading of an existing file, spelt as this format would write it. */
  headingOf?(file: InputFile, signal: AbortSignal): Promise<Buffer | undefined>;
}
