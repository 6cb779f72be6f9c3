// The columns of a table as the query sees them.
import { ABSENT, type Cells, DecodedCells, type Field, RawCells, stringifyJson } from '@faucet/core';
import { quoteName } from '@faucet/duckdb/quoting.ts';
import { NULL_AT } from '@faucet/duckdb/read/rendering.ts';
import type { DuckType } from '@faucet/duckdb/types/type.ts';
import { JSON_ENCODING } from '@faucet/files/formats/json/encoding.ts';
import { fold } from '../analysis/names.ts';
import type { Reading } from './value-types.ts';

export interface Slot {
  readonly field: Field;
  /** Its expression over the stored table. Unset while it is null in every row, and so has no type. */
  readonly sql?: string;
  /** Set if its values decide its type. */
  readonly reading?: Reading;
  /** Set for text that stays text, and whose values are all spelt as numbers of this type. */
  readonly orderedAs?: DuckType;
  /** The expression of its JSON text, where its type could change how a value is spelt. */
  readonly original?: string;
  /** Set for exact numbers whose values decide their type: the expression of their text, and the fewest places of any. */
  readonly spelling?: { readonly sql: string; readonly leastPlaces: number };
  /** It stays JSON, since its values are of several types. */
  readonly isMixed?: boolean;
  /** The query only selects it. Its expression is then its JSON text, and NULL where a record lacks it. */
  readonly isCarried?: boolean;
  /** The query names it, and no record has it. */
  readonly isMissing?: boolean;
}

export interface Table {
  /** What the query calls it. */
  readonly names: readonly string[];
  /** The table in DuckDB that has its rows. */
  readonly stored: string;
  readonly slots: readonly Slot[];
  /** Its slots are all that it can have. */
  readonly isComplete: boolean;
}

const CARRIED = /^faucet carried (\d+) (\d+)$/;

/** A carried column is a struct whose one member has this name. So its type tells it in the result, by any route. */
export function carrierOf(table: number, slot: number): string {
  return quoteName(`faucet carried ${table} ${slot}`);
}

/** The table and the slot that a column of this type carries. */
export function carriedBy({ members }: DuckType): [table: number, slot: number] | undefined {
  const [, table, slot] = CARRIED.exec(members?.[0]?.name ?? '') ?? [];
  return table === undefined ? undefined : [Number(table), Number(slot)];
}

/** A name for each slot that DuckDB takes, and tells from the others. Nearly always it is the field's. */
export function columnNames(slots: readonly Slot[]): string[] {
  const taken = new Set<string>();
  return slots.map(({ field: { name } }, index) => {
    const isFit = name !== '' && name.isWellFormed() && !/\0|^faucet /i.test(name) && !taken.has(fold(name));
    taken.add(fold(name));
    return isFit ? name : `faucet column ${index}`;
  });
}

/** Each cell as its JSON text, which holds any value. */
export function asJsonText(cells: Cells): Cells {
  if (!(cells instanceof RawCells))
    return new DecodedCells(cells.values().map((cell) => (cell === undefined ? cell : stringifyJson(cell))));
  const { chunk, bounds, encoding } = cells;
  return new RawCells(chunk, bounds, {
    decode: (bytes, start, end) => stringifyJson(encoding.decode(bytes, start, end)),
    copiers: { text: encoding.copiers.json },
  });
}

const { json, text } = JSON_ENCODING.copiers;
const { decode, jsonForm } = JSON_ENCODING;
const CARRIED_ENCODING = { decode, copiers: { json, text }, jsonForm };

/** The values of a carried column, from a query's result. */
export function fromJsonText({ chunk, bounds }: RawCells): RawCells {
  const own = bounds.slice();
  for (let at = 0; at < own.length; at += 2) if (own[at] === NULL_AT) own[at] = ABSENT;
  return new RawCells(chunk, own, CARRIED_ENCODING);
}
