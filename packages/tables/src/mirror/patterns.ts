import { literalPattern, type OptionFault } from '@faucet/core';
import type { TableFilter, TableName } from './database.ts';

const PART = '(?:"[^"]*"|[^".])+';
const PATTERN = new RegExp(`^(?:(${PART})\\.)?(${PART})$`);

/** A table's name as `tables` and `per_table` take it. Case is kept, so only a dot, star or quote needs quotes. */
export function streamId({ schema, name }: TableName): string {
  const spelt = (part: string): string => (/[".*]/.test(part) ? `"${part.replaceAll('"', '""')}"` : part);
  return schema === undefined ? spelt(name) : `${spelt(schema)}.${spelt(name)}`;
}

export function patternFault(pattern: string): Omit<OptionFault, 'path'> | undefined {
  if (PATTERN.exec(pattern)?.includes('""') === false) return undefined;
  return {
    message: 'must be name or schema.name',
    hint: 'Put a name that has a dot or a star in double quotes, and write a quote in it twice.',
  };
}

export const hasWildcard = (pattern: string): boolean => pattern.replace(/"[^"]*"/g, '').includes('*');

function partMatcher(part: string): RegExp {
  const source = part.replace(/"((?:[^"]|"")+)"|[^"]/gs, (text, inQuotes: string | undefined) =>
    text === '*' ? '.*' : literalPattern(inQuotes?.replaceAll('""', '"') ?? text),
  );
  return new RegExp(`^${source}$`, 's');
}

export function matcherOf(pattern: string): TableFilter {
  const [, schemaPart, namePart] = PATTERN.exec(pattern)!;
  const schemas = schemaPart === undefined ? undefined : partMatcher(schemaPart);
  const names = partMatcher(namePart!);
  return ({ schema, name }, defaultSchema) =>
    names.test(name) &&
    (schemas?.test(schema ?? defaultSchema ?? '') ?? (schema ?? defaultSchema) === defaultSchema);
}

/** Where faucet keeps its bookmarks and states. */
export const isOwnTable = ({ name }: TableName): boolean => /^faucet_(bookmarks|state)$/.test(name);

export function tableFilter(tables: readonly string[], exclude: readonly string[]): TableFilter {
  const wanted = tables.map(matcherOf);
  const unwanted = exclude.map(matcherOf);
  return (table, defaultSchema) =>
    !isOwnTable(table) &&
    wanted.some((matches) => matches(table, defaultSchema)) &&
    !unwanted.some((matches) => matches(table, defaultSchema));
}
