import {
  ANY,
  type Batch,
  checkColumnCount,
  emptyBatch,
  type Field,
  type ReadOptions,
  rowError,
  sourceBatch,
  sourceField,
} from '@faucet/core';
import { CellGrid } from '../../../bytes/cell-grid.ts';
import { MOST_CELLS_IN_BATCH } from '../../../bytes/scan-batches.ts';
import type { UntypedEncoding } from '../../../bytes/untyped-cells.ts';
import { unnamedColumn } from '../../csv/edges/header.ts';
import { JSON_ENCODING } from '../../json/encoding.ts';
import {
  FOOTER_HINT,
  FOOTER_PROBLEM,
  FOOTER_WARNING,
  filledIn,
  isTotal,
  isValueLike,
  LINES_TO_SEE,
  MOST_NOTE_LINES,
  recordsAmong,
} from '../../table-edges.ts';
import type { Warn } from '../../text-reader.ts';
import type { ExcelReadSettings } from '../options.ts';
import type { Merge } from './merges.ts';
import { badRow, findHeader } from './sheet-header.ts';
import { NULL_CELL, type Row, textsOf } from './sheet-rows.ts';

const ENCODING: UntypedEncoding = { ...JSON_ENCODING, syntax: { ...JSON_ENCODING.syntax, format: 'sheet' } };

export const RECALCULATE =
  'Open the workbook in Excel or LibreOffice and save it, which stores what its formulas give.';

/** Turns a sheet's rows into the batches of its table. It holds back those that may be above or below the table. */
export class SheetTable {
  #held: Row[] = [];
  #hasHeader = false;
  #fields: readonly Field[] = [];
  /** By column, the index of its field. */
  readonly #slots: number[] = [];
  #firstCell: string | undefined;
  #lastRecord = 0;

  constructor(
    private readonly file: string,
    private readonly settings: ExcelReadSettings,
    private readonly merges: ReadonlyMap<number, readonly Merge[]>,
    private readonly warn: Warn,
    private readonly reject: ReadOptions['reject'],
  ) {}

