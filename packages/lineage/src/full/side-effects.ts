import { type CatalogRelation, MASK, type SideEffects, sideEffectsOf } from '@faucet/core';
import { jobTypeFacet, ownFacet } from '../events/facets.ts';
import type { Identity, StaticJob } from '../model/events.ts';
import type { TracedView } from './survey.ts';

/**
 * A job for a table's triggers and rules, and one for its remote side. They have no outputs, as nobody knows what
 * they write: only the tables that they may exchange values with.
 */
export function sideEffectJobs(
  table: Identity,
  { triggerTables, remoteNames }: SideEffects,
  identityOf: (name: string) => Identity,
): StaticJob[] {
  const jobOf = (
    what: string,
    others: readonly Identity[],
    mayExchangeWith: readonly Partial<Identity>[],
  ): StaticJob => ({
    job: {
      namespace: table.namespace,
      name: `${table.name} (${what})`,
      facets: { jobType: jobTypeFacet('VIEW'), faucet_job: ownFacet('faucet_job', { mayExchangeWith }) },
    },
    inputs: [table, ...others].map(({ namespace, name }) => ({ namespace, name, facets: {} })),
    outputs: [],
  });
  const touched = [...new Set(triggerTables)]
    .map(identityOf)
    .map(({ namespace, name }) => ({ namespace, name }));
  const patterns = touched.filter(({ name }) => name.includes('*'));
  // The remote name may spell out one that the config keeps secret.
  const remote = remoteNames.map((name) => ({ name: `*.${table.name.includes(MASK) ? '*' : name}` }));
  return [
    ...(triggerTables
      ? [
          jobOf(
            'triggers',
            touched.filter((each) => !patterns.includes(each)),
            patterns,
          ),
        ]
      : []),
    ...(remote.length > 0 ? [jobOf('remote side', [], remote)] : []),
  ];
}

/** Those of the relations that are read, and of the ones behind their views. */
export function sideEffectJobsBehind(
  read: readonly CatalogRelation[],
  views: readonly TracedView[],
  tableOf: (relation: CatalogRelation) => Identity,
): StaticJob[] {
  const jobs = [...read, ...views.flatMap(({ trace }) => trace.found?.relations ?? [])]
    .filter(({ triggers, remoteNames }) => triggers ?? remoteNames)
    .flatMap((relation) =>
      sideEffectJobs(
        tableOf(relation),
        sideEffectsOf(relation, (name) => tableOf({ ...name, kind: 'table', columns: [] }).name),
        (name) => ({ namespace: tableOf(relation).namespace, name }),
      ),
    );
  return [...new Map(jobs.map((each) => [each.job.name, each])).values()];
}
