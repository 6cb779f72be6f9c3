import {
  isMap,
  type Option,
  type OptionFault,
  type OptionType,
  option,
  ownersOption,
  tagsOption,
  type Value,
} from '@faucet/core';
import { eventFileFaults } from '../transports/event-file.ts';
import { transportOption } from '../transports/transport.ts';

type Holder = 'run' | 'job' | 'output';
type CustomFacets = Readonly<Record<Holder, ReadonlyMap<string, Value> | undefined>>;

const OWN_FACETS: Readonly<Record<Holder, string>> = {
  run: 'errorMessage extractionError faucet_execution faucet_run faucet_views nominalTime parent processing_engine',
  job: 'documentation faucet_extractionError faucet_job jobType ownership sourceCode sourceCodeLocation sql tags',
  output:
    'columnLineage dataQualityAssertions dataSource documentation faucet_freshness lifecycleStateChange ownership schema symlinks tags',
};
const URI = /^[a-z][a-z0-9+.-]*:[\w\-.~:/?#@!$&'()*+,;=%]+$/i;

const DAY_SECONDS = 86_400;

const parentJob = option.object('The job that started this one, reported as the `parent` facet.', {
  namespace: option.string("The parent job's namespace.").example('airflow'),
  name: option.string("The parent job's name; in Airflow, `dag_id.task_id`.").example('nightly.load_orders'),
  run_id: option
    .string("The UUID of the parent's run. Without one, the facet is left out.", { allowEmpty: true })
    .optional()
    .example('${env:PARENT_RUN_ID}'),
});

const emitOn = option.object('Which events go out.', {
  start: option.boolean('START, before anything is read.').default(true),
  running: option
    .boolean('RUNNING, every `heartbeat_interval` seconds. By default only with `run --follow`.')
    .optional(),
  complete: option.boolean('COMPLETE, after the sink commits.').default(true),
  fail: option.boolean('FAIL, when the run ends in an error.').default(true),
  abort: option
    .boolean("ABORT, when a signal, `--timeout` or another row's failure stops the run.")
    .default(true),
});

const facetsOn = (holder: string): Option<ReadonlyMap<string, Value> | undefined> =>
  option.map(`Facets of the ${holder}, by key.`, option.value()).optional();

const facets = option.object('Facets of your own. Each needs a `_schemaURL`.', {
  run: facetsOn('run').example({
    acme_cost: { _schemaURL: 'https://schemas.example.com/cost.json', center: 'CC-7' },
  }),
  job: facetsOn('job'),
  output: facetsOn('output dataset'),
});

const options = option.object('Reports each run as OpenLineage events.', {
  type: option.choice('The standard that the events follow.', ['openlineage']).default('openlineage'),
  namespace: option
    .string("The job's namespace; in basic mode, that of its datasets too.")
    .example('warehouse'),
  transport: transportOption('Where the events go.').example({
    type: 'file',
    config: { path: 'lineage.jsonl' },
  }),
  mode: option
    .choice(
      '`basic` names one input and one output by their URIs. `full` names the real tables and files as other tools do, and traces columns through SQL and every transform.',
      ['basic', 'full'],
    )
    .default('basic'),
  job_name: option
    .string("The job's name, resolved for each matrix row. `${now.*}` and `${vars.*}` work too.")
    .default('${name}::${row_id}'),
  former_job_names: option
    .list('What `job_name` was before, so that the job keeps its history.', option.string())
    .optional()
    .example(['orders_v1::${row_id}']),
  parent_job: parentJob.optional(),
  include_schema_facet: option
    .boolean(
      'List the fields and types of the input (before transforms) and of the output (after). By default, on in full mode only.',
    )
    .optional()
    .example(true),
  include_column_lineage: option
    .boolean(
      'Report which input fields made each output field. Marquez also needs `include_schema_facet`. By default, on in full mode only.',
    )
    .optional()
    .example(true),
  include_source_code_facet: option
    .boolean('Send the resolved config, with secrets masked, as the `sourceCode` facet.')
    .default(false),
  emit_on: emitOn.default({}),
  sample_records: option
    .integer('How many records, from the first, are sampled to infer field types.', { minimum: 0 })
    .default(100),
  heartbeat_interval: option
    .number('Seconds between RUNNING events.', { minimum: 0.01, maximum: DAY_SECONDS })
    .default(30),
  spool_path: option
    .string('A file that keeps the events that could not be delivered, one per line.')
    .optional()
    .example('undelivered.jsonl'),
  namespace_aliases: option
    .map(
      "In full mode, the namespace to report in place of another, such as a server's for its pooler's.",
      option.string(),
    )
    .optional()
    .example({ 'postgres://pooler:6432': 'postgres://db:5432' }),
  description: option.string('What the job does.').optional().example('One row per paid order.'),
  owners: ownersOption('Who owns the job.'),
  tags: tagsOption('Tags of the job.'),
  facets: facets.optional(),
});

export type LineageSettings = OptionType<typeof options>;

/** The settings that choose a dataset's facets. */
export type FacetSettings = Pick<LineageSettings, 'mode'> &
  Partial<Pick<LineageSettings, 'include_schema_facet' | 'include_column_lineage'>>;

export function includesSchemas({ include_schema_facet, mode }: FacetSettings): boolean {
  return include_schema_facet ?? mode === 'full';
}

export function includesColumnLineage({ include_column_lineage, mode }: FacetSettings): boolean {
  return include_column_lineage ?? mode === 'full';
}

/** The top-level `lineage:` block. */
export const lineageBlock = {
  options,
  check: async ({ spool_path, facets }: LineageSettings): Promise<OptionFault[]> => [
    ...(spool_path === undefined ? [] : await eventFileFaults('spool_path', spool_path)),
    ...customFacetFaults(facets),
  ],
};

function customFacetFaults(facets: CustomFacets | undefined): OptionFault[] {
  return (Object.keys(OWN_FACETS) as Holder[]).flatMap((holder) =>
    [...(facets?.[holder] ?? [])].flatMap(([key, body]) =>
      faultsOf(holder, key, body).map((fault) => ({
        ...fault,
        path: ['facets', holder, key, ...fault.path],
      })),
    ),
  );
}

function faultsOf(holder: Holder, key: string, body: Value): OptionFault[] {
  if (OWN_FACETS[holder].split(' ').includes(key)) {
    return [
      {
        path: [],
        message: 'is a facet that faucet writes itself',
        hint: `Give yours a prefix, as in acme_${key}.`,
      },
    ];
  }
  const hint = 'A facet cites its JSON Schema, as in _schemaURL: https://schemas.example.com/cost.json.';
  if (!isMap(body) || !body.has('_schemaURL'))
    return [{ path: [], message: 'must be a map with a _schemaURL', hint }];
  return ['_schemaURL', '_producer']
    .filter((name) => body.has(name) && !URI.test(String(body.get(name))))
    .map((name) => ({ path: [name], message: 'must be a URI', hint }));
}
