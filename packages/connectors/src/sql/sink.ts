import {
  type ComponentContext,
  type Field,
  nameMask,
  type OptionFault,
  type OptionType,
  option,
  type ProbeResult,
  type Sink,
  type SinkCapabilities,
  type SqlName,
} from '@faucet/core';
import { certainPlan, checkColumnMapping, columnMappingOption, storedIn } from '../shared/column-mapping.ts';
import { lazyStates } from '../shared/committed-states.ts';
import { rowsPerWriteOption } from '../shared/options.ts';
import { checkWriteOptions, writeOptions } from '../shared/write-options.ts';
import { addressOf, type Database } from './database.ts';
import { Spelling } from './spelling.ts';

export const SINK_CAPABILITIES: SinkCapabilities = {
  canRollBack: true,
  exactlyOnce: true,
  columns: 'evolvable',
};

export const sinkOptions = {
  table_name: option.string('The table.').syntax('table').example('orders_copy'),
  create_table: option.boolean("Create a missing table from the records' fields.").default(true),
  column_mapping: columnMappingOption('json'),
  ...writeOptions,
  on_invalid_value: option
    .choice(
      'For a value that its column would refuse or change: fail, store NULL, or strip the characters that it cannot hold.',
      ['error', 'null', 'strip'],
    )
    .default('error'),
  batch_size: rowsPerWriteOption,
};

export type SinkOptions = {
  readonly [Key in keyof typeof sinkOptions]: OptionType<(typeof sinkOptions)[Key]>;
};

export interface WriteSettings extends SinkOptions {
  readonly database: Database;
  readonly table: SqlName;
  /** What each error starts with. */
  readonly doing: string;
}

export function checkSink(given: SinkOptions): OptionFault[] {
  return [...checkColumnMapping(given, 'json'), ...checkWriteOptions(given)];
}

export function sqlSink(
  given: SinkOptions & { readonly max_connections: number },
  context: ComponentContext,
  database: Database,
): Omit<Sink, 'canRollBack'> {
  const table = database.tableOf(given.table_name);
  const settings = { ...given, database, table, doing: `cannot write to the table ${given.table_name}` };
  const name = database.nameOf(database.tableOf(nameMask(context).masked(given.table_name)));
  return {
    uri: `${database.uri}?table=${context.secrets.masked(given.table_name)}`,
    dataset: {
      ...addressOf(database, given.max_connections),
      name,
      plan: certainPlan(given),
      async describe(signal) {
        const found = await (await import('./catalog.ts')).findTable(database, table, signal);
        const spelling = new Spelling(found?.columns.keys() ?? []);
        const spelt = { ...given, key: spelling.ofAll(given.key) };
        return {
          name,
          table: found?.relation ?? { columns: [] },
          plan: (fields) =>
            storedIn(
              spelt,
              found?.columns,
              fields.map((field) => ({ ...field, name: spelling.of(field.name) })),
            ),
        };
      },
    },
    rowsPerWrite: given.batch_size,
    writeMode: given.write_mode,
    destination: { id: database.id(table), replaces: given.write_mode === 'overwrite' },
    states: lazyStates(async () => (await import('./bookmarks.ts')).committedStates(settings)),
    open: async (signal, options) =>
      (await import('./table-writer.ts')).TableWriter.open(settings, signal, options),
    async *probe(
      signal: AbortSignal,
      fields: readonly Field[],
      allowsDrift = false,
    ): AsyncGenerator<ProbeResult> {
      yield* (await import('./probe-table.ts')).probeTable(settings, fields, signal, allowsDrift);
    },
  };
}
