import {
  type Column,
  type FaucetError,
  type Field,
  type FieldType,
  type RowPlaces,
  rowError,
  type Value,
} from '@faucet/core';
import { withoutCharacters } from '@faucet/core/fit/characters.ts';
import {
  type InvalidValuePolicy,
  KEY_HINT,
  succeeds,
  Unfit,
  UnfitCharacters,
} from '@faucet/core/fit/unfit.ts';
import type { ColumnType, Present, Rows, TableColumn, TableColumns } from './dialect.ts';

interface CellPlace {
  readonly places: RowPlaces;
  readonly row: number;
  readonly column: string;
}

function stripCharacters(value: Value, unfit: Unfit): Value {
  if (unfit instanceof UnfitCharacters) return withoutCharacters(value, unfit.characters);
  throw unfit;
}

/** Applies `on_invalid_value` to the values that a column would refuse or change, and counts them. */
export class InvalidValues {
  adjusted = 0;

  constructor(
    readonly policy: InvalidValuePolicy,
    readonly key: readonly string[],
  ) {}

  /** What to store in place of a value that threw Unfit, or else a RowError. A changed key would be another row's. */
  substitute(thrown: unknown, value: Value, place: CellPlace, strip = stripCharacters): Value {
    try {
      if (!(thrown instanceof Unfit) || this.policy === 'error' || this.key.includes(place.column))
        throw thrown;
      const stored = this.policy === 'null' ? null : strip(value, thrown);
      this.adjusted++;
      return stored;
    } catch (uncured) {
      throw this.refusal(uncured, value, place);
    }
  }

  /** Makes a RowError of Unfit, and leaves anything else as it is. */
  refusal(thrown: unknown, value: Value, place: CellPlace): unknown {
    if (!(thrown instanceof Unfit)) return thrown;
    const hint = this.key.includes(place.column) ? KEY_HINT : thrown.hint;
    return rowError('VALUE_REJECTED', { ...place, value, problem: thrown.problem, hint, kind: thrown.kind });
  }
}

/** A database's refusal, said of the row that caused it. */
export function refusalOfRow(
  error: FaucetError,
  places: RowPlaces,
  row: number,
  column?: string,
): FaucetError {
  const { code, message: problem, hint, detail, cause, retryable, kind } = error;
  return rowError(code, { places, row, column, problem, hint, detail, cause, retryable, kind });
}

/** The type of a database that takes decoded values, one by one. */
export interface StoringType<Stored> extends ColumnType {
  /** What stores exactly this value. Throws Unfit. */
  store(value: Present, from: FieldType): Stored;
}

export function holds(type: StoringType<unknown>, value: Present, from: FieldType): boolean {
  return succeeds(() => type.store(value, from));
}

export interface EncodedColumn<Stored> {
  readonly column: TableColumn;
  /** Undefined where a row lacks the field. A row that deletes has only its key. */
  readonly values: readonly (Stored | null | undefined)[];
}

/** Throws a RowError for a value that its column would not hold as it is, and that the policy does not cure. */
export type CellStorer<Stored> = (value: Value, row: number) => Stored | null;

export function cellStorer<Stored>(
  field: Field,
  column: TableColumn<StoringType<Stored>>,
  places: RowPlaces,
  invalid: InvalidValues,
): CellStorer<Stored> {
  const { type } = column;
  const isKey = invalid.key.includes(field.name);
  const isBlankNull = field.type.kind === 'text' && type.kind !== 'text' && type.kind !== 'any';

  function store(value: Present, row: number): Stored | null {
    try {
      if (value !== '' || !isBlankNull) return type.store(value, field.type);
      if (isKey) throw new Unfit('the key is empty');
      return null;
    } catch (thrown) {
      const other = invalid.substitute(thrown, value, { places, row, column: field.name });
      return other === null ? null : type.store(other, field.type);
    }
  }

  return (value, row) => {
    try {
      const stored = value === null ? null : store(value, row);
      // By its settings, MySQL may store the current time for this.
      if (stored === null && column.isRequired && type.kind === 'timestamptz')
        throw new Unfit(
          'it is null, and the column is NOT NULL',
          'Give it a value with the coalesce transform.',
        );
      return stored;
    } catch (thrown) {
      throw invalid.refusal(thrown, value, { places, row, column: field.name });
    }
  };
}

/** Throws a RowError for the first value that cannot be stored. */
export function encodeColumns<Stored>(
  { batch, isDeletion }: Rows,
  table: TableColumns<StoringType<Stored>>,
  invalid: InvalidValues,
): EncodedColumn<Stored>[] {
  return batch.columns.map(({ field, cells }: Column) => {
    const column = table.get(field.name)!;
    const isKey = invalid.key.includes(field.name);
    const store = cellStorer(field, column, batch.places, invalid);
    const values = cells
      .values()
      .map((value, row) =>
        value === undefined || (!isKey && isDeletion(row)) ? undefined : store(value, row),
      );
    return { column, values };
  });
}
