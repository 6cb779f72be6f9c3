import {
  abortable,
  type Batch,
  ByteWriter,
  type CommitReport,
  type EncodedRows,
  emptyBatch,
  type Recipe,
  type SinkWriter,
  type StateChange,
  type StoredField,
  sliceRows,
  systemCodeOf,
} from '@faucet/core';
import { fileError } from '../bytes/file-errors.ts';
import type { Compression } from '../compression/stream-codecs.ts';
import type { WriteFormat } from '../format.ts';
import type { FileSeries, InputFile } from '../location.ts';

/** The writing half of a format whose files are written from first byte to last. */
export interface RecordEncoder {
  /** What the file starts with, given its first batch. */
  heading?(first: Batch): Buffer | undefined;
  /** `rowsBefore` counts those that the file has already. */
  encode(batch: Batch, out: ByteWriter, rowsBefore?: number): readonly StoredField[];
  /** What each file ends with. */
  readonly ending?: string;
  unknownFields?(names: readonly string[]): readonly string[];
  /** How many values it has written otherwise than they came. */
  readonly valuesAdjusted?: number;
  /** Set if a row's bytes do not depend on the rows before it. */
  readonly recipe?: Recipe;
  /** For `EncodedRows.pages`: those of the rows since the last call. */
  takePages?(): unknown;
}

export interface TextWriteSettings {
  /** For reading the file that is there already. */
  readonly compression: Compression;
  readonly max_records_per_file?: number;
}

/** The parts of a `WriteFormat` that follow from its encoder. */
export function encodedBy(
  encoderFor: (appendsTo: InputFile | undefined, signal: AbortSignal) => Promise<RecordEncoder>,
  settings: TextWriteSettings,
): Pick<WriteFormat, 'writer' | 'dataset' | 'headingOf'> {
  return {
    writer: async (files, signal, appendsTo) =>
      new TextWriter(files, await encoderFor(appendsTo, signal), signal, settings.max_records_per_file),
    headingOf: async (file, signal) => (await encoderFor(file, signal)).heading?.(emptyBatch([])),
    dataset: (address, appendsTo) => ({
      ...address,
      async describe(signal) {
        const encoder = await encoderFor(appendsTo(), signal);
        return {
          name: address.name,
          // What a file would store is what its encoder takes of a batch with no rows.
          plan(fields) {
            const batch = emptyBatch(fields);
            encoder.heading?.(batch);
            return encoder.encode(batch, new ByteWriter());
          },
        };
      },
    }),
  };
}

/** Encodes one batch while the one before it is on its way out. Every file of a series has the heading of the first. */
export class TextWriter implements SinkWriter {
  isFull = false;
  #filling = new ByteWriter();
  #sending = new ByteWriter();
  #sent: Promise<unknown> = Promise.resolve();
  #first: { readonly heading: Buffer | undefined } | undefined;
  #file: Awaited<ReturnType<FileSeries['open']>> | undefined;
  #rowsInFile = 0;
  /** What the encoder counted in batches that were only tried. */
  #adjustedInTrials = 0;
  #adjustedInThreads = 0;

  constructor(
    private readonly files: FileSeries,
    private readonly encoder: RecordEncoder,
    private readonly signal: AbortSignal,
    private readonly rowsPerFile = Infinity,
  ) {}

