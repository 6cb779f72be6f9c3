import type { CommittedStates, LoadOptions, OneStreamSink, SinkWriter } from '@faucet/core';
import { failing } from '../bytes/file-errors.ts';
import { type Compression, codecOf } from '../compression/stream-codecs.ts';
import type { WriteFormat } from '../format.ts';
import type { InputFile, SinkLocation } from '../location.ts';
import type { Partitioning } from '../partitions/write.ts';

export interface FileSinkSettings {
  readonly batch_size: number;
  /** For a location that is one file: add to it instead of replacing it. */
  readonly append?: boolean;
  /** Of whole files. By default, none. */
  readonly compression?: Compression;
  /** For a folder. By default the format's own, followed by that of the compression. */
  readonly file_extension?: string;
  /** For a folder: the files go into Hive folders below it. */
  readonly partitioning?: Partitioning;
}

/** Writes a format to a location, and decides whether a load replaces what is there or adds to it. */
export async function fileSink<States extends CommittedStates>(
  location: SinkLocation<States>,
  format: WriteFormat,
  { batch_size, append = false, compression = 'none', file_extension, partitioning }: FileSinkSettings,
): Promise<OneStreamSink> {
  const { kind } = location;
  const keepsRows = kind !== 'stream';
  const appends = kind === 'file' && append;
  const adds = appends || kind === 'folder';
  const extension = file_extension ?? format.extension + (codecOf('', compression)?.extension ?? '');
  const codec = codecOf(kind === 'folder' ? extension : location.name, compression);
  const contentType = codec ? `application/${codec.name}` : format.contentType;
  const states = adds ? await location.states?.() : undefined;
  const appendsTo = (): InputFile | undefined => (appends ? location.existing?.() : undefined);

  function hasRows(signal: AbortSignal): Promise<boolean> {
    // A file that cannot be read as this format has something in it all the same.
    const unreadable = (): boolean => {
      signal.throwIfAborted();
      return true;
    };
    return location.hasFile((file) => format.hasRecord(file, signal).catch(unreadable), signal);
  }

  return {
    uri: location.uri,
    dataset: format.dataset(location.dataset, appendsTo),
    rowsPerWrite: batch_size,
    commitsOnce: format.commitsOnce,
    canRollBack: keepsRows,
    canReplace: kind === 'file',
    canShareLoad: appends,
    destination: keepsRows ? { id: location.id, replaces: !adds } : undefined,
    hasRows: keepsRows ? hasRows : undefined,
    states,
    statesTable: states?.name,
    probe: (signal) => location.probe(signal, appends),

    async open(signal: AbortSignal, { replaces }: LoadOptions = {}): Promise<SinkWriter> {
      signal.throwIfAborted();
      async function hasHeading(heading: Buffer): Promise<boolean> {
        const file = appendsTo();
        return (file && (await format.headingOf?.(file, signal))?.equals(heading)) ?? false;
      }
      const staging = { append: appends && !replaces, extension, contentType, codec, states, hasHeading };
      const files = await location.stage(staging, signal).catch((thrown: unknown) => {
        signal.throwIfAborted();
        return failing('write', location.name)(thrown);
      });
      try {
        if (partitioning !== undefined)
          return new (await import('../partitions/write.ts')).PartitionWriter(
            files,
            format,
            partitioning,
            signal,
          );
        return await format.writer(files, signal, replaces ? undefined : appendsTo());
      } catch (thrown) {
        await files.abort();
        throw thrown;
      }
    },
  };
}
