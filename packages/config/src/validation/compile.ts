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

const ERROR_ADDED =
  /const (err\d+) = (\{.*?\});if\(vErrors === null\)\{vErrors = \[\1\];\}else \{vErrors\.push\(\1\);\}/g;
const SCHEMA_PATH = /schemaPath:"[^"]*",/g;
const EXPORT = /module\.exports[.\w]* = \w+;/g;
const VALIDATOR = /function validate\d+\(.*/s;

/**
 * The source of a CommonJS module that exports the validator, made quick to compile. Its errors have no `schemaPath`, which
 * nothing reads. A function in parentheses is parsed once, where V8 would otherwise skim it first.
 */
export function compileToSource(schema: JsonSchema): string {
  const ajv = new Ajv({ ...OPTIONS, code: { source: true } });
  return standalone(ajv, ajv.compile(schema))
    .replace(ERROR_ADDED, '(vErrors ??= []).push($2);')
    .replace(SCHEMA_PATH, '')
    .replace(EXPORT, '')
    .replace(VALIDATOR, 'module.exports = ($&);');
}