  *add(given: readonly Row[], isLast: boolean): Generator<Batch> {
    const { skip_rows = 0, skip_footer } = this.settings;
    let rows = this.#held.concat(given.filter(({ number }) => number > skip_rows));
    if (!this.#hasHeader) {
      this.#held = rows;
      if (rows.length < LINES_TO_SEE && !isLast) return;
      rows = this.#takeHeader(rows);
      yield emptyBatch(this.#fields);
    }
    const heldBack = skip_footer ?? (isLast ? this.#notesAmong(rows) : MOST_NOTE_LINES);
    const count = Math.max(0, rows.length - heldBack);
    this.#held = rows.slice(count);
    yield* this.#batches(rows.slice(0, count));
  }

  #takeHeader(rows: Row[]): Row[] {
    const { file, settings } = this;
    this.#hasHeader = true;
    if (rows.length === 0) return rows;
    const first = rows.slice(0, LINES_TO_SEE);
    let records = rows;
    if (settings.has_headers) {
      const { names, top, bottom } = findHeader(file, first, this.merges, settings.skip_rows !== undefined);
      if (top > rows[0]!.number)
        this.warn(`${file} row ${rows[0]!.number}`, `passing over a title, since row ${top} is the header`);
      if (rows.some(({ number, unsaved }) => number >= top && number <= bottom && unsaved !== undefined))
        throw badRow(file, top, 'a formula in the header has no saved value', RECALCULATE);
      for (const [column, name] of names.entries()) if (name !== '') this.#addField(column, name);
      records = rows.filter(({ number }) => number > bottom);
      this.#lastRecord = bottom;
    }
    if (records.length > 0) this.#firstCell = filledIn(textsOf(records[0]!))[0];
    // Unnamed columns that the first rows use take their places among the named ones.
    for (const row of records.slice(0, settings.has_headers ? 1 : LINES_TO_SEE)) this.#addUnnamed(row);
    const columns = this.#slots.flatMap((_, column) => [column]);
    this.#fields = columns.map((column) => this.#fields[this.#slots[column]!]!);
    for (const [slot, column] of columns.entries()) this.#slots[column] = slot;
    return records;
  }

  /** How many of the sheet's last rows are below its table. */
  #notesAmong(rows: readonly Row[]): number {
    const firstCell = this.#firstCell;
    if (!this.settings.has_headers || this.#fields.length < 2 || firstCell === undefined) return 0;
    const textOf = (row: Row): string => filledIn(textsOf(row))[0] ?? '';
    const last = rows.slice(-MOST_NOTE_LINES);
    const tail = last.slice(
      last.findLastIndex((row) => row.cells.length > 3 && !isTotal(textOf(row), firstCell)) + 1,
    );
    const lines = tail.map((row, index) => {
      const above = rows[rows.length - tail.length + index - 1]?.number ?? this.#lastRecord;
      const [text = '', ...others] = filledIn(textsOf(row));
      return {
        text,
        hasValues: others.some(isValueLike),
        isSetApart: row.number > above + 1,
        isShort: false,
      };
    });
    const { count, isInDoubt } = recordsAmong(lines, firstCell);
    const note = tail[count];
    if (note === undefined) return 0;
    if (isInDoubt) throw badRow(this.file, note.number, FOOTER_PROBLEM, FOOTER_HINT);
    this.warn(`${this.file} row ${note.number}`, FOOTER_WARNING);
    return tail.length - count;
  }

  *#batches(rows: readonly Row[]): Generator<Batch> {
    let taken: Row[] = [];
    for (const row of rows) {
      this.#addUnnamed(row);
      const most = Math.min(this.settings.batch_size || Infinity, MOST_CELLS_IN_BATCH / this.#fields.length);
      if (taken.length > 0 && (taken.length >= most || taken[0]!.chunk !== row.chunk)) {
        yield this.#batchOf(taken);
        taken = [];
      }
      if (row.unsaved === undefined) taken.push(row);
      else this.#refuse(row, row.unsaved);
      this.#lastRecord = row.number;
    }
    if (taken.length > 0) yield this.#batchOf(taken);
  }

  #batchOf(rows: readonly Row[]): Batch {
    const grid = new CellGrid(this.#fields.length, rows.length);
    const { bounds, stride } = grid;
    for (let at = 1; at < bounds.length; at += 2) bounds[at] = NULL_CELL.length;
    for (let row = 0; row < rows.length; row++) {
      const { cells } = rows[row]!;
      for (let at = 0; at < cells.length; at += 3) {
        const slot = this.#slots[cells[at]!]! * stride + 2 * row;
        bounds[slot] = cells[at + 1]!;
        bounds[slot + 1] = cells[at + 2]!;
      }
    }
    const columns = grid.columns(rows[0]!.chunk, rows.length, this.#fields, () => ENCODING);
    return sourceBatch(columns, { file: this.file, unit: 'row', numbers: rows.map(({ number }) => number) });
  }

  #refuse(row: Row, column: number): void {
    const error = rowError('BAD_INPUT', {
      places: { file: this.file, unit: 'row', numbers: [row.number] },
      row: 0,
      column: this.#fields[this.#slots[column]!]?.name ?? unnamedColumn(column),
      problem: 'the formula has no saved value',
      hint: RECALCULATE,
    });
    if (this.reject === undefined) throw error;
    this.reject(error, JSON.stringify(textsOf(row)));
  }

  #addUnnamed({ cells }: Row): void {
    for (let at = 0; at < cells.length; at += 3)
      if (this.#slots[cells[at]!] === undefined) this.#addField(cells[at]!, unnamedColumn(cells[at]!));
  }

  #addField(column: number, wanted: string): void {
    checkColumnCount(this.#fields.length + 1, this.file);
    let name = wanted;
    while (this.#fields.some((field) => field.name === name)) name += '_';
    this.#slots[column] = this.#fields.length;
    this.#fields = [...this.#fields, sourceField(name, ANY)];
  }
}
