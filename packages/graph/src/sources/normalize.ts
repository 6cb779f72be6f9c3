// Producers have several ways to state one fact. Here each becomes the one way that the graph reads.

import { keyOf, uniqueBy } from '../model/collections.ts';
import { areIdentical } from '../model/memo.ts';
import type { Name } from '../model/model.ts';
import { type JsonObject, MOST_DEPTH, objectOf, objectsOf, textOf } from './json.ts';
import { type DatasetStatement, isName, type Statement } from './statement.ts';

const nameKey = ({ namespace, name }: Name): string => keyOf(namespace, name);
const nameOf = ({ namespace, name }: Name): Name => ({ namespace, name });

/** The name that a dataset had until this event renamed it. */
export function previousNameOf({ lifecycle }: DatasetStatement): Name | undefined {
  const previous = lifecycle?.previousIdentifier;
  return lifecycle?.lifecycleStateChange === 'RENAME' && isName(previous) ? nameOf(previous) : undefined;
}

function datasetsIn(entities: unknown): (JsonObject & Name)[] {
  return objectsOf(entities)
    .filter(isName)
    .filter(({ type }) => type !== 'JOB');
}

/** A dataset with its `lineage` facet as column lineage, which that facet outranks. */
function withExplicitLineage(dataset: DatasetStatement): DatasetStatement {
  const { lineage } = dataset;
  if (lineage === undefined) return dataset;
  const fields = Object.entries(objectOf(lineage.fields)).map(([name, entry]) => ({
    name,
    all: objectsOf(objectOf(entry).inputs),
    inputFields: datasetsIn(objectOf(entry).inputs),
  }));
  const whole = datasetsIn(lineage.inputs);
  const feeds = [...whole, ...fields.flatMap(({ inputFields }) => inputFields)];
  // A column that is fed by a job, or by a dataset as a whole, has no known source column.
  const traced = fields.filter(({ all }) => all.every(({ field }) => textOf(field) !== undefined));
  const isFedByJob = [...objectsOf(lineage.inputs), ...fields.flatMap(({ all }) => all)].some(
    ({ type }) => type === 'JOB',
  );
  return {
    ...dataset,
    schema:
      dataset.schema ?? (fields.length > 0 ? { fields: fields.map(({ name }) => ({ name })) } : undefined),
    columnLineage: {
      fields: Object.fromEntries(traced.map(({ name, inputFields }) => [name, { inputFields }])),
      dataset: whole,
    },
    feeds: isFedByJob ? undefined : uniqueBy(feeds, nameKey).map(nameOf),
  };
}

/** The job's `lineage` facet names outputs and their sources, which the event need not list again. */
function withEntries(statement: Statement): Statement {
  const entries = objectsOf(statement.job.lineage?.entries);
  if (entries.length === 0) return statement;
  const outputs = new Map(statement.outputs.map((output) => [nameKey(output), output]));
  for (const entry of datasetsIn(entries)) {
    const output = outputs.get(nameKey(entry)) ?? nameOf(entry);
    const saysNothing = entry.inputs === undefined && entry.fields === undefined;
    outputs.set(nameKey(entry), saysNothing ? output : { ...output, lineage: entry });
  }
  const read = entries
    .filter(({ type, name }) => type === 'JOB' && name === undefined)
    .flatMap(({ inputs }) => datasetsIn(inputs).map(nameOf));
  return { ...statement, inputs: [...statement.inputs, ...read], outputs: [...outputs.values()] };
}

export const isSnowflake = ({ namespace }: Name): boolean => /^snowflake:/i.test(namespace);

/** Snowflake stores a name in upper case unless it was quoted, and producers give it as their user wrote it. */
export function snowflakeName(name: string): string {
  return name.replace(/"([^"]*)"|[^"]+/g, (plain, quoted) => quoted ?? plain.toUpperCase());
}

function withSnowflakeFields(holder: JsonObject, depth = 0): JsonObject {
  if (!Array.isArray(holder.fields) || depth > MOST_DEPTH) return holder;
  const fields = objectsOf(holder.fields).map((field) => ({
    ...withSnowflakeFields(field, depth + 1),
    name: typeof field.name === 'string' ? snowflakeName(field.name) : field.name,
  }));
  return { ...holder, fields };
}

/** With each column of a Snowflake table, its own or an input's, spelt as Snowflake stores it. */
function withSnowflakeColumns(dataset: DatasetStatement): DatasetStatement {
  const { schema, tags, columnLineage } = dataset;
  const isOwn = isSnowflake(dataset);
  const respelt = (item: JsonObject, applies: boolean): JsonObject =>
    applies && typeof item.field === 'string' ? { ...item, field: snowflakeName(item.field) } : item;
  const sources = (list: unknown): JsonObject[] =>
    objectsOf(list).map((input) => respelt(input, isName(input) && isSnowflake(input)));
  const fields = Object.entries(objectOf(columnLineage?.fields)).map(([name, target]) => [
    isOwn ? snowflakeName(name) : name,
    { ...objectOf(target), inputFields: sources(objectOf(target).inputFields) },
  ]);
  return {
    ...dataset,
    // A broken facet is known by a mark, which the copy below does not have.
    lineage: dataset.lineage ?? columnLineage,
    schema: isOwn && schema ? withSnowflakeFields(schema) : schema,
    tags: tags && { tags: objectsOf(tags.tags).map((tag) => respelt(tag, isOwn)) },
    columnLineage: columnLineage && {
      fields: Object.fromEntries(fields),
      dataset: sources(columnLineage.dataset),
    },
  };
}

function readsSnowflake({ columnLineage }: DatasetStatement): boolean {
  const fields = objectOf(columnLineage?.fields);
  for (const name in fields)
    if (objectsOf(objectOf(fields[name]).inputFields).some((input) => isName(input) && isSnowflake(input)))
      return true;
  return false;
}

export function normalizedDataset(sent: DatasetStatement): DatasetStatement {
  const dataset = withExplicitLineage(sent);
  return isSnowflake(dataset) || readsSnowflake(dataset) ? withSnowflakeColumns(dataset) : dataset;
}

export function normalized(sent: Statement): Statement {
  const listed = withEntries(sent);
  const inputs = listed.inputs.map(normalizedDataset);
  const outputs = listed.outputs.map(normalizedDataset);
  for (const output of outputs) {
    for (const name of output.feeds ?? []) inputs.push(name);
    const previous = previousNameOf(output);
    if (previous !== undefined) inputs.push(previous);
  }
  const isAsSent = areIdentical(inputs, sent.inputs) && areIdentical(outputs, sent.outputs);
  return isAsSent ? sent : { job: sent.job, inputs, outputs, sentInputs: sent.inputs.length };
}
