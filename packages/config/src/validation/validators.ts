import { readFileSync } from 'node:fs';
import { compileFunction } from 'node:vm';
import { type Definition, Numeral, type Shape } from '@faucet/core';
import type { ErrorObject } from 'ajv';
import type { Node } from '../document/nodes.ts';
import { validationSchemaOf } from '../schema/json-schema.ts';

/** Defined by the build, as the folder where it puts each validator and the list of their schemas. */
declare const VALIDATORS_FOLDER: string | undefined;

let schemas: readonly string[] | undefined;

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

/** Every flow and every child is checked against the same few shapes, whose schemas are slow to build. */
const byShape = new WeakMap<Shape, { components: readonly Definition[]; validate: Promise<Validator> }>();

export async function schemaErrors(
  node: Node,
  shape: Shape,
  components: readonly Definition[],
): Promise<ErrorObject[]> {
  if (byShape.get(shape)?.components !== components)
    byShape.set(shape, { components, validate: validatorOf(shape, components) });
  const validate = await byShape.get(shape)!.validate;
  return validate(toJson(node)) ? [] : validate.errors!;
}

async function validatorOf(shape: Shape, components: readonly Definition[]): Promise<Validator> {
  const schema = validationSchemaOf(shape, components);
  const text = JSON.stringify(schema);
  const validate =
    validators.get(text) ?? precompiled(text) ?? (await import('./compile.ts')).compile(schema);
  validators.set(text, validate);
  return validate;
}

/** The validator that the build compiled for a schema, given as JSON text. */
function precompiled(schema: string): Validator | undefined {
  if (typeof VALIDATORS_FOLDER === 'undefined') return undefined;
  const folder = `${import.meta.dirname}/${VALIDATORS_FOLDER}`;
  schemas ??= readFileSync(`${folder}/schemas.jsonl`, 'utf8').split('\n');
  const index = schemas.indexOf(schema);
  if (index < 0) return undefined;
  // `require` would take longer to find these files than they take to compile.
  const filename = `${folder}/${index}.cjs`;
  const module: { exports?: Validator } = {};
  compileFunction(readFileSync(filename, 'utf8'), ['module'], { filename })(module);
  return module.exports;
}
