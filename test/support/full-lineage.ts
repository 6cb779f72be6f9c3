import { NO_METRICS } from '@faucet/core';
import { forecastPipeline } from '../../cli/src/commands/lineage/events/forecast.ts';
import { lineageOf } from '../../cli/src/lineage.ts';
import { load } from '../../cli/src/session.ts';
import { startLineage, staticEvents } from '../../packages/lineage/src/index.ts';
import { runPlan } from '../../packages/runtime/src/index.ts';
import { testContext } from './batches.ts';
import { project, use } from './cli.ts';
import { expectValidEvent } from './events.ts';

/** A path in the project's folder, whatever the current one is. */
export const here = (name) => `\${config.dir}/${name}`;

export const FULL = {
  namespace: 'test',
  mode: 'full',
  transport: use('file', { path: here('events.jsonl') }),
};

/** A project in full mode that can also run, and be exported, without a process. */
export function fullProject(source, sink, { transforms = [], lineage = {}, files = {}, ...rest } = {}) {
  const made = project(
    { pipeline: { source, transforms, sink }, lineage: { ...FULL, ...lineage }, ...rest },
    files,
  );
  const loaded = async (context, flags) =>
    load(made.path('faucet.yaml'), { envFile: false, ...flags }, context);
  const never = new AbortController().signal;
  return {
    ...made,
    async report({ signal = never, env = {}, observers = [], ...flags } = {}) {
      const context = testContext();
      const pipeline = await loaded(context, flags);
      made.write('events.jsonl', '');
      const { observer, close } = await startLineage({
        ...lineageOf(pipeline, context),
        env,
        metrics: NO_METRICS,
      });
      const settings = { context, metrics: NO_METRICS, observers: [observer, ...observers], signal };
      const [{ error }] = await runPlan(pipeline.plan, settings);
      await close();
      const events = made.events();
      const warnings = context.logged.filter(({ level }) => level === 'warn').map(({ message }) => message);
      return {
        events,
        first: events[0],
        last: events.at(-1),
        text: made.read('events.jsonl'),
        warnings,
        error,
      };
    },
    async forecast({ offline = false, ...flags } = {}) {
      const context = testContext();
      const rows = await forecastPipeline(await loaded(context, flags), context, { offline, signal: never });
      const jobs = rows.flatMap((row) => row.jobs);
      const { job, dataset } = JSON.parse(JSON.stringify(staticEvents(jobs, '2025-03-01T00:00:00.000Z')));
      for (const event of [...job, ...dataset]) expectValidEvent(event);
      return {
        jobs: job,
        datasets: dataset.map((each) => each.dataset),
        unknowns: rows.flatMap((row) => row.unknowns),
      };
    },
  };
}

export const namesOf = (datasets) => datasets.map(({ name }) => name);

function describeInput({ name, field, transformations }) {
  const table = name.includes('/') ? name.replace(/.*\/|\.\w+$/g, '') : name.replace(/.*\./, '');
  const uses = transformations.map(({ subtype, masking, description }) =>
    [subtype, masking && 'masking', description && `(${description})`].filter(Boolean).join(' '),
  );
  return `${table}.${field} ${uses.join(' + ')}`;
}

/** The output's edges as `{column: 'table.column SUBTYPE, ...'}`, with the dataset's own under `*`. */
export function tracesOf({ outputs }) {
  const facet = outputs[0].facets.columnLineage;
  if (facet === undefined) return undefined;
  const lists = Object.entries(facet.fields).map(([name, { inputFields }]) => [name, inputFields]);
  if (facet.dataset) lists.push(['*', facet.dataset]);
  return Object.fromEntries(
    lists.map(([name, inputs]) => [name, inputs.map(describeInput).sort().join(', ')]),
  );
}

export const tagsOf = ({ facets }) =>
  (facets.tags?.tags ?? []).map(({ field, key, value }) => `${field ?? '*'} ${key}=${value}`);

export const descriptionsOf = ({ facets }) =>
  Object.fromEntries(
    facets.schema.fields.flatMap(({ name, description }) => (description ? [[name, description]] : [])),
  );
