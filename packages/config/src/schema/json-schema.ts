import type { ComponentKind, Definition, Shape } from '@faucet/core';
import { typesOf } from './catalog.ts';

export type JsonSchema = Readonly<Record<string, unknown>>;

export const DRAFT_07 = 'http://json-schema.org/draft-07/schema#';

const REF: Shape = { kind: 'string', description: 'The name of a provider in the top-level `auth` block.' };

/** How shapes are written as JSON Schema for one kind of reader. */
export interface Dialect {
  readonly components: readonly Definition[];
  /** Required keys may be missing, because a matrix row can supply them. */
  readonly partial?: boolean;
  /** What ties a component's `config` to its `type`. */
  configByType(kind: ComponentKind): JsonSchema;
  /** The last word on the schema of each shape. */
  finish(schema: JsonSchema, shape: Shape): JsonSchema;
}

export function isRequired(shape: Shape): boolean {
  return !shape.optional && shape.default === undefined;
}

function requiredKeys(shape: Shape): string[] {
  if (shape.kind !== 'object') return [];
  return Object.keys(shape.properties).filter((key) => isRequired(shape.properties[key]!));
}

function jsonTypesOf(shape: Shape): string[] {
  switch (shape.kind) {
    case 'string':
    case 'choice':
      return ['string'];
    case 'integer':
    case 'number':
    case 'boolean':
      return [shape.kind];
    case 'list':
      return ['array'];
    case 'value':
      return ['string', 'number', 'boolean', 'array', 'object', 'null'];
    case 'either':
      return [...new Set(shape.alternatives.flatMap(jsonTypesOf))];
    default:
      return ['object'];
  }
}

function withoutBlanks(schema: JsonSchema): JsonSchema {
  const isBlank = (keyword: string, value: unknown): boolean =>
    value === undefined || (keyword !== 'default' && Array.isArray(value) && value.length === 0);
  return Object.fromEntries(Object.entries(schema).filter(([keyword, value]) => !isBlank(keyword, value)));
}

// Unlike anyOf, if/then yields the errors of the intended branch alone.
function when(condition: JsonSchema, consequence: JsonSchema): JsonSchema {
  // biome-ignore lint/suspicious/noThenProperty: it is a JSON Schema keyword, and never a function
  return { if: condition, then: consequence };
}

function hasType(type: string, tag = 'type'): JsonSchema {
  return { type: 'object', properties: { [tag]: { const: type } }, required: [tag] };
}

function branchesByType(variants: readonly (readonly [string, Shape])[], dialect: Dialect): JsonSchema {
  const branches = variants.map(([type, shape]) => {
    const required = !dialect.partial && requiredKeys(shape).length > 0 ? ['config'] : undefined;
    const config = schemaOf(required ? shape : { ...shape, optional: true }, dialect);
    return when(hasType(type), withoutBlanks({ type: 'object', properties: { config }, required }));
  });
  return withoutBlanks({ allOf: branches });
}

export function componentBranches(kind: ComponentKind, dialect: Dialect): JsonSchema {
  const definitions = dialect.components.filter((each) => each.kind === kind);
  return branchesByType(
    definitions.map(({ type, options, summary }) => [type, { ...options.shape, description: summary }]),
    dialect,
  );
}

function wrapperOf(types: readonly string[], dialect: Dialect): JsonSchema {
  return {
    type: 'object',
    properties: { type: schemaOf({ kind: 'choice', choices: types }, dialect), config: {} },
    required: dialect.partial ? undefined : ['type'],
    additionalProperties: false,
  };
}

function orRef({ required, properties, ...wrapper }: JsonSchema, dialect: Dialect): JsonSchema {
  const ref = schemaOf(REF, dialect);
  const needsType = required === undefined ? {} : { if: { required: ['ref'] }, else: { required } };
  return { ...wrapper, properties: { ...(properties as JsonSchema), ref }, ...needsType };
}

