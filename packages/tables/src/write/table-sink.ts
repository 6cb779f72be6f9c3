import type { CommittedStates, ComponentContext, OneStreamSink, SinkCapabilities } from '@faucet/core';
import type { TableDialect, TableSettings } from './dialect.ts';

export const TABLE_CAPABILITIES: SinkCapabilities = {
  canRollBack: true,
  exactlyOnce: true,
  columns: 'evolvable',
};

/** A table's name as it reads in every run, with no secret in it. */
export function lastingName(name: string, { templates, secrets }: ComponentContext): string {
  return templates?.get(name) ?? secrets.masked(name);
}

/**
 * All of a table sink but its names. `id` is the same for two spellings of one table. The dialect brings its driver
 * with it, so `load` imports it on first use.
 */
export function tableSink(
  settings: TableSettings,
  id: string,
  load: () => Promise<TableDialect>,
): Omit<OneStreamSink, 'uri' | 'dataset' | 'canRollBack'> {
  const states = async (): Promise<CommittedStates> => (await import('./inspect.ts')).committedStates(load);
  return {
    rowsPerWrite: settings.batch_size,
    writeMode: settings.write_mode,
    destination: { id, replaces: settings.write_mode === 'overwrite' },
    canReplace: true,
    canShareLoad: settings.write_mode === 'append',
    states: {
      read: async (key, signal) => (await states()).read(key, signal),
      list: async (...given) => (await states()).list(...given),
      clear: async (key, signal) => (await states()).clear(key, signal),
      probe: async (signal) => (await states()).probe?.(signal),
    },
    open: async (...given) => (await import('./table-writer.ts')).openLoad(await load(), settings, ...given),
    hasRows: async (signal) => (await import('./inspect.ts')).hasRows(await load(), settings, signal),
    emptyAmong: async (...given) =>
      (await import('./inspect.ts')).emptyAmong(await load(), settings, ...given),
    lookUp: async (...given) => (await import('./look-up.ts')).lookUp(await load(), settings, ...given),
    readBack: async (...given) =>
      (await import('./stored-table.ts')).storedTable(await load(), settings, ...given),
    async *probe(...given) {
      yield* (await import('./inspect.ts')).probeTable(await load(), settings, ...given);
    },
  };
}
