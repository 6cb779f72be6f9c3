// The bodies of Marquez's answers. Version ids are left out, because the fake keeps no versions.

const idOf = ({ namespace, name }) => ({ namespace, name });

export const namespaceView = (namespace) => ({
  ...namespace,
  ownerName: 'anonymous',
  description: null,
  isHidden: false,
});

export function runView(run) {
  const { id, createdAt, updatedAt, state, startedAt = null, endedAt = null, facets } = run;
  const versions = (datasets) =>
    Array.from(datasets, ([dataset, facets]) => ({ datasetVersionId: idOf(dataset), facets }));
  return {
    ...{ id, createdAt, updatedAt, state, startedAt, endedAt, facets },
    nominalStartTime: facets.nominalTime?.nominalStartTime ?? null,
    nominalEndTime: facets.nominalTime?.nominalEndTime ?? null,
    durationMs: startedAt && endedAt && Date.parse(endedAt) - Date.parse(startedAt),
    args: {},
    inputDatasetVersions: versions(run.inputs),
    outputDatasetVersions: versions(run.outputs),
  };
}

const commonData = (stored) => ({
  id: idOf(stored),
  ...idOf(stored),
  createdAt: stored.createdAt,
  updatedAt: stored.updatedAt,
  description: stored.facets.documentation?.description ?? null,
});

/** A job as a node of the graph shows it, which is without facets. */
export const jobData = (job) => ({
  ...commonData(job),
  type: job.facets.jobType?.processingType.toUpperCase() === 'STREAMING' ? 'STREAM' : 'BATCH',
  simpleName: job.simpleName,
  parentJobName: job.parent?.name ?? null,
  inputs: job.inputs.map(idOf),
  outputs: job.outputs.map(idOf),
  location: job.facets.sourceCodeLocation?.url ?? null,
  latestRun: job.latestRun ? runView(job.latestRun) : null,
});

export const jobView = (job) => ({
  ...jobData(job),
  facets: job.latestRun?.jobFacets ?? job.facets,
  tags: [],
});

/** A dataset as a node of the graph shows it, which is without facets or column lineage. */
export const datasetData = (dataset) => ({
  ...commonData(dataset),
  type: 'DB_TABLE',
  physicalName: dataset.name,
  sourceName: dataset.facets.dataSource?.name ?? 'default',
  description: dataset.description,
  fields: dataset.fields.map(({ name, type, description }) => ({ name, type, tags: [], description })),
  tags: [],
  lastModifiedAt: dataset.lastModifiedAt ?? null,
  lastLifecycleState: dataset.facets.lifecycleStateChange?.lifecycleStateChange ?? null,
});

export const fieldId = ({ dataset, name }) => ({
  namespace: dataset.namespace,
  dataset: dataset.name,
  field: name,
});

/** The edges that lead to one output field, as Marquez lists them. */
export function columnInputs(edges, output) {
  const inputFields = edges
    .filter((edge) => edge.output === output)
    .map(({ input, output: _, ...transformation }) => ({ ...fieldId(input), ...transformation }));
  const { transformationType, transformationDescription } = inputFields[0];
  return { inputFields, transformationType, transformationDescription };
}

export function datasetView(dataset, columnEdges) {
  const outputs = new Set(
    columnEdges.map((edge) => edge.output).filter((field) => field.dataset === dataset),
  );
  const columns = Array.from(outputs, (field) => ({ name: field.name, ...columnInputs(columnEdges, field) }));
  return {
    ...datasetData(dataset),
    columnLineage: columns.length > 0 ? columns : null,
    facets: dataset.facets,
    deleted: false,
  };
}
