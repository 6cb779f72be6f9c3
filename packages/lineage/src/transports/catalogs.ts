// Marquez, DataHub and OpenMetadata each mishandle some valid events. This fits an event to the one that is to get it.

export const CATALOGS = ['auto', 'marquez', 'datahub', 'openmetadata', 'generic'] as const;
export type CatalogName = Exclude<(typeof CATALOGS)[number], 'auto'>;

interface Named {
  readonly namespace?: string;
  readonly name?: string;
}

interface SchemaField {
  readonly name?: string;
  description?: string;
  type?: string;
  readonly fields?: SchemaField[];
}

/** The parts of any producer's event that matter here. */
export interface SentEvent {
  readonly eventType?: string;
  readonly producer?: string;
  readonly job?: Named;
  readonly run?: { readonly facets?: { readonly parent?: { _producer?: string; readonly job?: Named } } };
  readonly inputs?: readonly SentDataset[];
  readonly outputs?: readonly SentDataset[];
}

interface SentDataset extends Named {
  facets?: { readonly schema?: { readonly fields?: SchemaField[] }; readonly documentation?: object };
}

/** Marquez's path is that of any collector. The other two have a path of its own for events. */
export function catalogAt({ pathname }: URL): CatalogName {
  if (pathname.includes('/openapi/openlineage/')) return 'datahub';
  return pathname.includes('/api/v1/openlineage/') ? 'openmetadata' : 'generic';
}

/** DataHub shows any other spelling as a null type. */
const DATAHUB_TYPES: readonly (readonly [RegExp, string])[] = [
  [/^((tiny|medium|long|ci)?text|(var)?char|character( varying)?|string|uuid)(\(\d+\))?$/i, 'string'],
  [/^(bigint|integer|int64)(\(\d+\))?$/i, 'long'],
  [/^(tiny|small|medium)?int(\(\d+\))?$/i, 'int'],
  [/^(timestamp|datetime)/i, 'timestamp'],
  [/^(numeric|decimal|bignumeric|number)(\(.*\))?$/i, 'decimal'],
  [/^(double precision|real|float64)$/i, 'double'],
];

const listOf = <Item>(items: readonly Item[] | undefined): Item[] =>
  Array.isArray(items) ? items.filter(Boolean) : [];

function fieldsIn(fields: readonly SchemaField[] | undefined): SchemaField[] {
  return listOf(fields).flatMap((field) =>
    typeof field === 'object' ? [field, ...fieldsIn(field.fields)] : [],
  );
}

/** DataHub names a parent's orchestrator by the last part of the parent facet's producer, which must be in this form. */
function nameOrchestrator({ job, run }: SentEvent): void {
  const parent = run?.facets?.parent;
  if (!String(parent?._producer).startsWith('urn:faucet:')) return;
  const isMirror =
    parent!.job?.namespace === job?.namespace && job?.name?.startsWith(`${parent!.job?.name}::`);
  parent!._producer = `https://github.com/OpenLineage/OpenLineage/tree/main/integration/${isMirror ? 'faucet' : 'airflow'}`;
}

/** Changes the event in place. False if this catalog is better off without it. */
export function fitTo(catalog: 'datahub' | 'openmetadata', event: SentEvent): boolean {
  const [inputs, outputs] = [listOf(event.inputs), listOf(event.outputs)];
  const fields = [...inputs, ...outputs].flatMap(({ facets }) => fieldsIn(facets?.schema?.fields));
  for (const field of fields) field.type ??= 'unknown';
  if (catalog === 'openmetadata') return event.run === undefined || inputs.length + outputs.length > 0;
  for (const field of fields)
    field.type = DATAHUB_TYPES.find(([pattern]) => pattern.test(field.type!))?.[1] ?? field.type;
  nameOrchestrator(event);
  // Each event replaces the job's edges, so one that does not know them yet would wipe them.
  const isEarly = event.eventType === 'START' || event.eventType === 'RUNNING';
  return !isEarly || (inputs.length > 0 && outputs.length > 0);
}

const DOCUMENTATION_SCHEMA =
  'https://openlineage.io/spec/facets/1-1-0/DocumentationDatasetFacet.json#/$defs/DocumentationDatasetFacet';

/** Of a dataset, as Marquez's API gives it. */
export interface Described {
  readonly description?: string | null;
  readonly fields?: readonly SchemaField[];
}

/** Marquez replaces descriptions on each event, so a reader must repeat those that the writer sent. */
export async function keepDescriptions(
  event: SentEvent,
  stored: (dataset: Named) => Promise<Described | undefined>,
): Promise<void> {
  for (const input of listOf(event.inputs)) {
    const { description, fields } = (await stored(input)) ?? {};
    const known = new Map(listOf(fields).map((field) => [field.name, field.description ?? undefined]));
    for (const field of listOf(input.facets?.schema?.fields)) field.description ??= known.get(field.name);
    if (description && input.facets?.documentation === undefined)
      input.facets = {
        ...input.facets,
        documentation: { _producer: event.producer, _schemaURL: DOCUMENTATION_SCHEMA, description },
      };
  }
}

/** Basic mode puts its datasets in the job's namespace, under their URIs. */
export function hasBasicNames({ job, outputs }: SentEvent): boolean {
  return listOf(outputs).some(
    ({ namespace, name }) => namespace === job?.namespace && /^\w+:\/\//.test(name ?? ''),
  );
}
