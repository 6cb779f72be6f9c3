import { readFileSync } from 'node:fs';
import { compileFunction } from 'node:vm';
import type { Validator } from './validators.ts';

/** Defined by the build, as the folder where it puts each validator and the list of their schemas. */
declare const VALIDATORS_FOLDER: string | undefined;

let schemas: readonly string[] | undefined;

/** The validator that the build compiled for a schema, given as JSON text. */
export function precompiled(schema: string): Validator | undefined {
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
