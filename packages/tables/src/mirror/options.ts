import { type OptionFault, type OptionValues, option } from '@faucet/core';
import { patternFault } from './patterns.ts';

export const tablesOptions = {
  tables: option
    .list(
      'Mirror the tables that match, in place of query or table. Each is name or schema.name, where * stands for any characters.',
      option.string(),
      { nonEmpty: true },
    )
    .optional()
    .example(['public.*']),
  exclude: option
    .list('Leave out the tables that match.', option.string())
    .default([])
    .example(['public.audit_*']),
};

export const changesOption = option
  .choice("With tables: after the first copy, read what has changed from the database's log.", ['log'])
  .optional();

export type MirrorOptions = OptionValues<typeof tablesOptions> & { readonly changes?: 'log' | undefined };

const ONE_TABLE_KEYS = ['query', 'table', 'params', 'schema', 'incremental'];

const isSet = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : value !== undefined);

/** With `tables`, these take the place of the checks of `query` and `table`. */
export function checkMirror(given: MirrorOptions): OptionFault[] {
  const keysSet = (keys: string[]): string[] => keys.filter((key) => isSet(Reflect.get(given, key)));
  if (given.tables === undefined)
    return keysSet(['exclude', 'changes']).map((key) => ({ path: [key], message: 'goes with tables' }));
  const misplaced = keysSet(ONE_TABLE_KEYS).map((key) => ({
    path: [key],
    message: 'cannot be used together with tables',
    hint: key === 'incremental' ? 'Give it for each table, under per_table.' : undefined,
  }));
  const malformed = (['tables', 'exclude'] as const).flatMap((key) =>
    given[key]!.flatMap((pattern, index) => {
      const fault = patternFault(pattern);
      return fault === undefined ? [] : [{ path: [key, index], ...fault }];
    }),
  );
  return [...misplaced, ...malformed];
}
