import { v7 as uuidV7 } from 'uuid';
import { errorMessageFacet, faucetRunFacet, PRODUCER, schemaUrlOf } from './events/facets.ts';
import type { RowLineage } from './run-reporter.ts';

/** Reports a run that failed before it could begin. Which datasets it would have had is not known. */
export function reportFailedStart({ job, runFacets, emit }: RowLineage, message: string): void {
  const common = {
    eventTime: new Date().toISOString(),
    producer: PRODUCER,
    schemaURL: schemaUrlOf('RunEvent'),
  };
  const runId = uuidV7();
  const outcome = {
    faucet_run: faucetRunFacet({ read: 0, committed: 0, rejected: 0 }),
    errorMessage: errorMessageFacet(message),
  };
  for (const eventType of ['START', 'FAIL'] as const) {
    const run = { runId, facets: { ...runFacets, ...(eventType === 'FAIL' && outcome) } };
    emit(eventType, () => ({ eventType, ...common, run, job, inputs: [], outputs: [] }));
  }
}
