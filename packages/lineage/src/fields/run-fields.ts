import {
  type Batch,
  type Column,
  firstPresentRow,
  type Influence,
  mergeInfluences,
  recordsOf,
  type StoredField,
} from '@faucet/core';
import { FieldCensus } from './field-census.ts';

/** The fields that one run read and stored. */
export class RunFields {
  readonly input: FieldCensus;
  output: FieldCensus;
  /** The names in the source's first batch, once it has come. */
  declared: readonly string[] | undefined;
  /** For each output field that has no column of its own, the JSON column that holds it. */
  readonly packedInto = new Map<string, string>();
  influences: readonly Influence[] = [];
  /** The first step that could not say where its fields come from. */
  untracedBy: string | undefined;
  readonly #sampleSize: number;
  #rowsWereWritten = false;

  constructor(sampleSize: number) {
    this.#sampleSize = sampleSize;
    this.input = new FieldCensus(sampleSize);
    this.output = new FieldCensus(sampleSize);
  }

  read(batch: Batch): void {
    this.declared ??= batch.columns.map(({ field }) => field.name);
    if (!this.input.addRecords(batch)) this.input.add(batch.columns, batch.rowCount);
  }

  transformed({ influences, untracedBy }: Batch): void {
    if (influences.length > 0) this.influences = mergeInfluences(this.influences, influences);
    this.untracedBy ??= untracedBy;
  }

  written(batch: Batch, stored: readonly StoredField[]): void {
    const hasRows = batch.rowCount > 0;
    if (this.#rowsWereWritten && !hasRows) return;
    // An empty batch is only a forecast, and whatever comes next knows better.
    if (!this.#rowsWereWritten) {
      this.output = new FieldCensus(this.#sampleSize);
      this.packedInto.clear();
    }
    this.#rowsWereWritten = hasRows;
    this.untracedBy ??= batch.untracedBy;
    if (stored === recordsOf(batch)?.stored && this.output.addRecords(batch)) return;
    for (const { field, packedInto } of stored)
      if (packedInto !== undefined) this.packedInto.set(field.name, packedInto);
    const isPresent = (column: Column): boolean => !hasRows || firstPresentRow(batch, column) >= 0;
    this.output.add(storedColumns(batch, stored), batch.rowCount, isPresent);
  }
}

function storedColumns({ columns }: Batch, stored: readonly StoredField[]): readonly Column[] {
  const isAsGiven =
    stored.length === columns.length && stored.every(({ field }, index) => field === columns[index]!.field);
  if (isAsGiven) return columns;
  const byName = new Map(columns.map((column) => [column.field.name, column]));
  return stored.flatMap(({ field }) => {
    // A field that the sink stored under another name still has the very origins of its column.
    const column = byName.get(field.name) ?? columns.find((each) => each.field.origins === field.origins);
    return column === undefined ? [] : [{ field, cells: column.cells }];
  });
}
