import {
  type Batch,
  dropRows,
  FaucetError,
  metadataNames,
  quoted,
  RawCells,
  recordsOf,
  type Sink,
  type StoredField,
  type StreamWriter,
  sliceRows,
} from '@faucet/core';
import type { LaneLetters } from '../rejection/dead-letters.ts';
import type { DriftGuard } from '../rejection/drift.ts';
import { isolate, isRowFault, withSerials } from '../rejection/isolate.ts';
import type { ActiveRun } from './active-run.ts';

/** A bad row costs loading its stretch again, and each stretch costs a wait for the server. */
const ROWS_IN_STRETCH = 10_000;
/** A stretch is held in memory, and a batch of large rows has few. */
const BATCHES_IN_STRETCH = 16;

interface Piece {
  readonly batch: Batch;
  /** The serial of its first row in the stretch. */
  readonly first: number;
  /** Stands for the batch that it was read in. */
  readonly page: object;
  stored?: readonly StoredField[];
  /** The rows that the sink rejected as it took the others. */
  readonly refused: Set<number>;
}

/** One stream's rows in one load. With dead letters, they go in by stretches that can be undone to step round a bad row. */
export class LaneWriter {
  /** The sink has taken some. */
  hasRows = false;
  #stretch: Piece[] = [];
  #stretchRows = 0;
  #hasMetadataColumns = false;

  constructor(
    private readonly run: ActiveRun,
    readonly writer: StreamWriter,
    private readonly deadLetters: LaneLetters | undefined,
    private readonly drift: DriftGuard | undefined,
    /** Filled by the sink: the rows of the write under way that its options leave out. */
    private readonly leftOut: Set<number>,
  ) {}

  get isFull(): boolean {
    return this.writer.isFull ?? false;
  }

  /** For a stream of which no row reached the sink: gives it the fields alone. */
  async declare(empty: Batch): Promise<void> {
    this.#checkMetadataColumns(empty);
    const batch = this.drift?.apply(empty, this.writer, () => {}) ?? empty;
    this.run.listener.written(batch, await this.writer.write(batch));
  }

  async write(given: Batch, page: object): Promise<void> {
    const { run, drift, deadLetters } = this;
    this.#checkMetadataColumns(given);
    const batch =
      drift?.apply(given, this.writer, (row, error) =>
        deadLetters!.add(
          { stage: 'sink', reason: 'schema_drift', error, record: { batch: given, row } },
          page,
        ),
      ) ?? given;
    const step = rowsInWrite(batch, run.invocation.sink);
    for (let start = 0; start < batch.rowCount && !this.isFull; start += step) {
      const rows = sliceRows(batch, start, start + step);
      await (deadLetters === undefined ? this.#writeStraight(rows) : this.#addToStretch(rows, page));
    }
  }

  /** No drift policy may leave these out, or turn a row away for them. */
  #checkMetadataColumns(batch: Batch): void {
    const { row, sink } = this.run.invocation;
    if (this.#hasMetadataColumns || row.metadataColumns === undefined) return;
    const unknown = this.writer.unknownFields?.(batch.columns.map(({ field }) => field.name)) ?? [];
    const missing = [...metadataNames(row.metadataColumns).values()].filter((name) => unknown.includes(name));
    this.#hasMetadataColumns = missing.length === 0;
    if (this.#hasMetadataColumns) return;
    const hint =
      sink.columns === 'evolvable'
        ? 'Add the columns, or let one run add them with pipeline.schema.on_drift: evolve.'
        : 'Write to a new file, or leave metadata_columns out.';
    const names = missing.map(quoted).join(', ');
    throw new FaucetError('UNKNOWN_FIELD', `${sink.uri} lacks ${names} of metadata_columns`, { hint });
  }

  async #writeStraight(rows: Batch): Promise<void> {
    const stored = await this.#send(rows);
    this.run.counts.leftOut += this.leftOut.size;
    this.#report(dropRows(rows, this.leftOut), stored);
    this.leftOut.clear();
  }

  /** Waits until each row written so far is either taken or rejected. */
  async settle(): Promise<void> {
    if (this.#stretch.length === 0) return;
    try {
      await this.writer.savepoints?.confirm();
    } catch (thrown) {
      return this.#recover(thrown);
    }
    for (const { batch, stored, refused } of this.#takeStretch()) {
      this.#report(dropRows(batch, refused), stored!);
    }
  }

  #send(batch: Batch, reject?: (row: number, error: FaucetError) => void): Promise<readonly StoredField[]> {
    return this.run.meter.write(batch, () => this.writer.write(batch, reject));
  }

  #report(batch: Batch, stored: readonly StoredField[]): void {
    if (batch.makesWay) return;
    const { counts, listener, invocation } = this.run;
    this.deadLetters?.stored(batch);
    this.hasRows ||= batch.rowCount > 0;
    counts.written += batch.rowCount;
    if (!invocation.sink.canRollBack) counts.committed = counts.written;
    listener.written(batch, stored);
  }

