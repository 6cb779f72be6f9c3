// How an engine stores a column's cells, and reads those of a result.

import type { Field, Value } from '@faucet/core';
import type { ReadLimits } from '@faucet/core/components/connector-options.ts';
import type * as kit from '../../write/dialect.ts';
import type { StoringType } from '../../write/fit-values.ts';

/** A value in the form that the engine stores. A `number` is a double, and `digits` are an exact number. */
export type Stored = null | string | Buffer | bigint | number | { readonly digits: string };

/**
 * Judges the text of a raw cell, which is not empty. If a bulk load stores that as `store` would its value, it gives
 * the end of the text, which it may first shorten in place. Otherwise it gives BY_VALUE.
 */
export type PlainSpelling = (bytes: Buffer, start: number, end: number) => number;

export interface ColumnType extends StoringType<Stored> {
  readonly plain?: PlainSpelling;
}

export interface TableColumn extends kit.TableColumn<ColumnType> {
  /** The database numbers the rows that have no value for it. */
  readonly isCounter?: boolean;
  /** In the primary key, and so NOT NULL, though not `isRequired`. */
  readonly isInKey?: boolean;
}

export interface ResultColumn {
  readonly field: Field;
  /** Never given null. Throws Unfit. */
  decode(raw: never): Value;
  /** Where a column's type is only advice: whether this value is of the field's. */
  isTyped?(value: kit.Present): boolean;
}

export type ResultSettings = ReadLimits & { readonly on_invalid_value: 'error' | 'null' };
