import {
  type ComponentKind,
  datasetNotesOption,
  NOTIFICATIONS,
  Option,
  option,
  type Shape,
  type Unsupported,
} from '@faucet/core';
import { PARAMS } from '../tokens/params.ts';
import { type Catalog, typesOf } from './catalog.ts';
import { STATUSES } from './labels.ts';
import { PROMETHEUS } from './observability.ts';
import { blocksUnder, ROW_BLOCKS, type RowBlock } from './row-blocks.ts';

type Options = Record<string, Option<unknown>>;
/** Gives an option that is resolved row by row the form that it has in this view of the config. */
type PerRow = (declared: Option<unknown>) => Option<unknown>;

const STATUS = option.choice(
  'Rows that are mandatory or active run by default, the others when selected.',
  STATUSES,
);
const TAGS = option
  .list('Names for `--tag`. A row has its own and those of its source template.', option.string())
  .default([]);
const TRANSFORM = option.component('', 'transform');

/** All flows and children use these very shapes, since a validator is remembered by its shape. */
export const COMPONENT_SHAPES: Readonly<Record<'source' | 'sink' | 'transform', Shape>> = {
  source: option.component('', 'source').shape,
  sink: option.component('', 'sink').shape,
  transform: TRANSFORM.shape,
};

const UNSUPPORTED_BLOCKS: readonly Unsupported[] = [
  { name: 'requires_faucet', instead: 'It names a release of faucet-stream. Remove it.' },
  { name: 'backfill', instead: 'A "partition" block loads a range in parts, and resumes.' },
  { name: 'shard', instead: 'Use a "partition" block, and faucet run --shard.' },
  { name: 'selection', instead: 'Pass --include-parents.' },
  'budget',
  'catalog',
  'kind',
  'local_outputs',
  'mirror',
  'policy',
  'profiling',
  'reconcile',
  'rollback',
  'schedule',
  'tests',
  'usage',
  'verify',
];

export const EXECUTION = option
  .object('How the rows of the matrix run.', {
    max_concurrent: option
      .integer(
        'The most rows that run at once. By default one per core that faucet may use, and at most 8.',
        { minimum: 1 },
      )
      .optional(),
    threads: option
      .integer(
        'The most threads that read a large file. By default one per core that faucet may use, and at most 8.',
        {
          minimum: 1,
        },
      )
      .optional(),
    on_error: option
      .choice('After a row fails: skip only the rows that depend on it, or cancel all.', ['continue', 'stop'])
      .default('continue'),
  })
  .unsupported('adaptive_batch_size', 'schedule');

export const SLA = option
  .object('What alerts and `faucet status` expect of the pipeline. It never fails a run.', {
    max_staleness_secs: option
      .integer('How long its sinks may go without a successful write before they are overdue.', {
        minimum: 1,
      })
      .optional()
      .example(21_600),
    min_rows_per_run: option
      .integer('The fewest rows that each matrix row is expected to write in a run.', { minimum: 0 })
      .optional(),
  })
  .unsupported('volume_anomaly');

export function typeOption(
  catalog: Catalog,
  kind: ComponentKind,
  others: readonly string[] = [],
): Option<string> {
  return option
    .choice(`The type of ${kind}.`, [...typesOf(catalog.components, kind), ...others])
    .unsupported(...(catalog.unsupportedTypes[kind] ?? []));
}

function inheritedBlocks(place: RowBlock['under'], perRow: PerRow): Options {
  return Object.fromEntries(blocksUnder(place).map(({ key, options }) => [key, perRow(options).optional()]));
}

function ownBlocks(perRow: PerRow): Options {
  const own = ROW_BLOCKS.filter(({ inRow }) => inRow !== undefined).map(({ key, options, inRow }) => {
    const description = `Replaces the inherited \`${key}\` whole${inRow === 'replaces' ? '' : '; null turns it off'}.`;
    return [key, perRow(new Option({ ...options.shape, description, default: undefined })).optional()];
  });
  return Object.fromEntries(own);
}

function chainOptions(transform: Option<unknown>, owner: string, inherited: string): Options {
  return {
    transforms: option.list(`Transforms for ${owner}, after ${inherited}.`, transform).default([]),
    inherit_transforms: option.boolean(`False leaves out ${inherited}.`).default(true),
  };
}

