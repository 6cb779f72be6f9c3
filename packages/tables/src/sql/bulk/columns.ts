// How an engine stores a column's cells, and reads those of a result.

import type { Field, Value } from '@faucet/core';
import type { ReadLimits } from '@faucet/core/components/connector-options.ts';
import type { Plain } from '@faucet/files/kernels/layout.ts';
import type * as kit from '../../write/dialect.ts';
import type { StoringType } from '../../write/fit-values.ts';

/** A value in the form that the engine stores. A `number` is a double, and `digits` are an exact number. */
export type Stored = null | string | Buffer | bigint | number | { readonly digits: string };

/**
 * Judges the text of a raw cell, which is not empty. If a bulk load stores that as `store` would its value, it gives
 * the end of the text, which it may first shorten in place. Otherwise it gives BY_VALUE.
 */
export interface PlainSpelling {
  (words: DataView, start: number, end: number): number;
  readonly rule?: PlainRule;
}

/** A plain spelling as data, for the kernel, which takes the commonest cells of it. */
export interface PlainRule {
  readonly kind: Plain;
  /** The largest integer, the digits before a decimal's point, or the bytes of a text. */
  readonly most?: number;
  /** The digits after the point. */
  readonly scale?: number;
  readonly isUnsigned?: boolean;
  readonly dropsEndSpaces?: boolean;
  /** The least byte of UTF-8 that starts a character which the column lacks. */
  readonly firstLacked?: number;
}

export function withRule(rule: PlainRule, plain: PlainSpelling): PlainSpelling {
  return Object.assign(plain, { rule });
}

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
