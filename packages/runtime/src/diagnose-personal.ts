import {
  type Batch,
  type ComponentContext,
  FaucetError,
  type PlannedRow,
  type ProbeResult,
  peek,
  quoted,
  SAMPLED_CHARACTERS,
  textOf,
} from '@faucet/core';
import { Chain } from './plan/chain.ts';
import type { Invocation } from './plan/invocation.ts';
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

/** Judges by the first rows too, where reading those is free: from a file or a database that does not bill for it. */
export async function probePersonal(
  { row, source }: Invocation,
  context: ComponentContext,
  deadline: AbortSignal,
): Promise<ProbeResult[]> {
  const { sql, namespace } = source.dataset;
  const isFree = sql === undefined ? namespace === 'file' : sql.dialect !== 'bigquery';
  const signal = AbortSignal.any([deadline, AbortSignal.timeout(LONGEST_SAMPLE_MS)]);
  let found: ProbeResult[] = [];
  try {
    const chain = await Chain.create(row, context);
    let declared: Batch | undefined;
    for await (const batch of peek(source, signal)) {
      if (batch.rowCount === 0 && batch.columns.length > 0) declared = await chain.apply(batch);
      const isCertain = !row.transforms.some(({ definition }) => definition.restructures);
      found = personalColumns(row, batch, isCertain ? declared : undefined);
      if (batch.rowCount > 0 || !isFree) break;
    }
  } catch (thrown) {
    // The other checks report a source that cannot be read. The names alone have been judged.
    if (!(thrown instanceof FaucetError) && !signal.aborted) throw thrown;
  }
  return found;
}
