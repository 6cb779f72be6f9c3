import {
  ABSENT,
  Ascii,
  BY_VALUE,
  type ByteWriter,
  CellBudget,
  type CellEncoding,
  type Chunk,
  type Column,
  copyVerbatim,
  type Field,
  type FieldOfPath,
  type PathListener,
  RawCells,
  type ReadRecords,
  type SplitRecords,
  stringifyJson,
} from '@faucet/core';
import { CellGrid } from '../../bytes/cell-grid.ts';
import { SPARSE_FROM_COLUMNS } from '../../bytes/column-writer.ts';
import { MOST_CELLS_IN_BATCH } from '../../bytes/scan-batches.ts';
import { EditedRecords } from './edited-records.ts';
import { closeRecord } from './encoder.ts';
import { COMPACT_JSON_ENCODING, JSON_ENCODING } from './encoding.ts';
import { Entry, type Key, type Keys } from './keys.ts';
import { flattened, type RecordLists, renamed } from './rekeying.ts';

const copyJson = JSON_ENCODING.copiers.json!;

/** Knows its first and last rows. Every step looks for them, in each of a sparse batch's many columns. */
class RareCells extends RawCells {
  constructor(
    chunk: Chunk,
    bounds: Int32Array,
    encoding: CellEncoding,
    private readonly first: number,
    private readonly last: number,
  ) {
    super(chunk, bounds, encoding);
  }

  override nextPresent(from: number): number {
    return from <= this.first ? this.first : from > this.last ? -1 : super.nextPresent(from);
  }
}

/** The cells of one batch, record after record. */
export class ScannedRecords implements ReadRecords, RecordLists {
  readonly madeColumns: readonly Column[] = [];

  constructor(
    readonly chunk: Chunk,
    readonly keys: Keys,
    readonly records: Int32Array,
    readonly cells: Int32Array,
    readonly stored: readonly Key[] = keys.of(cells),
  ) {}

  get fieldsSoFar(): readonly Field[] {
    return this.keys.fields;
  }

  get rowCount(): number {
    return this.records.length / Entry.Length;
  }

  get isSparse(): boolean {
    const width = this.stored.length;
    return width >= SPARSE_FROM_COLUMNS && 4 * this.cells.length < width * this.records.length;
  }

  fieldNamed(name: string): Field | undefined {
    return this.keys.byName.get(name)?.field;
  }

  /** `subject` names a large batch, should its values not fit in memory. */
  makeColumns(subject?: string): Column[] {
    return this.columnsOf(this.stored, subject);
  }

  columnsAmong(fields: ReadonlySet<Field>): Column[] | undefined {
    if (fields.size * this.rowCount > MOST_CELLS_IN_BATCH) return undefined;
    return this.columnsOf(this.stored.filter(({ field }) => fields.has(field)));
  }

  /** The columns of some of the stored keys. */
  columnsOf(keys: readonly Key[], subject?: string): Column[] {
    const { cells, rowCount } = this;
    const { bounds, stride } = new CellGrid(keys.length, rowCount);
    bounds.fill(ABSENT);
    const { places } = this.keys;
    for (let column = 0; column < keys.length; column++) places[keys[column]!.id] = column;
    const firstRows = keys.map(() => -1);
    const lastRows = keys.map(() => 0);
    const looseness = keys.map(() => 0);
    for (let row = 0, at = 0; row < rowCount; row++) {
      for (const end = this.#endOfCells(row); at < end; at += Entry.Length) {
        const word = cells[at]!;
        const column = word < 0 ? -1 : places[word >> 1]!;
        if (column < 0) continue;
        if (firstRows[column]! < 0) firstRows[column] = row;
        lastRows[column] = row;
        looseness[column]! |= word & Entry.Loose;
        const slot = column * stride + 2 * row;
        bounds[slot] = cells[at + 1]!;
        bounds[slot + 1] = cells[at + 2]!;
      }
    }
    for (const { id } of keys) places[id] = -1;
    if (subject !== undefined) CellBudget.of(bounds, subject);
    return keys.map(({ field }, column) => {
      const own = bounds.subarray(column * stride, (column + 1) * stride);
      const encoding = looseness[column] ? JSON_ENCODING : COMPACT_JSON_ENCODING;
      const [first, last] = [firstRows[column]!, lastRows[column]!];
      return {
        field,
        cells:
          first === 0 && last === rowCount - 1
            ? new RawCells(this.chunk, own, encoding)
            : new RareCells(this.chunk, own, encoding, first, last),
      };
    });
  }

  split(isNamed: (name: string) => boolean): SplitRecords | undefined {
    return this.isSparse ? new EditedRecords(this, this.fieldsSoFar, [], []).split(isNamed) : undefined;
  }

  flatten(fieldOf: FieldOfPath, onEmptyObject: PathListener): ReadRecords | undefined {
    return this.#with(flattened(this, fieldOf, onEmptyObject));
  }

