import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { expect } from 'vitest';
import { OWN_FACET_SCHEMAS } from '../../packages/lineage/src/events/own-facet-schemas.ts';

const specFolder = process.env.OPENLINEAGE_SPEC_DIR;
const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));
let spec = null;

function loadSpec() {
  const ajv = addFormats(new Ajv2020({ strict: false, allErrors: true }));
  const facets = readdirSync(join(specFolder, 'facets')).map((name) => readJson(specFolder, 'facets', name));
  ajv.addSchema([readJson(specFolder, 'OpenLineage.json'), ...facets, ...Object.values(OWN_FACET_SCHEMAS)]);
  const keysById = new Map(facets.map((facet) => [facet.$id, Object.keys(facet.properties ?? {})]));
  for (const [key, { $id }] of Object.entries(OWN_FACET_SCHEMAS)) keysById.set($id, [key]);
  return { ajv, keysById };
}

function expectToMatchSchema(value, url) {
  const validate = spec.ajv.getSchema(url);
  expect(validate, `a schema with the id ${url}`).toBeDefined();
  expect(validate(value) ? [] : validate.errors, url).toEqual([]);
}

function facetsOf({ run = {}, job = {}, dataset = {}, inputs = [], outputs = [] }) {
  return [run, job, dataset, ...inputs, ...outputs]
    .flatMap((holder) => [holder.facets, holder.inputFacets, holder.outputFacets])
    .flatMap((facets) => Object.entries(facets ?? {}));
}

/** Marquez silently drops an edge whose either end is missing from a schema facet. */
function expectEdgesToMeetSchemas({ inputs, outputs = [] }) {
  const namesIn = (dataset) => dataset.facets?.schema?.fields.map((field) => field.name);
  for (const output of outputs) {
    const edges = output.facets?.columnLineage?.fields;
    if (edges === undefined || namesIn(output) === undefined) continue;
    expect(Object.keys(edges).sort()).toEqual(namesIn(output).sort());
    const pointers = Object.values(edges).flatMap((edge) => edge.inputFields);
    for (const { namespace, name, field } of [...pointers, ...(output.facets.columnLineage.dataset ?? [])]) {
      const input = inputs.find((each) => each.namespace === namespace && each.name === name);
      expect(input && namesIn(input), `the fields of ${name}`).toContain(field);
    }
  }
}

function expectRunShape(event) {
  expect(event).toMatchObject({
    eventType: expect.stringMatching(/^(START|RUNNING|COMPLETE|FAIL|ABORT)$/),
    eventTime: expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:.]+Z$/),
    producer: expect.stringMatching(/^urn:faucet:/),
    schemaURL: expect.stringMatching(/\/RunEvent$/),
    run: {
      runId: expect.stringMatching(/^[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}$/),
      facets: { processing_engine: { name: 'faucet' } },
    },
    job: {
      namespace: expect.any(String),
      name: expect.any(String),
      facets: { jobType: { jobType: expect.any(String) } },
    },
    inputs: expect.any(Array),
    outputs: expect.any(Array),
  });
}

/** Checks the shape always, and the official schemas too when OPENLINEAGE_SPEC_DIR names a copy of them. */
export function expectValidEvent(event) {
  if (!/\/(Job|Dataset)Event$/.test(event.schemaURL)) expectRunShape(event);
  for (const [key, facet] of facetsOf(event)) {
    expect(facet, key).toMatchObject({ _producer: event.producer, _schemaURL: expect.any(String) });
  }
  expectEdgesToMeetSchemas(event);
  if (!specFolder) return;

  spec ??= loadSpec();
  expectToMatchSchema(event, event.schemaURL);
  for (const [key, facet] of facetsOf(event)) {
    // A test's own custom facet has no schema to fetch.
    if (facet._schemaURL.startsWith('https://schemas.example.com/')) continue;
    expectToMatchSchema(facet, facet._schemaURL);
    expect(spec.keysById.get(facet._schemaURL.split('#')[0]), facet._schemaURL).toContain(key);
  }
}

/** The events of an NDJSON file, each validated. A blank or unfinished line fails. */
export function readEvents(path) {
  const lines = readFileSync(path, 'utf8').split('\n');
  expect(lines.pop(), `what follows the last newline of ${path}`).toBe('');
  const events = lines.map((line) => JSON.parse(line));
  for (const event of events) expectValidEvent(event);
  return events;
}

export const typesOf = (events) => events.map((event) => event.eventType);

/** A dataset's schema facet as `{name: type}`. */
export const schemaOf = (dataset) =>
  Object.fromEntries(dataset.facets.schema.fields.map(({ name, type }) => [name, type]));

/** The first output's column lineage as `{output field: [input fields]}`, or undefined without the facet. */
export function edgesOf(event) {
  const fields = event.outputs[0].facets?.columnLineage?.fields;
  const inputsOf = ([name, { inputFields }]) => [name, inputFields.map(({ field }) => field)];
  return fields && Object.fromEntries(Object.entries(fields).map(inputsOf));
}
