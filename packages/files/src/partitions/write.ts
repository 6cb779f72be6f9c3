import {
  asFaucetError,
  type Batch,
  type Column,
  type CommitReport,
  DecodedCells,
  FaucetError,
  type Field,
  findColumn,
  isList,
  isMap,
  presentColumns,
  quoted,
  rowError,
  type SinkWriter,
  type StateChange,
  type StoredField,
  takeRows,
  textOf,
} from '@faucet/core';
import { failing } from '../bytes/file-errors.ts';
import type { WriteFormat } from '../format.ts';
import type { FileOpener, FileSeries } from '../location.ts';
import { partitionName } from './names.ts';

/** Each holds a buffer or a row group. */
const MOST_OPEN_FILES = 16;
/** The rows of other partitions wait until there are this many cells, so that unsorted rows make few small files. */
const MOST_WAITING_CELLS = 2_000_000;
const LONGEST_NAME_BYTES = 255;

const NOWHERE: FileOpener = {
  open: async () => ({ bytesWorthWriting: 0, write: async () => {}, writeHeading: async () => {} }),
  close: async () => {},
};

export interface Partitioning {
  readonly columns: readonly string[];
  /** Every record of a file has the same columns. */
  readonly hasFixedColumns: boolean;
}

/** One load into Hive folders. The partition columns go into the folders' names, and the others into the files. */
export class PartitionWriter implements SinkWriter {
  /** By subfolder, in the order of opening. */
  readonly #open = new Map<string, SinkWriter>();
  readonly #waiting = new Map<string, Batch[]>();
  #waitingCells = 0;
  /** Writes nowhere. It shows a bad row before any partition has taken a part of its batch. */
  #trial: SinkWriter | undefined;
  readonly #fields = new Map<string, Field>();
  #valuesAdjusted = 0;

  constructor(
    private readonly files: FileSeries,
    private readonly format: WriteFormat,
    private readonly partitioning: Partitioning,
    private readonly signal: AbortSignal,
  ) {}

