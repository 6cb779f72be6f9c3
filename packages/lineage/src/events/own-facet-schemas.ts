const count = (description: string): object => ({ description, type: 'integer', minimum: 0 });
const text = (description: string): object => ({ description, type: 'string' });

export interface FacetSchema {
  readonly $id: string;
  readonly title: string;
  readonly [keyword: string]: unknown;
}

/** Events cite a schema by its id, so a change needs a new version. */
function facetSchema(
  title: string,
  description: string,
  properties: Record<string, object>,
  required: readonly string[] = Object.keys(properties),
): FacetSchema {
  return {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    $id: `urn:faucet:facets:1-0-0:${title}`,
    title,
    description,
    type: 'object',
    properties: {
      _producer: { type: 'string', format: 'uri' },
      _schemaURL: { type: 'string', format: 'uri' },
      ...properties,
    },
    required: ['_producer', '_schemaURL', ...required],
  };
}

/** The schemas of faucet's own facets, by the facet's key. */
export const OWN_FACET_SCHEMAS = {
  faucet_run: facetSchema(
    'FaucetRunFacet',
    'What had become of the rows of a faucet run when the event was made.',
    {
      rowsRead: count('Rows that the source gave.'),
      rowsCommitted: count('Rows that stay in the destination whatever happens next.'),
      rowsRejected: count('Rows that were refused.'),
    },
  ),
  faucet_execution: facetSchema(
    'FaucetExecutionRunFacet',
    "The command that a partition's or a child's run was part of. One part's success does not make good another's failure.",
    { id: text('The same for all the runs of one command.'), shard: text('Its shard, such as 0/4.') },
    ['id'],
  ),
  faucet_files: facetSchema('FaucetFilesInputDatasetFacet', 'The files that a run read, as they then were.', {
    files: {
      description: 'The first 100. The facet inputStatistics counts them all.',
      type: 'array',
      items: {
        type: 'object',
        properties: {
          name: text('Its absolute path, or its URL.'),
          size: count('In bytes, as it is stored.'),
          version: text('Its ETag, its generation, or the time of its last change.'),
        },
        required: ['name'],
      },
    },
  }),
  faucet_views: facetSchema(
    'FaucetViewsRunFacet',
    "The views and partitioned tables behind a run's source.",
    {
      jobs: {
        description: 'For each, the job, inputs and outputs of a JobEvent.',
        type: 'array',
        items: { type: 'object', required: ['job', 'inputs', 'outputs'] },
      },
    },
  ),
  faucet_extractionError: facetSchema(
    'FaucetExtractionErrorJobFacet',
    'What a JobEvent leaves out, as the extractionError facet says it of a run.',
    {
      totalTasks: count('How many parts the job has.'),
      failedTasks: count('How many of them have an error.'),
      errors: { type: 'array', items: { type: 'object', required: ['errorMessage'] } },
    },
  ),
  faucet_job: facetSchema(
    'FaucetJobFacet',
    "What a pipeline's config, or a database's catalog, says of a job.",
    {
      pipeline: text("The pipeline's name, if that is not the job's name up to its first ::."),
      formerNames: {
        description: 'The names that the job had before.',
        type: 'array',
        items: { type: 'string' },
      },
      storesNothing: { description: 'It is a view that keeps no rows of its own.', type: 'boolean' },
      mayExchangeWith: {
        description:
          "It is a trigger, a rule or a foreign table's remote side. Values may go any way between its inputs and the datasets that fit these names. A * is any text, and with no namespace a name may be in any.",
        type: 'array',
        items: {
          type: 'object',
          properties: { namespace: { type: 'string' }, name: { type: 'string' } },
          required: ['name'],
        },
      },
      maxStalenessSecs: count('How long its outputs may go without a successful write.'),
    },
    [],
  ),
  faucet_freshness: facetSchema('FaucetFreshnessDatasetFacet', 'How fresh a dataset is meant to be.', {
    maxAgeSecs: count('How long it may go without a successful write.'),
  }),
} as const;
