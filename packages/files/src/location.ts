// A location knows bytes: how to list, open and stage files. It knows nothing of records.

import type { Readable } from 'node:stream';
import type { CommitReport, CommittedStates, DatasetAddress, ProbeResult, StateChange } from '@faucet/core';
import type { ByteOutput } from './byte-output.ts';
import type { StreamCodec } from './compression/stream-codecs.ts';

/** Files are read in chunks of this size, so that batches are the same wherever a file is kept. */
export const CHUNK_BYTES = 1024 * 1024;

export interface Location {
  /** Its name in basic lineage. It never holds a credential. */
  readonly uri: string;
  readonly dataset: DatasetAddress & { readonly name: string };
}

export interface FileEntry {
  /** Its path or key within the location. */
  readonly path: string;
  /** Set where a listing gives it. */
  readonly size?: number;
  /** Differs once the file has been written again: an ETag, a generation, or the time of its last change. */
  readonly version?: string;
  readonly modifiedMs?: number;
  /** A local file's ctime. It moves even where a copy or an archive sets `modifiedMs` back. */
  readonly changedMs?: number;
  /** The prefix that it was listed by. A prefix matches more than data, so the format may skip such a file. */
  readonly prefix?: string;
}

export interface InputFile extends FileEntry {
  /** What messages call it. */
  readonly name: string;
  readonly isStdin?: boolean;
  /** A regular file on this machine, which is cheap to read twice. */
  readonly isLocal?: boolean;
  /** It is read from a copy on this machine. */
  readonly isKept?: boolean;
  /** Its bytes as they are stored, from first to last. */
  open(): Promise<Readable>;
  /** `format` names the format that needs this, for the error of a file that cannot give it. */
  openRanges(format: string): Promise<RangeInput>;
  /** Called while earlier files are still being read. See `SourceLocation.filesAhead`. */
  prefetch?(): void;
}

/** A file that can be read at any offset. */
export interface RangeInput {
  readonly name: string;
  readonly size: number;
  /** Exactly the bytes from `start` up to `end`, perhaps in `room`, which is that long. Throws FaucetError. */
  read(start: number, end: number, room?: Buffer): Promise<Uint8Array>;
  close?(): Promise<void>;
}

export interface SourceLocation extends Location {
  /** The files in a stable order. No match is an error. The signal aborts when the read ends, however it ends. */
  list(signal: AbortSignal, purpose: 'read' | 'probe'): AsyncIterable<InputFile>;
  /** Those of `list` that are wanted, in a few bytes each. Every pass over them makes the same `InputFile`s afresh. */
  listWanted?(isWanted: (file: FileEntry) => boolean): Promise<Iterable<InputFile>>;
  /** How many files may be fetched at once; by default, one. */
  readonly filesAhead?: number;
  /** Requests are slow and paid for, so a probe reads only the first file. */
  readonly isObjectStore?: boolean;
  readonly isStdin?: boolean;
  /** For `Source.reads`. */
  reads?(among: readonly string[]): Promise<readonly string[]>;
  /** A file that a sink could add under this `Destination.id`, if `list` would then give it. */
  wouldList?(id: string): Promise<FileEntry | undefined>;
}

/** Writes files into one folder, one after another. */
export interface FileOpener {
  /** The open file is near the location's size limit, so another should follow. */
  readonly isFileFull?: boolean;
  /** Starts the next file. */
  open(): Promise<Omit<ByteOutput, 'commit' | 'abort'>>;
  /** Ends the file that was opened last. */
  close(): Promise<void>;
}

/** Where the files of one load go. None is visible before the commit. */
export interface FileSeries extends FileOpener {
  /** What messages call it. */
  readonly name: string;
  /** It has exactly one file, which a load with no rows must write too. */
  readonly isOneFile?: boolean;
  /** Its reader may stop early, as `| head` does. Only for stdout and stderr, where a shell sees how that reader ended. */
  readonly mayBeClosed?: boolean;
  /** For a folder: more files of the same load, in a subfolder such as `region=eu/`. Each may have one open. */
  within?(subfolder: string): FileOpener;
  commit(state?: StateChange): Promise<Pick<CommitReport, 'created'>>;
  abort(): Promise<void>;
}

/** What the file sink has decided for one load. */
export interface Staging<States extends CommittedStates = CommittedStates> {
  /** For a location that is one file: add to it instead of replacing it. */
  readonly append: boolean;
  /** For a folder: what the name of each new file ends in. */
  readonly extension: string;
  readonly contentType: string;
  readonly codec: StreamCodec | undefined;
  /** Where the commit puts its state. */
  readonly states: States | undefined;
  /** Whether the file, as it is at the commit of an append, starts with this heading. */
  hasHeading(heading: Buffer): Promise<boolean>;
}

export interface SinkLocation<States extends CommittedStates = CommittedStates> extends Location {
  /** A file is replaced or appended to, a folder gets new files, and a stream cannot take its bytes back. */
  readonly kind: 'file' | 'folder' | 'stream';
  /** Its path or URL, for messages. */
  readonly name: string;
  /** For `Destination.id`. */
  readonly id: string;
  stage(staging: Staging<States>, signal: AbortSignal): Promise<FileSeries>;
  /** Whether it has a file that passes the test. Where reading is dear, any file that is not empty may count. */
  hasFile(test: (file: InputFile) => Promise<boolean>, signal: AbortSignal): Promise<boolean>;
  /** For a location that is one file: that file, if it exists. */
  existing?(): InputFile | undefined;
  /** Set if it can commit a state together with added rows. */
  states?(): Promise<States & { readonly name: string }>;
  /** Checks what a load needs, and changes nothing. */
  probe(signal: AbortSignal, appends: boolean): AsyncIterable<ProbeResult>;
}