  async #addToStretch(rows: Batch, page: object): Promise<void> {
    const { savepoints } = this.writer;
    if (this.#stretch.length === 0) await savepoints?.begin();
    const piece: Piece = {
      batch: withSerials(rows, this.#stretchRows),
      first: this.#stretchRows,
      page,
      refused: new Set(),
    };
    this.#stretch.push(piece);
    this.#stretchRows += rows.rowCount;
    try {
      piece.stored = await this.#send(piece.batch, (row, error) => {
        piece.refused.add(row);
        this.deadLetters!.add(
          { stage: 'sink', reason: 'partial', error, record: { batch: rows, row } },
          page,
        );
      });
    } catch (thrown) {
      return this.#recover(thrown);
    }
    const isLongEnough = this.#stretchRows >= ROWS_IN_STRETCH || this.#stretch.length >= BATCHES_IN_STRETCH;
    if (savepoints === undefined || isLongEnough) await this.settle();
  }

  #takeStretch(): Piece[] {
    const pieces = this.#stretch;
    this.#stretch = [];
    this.#stretchRows = 0;
    return pieces;
  }

  readonly #canReject = (thrown: unknown): thrown is FaucetError => {
    const { deadLetters, drift } = this;
    if (isRowFault(thrown)) return !drift?.forbidsRejecting(thrown);
    return (
      thrown instanceof FaucetError &&
      thrown.code === 'UNKNOWN_FIELD' &&
      deadLetters!.policy.on_batch_error === 'dlq_all'
    );
  };

  async #recover(thrown: unknown): Promise<void> {
    if (!this.#canReject(thrown)) throw thrown;
    const count = this.#stretchRows;
    const pieces = this.#takeStretch();
    await this.writer.savepoints?.undo();
    const reject = (serial: number, error: FaucetError): void => {
      const { batch, first, page } = pieces.findLast((piece) => piece.first <= serial)!;
      const reason = isRowFault(error) ? 'partial' : 'dlq_all';
      this.deadLetters!.add({ stage: 'sink', reason, error, record: { batch, row: serial - first } }, page);
    };
    await isolate(
      {
        count,
        reject,
        canReject: this.#canReject,
        attempt: (start, end) => this.#attempt(pieces, start, end),
      },
      thrown,
    );
  }

  async #attempt(pieces: readonly Piece[], start: number, end: number): Promise<void> {
    const { savepoints } = this.writer;
    const taken: [Batch, readonly StoredField[]][] = [];
    this.run.settings.signal.throwIfAborted();
    await savepoints?.begin();
    try {
      for (const { batch, first } of pieces.filter(
        (piece) => piece.first < end && piece.first + piece.batch.rowCount > start,
      )) {
        const rows = sliceRows(batch, Math.max(0, start - first), end - first);
        taken.push([rows, await this.#send(rows)]);
      }
      await savepoints?.confirm();
    } catch (thrown) {
      if (this.#canReject(thrown)) await savepoints?.undo();
      throw thrown;
    }
    for (const [rows, stored] of taken) this.#report(rows, stored);
  }
}

export function rowsInWrite(batch: Batch, { rowsPerWrite }: Sink): number {
  return Math.min(rowsPerWrite || batch.rowCount, rowsThatFit(batch));
}

const MOST_REPEATED_BYTES_IN_WRITE = 16 * 1024 * 1024;

/** A large cell that `explode` repeats costs nothing until a write spells it out for every row. */
function rowsThatFit(batch: Batch): number {
  if (recordsOf(batch) !== undefined) return Infinity;
  const bytes = batch.columns.reduce(
    (sum, { cells }) => sum + (cells instanceof RawCells ? cells.longestRepeat : 0),
    0,
  );
  return Math.ceil(MOST_REPEATED_BYTES_IN_WRITE / bytes);
}
