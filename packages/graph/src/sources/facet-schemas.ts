// The standard facets that the graph reads, with the keys and types that their JSON Schemas ask for.
// A validator of those schemas would take longer over an event than parsing it does.

import { isAbsent, isObject, type JsonObject, MOST_DEPTH, objectOf } from './json.ts';
import { type DatasetStatement, MISSHAPEN, type Statement, timeOf, type ValidEvent } from './statement.ts';

/** Gives the rest of a sentence that starts with the value's path, or undefined if the value is right. */
type Rule = (value: unknown, depth: number) => string | undefined;

const rule =
  (wanted: string, fits: (value: unknown) => boolean): Rule =>
  (value) =>
    fits(value) ? undefined : ` must be ${wanted}`;

const text = rule('a string', (value) => typeof value === 'string');
const flag = rule('true or false', (value) => typeof value === 'boolean');
const count = rule('an integer', Number.isInteger);
const time = rule('an RFC 3339 time', (value) => !Number.isNaN(timeOf(value)));
const oneOf = (...choices: unknown[]): Rule =>
  rule(`one of ${choices.join(', ')}`, (value) => choices.includes(value));

function listOf(item: Rule): Rule {
  return (value, depth) => {
    if (!Array.isArray(value)) return ' must be a list';
    for (let at = 0; at < value.length; at++) {
      const fault = item(value[at], depth);
      if (fault !== undefined) return `[${at}]${fault}`;
    }
    return undefined;
  };
}

function mapOf(item: Rule): Rule {
  return (value, depth) => {
    if (!isObject(value)) return ' must be an object';
    for (const key in value) {
      const fault = item(value[key], depth);
      if (fault !== undefined) return `.${key}${fault}`;
    }
    return undefined;
  };
}

/** A null counts as an absent key, as many clients write one. */
function object(required: Record<string, Rule>, optional: Record<string, Rule> = {}): Rule {
  const rules = Object.entries({ ...required, ...optional }).map(([key, check]) => ({ key, check }));
  return (value, depth) => {
    if (!isObject(value) || value === MISSHAPEN) return ' must be an object';
    if (value._deleted === true || depth > MOST_DEPTH) return undefined;
    for (const { key, check } of rules) {
      const item = value[key];
      const fault = isAbsent(item) ? key in required && ' is missing' : check(item, depth + 1);
      if (fault) return `.${key}${fault}`;
    }
    return undefined;
  };
}

const NAME = { namespace: text, name: text };
const field: Rule = object(
  { name: text },
  { type: text, description: text, fields: listOf((value, depth) => field(value, depth)) },
);
const transformations = listOf(object({ type: text }, { subtype: text, description: text, masking: flag }));
const inputFields = listOf(object({ ...NAME, field: text }, { transformations }));
const entity = object({ type: oneOf('DATASET', 'JOB') }, { ...NAME, field: text, transformations });
const inputs = listOf((value, depth) =>
  objectOf(value).type === 'DATASET'
    ? (object(NAME)(value, depth) ?? entity(value, depth))
    : entity(value, depth),
);
const TARGET = { inputs, fields: mapOf(object({ inputs })) };
const ownership = object({}, { owners: listOf(object({ name: text }, { type: text })) });
const tags = object({}, { tags: listOf(object({ key: text, value: text }, { field: text })) });
const documentation = object({ description: text });
const statistics = object({}, { rowCount: count, size: count, fileCount: count });

