// A batch of JSON records makes its columns only when they are asked for. Sparse records have thousands, each with
// a cell or two, and a run that only copies the records needs none.

import type { Batch, Column, RowPlaces } from '../data/batch.ts';
import type { ByteWriter } from '../data/byte-writer.ts';
import type { Field } from '../data/field.ts';

/** The rows of one batch, as the JSON objects that they were read from. */
export interface JsonRecords {
  /** The batch's fields, in the order of its columns. Some row has each. */
  readonly stored: readonly { readonly field: Field }[];
  /** The fields of every batch that its scanner has given. It is one list for them all, and only grows. */
  readonly fieldsSoFar: readonly Field[];
  makeColumns(): Column[];
  /** Writes the row as compact JSON. Its keys keep the record's own order, which columns cannot hold. */
  write(out: ByteWriter, row: number): void;
  /** Writes each row so, and a line feed after it. */
  writeLines(out: ByteWriter): void;
}

/** It is not enumerable, so no changed copy of a batch or of its columns has it. */
const RECORDS = Symbol('records');

type Marked = { readonly [RECORDS]?: JsonRecords };

export class RecordBatch implements Batch {
  /** Each batch's own, so that a copy by `...` gets the columns. A getter in a literal would keep its batch until a full collection. */
  static readonly #lazyColumns: PropertyDescriptor = {
    enumerable: true,
    get(this: RecordBatch): readonly Column[] {
      this.#columns ??= Object.defineProperty(this.#records.makeColumns(), RECORDS, { value: this.#records });
      return this.#columns;
    },
  };

  declare readonly columns: readonly Column[];
  readonly rowCount: number;
  readonly influences: Batch['influences'] = [];
  readonly #records: JsonRecords;
  #columns: readonly Column[] | undefined;

  constructor(
    records: JsonRecords,
    readonly places: RowPlaces,
  ) {
    this.#records = records;
    this.rowCount = places.numbers.length;
    Object.defineProperty(this, 'columns', RecordBatch.#lazyColumns);
  }

  get [RECORDS](): JsonRecords {
    return this.#records;
  }
}

/** Undefined unless the batch has the very columns of a RecordBatch. */
export function recordsOf(batch: Batch): JsonRecords | undefined {
  return (batch as Marked)[RECORDS] ?? (batch.columns as Marked)[RECORDS];
}

/** Tells whether a batch has only fields that are known. It asks about each of a scanner's fields until it is. */
export class KnownRecordFields {
  #fields: readonly Field[] | undefined;
  #knownCount = 0;

  constructor(private readonly isKnown: (field: Field) => boolean) {}

  cover(batch: Batch): boolean {
    const fields = recordsOf(batch)?.fieldsSoFar;
    if (fields === undefined) return false;
    if (fields !== this.#fields) [this.#fields, this.#knownCount] = [fields, 0];
    while (this.#knownCount < fields.length && this.isKnown(fields[this.#knownCount]!)) this.#knownCount++;
    return this.#knownCount === fields.length;
  }
}
