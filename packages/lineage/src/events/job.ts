import type { ComponentContext } from '@faucet/core';
import type { Facets, Job } from '../model/events.ts';
import { masked } from '../model/masked.ts';
import type { Environment } from '../settings/environment.ts';
import { includesColumnLineage, includesSchemas, type LineageSettings } from '../settings/settings.ts';
import { curatedFacets, customFacets, tagsOf } from './curated.ts';
import { jobTypeFacet, nominalTimeFacet, processingEngineFacet, sourceCodeFacet } from './facets.ts';
import { parentFacet } from './parent.ts';

export function describeJob(
  settings: LineageSettings,
  publicConfig: () => string,
  context: ComponentContext,
): Job {
  const { log, secrets } = context;
  if (includesColumnLineage(settings) && !includesSchemas(settings)) {
    log.warn(
      'Marquez drops column lineage that comes without schemas. Set lineage.include_schema_facet too.',
    );
  }
  if (settings.include_source_code_facet) {
    log.warn('lineage.include_source_code_facet sends this config, with secrets masked, in every event.');
  }
  const sourceCode = settings.include_source_code_facet ? sourceCodeFacet(publicConfig()) : undefined;
  const [description, owners, tags] = masked(
    [settings.description, settings.owners, settings.tags] as const,
    secrets,
  );
  return {
    namespace: secrets.masked(settings.namespace),
    name: secrets.masked(settings.job_name),
    facets: {
      jobType: jobTypeFacet('JOB'),
      sourceCode,
      ...curatedFacets('Job', description, owners, tagsOf(tags)),
      ...customFacets(settings.facets?.job, secrets),
    },
  };
}

/** What all the runs of one matrix row have in common. */
export function describeRuns(
  settings: LineageSettings,
  { env, nominalTime }: { readonly env: Environment; readonly nominalTime?: string },
  context: ComponentContext,
): Facets {
  return {
    processing_engine: processingEngineFacet(),
    parent: parentFacet(settings, env, context),
    nominalTime: settings.mode === 'full' && nominalTime ? nominalTimeFacet(nominalTime) : undefined,
    ...customFacets(settings.facets?.run, context.secrets),
  };
}

/** Each table of a mirror is a job of its own, named after the mirror's. */
export function jobOfTable(job: Job, table: string | undefined): Job {
  return table === undefined ? job : { ...job, name: `${job.name}::${table}` };
}
