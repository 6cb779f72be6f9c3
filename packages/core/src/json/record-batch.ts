// A batch of JSON records makes its columns only when they are asked for. Sparse records have thousands, each with
// a cell or two, and a run that only copies the records needs none. A step that names some fields needs only theirs.

import { type Batch, type Column, presentColumns, type RowPlaces } from '../data/batch.ts';
import type { ByteWriter } from '../data/byte-writer.ts';
import type { Field } from '../data/field.ts';

/** The rows of one batch, as the JSON objects that they were read from, with what steps have done to them. */
export interface JsonRecords {
  /** The batch's fields. Some row has each. */
  readonly stored: readonly { readonly field: Field }[];
  /** The fields of every batch that came the same way, but for `madeColumns`. It is one list for them all, and only grows. */
  readonly fieldsSoFar: readonly Field[];
  /** The fields that steps have named or added. */
  readonly madeColumns: readonly Column[];
  /** The columns of just these fields. Undefined if they would be too large. */
  columnsAmong(fields: ReadonlySet<Field>): Column[] | undefined;
  /** Writes a row as compact JSON. Its keys keep the record's own order, which columns cannot hold. */
  writerTo(out: ByteWriter): (row: number) => void;
  /** Writes each row so, and a line feed after it. */
  writeLines(out: ByteWriter): void;
  /** Undefined unless the records are sparse. Each name is tested once for each function. */
  split(isNamed: (name: string) => boolean): SplitRecords | undefined;
  /** The records with each object replaced by its members, at all depths. Undefined if that takes their values. */
  flatten?(fieldOf: FieldOfPath, onEmptyObject: PathListener): ReadRecords | undefined;
  /** The records with other names for their fields. Undefined unless they are sparse, and have no keys below those. */
  rename?(fieldOf: FieldOfPath): ReadRecords | undefined;
}

/** Records whose cells are all as they were read. */
export interface ReadRecords extends JsonRecords {
  /** They have many keys, and each has few of them. */
  readonly isSparse: boolean;
  /** Among `fieldsSoFar`. */
  fieldNamed(name: string): Field | undefined;
  /** In the order of `stored`. */
  makeColumns(): Column[];
}

/** The field for what lies at these keys in a top-level one: the very same each time, and another for each path. */
export type FieldOfPath = (parent: Field, path: readonly string[]) => Field;

/** Hears of each path at least once, in the order in which they first come. */
export type PathListener = (parent: Field, path: readonly string[]) => void;

export interface SplitRecords {
  /** Those that the step names, and those that earlier steps made. */
  readonly columns: readonly Column[];
  /** The records with these columns in place of those. `rows` are the ones that are left, if not all, in order and each once. */
  join(
    columns: readonly Column[],
    rows: ArrayLike<number> | undefined,
    renames: ReadonlyMap<string, string> | undefined,
  ): JsonRecords;
}

/** It is not enumerable, so no changed copy of a batch or of its columns has it. */
const RECORDS = Symbol('records');

type Marked = { readonly [RECORDS]?: JsonRecords };

export class RecordBatch implements Batch {
  /** Each batch's own, so that a copy by `...` gets the columns. A getter in a literal would keep its batch until a full collection. */
  static readonly #lazyColumns: PropertyDescriptor = {
    enumerable: true,
    get(this: RecordBatch): readonly Column[] {
      this.#columns ??= Object.defineProperty([...this.#makeColumns()], RECORDS, { value: this.#records });
      return this.#columns;
    },
  };

  declare readonly columns: readonly Column[];
  readonly rowCount: number;
  readonly influences: Batch['influences'] = [];
  readonly #records: JsonRecords;
  readonly #makeColumns: () => readonly Column[];
  #columns: readonly Column[] | undefined;

  constructor(
    records: JsonRecords,
    readonly places: RowPlaces,
    makeColumns: () => readonly Column[],
  ) {
    this.#makeColumns = makeColumns;
    this.#records = records;
    this.rowCount = places.numbers.length;
    Object.defineProperty(this, 'columns', RecordBatch.#lazyColumns);
  }

  get [RECORDS](): JsonRecords {
    return this.#records;
  }

  /** `about` has all else that a batch has. */
  static of(
    about: Omit<Batch, 'columns'>,
    records: JsonRecords,
    makeColumns: () => readonly Column[],
  ): Batch {
    return Object.assign(new RecordBatch(records, about.places, makeColumns), about);
  }

  /** A copy of any batch with other places, for which no columns are made. */
  static withPlaces(batch: Batch, places: RowPlaces): Batch {
    if (!(#records in batch)) return { ...batch, places };
    return RecordBatch.of({ ...withoutColumns(batch), places }, batch.#records, batch.#makeColumns);
  }
}

/** As `...` would, but without making them. */
export function withoutColumns(batch: Batch): Omit<Batch, 'columns'> {
  const rest: Record<string, unknown> = {};
  for (const key in batch) if (key !== 'columns') rest[key] = batch[key as keyof Batch];
  return rest as Omit<Batch, 'columns'>;
}

/** Undefined unless the batch has the very columns of a RecordBatch. */
export function recordsOf(batch: Batch): JsonRecords | undefined {
  return (batch as Marked)[RECORDS] ?? (batch.columns as Marked)[RECORDS];
}

/** The fields of `presentColumns`, in any order, and without making the columns. */
export function presentFields(batch: Batch): readonly { readonly field: Field }[] {
  return recordsOf(batch)?.stored ?? presentColumns(batch);
}

/** Finds the fields of a batch that are not known yet. It asks about each of a scanner's fields until it is. */
export class KnownRecordFields {
  #fields: readonly Field[] | undefined;
  #count = 0;
  readonly #unknown = new Set<Field>();

  constructor(private readonly isKnown: (field: Field) => boolean) {}

  /** Undefined for a batch that is not of JSON records. */
  unknownIn(batch: Batch): Set<Field> | undefined {
    const records = recordsOf(batch);
    if (records === undefined) return undefined;
    const { fieldsSoFar: fields, madeColumns } = records;
    const unknown = this.#unknown;
    if (fields !== this.#fields) {
      [this.#fields, this.#count] = [fields, 0];
      unknown.clear();
    }
    while (this.#count < fields.length) unknown.add(fields[this.#count++]!);
    const found = new Set<Field>();
    // A field may stay unknown for good, as when a filter drops the only rows that have it.
    for (const { field } of unknown.size > 0 ? records.stored : []) {
      if (!unknown.has(field)) continue;
      if (this.isKnown(field)) unknown.delete(field);
      else found.add(field);
    }
    for (const { field, cells } of madeColumns)
      if (cells.nextPresent(0) >= 0 && !this.isKnown(field)) found.add(field);
    return found;
  }
}
