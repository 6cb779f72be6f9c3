import { type Batch, everyField, type StoredField } from '@faucet/core';
import type { RecordEncoder } from '../../text-writer.ts';
import { pageCodec } from '../codecs.ts';
import type { WriteSettings } from '../options.ts';
import type { ColumnPlan } from './column-builder.ts';
import { RowGroupBuilder } from './row-group.ts';

export const MOST_ROWS_IN_RANGE = 1_000_000;

export interface PageLayout extends Pick<WriteSettings, 'compression' | 'on_invalid_value'> {
  readonly plans: readonly ColumnPlan[];
}

/** For a worker thread: makes the pages of a range of rows, which the main thread adds to its row group. */
export async function pageEncoder({
  plans,
  compression,
  on_invalid_value,
}: PageLayout): Promise<RecordEncoder> {
  const group = new RowGroupBuilder(plans, on_invalid_value, await pageCodec(compression));
  const names = new Set(plans.map(({ name }) => name));
  const encoder = {
    valuesAdjusted: 0,
    encode(batch: Batch): StoredField[] {
      const stored = everyField(batch);
      if (
        stored.some(({ field }) => !names.has(field.name)) ||
        group.rows + batch.rowCount > MOST_ROWS_IN_RANGE
      )
        throw new Error('the range is for the main thread');
      encoder.valuesAdjusted += group.add(batch);
      return stored;
    },
    takePages: (): unknown => group.takeParts(),
  };
  return encoder;
}