  async write(batch: Batch): Promise<readonly StoredField[]> {
    const { columns } = this.partitioning;
    const stored = presentColumns(batch).map(({ field }) => ({ field }));
    if (batch.rowCount === 0) return stored;
    const groups = this.#rowsByFolder(batch);
    const rest = this.#padded({
      ...batch,
      columns: batch.columns.filter(({ field }) => !columns.includes(field.name)),
    });
    if (rest.columns.length === 0) {
      const hint = 'Leave at least one field out of partition_by.';
      throw new FaucetError('CONFIG_INVALID', 'partition_by leaves no field for the files', { hint });
    }
    // Rows have serials only where a bad one can become a dead letter.
    const mayReject = batch.places.serials !== undefined;
    if (mayReject) this.#trial ??= await this.#writerTo(NOWHERE);
    await this.#trial?.write(rest);
    for (const { field } of rest.columns) this.#fields.set(field.name, field);
    await this.#distribute(rest, groups).catch((thrown: unknown) => {
      const { code, message, hint, detail } = asFaucetError(thrown);
      const isOfRow = code === 'UNKNOWN_FIELD' || code === 'VALUE_REJECTED';
      // Other partitions have taken their rows, so the batch must not be tried again.
      throw mayReject && isOfRow ? new FaucetError('WRITE_FAILED', message, { hint, detail }) : thrown;
    });
    return stored;
  }

  unknownFields(names: readonly string[]): readonly string[] {
    const [oldest] = this.#open.values();
    const inFiles = names.filter((name) => !this.partitioning.columns.includes(name));
    return (this.#trial ?? oldest)?.unknownFields?.(inFiles) ?? [];
  }

  async commit(state?: StateChange): Promise<CommitReport> {
    await this.#writeWaiting();
    for (const folder of this.#open.keys()) await this.#close(folder);
    const report = await this.files.commit(state).catch(failing('write', this.files.name));
    return { ...report, valuesAdjusted: this.#valuesAdjusted };
  }

  async abort(): Promise<void> {
    await this.files.abort().catch(() => {});
  }

  #rowsByFolder(batch: Batch): Map<string, number[]> {
    const names = this.partitioning.columns.map((name) => folderNames(batch, name, this.#fields.size > 0));
    const groups = new Map<string, number[]>();
    for (let row = 0; row < batch.rowCount; row++) {
      let folder = '';
      for (const ofColumn of names) folder += ofColumn[row];
      (groups.get(folder) ?? groups.set(folder, []).get(folder)!).push(row);
    }
    return groups;
  }

  /** A partition's first rows fix its file's columns, so they get null for each field that other rows have had. */
  #padded(batch: Batch): Batch {
    if (!this.partitioning.hasFixedColumns) return batch;
    const fields = new Map(this.#fields);
    for (const { field } of presentColumns(batch)) fields.set(field.name, field);
    const columns = Array.from(fields.values(), (field): Column => {
      const column = findColumn(batch, field.name);
      if (column !== undefined && !column.cells.hasAbsent()) return column;
      const cells = Array.from({ length: batch.rowCount }, (_, row) => column?.cells.at(row) ?? null);
      return { field, cells: new DecodedCells(cells) };
    });
    return { ...batch, columns };
  }

  async #distribute(batch: Batch, groups: ReadonlyMap<string, readonly number[]>): Promise<void> {
    let holdsBatch = false;
    for (const [folder, rows] of groups) {
      const part = groups.size === 1 ? batch : takeRows(batch, rows);
      const waits = !this.#open.has(folder) && this.#open.size >= MOST_OPEN_FILES;
      if (waits) (this.#waiting.get(folder) ?? this.#waiting.set(folder, []).get(folder)!).push(part);
      else await (await this.#writerOf(folder)).write(part);
      holdsBatch ||= waits;
    }
    // A waiting row keeps the bytes of its whole batch in memory.
    if (holdsBatch) this.#waitingCells += batch.rowCount * batch.columns.length;
    if (this.#waitingCells >= MOST_WAITING_CELLS) await this.#writeWaiting();
  }

  async #writeWaiting(): Promise<void> {
    for (const [folder, parts] of this.#waiting) {
      const writer = await this.#writerOf(folder);
      for (const part of parts) await writer.write(this.#padded(part));
      this.#waiting.delete(folder);
    }
    this.#waitingCells = 0;
  }

  async #writerOf(folder: string): Promise<SinkWriter> {
    if (!this.#open.has(folder)) {
      const [oldest] = this.#open.keys();
      if (this.#open.size >= MOST_OPEN_FILES) await this.#close(oldest!);
      this.#open.set(folder, await this.#writerTo(this.files.within!(folder)));
    }
    return this.#open.get(folder)!;
  }

  /** The commit of such a writer only ends its file. */
  #writerTo(opener: FileOpener): Promise<SinkWriter> {
    const series: FileSeries = {
      name: this.files.name,
      get isFileFull() {
        return opener.isFileFull;
      },
      open: () => opener.open(),
      close: () => opener.close(),
      commit: async () => ({}),
      abort: async () => {},
    };
    return this.format.writer(series, this.signal, undefined);
  }

  async #close(folder: string): Promise<void> {
    this.#valuesAdjusted += (await this.#open.get(folder)!.commit()).valuesAdjusted ?? 0;
    this.#open.delete(folder);
  }
}

/** For each row, the name of its folder for this column, with a slash. Only a later batch may lack the column. */
function folderNames(batch: Batch, column: string, mayBeAbsent: boolean): string[] {
  const cells = findColumn(batch, column)?.cells;
  if (cells === undefined && !mayBeAbsent) {
    throw new FaucetError(
      'CONFIG_INVALID',
      `partition_by names ${quoted(column)}, which the first records lack`,
      {
        hint: 'Spell it as the transforms leave it.',
      },
    );
  }
  const known = new Map<string | null, string>();
  return Array.from({ length: batch.rowCount }, (_, row) => {
    const value = cells?.at(row) ?? null;
    const refuse = (problem: string): never => {
      throw rowError('VALUE_REJECTED', {
        places: batch.places,
        row,
        column,
        problem,
        hint: 'Partition by another field.',
      });
    };
    if (isList(value) || isMap(value)) refuse('a list or an object cannot name a partition');
    const text = value === null ? null : textOf(value);
    if (!known.has(text)) {
      const name = partitionName(column, text);
      if (!name.isWellFormed()) refuse('the value has half of a character, and cannot name a folder');
      if (Buffer.byteLength(name) > LONGEST_NAME_BYTES)
        refuse('the value is too long for the name of a folder');
      known.set(text, `${name}/`);
    }
    return known.get(text)!;
  });
}
