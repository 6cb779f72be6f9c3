import { Ajv, type Options } from 'ajv';
import standalone from 'ajv/dist/standalone/index.js';
import type { JsonSchema } from '../schema/json-schema.ts';
import type { Validator } from './validators.ts';

// Without `unicode`, generated code imports nothing; lengths are only ever compared with 1.
const OPTIONS: Options = {
  allErrors: true,
  messages: false,
  meta: false,
  validateSchema: false,
  strictTypes: false,
  unicode: false,
  logger: false,
};

export function compile(schema: JsonSchema): Validator {
  return new Ajv(OPTIONS).compile(schema);
}

/** The source of a CommonJS module that exports the validator. */
export function compileToSource(schema: JsonSchema): string {
  const ajv = new Ajv({ ...OPTIONS, code: { source: true } });
  return standalone(ajv, ajv.compile(schema));
}