  async write(batch: Batch): Promise<readonly StoredField[]> {
    this.#first ??= { heading: this.encoder.heading?.(batch) };
    if (this.files.isOneFile && this.#file === undefined) await this.#beginFile();
    if (this.files.isFileFull) await this.#endFile();
    if (batch.rowCount <= this.rowsPerFile - this.#rowsInFile) return this.#add(batch);
    const stored = this.#try(batch);
    for (let start = 0; start < batch.rowCount; ) {
      const rows = sliceRows(batch, start, start + this.rowsPerFile - this.#rowsInFile);
      await this.#add(rows);
      start += rows.rowCount;
    }
    return stored;
  }

  encoderRecipe(): Recipe | undefined {
    return this.#file !== undefined && this.rowsPerFile === Infinity ? this.encoder.recipe : undefined;
  }

  async writeEncoded({ parts, rowCount, valuesAdjusted }: EncodedRows): Promise<void> {
    for (const { buffer, byteOffset, length } of parts) {
      if (this.files.isFileFull) await this.#endFile();
      if (this.#file === undefined) await this.#beginFile();
      await this.#send();
      await abortable(this.#sent, this.signal);
      this.#sent = this.#watch(this.#file!.write(Buffer.from(buffer, byteOffset, length)));
      await abortable(this.#sent, this.signal);
    }
    this.#rowsInFile += rowCount;
    this.#adjustedInThreads += valuesAdjusted;
  }

  async commit(state?: StateChange): Promise<CommitReport> {
    const wasFull = this.isFull;
    if (this.#first === undefined && this.files.isOneFile && this.encoder.ending !== undefined)
      await this.write(emptyBatch([]));
    await this.#endFile();
    const report = await this.#watch(this.files.commit(state));
    // The run takes all its rows for delivered by now, and would move its bookmark past them.
    if (this.isFull && !wasFull) throw fileError('write', this.files.name, { code: 'EPIPE' });
    return { ...report, valuesAdjusted: this.valuesAdjusted };
  }

  get valuesAdjusted(): number | undefined {
    const { valuesAdjusted } = this.encoder;
    if (valuesAdjusted === undefined) return undefined;
    return valuesAdjusted - this.#adjustedInTrials + this.#adjustedInThreads;
  }

  async abort(): Promise<void> {
    await this.files.abort().catch(() => {});
  }

  unknownFields(names: readonly string[]): readonly string[] {
    return this.encoder.unknownFields?.(names) ?? [];
  }

  /** For a batch that spans files: a bad row must show before any file has taken a part of the batch. */
  #try(batch: Batch): readonly StoredField[] {
    const { valuesAdjusted = 0 } = this.encoder;
    const { length } = this.#filling;
    const stored = this.#encodeWhole(batch, 0);
    this.#filling.length = length;
    this.#adjustedInTrials += (this.encoder.valuesAdjusted ?? 0) - valuesAdjusted;
    return stored;
  }

  async #add(rows: Batch): Promise<readonly StoredField[]> {
    const stored = this.#encodeWhole(rows, this.#rowsInFile);
    if (this.#file === undefined && rows.rowCount === 0) return stored;
    if (this.#file === undefined) await this.#beginFile();
    const { bytesWorthWriting } = this.#file!;
    this.#rowsInFile += rows.rowCount;
    if (this.#filling.length >= bytesWorthWriting) await this.#send();
    // A stream's rows count as committed once this returns.
    if (bytesWorthWriting === 0) await abortable(this.#sent, this.signal);
    if (this.#rowsInFile === this.rowsPerFile) await this.#endFile();
    return stored;
  }

  #encodeWhole(batch: Batch, rowsBefore: number): readonly StoredField[] {
    const lengthBefore = this.#filling.length;
    try {
      return this.encoder.encode(batch, this.#filling, rowsBefore);
    } catch (thrown) {
      this.#filling.length = lengthBefore;
      throw thrown;
    }
  }

  async #beginFile(): Promise<void> {
    this.#file = await this.#watch(this.files.open());
    const { heading } = this.#first!;
    if (heading !== undefined) this.#sent = this.#watch(this.#file!.writeHeading(heading));
  }

  async #endFile(): Promise<void> {
    if (this.#file === undefined) return;
    this.#filling.text(this.encoder.ending ?? '');
    await this.#send();
    await abortable(this.#sent, this.signal);
    await this.#watch(this.files.close());
    this.#file = undefined;
    this.#rowsInFile = 0;
  }

  async #send(): Promise<void> {
    if (this.#filling.length === 0) return;
    await abortable(this.#sent, this.signal);
    [this.#filling, this.#sending] = [this.#sending, this.#filling];
    this.#sent = this.#watch(this.#file!.write(this.#sending.drain()));
  }

  /** Gives undefined once the reader of a pipe has gone. */
  #watch<Result>(work: Promise<Result>): Promise<Result | undefined> {
    const watched = work.catch((thrown: unknown) => {
      if (this.files.mayBeClosed && systemCodeOf(thrown) === 'EPIPE') this.isFull = true;
      if (!this.isFull) throw fileError('write', this.files.name, thrown);
      return undefined;
    });
    // It is awaited later, by the next write or the commit.
    watched.catch(() => {});
    return watched;
  }
}
