import { Numeral } from '../data/numeral.ts';
import { valueOfPlain } from '../data/plain.ts';
import { type Cell, isList, isMap, type Value, type ValueMap } from '../data/value.ts';
import type { Configured, Definition } from './definition.ts';
import type { Option, Shape } from './options.ts';

/** Gives a value that has passed validation its TypeScript form, with defaults filled in. */
export function readOption<Type>(
  declared: Option<Type>,
  value: Cell,
  registry: readonly Definition[] = [],
): Type {
  return read(declared.shape, value, registry) as Type;
}

export function configure<Instance>(
  definition: Definition<Instance>,
  config: Cell,
  registry: readonly Definition[] = [],
): Configured<Instance> {
  const options = readOption(definition.options, config ?? new Map(), registry);
  return {
    definition,
    options,
    create: async (context, changes) =>
      definition.create(changes ? { ...(options as object), ...changes } : options, context),
  };
}

/** Whether the value has the JSON type that the shape asks for. */
export function hasTypeOf(shape: Shape, value: Value): boolean {
  switch (shape.kind) {
    case 'value':
      return true;
    case 'string':
    case 'choice':
      return typeof value === 'string';
    case 'integer':
    case 'number':
      return value instanceof Numeral;
    case 'boolean':
      return typeof value === 'boolean';
    case 'list':
      return isList(value);
    case 'either':
      return shape.alternatives.some((alternative) => hasTypeOf(alternative, value));
    default:
      return isMap(value);
  }
}

function read(shape: Shape, given: Cell, registry: readonly Definition[]): unknown {
  // `key:` with nothing after it means "not set", except where null is itself a value.
  const unset = given === undefined || (given === null && shape.kind !== 'value');
  if (unset)
    return shape.default === undefined ? undefined : read(shape, valueOfPlain(shape.default), registry);
  const members = given as ValueMap;
  switch (shape.kind) {
    case 'integer':
    case 'number': {
      const { text, isInteger } = given as Numeral;
      return shape.exact ? BigInt(isInteger ? text : Number(text)) : Number(text);
    }
    case 'list':
      return (given as readonly Value[]).map((item) => read(shape.item, item, registry));
    case 'map':
      return new Map(Array.from(members, ([key, item]) => [key, read(shape.item, item, registry)]));
    case 'object':
      return Object.fromEntries(
        Object.entries(shape.properties).map(([key, each]) => [key, read(each, members.get(key), registry)]),
      );
    case 'wrapped': {
      const type = members.get('type') as string;
      return { type, config: read(shape.variants[type]!, members.get('config') ?? new Map(), registry) };
    }
    case 'tagged': {
      const type = members.get(shape.tag) as string;
      return {
        ...(read(shape.variants[type]!, given, registry) as object),
        [shape.tag]: shape.aliases?.[type] ?? type,
      };
    }
    case 'either':
      return read(shape.alternatives.find((each) => hasTypeOf(each, given))!, given, registry);
    case 'component': {
      const [type, config] = [members.get('type'), members.get('config')];
      const { relation } = shape;
      const notes = relation && { dataset: read(relation.dataset, members.get('dataset'), registry) };
      if (relation && type === 'values')
        return { type, config: read(relation.values, config, registry), ...notes };
      const definition = registry.find((each) => each.kind === shape.of && each.type === type);
      return { ...configure(definition!, config, registry), ...notes };
    }
    default:
      return given;
  }
}