function constraintsOf(shape: Shape, dialect: Dialect): JsonSchema {
  switch (shape.kind) {
    case 'value':
      return {};
    case 'string':
      return { type: 'string', minLength: shape.allowEmpty ? undefined : 1 };
    case 'choice':
      return shape.choices.length === 0 ? { not: {} } : { type: 'string', enum: shape.choices };
    case 'integer':
    case 'number':
      return { type: shape.kind, minimum: shape.minimum, maximum: shape.maximum };
    case 'boolean':
      return { type: 'boolean' };
    case 'list':
      return {
        type: 'array',
        items: schemaOf(shape.item, dialect),
        minItems: shape.nonEmpty ? 1 : undefined,
      };
    case 'map': {
      const minProperties = shape.nonEmpty ? 1 : undefined;
      return { type: 'object', additionalProperties: schemaOf(shape.item, dialect), minProperties };
    }
    case 'object': {
      const properties = Object.entries(shape.properties).map(([key, each]) => [
        key,
        schemaOf(each, dialect),
      ]);
      const required = dialect.partial ? undefined : requiredKeys(shape);
      return {
        type: 'object',
        properties: Object.fromEntries(properties),
        required,
        additionalProperties: false,
      };
    }
    case 'wrapped': {
      const branches = branchesByType(Object.entries(shape.variants), dialect);
      const wrapper = wrapperOf(Object.keys(shape.variants), dialect);
      return { ...(shape.takesRef ? orRef(wrapper, dialect) : wrapper), ...branches };
    }
    case 'tagged':
      return {
        type: 'object',
        properties: {
          [shape.tag]: schemaOf({ kind: 'choice', choices: Object.keys(shape.variants) }, dialect),
        },
        required: [shape.tag],
        allOf: Object.entries(shape.variants).map(([type, each]) =>
          when(hasType(type, shape.tag), schemaOf(each, dialect)),
        ),
      };
    case 'component': {
      const { relation } = shape;
      const types = typesOf(dialect.components, shape.of);
      const allOf = [dialect.configByType(shape.of)];
      if (relation === undefined) return { ...wrapperOf(types, dialect), allOf };
      const wrapper = wrapperOf([...types, 'values'], dialect);
      return {
        ...wrapper,
        properties: { ...(wrapper.properties as JsonSchema), dataset: schemaOf(relation.dataset, dialect) },
        allOf: [...allOf, branchesByType([['values', relation.values]], dialect)],
      };
    }
    case 'either': {
      const ofTypes = (each: Shape): JsonSchema => ({ anyOf: jsonTypesOf(each).map((type) => ({ type })) });
      const branches = shape.alternatives.map((each) => when(ofTypes(each), schemaOf(each, dialect)));
      return { ...ofTypes(shape), allOf: branches };
    }
  }
}

export function schemaOf(shape: Shape, dialect: Dialect): JsonSchema {
  return dialect.finish(withoutBlanks(constraintsOf(shape, dialect)), shape);
}

export function annotated(schema: JsonSchema, shape: Shape): JsonSchema {
  const examples = shape.example === undefined ? undefined : [shape.example];
  return withoutBlanks({
    description: shape.description || undefined,
    ...schema,
    default: shape.default,
    examples,
  });
}

/** The `definitions` of one schema. Each is written when first referred to, and may refer to itself. */
export class Definitions {
  readonly written: Record<string, JsonSchema> = {};

  refer(name: string, write: () => JsonSchema): JsonSchema {
    if (!Object.hasOwn(this.written, name)) {
      this.written[name] = {};
      this.written[name] = write();
    }
    return { $ref: `#/definitions/${name}` };
  }
}

/** A standalone schema, with descriptions and defaults, of options whose tokens are resolved. */
export function jsonSchemaOf(shape: Shape, components: readonly Definition[]): JsonSchema {
  const definitions = new Definitions();
  const dialect: Dialect = {
    components,
    configByType: (kind) => definitions.refer(kind, () => componentBranches(kind, dialect)),
    finish: annotated,
  };
  const schema = { $schema: DRAFT_07, ...schemaOf(shape, dialect) };
  return Object.keys(definitions.written).length === 0
    ? schema
    : { ...schema, definitions: definitions.written };
}

/** The same constraints without the prose. A nested component's config is validated by its own schema. */
export function validationSchemaOf(shape: Shape, components: readonly Definition[]): JsonSchema {
  return schemaOf(shape, { components, configByType: () => ({}), finish: (schema) => schema });
}
