import {
  abortable,
  type Batch,
  type CommitReport,
  type EncodedRows,
  firstPresentRow,
  type Logger,
  presentColumns,
  quoted,
  type Recipe,
  rowError,
  type SinkWriter,
  type StateChange,
  type StoredField,
  sliceRows,
} from '@faucet/core';
import { fileError } from '../../../bytes/file-errors.ts';
import type { FileSeries } from '../../../location.ts';
import { FirstKinds } from '../../fixed-columns.ts';
import { type PageCodec, pageCodec } from '../codecs.ts';
import type { WriteSettings } from '../options.ts';
import { FileWriter } from './file-writer.ts';
import type { ChunkPart } from './leaf-chunk.ts';
import { MOST_ROWS_IN_RANGE, type PageLayout } from './range-pages.ts';
import { RowGroupBuilder } from './row-group.ts';
import { Sample } from './sample.ts';

/** Several times a range, by which a row group may pass its size. */
const LEAST_SHARED_GROUP_BYTES = 16 * 1024 * 1024;

/** One load: a sample that decides the columns, then row groups, in as many files as the limits ask for. */
export class ParquetWriter implements SinkWriter {
  /** The sample, until the columns are fixed. */
  #rows: Sample | RowGroupBuilder;
  #columns: ReadonlySet<string> | undefined;
  readonly #neverSeen: Set<string>;
  readonly #kinds: FirstKinds;
  #file: FileWriter | undefined;
  #hasOpenedFile = false;
  #valuesAdjusted = 0;

  private constructor(
    private readonly files: FileSeries,
    private readonly settings: WriteSettings,
    private readonly codec: PageCodec,
    private readonly log: Logger,
    private readonly signal: AbortSignal,
  ) {
    this.#rows = new Sample(settings, codec);
    this.#kinds = new FirstKinds(settings.column_types);
    this.#neverSeen = new Set(settings.column_types?.keys());
  }

  static async open(
    files: FileSeries,
    settings: WriteSettings,
    log: Logger,
    signal: AbortSignal,
  ): Promise<ParquetWriter> {
    return new ParquetWriter(files, settings, await pageCodec(settings.compression), log, signal);
  }

