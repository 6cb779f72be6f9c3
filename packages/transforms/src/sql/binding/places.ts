// A column's one type pads its numbers, so that 1.5 beside 0.25 is 1.50. Where the query only hands a number on, as
// GROUP BY does, it gets back the places that it came with.
import { Ascii, type Batch, type Numeral, type RawCells } from '@faucet/core';
import type { Table } from '../tables/slots.ts';
import type { SlotEdge } from './origins.ts';

/** The query's column of decimals, and the one that has how many places each of them came with. */
export interface Padded {
  readonly index: number;
  readonly placesIndex: number;
}

/** The SQL for the places of a column of the result, if it copies padded numbers. Of two spellings, the shorter counts. */
export function placesSql(
  column: string,
  scale: number,
  edges: readonly SlotEdge[],
  tables: readonly Table[],
): string | undefined {
  const direct = edges.filter(({ type }) => type === 'DIRECT');
  if (direct.some(({ subtype }) => subtype !== 'IDENTITY')) return undefined;
  const spelt = direct.map(({ slot }) => slot).filter(({ spelling }) => spelling !== undefined);
  if (spelt.every(({ spelling }) => spelling!.leastPlaces >= scale)) return undefined;
  const spellings = spelt.map((slot) => {
    const { stored } = tables.find(({ slots }) => slots.includes(slot))!;
    const places = `length(regexp_extract(${slot.spelling!.sql}, '\\.(\\d+)', 1))`;
    return `select ${slot.sql} as number, ${places} as places from ${stored}`;
  });
  return `(select min(places) from (${spellings.join(' union all ')}) where number = result.${column})`;
}

/** Only zeros are cut, so no value changes. */
export function trimPadding(batch: Batch, padded: readonly Padded[]): Batch {
  for (const { index, placesIndex } of padded) {
    const { chunk, bounds } = batch.columns[index]!.cells as RawCells;
    for (const [row, places] of batch.columns[placesIndex]!.cells.values().entries()) {
      if (places === null) continue;
      const point = chunk.bytes.indexOf(Ascii.Dot, bounds[2 * row]);
      const least = point + 1 + Number((places as Numeral).text);
      let end = bounds[2 * row + 1]!;
      while (end > least && chunk.bytes[end - 1] === Ascii.Zero) end--;
      bounds[2 * row + 1] = end === point + 1 ? point : end;
    }
  }
  return batch;
}
