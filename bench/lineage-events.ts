import { closeSync, openSync, writeSync } from 'node:fs';

const COLUMNS = ['id', 'customer_id', 'email', 'status', 'amount', 'currency', 'created_at', 'updated_at'];
const NAMESPACE = 'postgres://warehouse:5432';
const PRODUCER = 'urn:faucet:0.1.0';
const SPEC = 'https://openlineage.io/spec';
const START = Date.parse('2026-01-01T00:00:00Z');

export const tableName = (table: number): string => `warehouse.public.table_${table}`;
export const tableId = (table: number): string => `${NAMESPACE}/${tableName(table)}`;

/** A tree with links across it, so that a trace meets diamonds and reaches every table. */
const parentsOf = (table: number): number[] => [...new Set([(table - 1) >> 1, Math.floor((table - 1) / 3)])];

function facet(name: string, body: object): object {
  return { _producer: PRODUCER, _schemaURL: `${SPEC}/facets/1-0-0/${name}.json#/$defs/${name}`, ...body };
}

function dataset(table: number, facets: object = {}): object {
  const schema = facet('SchemaDatasetFacet', { fields: COLUMNS.map((name) => ({ name, type: 'text' })) });
  return { namespace: NAMESPACE, name: tableName(table), facets: { schema, ...facets } };
}

function columnLineage(table: number): object {
  const transformations = [{ type: 'DIRECT', subtype: 'IDENTITY', masking: false }];
  const fields = COLUMNS.map((field) => [
    field,
    {
      inputFields: parentsOf(table).map((from) => ({
        namespace: NAMESPACE,
        name: tableName(from),
        field,
        transformations,
      })),
    },
  ]);
  return facet('ColumnLineageDatasetFacet', { fields: Object.fromEntries(fields) });
}

const timeOf = (index: number): string => new Date(START + index * 1000).toISOString();
const runIdOf = (run: number): string => `01936893-9751-7a91-a2a0-${run.toString(16).padStart(12, '0')}`;

export function eventOf(index: number, tables: number): object {
  const run = index >> 1;
  const table = 1 + (run % (tables - 1));
  const isStart = index % 2 === 0;
  const outputFacets = { outputStatistics: facet('OutputStatisticsOutputDatasetFacet', { rowCount: run }) };
  return {
    eventType: isStart ? 'START' : 'COMPLETE',
    eventTime: timeOf(index),
    producer: PRODUCER,
    schemaURL: `${SPEC}/2-0-2/OpenLineage.json#/$defs/RunEvent`,
    run: { runId: runIdOf(run) },
    job: { namespace: 'bench', name: `load_${table}` },
    inputs: parentsOf(table).map((from) =>
      isStart ? { namespace: NAMESPACE, name: tableName(from) } : dataset(from),
    ),
    outputs: [
      isStart
        ? { namespace: NAMESPACE, name: tableName(table) }
        : { ...dataset(table, { columnLineage: columnLineage(table) }), outputFacets },
    ],
  };
}

/** Gives the JSON of each event several times faster than `eventOf`, as a job's runs differ in only three places. */
export function eventTexts(tables: number): (index: number) => string {
  const templates: string[][] = [];
  return (index) => {
    const [run, slot] = [index >> 1, index % (2 * (tables - 1))];
    templates[slot] ??= JSON.stringify(eventOf(slot, tables)).split(
      /(?<="(?:eventTime|runId)":")[^"]+|(?<="rowCount":)\d+/,
    );
    const [first, second, third, last] = templates[slot];
    return `${first}${timeOf(index)}${second}${runIdOf(run)}${third}${last === undefined ? '' : run + last}`;
  };
}

/** Each table but the first has a job, and the jobs take turns to run. */
export function writeEvents(path: string, events: number, tables: number): void {
  const file = openSync(path, 'w');
  for (let index = 0; index < events; index++) writeSync(file, `${JSON.stringify(eventOf(index, tables))}\n`);
  closeSync(file);
}
