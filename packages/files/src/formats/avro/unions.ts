// A union's value is that of its branch. Where that would not tell the branch, it is wrapped as in Avro's JSON encoding.

import type { ColumnType } from '../parquet/column-type.ts';
import type { Schema, SchemaObject } from './value-reader.ts';

type Kind = ColumnType['kind'];

const OBJECTS: readonly Kind[] = ['struct', 'map', 'json'];
const NOT_TEXT: readonly Kind[] = [...OBJECTS, 'list', 'boolean', 'integer', 'decimal', 'float', 'double'];

export function isObjectKind(kind: Kind | undefined): boolean {
  return kind !== undefined && OBJECTS.includes(kind);
}

/** The name of each branch, if two of them have objects for values, or two have text. `null` has no kind. */
export function branchNames(
  branches: readonly Schema[],
  kinds: readonly (Kind | undefined)[],
  namespace: string,
  named: ReadonlyMap<string, unknown>,
): string[] | undefined {
  const texts = kinds.filter((kind) => kind !== undefined && !NOT_TEXT.includes(kind));
  if (texts.length < 2 && kinds.filter(isObjectKind).length < 2) return undefined;
  const nameOf = (schema: Schema): string => {
    if (typeof schema === 'string')
      return named.has(`${namespace}.${schema}`) ? `${namespace}.${schema}` : schema;
    const { type, name = '', namespace: own = namespace } = schema as SchemaObject;
    if (!/^(record|error|enum|fixed)$/.test(String(type))) return nameOf(type);
    return name.includes('.') ? name : `${own}.${name}`;
  };
  return branches.map((branch) => nameOf(branch).replace(/^\./, ''));
}
