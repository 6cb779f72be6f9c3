import { FaucetError, isMirror, type PlannedRow, type SqlReading } from '@faucet/core';
import { BasicView } from '../basic-view.ts';
import { customFacets } from '../events/curated.ts';
import { ownFacet } from '../events/facets.ts';
import { describeJob, jobOfTable } from '../events/job.ts';
import { RunFields } from '../fields/run-fields.ts';
import { codeLocationFacet } from '../full/code-location.ts';
import { extractionErrors, fullDatasets, sqlFacet } from '../full/datasets.ts';
import { deadLetterDataset } from '../full/neighbours.ts';
import { type Answer, queryOf, type Survey, survey } from '../full/survey.ts';
import type { Table } from '../full/tables.ts';
import { viewJobsOf } from '../full/views.ts';
import type { Dataset, Facets, Job, StaticJob } from '../model/events.ts';
import { masked } from '../model/masked.ts';
import type { LineageSettings } from '../settings/settings.ts';
import type { PipelineLineage } from '../start.ts';
import { warningOnce } from '../warning-once.ts';
import { answerOf, type DryRun, dryRunOf, type Reach } from './dry-run.ts';

/** One matrix row's lineage, as far as it is known without a run. */
export interface RowForecast {
  readonly row: PlannedRow;
  /** What a message calls the row: its config, and its id if there are several. */
  readonly place: string;
  readonly settings: LineageSettings;
  /** The row's own job, then one for each view behind its source. */
  readonly jobs: readonly StaticJob[];
  /** What is left out and why, as sentences. */
  readonly unknowns: readonly string[];
}

type Forecast = Pick<RowForecast, 'jobs' | 'unknowns'> & {
  readonly deadLetters?: Dataset;
  readonly stored?: Table;
};

/**
 * Throws if a system cannot be reached, so that an outage never passes for a change in lineage.
 * With `onFailure`, that is told instead, and the row is left out.
 */
export async function forecastRows(
  rows: readonly PlannedRow[],
  given: PipelineLineage,
  reach: Reach,
  onFailure?: (thrown: FaucetError) => void,
): Promise<RowForecast[]> {
  const pipeline = { ...given, context: warningOnce(given.context) };
  const { context } = pipeline;
  const location = { sourceCodeLocation: await codeLocationFacet(pipeline.configPath) };
  const forecasts = new Map<PlannedRow, RowForecast>();
  const storedByRow = new Map<string | undefined, Table | undefined>();
  const depthOf = ({ parent }: PlannedRow): number => {
    const above = parent && rows.find(({ id }) => id === parent.rowId);
    return above === undefined ? 0 : 1 + depthOf(above);
  };
  for (const row of rows.toSorted((a, b) => depthOf(a) - depthOf(b))) {
    const settings = pipeline.settingsByRow.get(row.id)!;
    const job = jobOfTable(describeJob(settings, row.id, pipeline, context), row.table);
    const place =
      rows.length > 1
        ? `${pipeline.configPath}, ${row.table === undefined ? `row ${row.id}` : `table ${row.table}`}`
        : pipeline.configPath;
    if (isMirror(row)) {
      const unknowns = reach.offline ? ["Offline, a mirror's tables are not known."] : [];
      forecasts.set(row, { row, place, settings, jobs: [{ job, inputs: [], outputs: [] }], unknowns });
      continue;
    }
    const failHere = (thrown: unknown): undefined => {
      if (reach.signal.aborted || !(thrown instanceof FaucetError)) throw thrown;
      const error = new FaucetError(thrown.code, `${place}: ${thrown.message}`, thrown);
      if (onFailure === undefined) throw error;
      onFailure(error);
    };
    const dryRun = await dryRunOf(row, context, reach).catch(failHere);
    if (dryRun === undefined) continue;
    const forecast =
      settings.mode === 'basic'
        ? basicForecast(job, dryRun, settings)
        : await fullForecast(
            withFacets(job, location),
            { ...dryRun, parent: storedByRow.get(row.parent?.rowId) },
            settings,
            pipeline,
            reach,
          ).catch(failHere);
    if (forecast === undefined) continue;
    const { jobs, unknowns, deadLetters } = forecast;
    const [own, ...views] = jobs;
    const custom = customFacets(settings.facets?.output, context.secrets);
    const outputs = own!.outputs.map((output) => withFacets(output, custom));
    if (deadLetters !== undefined) outputs.push(deadLetters);
    storedByRow.set(row.id, forecast.stored);
    forecasts.set(row, { row, place, settings, jobs: [{ ...own!, outputs }, ...views], unknowns });
  }
  return rows.flatMap((row) => forecasts.get(row) ?? []);
}

function withFacets<Holder extends { readonly facets: Facets }>(holder: Holder, facets: Facets): Holder {
  return { ...holder, facets: { ...holder.facets, ...facets } };
}

function basicForecast(
  job: Job,
  { flow, batches, stored, unknowns }: DryRun,
  settings: LineageSettings,
): Forecast {
  const view = new BasicView(flow, settings, job.namespace);
  if (batches !== undefined) {
    view.read(batches.read);
    view.written(batches.transformed, stored ?? batches.transformed.columns);
  }
  const { inputs, outputs, warnings } = view.report();
  return { jobs: [{ job, inputs, outputs }], unknowns: [...unknowns, ...warnings] };
}

async function fullForecast(
  job: Job,
  { flow, batches, stored, target, unknowns, parent }: DryRun & { readonly parent: Table | undefined },
  settings: LineageSettings,
  { loadTracer, context: { secrets } }: PipelineLineage,
  { offline, signal }: Reach,
): Promise<Forecast> {
  const fields = new RunFields(0);
  if (batches !== undefined) {
    fields.read(batches.read);
    fields.transformed(batches.transformed);
    if (stored !== undefined) fields.written(batches.transformed, stored);
  }
  const { sql } = flow.source.dataset;
  const surveyOf = async (reading: SqlReading | undefined): Promise<Answer<Survey> | undefined> =>
    reading === undefined || offline
      ? undefined
      : answerOf(reading.withCatalog(signal, (catalog) => survey(reading, catalog, loadTracer)));
  const found = await surveyOf(sql);
  const relationSurveys = new Map<string, Answer<Survey> | undefined>();
  for (const { path, relation } of flow.inputs)
    relationSurveys.set(path, await surveyOf(relation?.source.dataset.sql));
  const query = queryOf(sql);
  const tracer =
    query !== undefined || found?.found?.views.length || [...relationSurveys.values()].some(Boolean)
      ? await loadTracer()
      : undefined;
  const aliases = masked(settings.namespace_aliases, secrets);
  const evidence = {
    flow,
    fields,
    survey: found,
    relationSurveys,
    target,
    parent,
    tracer,
    isFinal: true,
    aliases,
    secrets,
  };

  const { inputs, output, stored: table, gaps, warnings } = fullDatasets(evidence, settings);
  const errors = extractionErrors(gaps);
  const own = {
    job: withFacets(job, {
      sql: sqlFacet(query, tracer, secrets),
      faucet_extractionError: errors && ownFacet('faucet_extractionError', errors),
    }),
    inputs,
    outputs: output ? [output] : [],
  };
  const behind = viewJobsOf(evidence, table, settings);
  const { name, describe } = flow.deadLetterSink?.dataset ?? {};
  const described =
    name === undefined && !offline ? describe && (await answerOf(describe(signal))) : undefined;
  return {
    deadLetters: deadLetterDataset(evidence, described?.found, settings),
    stored: table,
    jobs: [own, ...behind.jobs],
    unknowns: [...unknowns, ...warnings, ...behind.unknowns],
  };
}
