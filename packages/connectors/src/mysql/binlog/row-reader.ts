import type { Row } from '@faucet/tables/sql/engine.ts';
import { Unreadable } from './bytes.ts';
import { type CellReader, cellReader } from './cells.ts';
import type { Charsets } from './charsets.ts';
import { editedJsonText } from './json.ts';
import type { LoggedColumn } from './metadata.ts';
import { ABSENT, cellOf, type Image, NULL } from './rows.ts';
import type { StoredColumn } from './table-map.ts';

export const PARTIAL_IMAGE: Unreadable = new Unreadable(
  'a session logged a change to it without all its columns (binlog_row_image was not FULL)',
);

/** Makes a row as the driver would give it. A cell that the log left out is undefined. Throws Unreadable. */
export type RowReader = (image: Image, before?: Image) => Row;

export async function rowReader(
  columns: readonly LoggedColumn[],
  stored: readonly StoredColumn[],
  charsets: Charsets,
): Promise<RowReader> {
  const readers: CellReader[] = [];
  for (const [index, column] of columns.entries())
    readers.push(cellReader(stored[index]!, { ...column, text: await charsets.decoder(column.charset) }));
  return (image, before) => {
    const { bytes, bounds, edited } = image;
    return readers.map((read, index) => {
      const start = bounds[2 * index]!;
      if (start === NULL) return null;
      if (start === ABSENT) return undefined;
      if (!edited?.has(index)) return read(bytes, start, bounds[2 * index + 1]!);
      const document = cellOf(before!, index);
      if (!document) throw PARTIAL_IMAGE;
      return editedJsonText(document, cellOf(image, index)!);
    });
  };
}
