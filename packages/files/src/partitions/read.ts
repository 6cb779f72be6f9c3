import { type Batch, DecodedCells, findColumn, sourceField, TEXT } from '@faucet/core';
import type { ReadFormat } from '../format.ts';
import { partitionsOf } from './names.ts';

/**
 * Gives each row the columns that its file's folders name, as text. A column of the file itself is kept as it is.
 * The folders of `above` give none.
 */
export function withPartitionColumns(format: ReadFormat, above = ''): ReadFormat {
  const skipped = partitionsOf(above).length;
  return {
    ...format,
    read(file, signal, reject, offload) {
      const values = new Map(partitionsOf(file.path).slice(skipped));
      if (values.size === 0) return format.read(file, signal, reject, offload);
      return withColumns(format.read(file, signal, reject), values);
    },
  };
}

async function* withColumns(
  batches: AsyncIterable<Batch>,
  values: ReadonlyMap<string, string | null>,
): AsyncGenerator<Batch> {
  const constants = Array.from(values, ([name, value]) => ({ field: sourceField(name, TEXT), value }));
  for await (const batch of batches) {
    const added = constants
      .filter(({ field }) => findColumn(batch, field.name) === undefined)
      .map(({ field, value }) => ({ field, cells: new DecodedCells(Array(batch.rowCount).fill(value)) }));
    yield { ...batch, columns: [...batch.columns, ...added] };
  }
}
