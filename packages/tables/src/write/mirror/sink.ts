import {
  asFaucetError,
  FaucetError,
  loadOf,
  type OneStreamSink,
  type ProbeResult,
  probe,
  type Sink,
  type TablesSink,
  type TargetTable,
} from '@faucet/core';
import { BOOKMARKS_TABLE } from '@faucet/core/components/sink-bookmarks.ts';
import { certainPlan } from '../column-mapping.ts';
import type { ColumnType } from '../dialect.ts';
import { TABLE_CAPABILITIES } from '../table-sink.ts';
import type { TableOptions } from '../write-options.ts';
import type { MirrorDialect } from './dialect.ts';
import { checkHasKeyIfNeeded, type MirrorSettings, mergingMode } from './options.ts';

type OneTable = Omit<OneStreamSink, 'canRollBack'>;

export interface MirrorParts {
  readonly settings: MirrorSettings;
  readonly copiesAtOnce?: number;
  readonly leastCommitMs?: number;
  /** The sink of one table, with these options changed. */
  sinkOf(table: string, changes: Pick<TableOptions, 'write_mode' | 'column_mapping'>): OneTable;
  /** The dialect brings its driver with it, so this imports it. It is called at most once. */
  dialect(): Promise<MirrorDialect<ColumnType>>;
}

export function missingSchema({ place }: Pick<MirrorSettings, 'place'>): FaucetError {
  return new FaucetError('NOT_FOUND', `${place} does not exist`, {
    hint: 'Create it, or leave create_table at true.',
  });
}

/** A table sink whose config names no table. */
export function mirrorSink(parts: MirrorParts): TablesSink {
  const { settings, copiesAtOnce = 1, leastCommitMs } = parts;
  const writeMode = mergingMode(settings);
  let loading: Promise<MirrorDialect<ColumnType>> | undefined;
  const dialect = (): Promise<MirrorDialect<ColumnType>> => (loading ??= parts.dialect());
  let hasSchema = false;
  const exists = async (signal: AbortSignal): Promise<boolean> =>
    (hasSchema ||= await (await dialect()).exists(signal));

  /** Until the first load makes the schema, it has no bookmark and no row. */
  const orElse =
    <Result>(signal: AbortSignal, nothing: Result) =>
    async (thrown: unknown): Promise<Result> => {
      if (asFaucetError(thrown).code !== 'NOT_FOUND' || (await exists(signal))) throw thrown;
      return nothing;
    };

  const probeSchema = (signal: AbortSignal): Promise<ProbeResult> =>
    probe('schema', async () => {
      if (await exists(signal)) return `${settings.place} exists`;
      if (!settings.create_table) throw missingSchema(settings);
      await (await dialect()).checkMayCreate?.(signal);
      return `${settings.place} will be created`;
    });

  function sinkOf(name: string, target?: TargetTable): Sink {
    const write_mode = writeMode === undefined ? 'overwrite' : 'append';
    const changes = { write_mode, column_mapping: 'auto_map' } as const;
    const one = parts.sinkOf(name, changes);
    const states = one.states!;
    return {
      ...one,
      canRollBack: TABLE_CAPABILITIES.canRollBack,
      columns: TABLE_CAPABILITIES.columns,
      takesOneStream: true,
      dataset: {
        ...one.dataset,
        describe: (signal) =>
          one.dataset.describe!(signal).catch(
            orElse(signal, {
              name: one.dataset.name!,
              table: { columns: [] },
              plan: certainPlan({ ...settings, ...changes })!,
            }),
          ),
      },
      begin: async (signal, options) => loadOf(await one.open(signal, options)),
      emptyAmong: (names, signal) => one.emptyAmong!(names, signal).catch(orElse(signal, [...names])),
      hasRows: (signal) => one.hasRows!(signal).catch(orElse(signal, false)),
      readBack: (signal, idle) => one.readBack!(signal, idle).catch(orElse(signal, undefined)),
      states: {
        read: (key, signal) => states.read(key, signal).catch(orElse(signal, undefined)),
        list: (prefix, signal) => states.list(prefix, signal).catch(orElse(signal, new Map())),
        clear: (key, signal) => states.clear(key, signal).catch(orElse(signal, undefined)),
        probe: async (signal) =>
          (await exists(signal).catch(() => true)) ? states.probe?.(signal) : undefined,
      },
      async *probe(signal, fields) {
        const key = await probe('key', async () => {
          if (target !== undefined) checkHasKeyIfNeeded(settings, target);
          return '';
        });
        if (key.status === 'fail') yield key;
        if (await exists(signal).catch(() => true)) yield* one.probe(signal, fields, true);
        else if (!settings.create_table) yield probeSchema(signal);
        else yield { name: 'table', status: 'ok', message: `${settings.labelOf(name)} will be created` };
      },
    };
  }

  const { uri, dataset, rowsPerWrite } = sinkOf('*');
  return {
    uri,
    dataset: { ...dataset, describe: undefined },
    rowsPerWrite,
    writeMode,
    canReplace: true,
    states: sinkOf(BOOKMARKS_TABLE).states,
    statesTable: '*',
    begin: async (signal, options = {}) =>
      (await import('./load.ts')).beginLoad(await dialect(), settings, signal, options),
    async *probe(signal) {
      yield probeSchema(signal);
    },
    tables: {
      copiesAtOnce,
      leastCommitMs,
      keepsDeleted: settings.deletes === 'soft',
      sinkFor: async (target) => sinkOf(target.name, target),
      close: async () => (await loading?.catch(() => undefined))?.close?.(),
    },
  };
}
