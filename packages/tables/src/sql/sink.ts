import {
  type ComponentContext,
  nameMask,
  type OneStreamSink,
  type OptionValues,
  option,
  sideEffectsOf,
  type TablesSink,
} from '@faucet/core';
import { certainPlan, storePlan } from '../write/column-mapping.ts';
import { during } from '../write/dialect.ts';
import { forOneTable, mirrorOptions } from '../write/mirror/options.ts';
import { mirrorSink } from '../write/mirror/sink.ts';
import { lastingName, tableSink } from '../write/table-sink.ts';
import { type TableOptions, tableOptions } from '../write/write-options.ts';
import { addressOf, type Database } from './engine.ts';
import type { MirrorEngine } from './mirror-session.ts';

export const sinkOptions = {
  table_name: option
    .string('The table. Leave it out for a source with tables.')
    .syntax('table')
    .optional()
    .essential()
    .example('orders_copy'),
  ...tableOptions,
  ...mirrorOptions,
};

type Given = OptionValues<typeof sinkOptions> & { readonly max_connections: number };

/** `place` is what messages call the database, and `engine` imports what a mirror needs of it. */
export function sqlSink(
  given: Given,
  context: ComponentContext,
  database: Database,
  mirror: { readonly place: string; engine(): Promise<MirrorEngine> },
): OneStreamSink | TablesSink {
  const { table_name } = given;
  if (table_name !== undefined) return oneTable(forOneTable({ ...given, table_name }), context, database);
  const settings = { ...given, place: mirror.place, labelOf: (name: string) => name };
  return mirrorSink({
    settings,
    sinkOf: (name, changes) => oneTable({ ...given, ...changes, table_name: name }, context, database),
    dialect: async () =>
      (await import('./mirror-session.ts')).sqlMirror(database, await mirror.engine(), settings),
  });
}

function oneTable(
  given: Given & TableOptions & { readonly table_name: string },
  context: ComponentContext,
  database: Database,
): OneStreamSink {
  const table = database.tableOf(given.table_name);
  const settings = { ...given, table, label: given.table_name };
  const name = database.nameOf(database.tableOf(nameMask(context).masked(given.table_name)));
  return {
    uri: `${database.uri}?table=${context.secrets.masked(given.table_name)}`,
    dataset: {
      ...addressOf(database, given.max_connections),
      name,
      plan: certainPlan(given),
      async describe(signal) {
        const doing = `cannot read the catalog of ${database.label}`;
        const found = await during(database.connect('inspect', doing, signal), async (session) => {
          const { withTriggers } = await import('./catalog.ts');
          const described = await session.describe(table);
          return (
            described && { ...described, relation: await withTriggers(described.relation, session, database) }
          );
        });
        return {
          name,
          table: found?.relation ?? { columns: [] },
          sideEffects: found && sideEffectsOf(found.relation, database.nameOf),
          plan: storePlan(given, found?.columns, { ignoresCase: true }),
        };
      },
    },
    statesTable: database.tableOf(lastingName(given.table_name, context)).name,
    canReloadFiles: true,
    ...tableSink(settings, database.id(table), async () =>
      (await import('./table-session.ts')).sqlDialect(database, settings),
    ),
  };
}
