import type { ComponentKind, Shape } from '@faucet/core';
import type { Catalog } from './catalog.ts';
import { configShape } from './config-shape.ts';
import {
  annotated,
  componentBranches,
  Definitions,
  type Dialect,
  DRAFT_07,
  isRequired,
  type JsonSchema,
  schemaOf,
} from './json-schema.ts';

const COMPOSING_KEYS = ['extends', 'profiles'];
const TOKEN = String.raw`\$[{<]`;

/** Widens a schema to what may be written before tokens are resolved and scalars take their types. */
function asWritten(schema: JsonSchema, shape: Shape, dialect: Dialect): JsonSchema {
  const unset = dialect.partial || !isRequired(shape) ? ['null'] : [];
  switch (shape.kind) {
    case 'value':
      return schema;
    case 'string':
      return { type: ['string', 'number', 'boolean', ...unset] };
    case 'choice':
      return { anyOf: [schema, { type: ['string', ...unset], pattern: TOKEN }] };
    case 'either': {
      const alternatives = shape.alternatives.map((each) => schemaOf(each, dialect));
      return { anyOf: [...alternatives, ...unset.map((type) => ({ type }))] };
    }
    default: {
      // In a list, NULL is a word like any other.
      const takesWords = shape.kind === 'list' && shape.item.kind === 'string';
      const items = takesWords ? { items: schemaOf({ ...shape.item, optional: true }, dialect) } : {};
      return { ...schema, ...items, type: [schema.type, 'string', ...unset], pattern: TOKEN };
    }
  }
}

/** The schema of a whole config file, for editors. */
export function configJsonSchema(catalog: Catalog): JsonSchema {
  const definitions = new Definitions();
  const dialectOf = (partial: boolean): Dialect => {
    const dialect: Dialect = {
      components: catalog.components,
      partial,
      configByType: (kind) =>
        definitions.refer(partial ? `partial-${kind}` : kind, () => componentBranches(kind, dialect)),
      finish: (schema, shape) => annotated(asWritten(schema, shape, dialect), shape),
    };
    return dialect;
  };
  const [whole, partial] = [dialectOf(false), dialectOf(true)];
  const endpoints = (dialect: Dialect): Record<string, JsonSchema> => ({
    source: dialect.configByType('source'),
    sink: dialect.configByType('sink'),
  });
  const templates = (kind: ComponentKind): JsonSchema => ({
    additionalProperties: partial.configByType(kind),
  });
  const pipeline = { ...endpoints(partial), sources: templates('source'), sinks: templates('sink') };
  const everywhere = {
    properties: { pipeline: { properties: pipeline }, matrix: { items: { properties: endpoints(partial) } } },
  };
  const completeWithoutMatrix = {
    if: { required: ['matrix'] },
    else: { properties: { pipeline: { properties: endpoints(whole) } } },
  };
  const shape = configShape(catalog);
  // What a file lacks may be in one that it extends, or in a profile.
  const completeUnlessComposed = {
    if: { anyOf: COMPOSING_KEYS.map((key) => ({ required: [key] })) },
    else: { allOf: [schemaOf(shape, whole), completeWithoutMatrix] },
  };
  const top = schemaOf(shape, partial);
  const keys = Object.keys(top.properties as JsonSchema).filter((key) => !COMPOSING_KEYS.includes(key));
  const profile = {
    type: ['object', 'null'],
    properties: Object.fromEntries(keys.map((key) => [key, { $ref: `#/properties/${key}` }])),
    additionalProperties: false,
    allOf: [everywhere],
  };
  return {
    $schema: DRAFT_07,
    title: 'faucet pipeline',
    ...top,
    type: 'object',
    allOf: [
      everywhere,
      { properties: { profiles: { additionalProperties: profile } } },
      completeUnlessComposed,
    ],
    definitions: definitions.written,
  };
}