  rename(fieldOf: FieldOfPath): ReadRecords | undefined {
    return this.isSparse ? this.#with(renamed(this, fieldOf)) : undefined;
  }

  /** The stored keys that have a 1 at their id. */
  keysAmong(isChosen: readonly number[]): Key[] {
    const { cells } = this;
    for (let at = 0; at < cells.length; at += Entry.Length)
      if (cells[at]! >= 0 && isChosen[cells[at]! >> 1] === 1)
        return this.stored.filter(({ id }) => isChosen[id] === 1);
    return [];
  }

  /** These rows, with slots for the cells of these keys, numbered from `firstSlot`. */
  take(rows: ArrayLike<number> | undefined, taken: readonly Key[], firstSlot: number): ScannedRecords {
    if (rows === undefined && taken.length === 0) return this;
    const { places } = this.keys;
    for (const [index, { id }] of taken.entries()) places[id] = firstSlot + index;
    const rowCount = rows?.length ?? this.rowCount;
    const records = new Int32Array(Entry.Length * rowCount);
    const cells = new Int32Array(this.cells.length);
    let to = 0;
    for (let index = 0; index < rowCount; index++) {
      const row = rows === undefined ? index : rows[index]!;
      let start = this.records[Entry.Length * row]!;
      records[Entry.Length * index + 1] = this.records[Entry.Length * row + 1]!;
      records[Entry.Length * index + 2] = to;
      const end = this.#endOfCells(row);
      for (let at = this.records[Entry.Length * row + 2]!; at < end; at += Entry.Length) {
        const word = this.cells[at]!;
        const slot = word < 0 ? -1 : places[word >> 1]!;
        if (slot >= 0 && start >= 0) start = ~start;
        cells[to++] = slot < 0 ? word : ~slot;
        cells[to++] = this.cells[at + 1]!;
        cells[to++] = this.cells[at + 2]!;
      }
      records[Entry.Length * index] = start;
    }
    for (const { id } of taken) places[id] = -1;
    return new ScannedRecords(this.chunk, this.keys, records, cells.subarray(0, to));
  }

  writerTo(out: ByteWriter): (row: number) => void {
    return (row) => {
      const rowStart = out.length;
      this.writeMembers(out, row);
      closeRecord(out, rowStart);
    };
  }

  writeLines(out: ByteWriter): void {
    const { records } = this;
    const write = this.writerTo(out);
    for (let first = 0; first < records.length; ) {
      const start = records[first]!;
      let last = first;
      while (
        start >= 0 &&
        last + Entry.Length < records.length &&
        records[last + Entry.Length] === records[last + 1]! + 1
      )
        last += Entry.Length;
      if (last === first) {
        write(first / Entry.Length);
      } else {
        // One copy takes records that only a comma or a line feed parts.
        const shift = out.length - start;
        out.reserve(records[last + 1]! - start);
        out.length += this.chunk.bytes.copy(out.bytes, out.length, start, records[last + 1]);
        for (let at = first; at < last; at += Entry.Length)
          out.words.setUint8(records[at + 1]! + shift, Ascii.LineFeed);
      }
      out.byte(Ascii.LineFeed);
      first = last + Entry.Length;
    }
  }

  /** Writes each after a comma or a brace, for `closeRecord`. */
  writeMembers(out: ByteWriter, row: number, writeSlot?: (slot: number, row: number) => void): void {
    const { cells, chunk, records } = this;
    const first = records[Entry.Length * row + 2]!;
    const last = this.#endOfCells(row);
    const recordStart = records[Entry.Length * row]!;
    if (recordStart >= 0 && last > first) {
      const end = records[Entry.Length * row + 1]! - 1;
      out.reserve(end - recordStart);
      out.length = copyVerbatim(out.words, out.length, chunk.words, recordStart, end);
      return;
    }
    for (let at = first; at < last; at += Entry.Length) {
      const word = cells[at]!;
      if (word < 0) {
        writeSlot!(~word, row);
        continue;
      }
      const start = cells[at + 1]!;
      const end = cells[at + 2]!;
      const to = this.keys.writePrefix(out, word >> 1, end - start);
      const copiedTo =
        word & Entry.Loose
          ? copyJson(out.words, to, chunk.words, start, end)
          : copyVerbatim(out.words, to, chunk.words, start, end);
      out.length = copiedTo === BY_VALUE ? to : copiedTo;
      if (copiedTo === BY_VALUE) out.text(stringifyJson(JSON_ENCODING.decode(chunk.bytes, start, end)));
    }
  }

  #with(lists: RecordLists | undefined): ScannedRecords | undefined {
    return lists && new ScannedRecords(lists.chunk, lists.keys, lists.records, lists.cells);
  }

  #endOfCells(row: number): number {
    const next = Entry.Length * (row + 1);
    return next < this.records.length ? this.records[next + 2]! : this.cells.length;
  }
}
