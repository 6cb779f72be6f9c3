// What a manifest says of each column of a data file, so that readers can skip the file.
import type { Connection } from '@faucet/duckdb/connection.ts';
import { quoteName } from '@faucet/duckdb/quoting.ts';
import type { IcebergField, Properties } from '../catalog/metadata.ts';
import { duckTypeOf } from '../catalog/types.ts';
import type { DataFile } from './manifest-schemas.ts';
import { boundOf, hasSingleValue, singleValue, singleValueSql } from './single-values.ts';

/** As Iceberg's default. */
const BOUND_CHARACTERS = 16;

export type Pairs<Item> = readonly { readonly key: string; readonly value: Item }[];

const COUNTS = {
  column_sizes: 'column_size_bytes',
  value_counts: 'num_values',
  null_value_counts: 'null_count',
} as const;
const BOUNDS = { lower_bounds: 'min', upper_bounds: 'max' } as const;

type Statistics = Pick<DataFile, keyof typeof COUNTS | keyof typeof BOUNDS>;

/** A short text that no value with this start is above. Undefined if there is none. */
function upperText(text: string): string | undefined {
  const points = [...text];
  if (points.length <= BOUND_CHARACTERS) return text;
  // Past this, a successor may be a surrogate, and readers that compare UTF-16 would order it otherwise.
  const at = points.slice(0, BOUND_CHARACTERS).findLastIndex((point) => point.codePointAt(0)! < 0xd7ff);
  return at < 0
    ? undefined
    : points.slice(0, at).join('') + String.fromCodePoint(points[at]!.codePointAt(0)! + 1);
}

async function boundsOf(
  connection: Connection,
  type: string,
  side: 'min' | 'max',
  texts: readonly (string | undefined)[],
): Promise<(Buffer | undefined)[]> {
  if (type === 'string') {
    const shortened =
      side === 'max' ? upperText : (text: string): string => [...text].slice(0, BOUND_CHARACTERS).join('');
    return texts
      .map((text) => text && shortened(text))
      .map((text) => (text === undefined ? undefined : Buffer.from(text)));
  }
  const rows = await connection.all<{ text: string | null }>(
    `select ${singleValueSql(`try_cast(given as ${duckTypeOf(type).sql})`, type)} as text
    from unnest(from_json(?, '["VARCHAR"]')) as list(given)`,
    [JSON.stringify(texts)],
  );
  return rows.map(({ text }) => (text === null ? undefined : boundOf(singleValue(text, type), type)));
}

/** From DuckDB's figures for each file. The table's `write.metadata.metrics` properties can keep values out of manifests. */
export async function statisticsOf(
  connection: Connection,
  files: readonly Pairs<Pairs<string>>[],
  fields: readonly IcebergField[],
  properties: Properties,
): Promise<Statistics[]> {
  const all = files.map((): Record<string, { key: number; value: bigint | Buffer }[]> => ({}));
  const byColumn = files.map((file) => new Map(file.map(({ key, value }) => [key, value])));
  for (const { id, name, type } of fields) {
    const mode =
      properties[`write.metadata.metrics.column.${name}`] ??
      properties['write.metadata.metrics.default'] ??
      'truncate';
    if (typeof type !== 'string' || /^none$/i.test(mode)) continue;
    const figures = (figure: string): (string | undefined)[] =>
      byColumn.map((file) => file.get(quoteName(name))?.find(({ key }) => key === figure)?.value);
    function add(list: string, values: readonly (bigint | Buffer | undefined)[]): void {
      for (const [at, value] of values.entries())
        if (value !== undefined) all[at]![list] = [...(all[at]![list] ?? []), { key: id, value }];
    }
    for (const [list, figure] of Object.entries(COUNTS))
      add(
        list,
        figures(figure).map((text) => (text === undefined ? undefined : BigInt(text))),
      );
    if (/^counts$/i.test(mode) || type === 'binary' || !hasSingleValue(type)) continue;
    for (const [list, side] of Object.entries(BOUNDS))
      add(list, await boundsOf(connection, type, side, figures(side)));
  }
  return all as Statistics[];
}
