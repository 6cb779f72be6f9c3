import { unique } from '../model/collections.ts';
import type { Check, Column, ColumnEdge, Job, Name, Owner, Tag } from '../model/model.ts';
import { isObject, type JsonObject, MOST_DEPTH, objectOf, objectsOf, textOf } from './json.ts';
import { isName } from './statement.ts';

type Facet = JsonObject | undefined;

export function ownersIn(ownership: Facet): Owner[] {
  return objectsOf(ownership?.owners).flatMap(({ name, type }) =>
    typeof name === 'string' ? [{ name, role: textOf(type) }] : [],
  );
}

export function tagsIn(tags: Facet): (Tag & { readonly column?: string })[] {
  return objectsOf(tags?.tags).flatMap(({ key, value, field }) =>
    typeof key === 'string'
      ? [
          {
            key,
            value: isObject(value) || Array.isArray(value) ? '' : String(value ?? ''),
            column: textOf(field),
          },
        ]
      : [],
  );
}

export function checksIn(assertions: Facet): Check[] {
  return objectsOf(assertions?.assertions).map(({ assertion, name, column, success, severity }) => ({
    assertion: textOf(assertion) ?? 'unnamed check',
    name: textOf(name),
    column: textOf(column),
    success: success === true,
    severity: textOf(severity)?.toLowerCase(),
  }));
}

/** What a producer says that it could not trace. A fault of faucet's sink leaves the edges whole. */
export function gapsIn(extraction: Facet): { readonly reason: string; readonly hidesInputs: boolean }[] {
  if (extraction === undefined) return [];
  const errors = objectsOf(extraction.errors);
  return (errors.length === 0 && extraction.failedTasks !== 0 ? [{} as JsonObject] : errors)
    .filter(({ task }) => task !== 'sink')
    .map(({ errorMessage, task }) => ({
      reason: textOf(errorMessage) ?? 'its producer reports an extraction error',
      hidesInputs: task !== 'transforms',
    }));
}

export function aliasesIn(symlinks: Facet): Name[] {
  return objectsOf(symlinks?.identifiers).filter(isName);
}

export type SchemaField = Omit<Column, 'tags' | 'writtenBy'>;

export function columnsIn(schema: Facet, parent?: string, depth = 0): SchemaField[] {
  const columns: SchemaField[] = [];
  for (const field of objectsOf(schema?.fields)) {
    if (typeof field.name !== 'string') continue;
    const name = parent === undefined ? field.name : `${parent}.${field.name}`;
    columns.push({ name, parent, type: textOf(field.type), description: textOf(field.description) });
    if (field.fields === undefined || depth === MOST_DEPTH) continue;
    for (const nested of columnsIn(field, name, depth + 1)) columns.push(nested);
  }
  return columns;
}

/** One use of an input column. */
export interface ColumnUse
  extends Pick<ColumnEdge, 'toColumn' | 'kind' | 'subtypes' | 'masked' | 'description'> {
  readonly from: Name;
  readonly fromColumn: string;
}

/** The output columns that the facet speaks of, also those made from no input. */
export function tracedColumnsIn(columnLineage: Facet): string[] {
  return Object.keys(objectOf(columnLineage?.fields));
}

/** Neighbouring columns mostly come from the same few datasets. */
function isAmongLast(names: readonly Name[], { namespace, name }: Name): boolean {
  for (let at = Math.max(0, names.length - 4); at < names.length; at++)
    if (names[at]!.name === name && names[at]!.namespace === namespace) return true;
  return false;
}

/** The datasets of the input columns, with some repeats. */
export function sourcesIn(columnLineage: Facet): Name[] {
  if (columnLineage === undefined) return [];
  const lists = Object.values(objectOf(columnLineage.fields)).map((target) => objectOf(target).inputFields);
  const sources: Name[] = [];
  for (const list of [...lists, columnLineage.dataset])
    for (const input of objectsOf(list))
      if (isName(input) && !isAmongLast(sources, input)) sources.push(input);
  return sources;
}

export function columnUsesIn(columnLineage: Facet): ColumnUse[] {
  const uses: ColumnUse[] = [];
  const add = (inputs: unknown, toColumn: string | undefined, target: JsonObject): void => {
    for (const input of objectsOf(inputs)) {
      if (isName(input) && typeof input.field === 'string')
        uses.push(useOf(input, input.field, toColumn, target));
    }
  };
  for (const [column, target] of Object.entries(objectOf(columnLineage?.fields)))
    add(objectOf(target).inputFields, column, objectOf(target));
  add(columnLineage?.dataset, undefined, {});
  return uses;
}

const isDirect = ({ type }: JsonObject): boolean => type !== 'INDIRECT';

function useOf(
  from: JsonObject & Name,
  fromColumn: string,
  toColumn: string | undefined,
  target: JsonObject,
): ColumnUse {
  const listed = objectsOf(from.transformations);
  const all = listed.length > 0 ? listed : [olderTransformation(target)];
  const direct = toColumn === undefined ? [] : all.every(isDirect) ? all : all.filter(isDirect);
  const telling = direct.length > 0 ? direct : all;
  return {
    from,
    fromColumn,
    toColumn,
    kind: direct.length > 0 ? 'direct' : 'indirect',
    subtypes: joined(telling, 'subtype'),
    masked: direct.length > 0 && direct.every(({ masking }) => masking === true),
    description: joined(telling, 'description').join('; ') || undefined,
  };
}

/** A large graph has an edge with one of these lists for each of its columns. */
const ALONE: ReadonlyMap<string | undefined, readonly string[]> = new Map([
  [undefined, []],
  ...['IDENTITY', 'TRANSFORMATION', 'AGGREGATION', 'JOIN', 'FILTER', 'GROUP_BY'].map(
    (each): [string, string[]] => [each, [each]],
  ),
]);

function joined(transformations: readonly JsonObject[], key: string): readonly string[] {
  if (transformations.length > 1) return unique(transformations.flatMap((each) => textOf(each[key]) ?? []));
  const text = textOf(transformations[0]![key]);
  return ALONE.get(text) ?? [text!];
}

/** Before `transformations`, the facet had one type for each output column: IDENTITY or MASKED. */
function olderTransformation({ transformationType, transformationDescription }: JsonObject): JsonObject {
  const masking = transformationType === 'MASKED';
  return {
    subtype: masking ? 'TRANSFORMATION' : transformationType,
    masking,
    description: transformationType === 'IDENTITY' ? undefined : transformationDescription,
  };
}

export function patternsIn(list: unknown): Job['mayExchangeWith'] {
  if (!Array.isArray(list)) return undefined;
  return objectsOf(list).map(({ namespace, name }) => ({
    namespace: textOf(namespace),
    name: textOf(name) ?? '*',
  }));
}
