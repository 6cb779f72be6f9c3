import {
  type ComponentContext,
  epochSeconds,
  nameMask,
  type OneStreamSource,
  type OptionFault,
  type OptionValues,
  option,
  parseMoment,
  type QueryOption,
  type SqlDialect,
  type SqlName,
  spellTimestamp,
} from '@faucet/core';
import { maxConnectionsOption, readLimitOptions } from '@faucet/core/components/connector-options.ts';
import { checkIncremental, incrementalOption, incrementsOf } from '../incremental/options.ts';
import { lexemesOf, lexerOf, positionalSlots, replaceLexemes } from '../read/sql-text.ts';
import { parameterCountFault, queryOrTableFault, tableSource } from '../read/table-source.ts';
import { addressOf, type Database } from './engine.ts';

export const sourceOptions = {
  query: option
    .string('One SELECT. Give this or table.')
    .optional()
    .essential()
    .example('select * from orders'),
  params: option.list('The value of each ? in the query.', option.value()).default([]).example(['paid']),
  table: option.string('A table or view to read whole.').syntax('table').optional().example('orders'),
  incremental: incrementalOption,
  on_invalid_value: option
    .choice(
      'For a stored value that means nothing, such as a zero date or text that is not UTF-8: fail, or read null.',
      ['error', 'null'],
    )
    .default('error'),
  max_connections: maxConnectionsOption.default(10),
  ...readLimitOptions,
};

export type SourceOptions = OptionValues<typeof sourceOptions>;
type CheckedOptions = Pick<SourceOptions, 'query' | 'table' | 'params' | 'incremental'>;

/** MariaDB drops an offset, and this is what SQLite's `datetime()` gives. */
function inUtc(timestamp: string): string {
  const moment = parseMoment(timestamp)!;
  const wall = parseMoment(new Date(epochSeconds(moment) * 1000).toISOString())!;
  return spellTimestamp({ ...wall, fraction: moment.fraction, offset: undefined }).replace('T', ' ');
}

export function queryOption(
  dialect: SqlDialect,
  faultIn?: NonNullable<QueryOption['times']>['faultIn'],
): QueryOption {
  return {
    textKey: 'query',
    valuesKey: 'params',
    lexer: lexerOf(dialect),
    slotsBetween: (texts) => positionalSlots(texts, dialect),
    times: { spell: inUtc, faultIn },
  };
}

export function checkSource(given: CheckedOptions, dialect: SqlDialect): OptionFault[] {
  const fault = queryOrTableFault(given) ?? queryFault(given, dialect);
  return [...(fault ? [fault] : []), ...checkIncremental(given.incremental)];
}

function queryFault(given: CheckedOptions, dialect: SqlDialect): OptionFault | undefined {
  const { query = '' } = given;
  const bare = replaceLexemes(query, dialect, (text) =>
    /^[?;]/.test(text) ? text : /^[-#/]/.test(text) ? ' ' : "''",
  );
  if (/;\s*[^\s;]/.test(bare)) return { path: ['query'], message: 'must be one statement' };
  if (/\?\d|(?<![\w$])[$:]\w/.test(bare))
    return {
      path: ['query'],
      message: 'has a numbered or named parameter',
      hint: 'Write a bare ? for each of params.',
    };
  const wanted = lexemesOf(query, dialect).filter(({ kind }) => kind === 'parameter').length;
  return parameterCountFault(given, wanted, 'a ? for each');
}

export function sqlSource(
  given: SourceOptions,
  context: ComponentContext,
  database: Database,
  /** What must hold for an incremental read to miss no row. */
  condition: string,
): OneStreamSource {
  const { secrets, log } = context;
  const { query, table } = given;
  const from = query ?? database.tableOf(table!);
  const name = table && database.nameOf(database.tableOf(nameMask(context).masked(table)));
  const isOwn = (found: SqlName): boolean =>
    typeof from !== 'string' && database.id(found) === database.id(from);
  const settings = { ...given, database, from, log };
  return {
    uri: `${database.uri}?${query === undefined ? 'table' : 'query'}=${secrets.masked(query ?? table!)}`,
    dataset: {
      ...addressOf(database, given.max_connections),
      name,
      sql: {
        dialect: database.dialect,
        database: database.name,
        from,
        withCatalog: async (signal, use) => (await import('./catalog.ts')).withCatalog(database, signal, use),
        nameOf: (found) => (isOwn(found) ? name! : database.nameOf(found)),
      },
    },
    increments: incrementsOf(given.incremental, { condition }),
    serverId: async (signal) => (await import('./read.ts')).serverId(settings, signal),
    ...tableSource(settings, () => import('./read.ts')),
  };
}
