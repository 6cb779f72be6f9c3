import {
  type Batch,
  FaucetError,
  type PlannedRow,
  type ProbeResult,
  peek,
  quoted,
  SAMPLED_CHARACTERS,
  type Source,
  textOf,
} from '@faucet/core';
import { personalSign, SAMPLED_ROWS } from './privacy/personal-columns.ts';
import { SensitiveFields } from './privacy/sensitive-fields.ts';

const LONGEST_SAMPLE_MS = 3000;

/** A warning of the source's columns that look personal, and that the row stores with no tag or mask. */
export function personalColumns(row: PlannedRow, read: Batch, transformed: Batch | undefined): ProbeResult[] {
  const handled = SensitiveFields.of(row);
  const origins = transformed?.columns.flatMap(({ field }) => field.origins);
  const isStored = (name: string): boolean =>
    origins?.some(({ column, dataset, masked }) => column === name && !dataset && !masked) ?? true;
  const found = read.columns.flatMap(({ field: { name, type }, cells }, index) => {
    if (handled.has(name) || !isStored(name) || type.kind === 'boolean') return [];
    const values = Array.from({ length: Math.min(read.rowCount, SAMPLED_ROWS) }, (_, at) =>
      textOf(cells.at(at) ?? '').slice(0, SAMPLED_CHARACTERS),
    );
    const sign = personalSign(name, values);
    // In a file with no header, the names are values.
    const shown = personalSign('', [name]) ? `column ${index + 1}` : quoted(name);
    return sign ? `${shown} (${sign.kind}, by its ${sign.by})` : [];
  });
  if (found.length === 0) return [];
  const hint =
    'Mask each, or tag it under dataset.columns, as in tags: {pii: email}. Any tag ends this warning.';
  return [{ name: 'personal data', status: 'warn', message: `may be in untagged ${found.join(', ')}`, hint }];
}

/** The source's first rows, where reading them is free: from a file, or a database that does not bill for it. */
export async function firstRows(source: Source, deadline: AbortSignal): Promise<Batch | undefined> {
  const { sql, namespace } = source.dataset;
  if (sql === undefined ? namespace !== 'file' : sql.dialect === 'bigquery') return undefined;
  const signal = AbortSignal.any([deadline, AbortSignal.timeout(LONGEST_SAMPLE_MS)]);
  try {
    for await (const batch of peek(source, signal)) if (batch.rowCount > 0) return batch;
  } catch (thrown) {
    // A run reports a row that cannot be read. The columns are then judged by their names.
    if (!(thrown instanceof FaucetError) && !signal.aborted) throw thrown;
  }
  return undefined;
}
