import { textOf } from './json.ts';
import type { DatasetStatement } from './statement.ts';

export function changeOf({ lifecycle }: DatasetStatement): string | undefined {
  return textOf(lifecycle?.lifecycleStateChange);
}

/** False for a run that only drops, truncates or alters its output. */
export function writesRows(output: DatasetStatement, inputs: readonly unknown[]): boolean {
  const change = changeOf(output);
  return change !== 'DROP' && (inputs.length > 0 || (change !== 'TRUNCATE' && change !== 'ALTER'));
}

/**
 * Whether no earlier row is left in it. To replace one file of a series such as `out/*.csv`, or some
 * partitions of a table, leaves the others.
 */
export function empties(output: DatasetStatement): boolean {
  const change = changeOf(output);
  if (change === undefined || output.isSubset) return false;
  if (change === 'DROP' || change === 'TRUNCATE') return true;
  return ['CREATE', 'OVERWRITE', 'RENAME'].includes(change) && !output.name.includes('*');
}
