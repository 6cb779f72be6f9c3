import { type Definition, Numeral, type Shape } from '@faucet/core';
import type { ErrorObject } from 'ajv';
import type { Node } from '../document/nodes.ts';
import { validationSchemaOf } from '../schema/json-schema.ts';
import { precompiled } from './precompiled.ts';

export interface Validator {
  (data: unknown): boolean;
  errors?: ErrorObject[] | null;
}

const validators = new Map<string, Validator>();

function toJson(node: Node): unknown {
  switch (node.kind) {
    case 'scalar':
      return node.value instanceof Numeral ? Number(node.value.text) : node.value;
    case 'list':
      return node.items.map(toJson);
    case 'map': {
      const members = Array.from(node.entries, ([name, { value }]) => [name, toJson(value)]);
      return Object.setPrototypeOf(Object.fromEntries(members), null);
    }
    case 'broken':
      return null;
  }
}

export async function schemaErrors(
  node: Node,
  shape: Shape,
  components: readonly Definition[],
): Promise<ErrorObject[]> {
  const schema = validationSchemaOf(shape, components);
  const text = JSON.stringify(schema);
  const validate =
    validators.get(text) ?? precompiled(text) ?? (await import('./compile.ts')).compile(schema);
  validators.set(text, validate);
  return validate(toJson(node)) ? [] : validate.errors!;
}
