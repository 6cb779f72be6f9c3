import { type ErrorCode, type ErrorDetails, FaucetError } from '../errors.ts';
import { stringifyJson } from '../json/stringify.ts';
import { quoted } from '../wording.ts';
import type { RowPlaces } from './batch.ts';
import type { Value } from './value.ts';

const LONGEST_QUOTED_VALUE = 200;

export interface RowFault extends ErrorDetails {
  readonly places: RowPlaces;
  /** The row's index in its batch. */
  readonly row: number;
  readonly column?: string;
  /** What is wrong, without the value. */
  readonly problem: string;
  readonly value?: Value;
}

export class RowError extends FaucetError {
  /** The row's entry in `RowPlaces.serials`. */
  readonly serial: number | undefined;

  constructor(code: ErrorCode, message: string, details: ErrorDetails & { readonly serial?: number }) {
    super(code, message, details);
    this.serial = details.serial;
  }
}

/** A fault in one row, named by where the row stood in its source: `orders.csv line 3, column "qty": ...`. */
export function rowError(code: ErrorCode, fault: RowFault): FaucetError {
  const { places, row, column, problem, value } = fault;
  const place = `${places.file === undefined ? 'row' : `${places.file} ${places.unit ?? 'line'}`} ${places.numbers[row]}`;
  const where = column === undefined ? place : `${place}, column ${quoted(column)}`;
  const detail = value === undefined ? fault.detail : `The value is ${abridged(stringifyJson(value))}.`;
  return new RowError(code, `${where}: ${problem}`, { ...fault, detail, serial: places.serials?.[row] });
}

function abridged(text: string): string {
  return text.length > LONGEST_QUOTED_VALUE ? `${text.slice(0, LONGEST_QUOTED_VALUE)}...` : text;
}