  async write(batch: Batch): Promise<readonly StoredField[]> {
    this.signal.throwIfAborted();
    const columns = presentColumns(batch);
    const late = columns.find(({ field }) => this.#columns?.has(field.name) === false);
    if (late !== undefined) {
      throw rowError('UNKNOWN_FIELD', {
        places: batch.places,
        row: firstPresentRow(batch, late),
        column: late.field.name,
        problem: 'the field is not in the Parquet schema, which the first rows set',
        hint: 'Give it a type in column_types, raise schema.sample_size, or drop it with a transform.',
      });
    }
    this.#kinds.check(batch);
    if (this.#rows instanceof Sample) {
      this.#rows.add(batch);
      if (this.#rows.isComplete) await this.#fixColumns();
    } else {
      await this.#append(this.#rows, batch);
    }
    for (const { field } of columns) this.#neverSeen.delete(field.name);
    return columns.map(({ field }) => ({ field }));
  }

  /** A range's pages cannot be cut, so a load with small row groups or files keeps to one thread. */
  encoderRecipe(): Recipe | undefined {
    const { row_group_size, row_group_bytes, max_rows_per_file, max_bytes_per_file } = this.settings;
    const hasRoom = row_group_size >= MOST_ROWS_IN_RANGE && row_group_bytes >= LEAST_SHARED_GROUP_BYTES;
    if (this.#rows instanceof Sample || !hasRoom || (max_rows_per_file ?? max_bytes_per_file))
      return undefined;
    const { compression, on_invalid_value } = this.settings;
    const options: PageLayout = { plans: this.#rows.plans, compression, on_invalid_value };
    return { type: 'parquet', options };
  }

  async writeEncoded({ pages, rowCount, valuesAdjusted }: EncodedRows): Promise<void> {
    const { row_group_size, row_group_bytes } = this.settings;
    const group = await this.#fixColumns();
    if (group.rows + rowCount > row_group_size) await this.#endGroup(group);
    group.addParts(pages as readonly ChunkPart[], rowCount);
    this.#valuesAdjusted += valuesAdjusted;
    if (this.#fillsFile(group)) await this.#endFile(group);
    else if (group.rows === row_group_size || group.plainBytes >= row_group_bytes)
      await this.#endGroup(group);
  }

  unknownFields(names: readonly string[]): readonly string[] {
    return names.filter((name) => this.#columns?.has(name) === false);
  }

  async commit(state?: StateChange): Promise<CommitReport> {
    const group = await this.#fixColumns();
    const hasRows = this.#hasOpenedFile || group.rows > 0;
    if (group.rows > 0 || this.#file !== undefined || (!hasRows && this.files.isOneFile))
      await this.#endFile(group);
    for (const name of hasRows ? this.#neverSeen : [])
      this.log.warn(`column_types names ${quoted(name)}, which no record had: its column is all null`);
    return { ...(await this.#io(this.files.commit(state))), valuesAdjusted: this.#valuesAdjusted };
  }

  async abort(): Promise<void> {
    await this.files.abort().catch(() => {});
  }

  async #fixColumns(): Promise<RowGroupBuilder> {
    if (!(this.#rows instanceof Sample)) return this.#rows;
    const { plans, batches } = this.#rows;
    const group = new RowGroupBuilder(plans, this.settings.on_invalid_value, this.codec);
    this.#rows = group;
    this.#columns = new Set(plans.map(({ name }) => name));
    for (const batch of batches) await this.#append(group, batch);
    return group;
  }

  async #append(group: RowGroupBuilder, batch: Batch): Promise<void> {
    const { row_group_size, row_group_bytes, max_rows_per_file = Infinity } = this.settings;
    const roomInFile = (): number => max_rows_per_file - (this.#file?.rows ?? 0) - group.rows;
    const room = (): number => Math.min(roomInFile(), row_group_size - group.rows);
    // A row group that has been sent cannot be taken back, so a bad row must show before any is.
    if (batch.rowCount > room()) group.measure(batch);
    for (let start = 0; start < batch.rowCount; ) {
      const rows = sliceRows(batch, start, start + room());
      start += rows.rowCount;
      this.#valuesAdjusted += group.add(rows);
      if (roomInFile() === 0 || this.#fillsFile(group)) await this.#endFile(group);
      else if (room() === 0 || group.plainBytes >= row_group_bytes) await this.#endGroup(group);
    }
  }

  #fillsFile(group: RowGroupBuilder): boolean {
    if (this.files.isFileFull) return true;
    const limit = this.settings.max_bytes_per_file ?? Infinity;
    const isReached = (): boolean => (this.#file?.bytes ?? 0) + group.storedBytes >= limit;
    if (!isReached()) return false;
    // Only compressing the open pages tells their size.
    group.closePages();
    return isReached();
  }

  async #endGroup(group: RowGroupBuilder): Promise<FileWriter> {
    if (this.#file === undefined) {
      const output = await this.#io(this.files.open());
      this.#file = new FileWriter((bytes) => abortable(this.#io(output.write(bytes)), this.signal));
      this.#hasOpenedFile = true;
    }
    if (group.rows > 0) await this.#file.addGroup(group.finish());
    return this.#file;
  }

  async #endFile(group: RowGroupBuilder): Promise<void> {
    const file = await this.#endGroup(group);
    await file.end(group.schema);
    this.#file = undefined;
    await this.#io(this.files.close());
  }

  #io<Result>(work: Promise<Result>): Promise<Result> {
    return work.catch((thrown: unknown) => {
      this.signal.throwIfAborted();
      throw fileError('write', this.files.name, thrown);
    });
  }
}
