import { v7 as uuidV7 } from 'uuid';
import type { RunEvent, StaticJob } from '../model/events.ts';
import { assertionsFacet, jobTypeFacet, PRODUCER, processingEngineFacet, schemaUrlOf } from './facets.ts';

/**
 * A verdict on a load's table, as a run of a job of its own that reads the table and writes nothing. So the table
 * looks no fresher, and the load keeps its edges and its checks.
 */
export function verifiedEvents({ job, outputs }: StaticJob, success: boolean, startedAt: Date): RunEvent[] {
  const [table] = outputs;
  if (table === undefined) return [];
  const { namespace, name } = table;
  const dataQualityAssertions = assertionsFacet(
    [{ name: 'matches_source', label: 'faucet verify', success }],
    'error',
  );
  const common = {
    producer: PRODUCER,
    schemaURL: schemaUrlOf('RunEvent'),
    run: { runId: uuidV7(), facets: { processing_engine: processingEngineFacet() } },
    job: { namespace: job.namespace, name: `${job.name}::verify`, facets: { jobType: jobTypeFacet('JOB') } },
    outputs: [],
  };
  return [
    {
      eventType: 'START',
      eventTime: startedAt.toISOString(),
      ...common,
      inputs: [{ namespace, name, facets: {} }],
    },
    {
      eventType: 'COMPLETE',
      eventTime: new Date().toISOString(),
      ...common,
      inputs: [{ namespace, name, facets: {}, inputFacets: { dataQualityAssertions } }],
    },
  ];
}
