import {
  type Batch,
  ByteWriter,
  type Column,
  columnsToDeclare,
  DecodedCells,
  firstPresentRow,
  type Logger,
  presentColumns,
  quoted,
  type Recipe,
  rowError,
  type StoredField,
  sourceField,
  TEXT,
} from '@faucet/core';
import type { RecordEncoder } from '../text-writer.ts';
import { withoutEscape } from './formulas.ts';
import { CsvRowWriter, type CsvStyle } from './row-writer.ts';

export interface CsvLayout extends CsvStyle {
  readonly writeHeaders: boolean;
  readonly onUnknownField: 'warn' | 'error';
  /** The header of the file being appended to. Without one, the first batch sets the columns. */
  readonly existingHeader: readonly string[] | undefined;
  /** For a worker thread: the columns that the main thread has settled on. */
  readonly header?: readonly string[];
}

function placesOf(names: readonly string[]): Map<string, number> {
  return new Map(Array.from(new Set(names), (name, place) => [name, place]));
}

export class CsvEncoder implements RecordEncoder {
  readonly #rows: CsvRowWriter;
  readonly #dropped = new Set<string>();
  /** Each name with its place. */
  #header: ReadonlyMap<string, number> | undefined;

  constructor(
    private readonly layout: CsvLayout,
    private readonly log: Logger,
  ) {
    this.#rows = new CsvRowWriter(layout);
    const names = layout.header ?? layout.existingHeader?.map(withoutEscape);
    this.#header = names && placesOf(names);
  }

  get recipe(): Recipe | undefined {
    return this.#header && { type: 'csv', options: { ...this.layout, header: [...this.#header.keys()] } };
  }

  get valuesAdjusted(): number {
    return this.#rows.formulasEscaped;
  }

  unknownFields(names: readonly string[]): readonly string[] {
    return names.filter((name) => this.#header?.has(name) === false);
  }

  heading(first: Batch): Buffer | undefined {
    const { existingHeader, writeHeaders } = this.layout;
    const present = columnsToDeclare(first).map(({ field }) => field.name);
    const names =
      existingHeader?.map((name) => (present.includes(name) ? name : withoutEscape(name))) ?? present;
    this.#header = placesOf(names);
    // Also for a file that has a header, since it may be taken away before the commit.
    if (!writeHeaders || names.length === 0) return undefined;
    const out = new ByteWriter();
    const columns = names.map((name) => ({
      field: sourceField(name, TEXT),
      cells: new DecodedCells([name]),
    }));
    // The header that a file has already is not this run's change, and does not count.
    const writer = existingHeader === undefined ? this.#rows : new CsvRowWriter(this.layout);
    writer.writeRows(out, columns, { numbers: [1] });
    return out.drain();
  }

  encode(batch: Batch, out: ByteWriter): StoredField[] {
    const columns = new Array<Column | undefined>(this.#header!.size).fill(undefined);
    for (const column of presentColumns(batch)) {
      const place = this.#header!.get(column.field.name);
      if (place !== undefined) columns[place] = column;
      else if (batch.rowCount > 0 && !this.#dropped.has(column.field.name)) this.#refuseOrDrop(batch, column);
    }
    this.#rows.writeRows(out, columns, batch.places);
    return columns.filter((column) => column !== undefined).map(({ field }) => ({ field }));
  }

  #refuseOrDrop(batch: Batch, column: Column): void {
    const { name } = column.field;
    const header =
      this.layout.existingHeader === undefined
        ? 'the CSV header, which the first rows set'
        : "the CSV file's header";
    if (this.layout.onUnknownField === 'error') {
      throw rowError('UNKNOWN_FIELD', {
        places: batch.places,
        row: firstPresentRow(batch, column),
        column: name,
        problem: `the field is not in ${header}`,
        hint: 'Drop the field with a transform, write JSON Lines instead, or set on_unknown_field: warn to leave it out.',
      });
    }
    this.log.warn(`leaving out ${quoted(name)}: it is not in ${header}`);
    this.#dropped.add(name);
  }
}