function pipelineOption(catalog: Catalog, perRow: PerRow): Option<unknown> {
  const transform = perRow(TRANSFORM);
  const dataset = perRow(datasetNotesOption).optional();
  const config = option.map("The type's options. A matrix row may complete them.", option.value()).optional();
  const source = option.object('Where records come from.', {
    type: typeOption(catalog, 'source'),
    config,
    ...chainOptions(transform, 'the rows that use this source', "the pipeline's transforms"),
    dataset,
    tags: TAGS,
    status: STATUS.default('active'),
  });
  const sink = option
    .object('Where records go.', { type: typeOption(catalog, 'sink'), config, dataset })
    .unsupported('attributes');
  return option
    .object('The source, transforms and sink. `source` and `sink` are the templates named `default`.', {
      source: source.optional(),
      transforms: option.list('Applied to every record, in order.', transform).default([]),
      sink: sink.optional(),
      sources: option.map('Source templates by name, for matrix rows.', source).optional(),
      sinks: option.map('Sink templates by name, for matrix rows.', sink).optional(),
      ...inheritedBlocks('pipeline', perRow),
    })
    .unsupported('contract', 'masking', 'nodes', 'edges');
}

function rowOption(catalog: Catalog, perRow: PerRow): Option<unknown> {
  const endpoint = (kind: ComponentKind): Option<unknown> =>
    option
      .object(`The row's ${kind}: a template, and what differs from it.`, {
        ref: option.string('The name of the template.').default('default'),
        type: typeOption(catalog, kind).optional(),
        config: option.map("Merged over the template's config.", option.value()).optional(),
        ...(kind === 'source' ? { status: STATUS.optional().loose() } : {}),
        dataset: perRow(datasetNotesOption).optional(),
      })
      .optional();
  return option
    .object('', {
      id: option.string('A unique name. By default row-0, row-1 and so on.').optional(),
      source: endpoint('source'),
      sink: endpoint('sink'),
      ...chainOptions(
        perRow(TRANSFORM),
        'this row',
        'the transforms of the pipeline and of the source template',
      ),
      depends_on: option.list('The ids of rows that must succeed first.', option.string()).default([]),
      parent: option.string('The id of a row. This one runs once for each record that it stores.').optional(),
      parent_key: option
        .string("The field that tells the parent's records apart, as a dotted path.")
        .default('id'),
      tags: TAGS,
      status: STATUS.optional(),
      ...ownBlocks(perRow),
    })
    .unsupported('dataset', 'fan_out', 'for_each');
}

function topLevel(catalog: Catalog, perRow: PerRow): Shape {
  return option
    .object('A faucet pipeline.', {
      version: option.integer('The version of the config language.', { minimum: 1, maximum: 1 }).default(1),
      name: option
        .string("The pipeline's name. By default the file's name without its extension.")
        .optional(),
      extends: option
        .either(
          'Configs that this one is merged over, from left to right.',
          option.string(),
          option.list('', option.string()),
        )
        .optional(),
      profiles: option
        .map('Overlays by name. `--profile` merges one over the rest.', option.value())
        .optional(),
      params: perRow(PARAMS).optional(),
      vars: option.map('Values for `${vars.NAME}`. One may use another.', option.value()).optional(),
      auth: option
        .map(
          'Credentials by name, for `auth: {ref: NAME}` in a rest source or an http sink, where the same types can also be written in place.',
          perRow(catalog.auth.options),
        )
        .optional(),
      pipeline: pipelineOption(catalog, perRow),
      matrix: option
        .list('Rows, each a source-to-sink flow. With none there is one, row-0.', rowOption(catalog, perRow))
        .default([]),
      execution: EXECUTION.optional(),
      sla: SLA.optional(),
      notifications: perRow(NOTIFICATIONS).optional(),
      ...inheritedBlocks('top', perRow),
      observability: option
        .object('Metrics.', { prometheus: PROMETHEUS.optional() })
        .unsupported('tracing', 'otel', 'logs')
        .optional(),
      lineage: perRow(catalog.lineage.options).optional(),
      $schema: option.string('Tells an editor where the schema of a JSON config is.').optional().loose(),
    })
    .unsupported(...UNSUPPORTED_BLOCKS).shape;
}

/** The top level of a config. */
export function configShape(catalog: Catalog): Shape {
  return topLevel(catalog, (declared) => declared);
}

/** The top level, with all that is resolved row by row left as free values. */
export function outlineShape(catalog: Catalog): Shape {
  return topLevel(catalog, () => option.value());
}
