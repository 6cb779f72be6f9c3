import {
  DEAD_LETTERS,
  DELIVERY,
  DRIFT,
  METADATA_COLUMNS,
  PARTITION,
  PER_TABLE,
  type PlannedRow,
  partitionFaults,
  perTableFaults,
  QUALITY,
  qualityFaults,
  RESILIENCE,
  STATE,
} from '@faucet/core';
import type { Ruled } from './catalog.ts';

/** A block that is written once, and resolved for each row. */
export interface RowBlock extends Ruled<unknown> {
  /** Its name on a PlannedRow. */
  readonly field: keyof PlannedRow;
  /** Its name in a config. */
  readonly key: string;
  readonly under: 'top' | 'pipeline';
  /** Whether `${now.*}` works in it. */
  readonly hasClock?: boolean;
  /** A matrix row may replace it whole, and may or may not turn it off with null. */
  readonly inRow?: 'replaces' | 'replaces-or-disables';
}

export const PARTITION_BLOCK: RowBlock = {
  field: 'partition',
  key: 'partition',
  under: 'top',
  options: PARTITION,
  check: partitionFaults,
  hasClock: true,
  inRow: 'replaces-or-disables',
};

export const PER_TABLE_BLOCK: RowBlock = {
  field: 'perTable',
  key: 'per_table',
  under: 'pipeline',
  options: PER_TABLE,
  check: perTableFaults,
  hasClock: true,
  inRow: 'replaces-or-disables',
};

export const ROW_BLOCKS: readonly RowBlock[] = [
  { field: 'state', key: 'state', under: 'pipeline', options: STATE, inRow: 'replaces' },
  {
    field: 'deadLetters',
    key: 'dlq',
    under: 'pipeline',
    options: DEAD_LETTERS,
    inRow: 'replaces-or-disables',
  },
  { field: 'quality', key: 'quality', under: 'pipeline', options: QUALITY, check: qualityFaults },
  { field: 'drift', key: 'schema', under: 'pipeline', options: DRIFT },
  { field: 'delivery', key: 'delivery', under: 'top', options: DELIVERY, inRow: 'replaces' },
  { field: 'resilience', key: 'resilience', under: 'top', options: RESILIENCE },
  { field: 'metadataColumns', key: 'metadata_columns', under: 'top', options: METADATA_COLUMNS },
  PARTITION_BLOCK,
  PER_TABLE_BLOCK,
];

export function blocksUnder(place: RowBlock['under']): RowBlock[] {
  return ROW_BLOCKS.filter(({ under }) => under === place);
}
