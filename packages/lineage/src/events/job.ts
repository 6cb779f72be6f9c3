import type { ComponentContext, Secrets } from '@faucet/core';
import type { Facet, Facets, Job } from '../model/events.ts';
import { masked } from '../model/masked.ts';
import type { Environment } from '../settings/environment.ts';
import { includesColumnLineage, includesSchemas, type LineageSettings } from '../settings/settings.ts';
import { curatedFacets, customFacets, tagsOf } from './curated.ts';
import {
  jobTypeFacet,
  nominalTimeFacet,
  ownFacet,
  processingEngineFacet,
  sourceCodeFacet,
} from './facets.ts';
import { parentFacet } from './parent.ts';

/** What a config says of its jobs, apart from its lineage block. */
export interface JobConfig {
  readonly pipeline?: { readonly name: string; readonly maxStalenessSecs?: number };
  /** It runs until it is stopped. */
  readonly isFollowing?: boolean;
  /** The row's resolved config with its secrets already masked, for the `sourceCode` facet. */
  publicConfig(rowId: string): string;
}

/** Undefined if the job's name tells all. */
function faucetJobFacet(
  { job_name, former_job_names }: LineageSettings,
  pipeline: JobConfig['pipeline'],
  secrets: Secrets,
): Facet | undefined {
  const name = pipeline && secrets.masked(pipeline.name);
  const body = {
    pipeline: name === secrets.masked(job_name).split('::')[0] ? undefined : name,
    formerNames: masked(former_job_names, secrets),
    maxStalenessSecs: pipeline?.maxStalenessSecs,
  };
  return Object.values(body).some(Boolean) ? ownFacet('faucet_job', body) : undefined;
}

export function describeJob(
  settings: LineageSettings,
  rowId: string,
  { pipeline, publicConfig, isFollowing }: JobConfig,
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
  const sourceCode = settings.include_source_code_facet ? sourceCodeFacet(publicConfig(rowId)) : undefined;
  const [description, owners, tags] = masked(
    [settings.description, settings.owners, settings.tags] as const,
    secrets,
  );
  return {
    namespace: secrets.masked(settings.namespace),
    name: secrets.masked(settings.job_name),
    facets: {
      jobType: jobTypeFacet('JOB', isFollowing),
      faucet_job: faucetJobFacet(settings, pipeline, secrets),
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
  if (table === undefined) return job;
  const own = job.facets.faucet_job;
  const formerNames = (own?.formerNames as string[] | undefined)?.map((name) => `${name}::${table}`);
  return {
    ...job,
    name: `${job.name}::${table}`,
    facets: { ...job.facets, faucet_job: own && { ...own, formerNames } },
  };
}