/** By the key in a statement: the facet's name, and its rule. */
const DATASET_FACETS = Object.entries({
  schema: ['schema', object({}, { fields: listOf(field) })],
  columnLineage: [
    'columnLineage',
    object({ fields: mapOf(object({ inputFields })) }, { dataset: inputFields }),
  ],
  lineage: ['lineage', object({}, TARGET)],
  documentation: ['documentation', documentation],
  ownership: ['ownership', ownership],
  tags: ['tags', tags],
  symlinks: ['symlinks', object({}, { identifiers: listOf(object({ ...NAME, type: text })) })],
  assertions: [
    'dataQualityAssertions',
    object({ assertions: listOf(object({ assertion: text, success: flag }, { column: text, name: text })) }),
  ],
  lifecycle: [
    'lifecycleStateChange',
    object(
      { lifecycleStateChange: oneOf('ALTER', 'CREATE', 'DROP', 'OVERWRITE', 'RENAME', 'TRUNCATE') },
      { previousIdentifier: object(NAME) },
    ),
  ],
} as const).map(([key, [name, check]]) => ({ key: key as keyof DatasetStatement, name, check }));
type DatasetFacet = (typeof DATASET_FACETS)[number];

const JOB_FACETS = object(
  {},
  {
    ownership,
    tags,
    documentation,
    sql: object({ query: text }),
    jobType: object({ processingType: text, integration: text }),
    sourceCodeLocation: object({ type: text, url: text }, { path: text, version: text, branch: text }),
  },
);
const JOB_LINEAGE = object({
  entries: listOf(object({ type: oneOf('DATASET', 'JOB') }, { ...NAME, ...TARGET })),
});

const RUN_FACETS = object(
  {},
  {
    parent: object({ run: object({ runId: text }), job: object(NAME) }),
    nominalTime: object({ nominalStartTime: time }, { nominalEndTime: time }),
    errorMessage: object({ message: text, programmingLanguage: text }),
    extractionError: object({
      totalTasks: count,
      failedTasks: count,
      errors: listOf(object({ errorMessage: text })),
    }),
  },
);

const INPUT_FACETS = object({}, { inputStatistics: statistics });
const OUTPUT_FACETS = object({}, { outputStatistics: statistics });

/** Whether its column lineage, as `withFaultsMarked` found it, may have lost edges. */
export function hasBrokenLineage({ columnLineage, lineage }: DatasetStatement): boolean {
  return (lineage ?? columnLineage)?._broken === true;
}

function faultOf(dataset: DatasetStatement, { key, name, check }: DatasetFacet): string | undefined {
  const value = dataset[key];
  const fault = value && check(value, 0);
  return fault && `${name}${fault}`;
}

export function datasetFault(dataset: DatasetStatement): string | undefined {
  let fault: string | undefined;
  for (const each of DATASET_FACETS) fault ??= faultOf(dataset, each);
  return fault;
}

/** With a mark on its lineage, if that breaks its schema. */
export function withFaultsMarked(dataset: DatasetStatement): DatasetStatement {
  const marked = DATASET_FACETS.filter(
    (each) => (each.key === 'columnLineage' || each.key === 'lineage') && faultOf(dataset, each),
  ).map(({ key }) => [key, { ...(dataset[key] as JsonObject), _broken: true }]);
  return { ...dataset, ...Object.fromEntries(marked) };
}

/** Of the facets that repeat from run to run, and so are judged once. */
export function statementFault({ job, inputs, outputs }: Statement): string | undefined {
  const fault = job.lineage && JOB_LINEAGE(job.lineage, 0);
  return [fault && `lineage${fault}`, ...[...inputs, ...outputs].map(datasetFault)].find(Boolean);
}

function faultIn(facets: unknown, check: Rule): string | undefined {
  if (isAbsent(facets)) return undefined;
  return isObject(facets) ? check(facets, 0)?.slice(1) : 'facets must be an object';
}

/** Of the other facets. */
export function runFault({ job, run, inputs, outputs }: ValidEvent): string | undefined {
  let fault = faultIn(job?.facets, JOB_FACETS) ?? faultIn(run?.facets, RUN_FACETS);
  for (const { inputFacets } of inputs ?? []) fault ??= faultIn(inputFacets, INPUT_FACETS);
  for (const { outputFacets } of outputs ?? []) fault ??= faultIn(outputFacets, OUTPUT_FACETS);
  return fault;
}
