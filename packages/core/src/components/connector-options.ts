import type { OptionFault } from '../basics/errors.ts';
import { LIMITS } from '../basics/limits.ts';
import { option } from './options.ts';

const BATCH_BOUNDS = { minimum: 0, maximum: 1_000_000 };

export const readLimitOptions = {
  batch_size: option
    .integer('The most rows in one batch; 0 for as many as arrive together.', BATCH_BOUNDS)
    .default(1000),
  max_record_bytes: option
    .integer('A larger record fails the run.', { minimum: 1, maximum: 4 * LIMITS.recordBytes })
    .default(LIMITS.recordBytes),
};

export interface ReadLimits {
  readonly batch_size: number;
  readonly max_record_bytes: number;
}

/** For reading a sink's table back, which may hold any row that a source could give. */
export const SCAN_LIMITS: ReadLimits = { batch_size: 1000, max_record_bytes: 4 * LIMITS.recordBytes };

export const rowsPerWriteOption = option
  .integer('The most rows in one write; 0 for a whole batch.', BATCH_BOUNDS)
  .default(1000);

export const maxConnectionsOption = option.integer('An upper bound. One connection is used.', { minimum: 1 });

/** The faults of options that lie below this key. */
export function faultsUnder(key: string, faults: readonly OptionFault[]): OptionFault[] {
  return faults.map((fault) => ({ ...fault, path: [key, ...fault.path] }));
}
