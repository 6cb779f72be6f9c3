// The table kit's operations, on Iceberg.
import {
  type ComponentContext,
  FaucetError,
  quoted,
  type SinkDescription,
  type StateChange,
} from '@faucet/core';
import { storePlan } from '@faucet/tables/write/column-mapping.ts';
import type * as kit from '@faucet/tables/write/dialect.ts';
import { during, writingTo } from '@faucet/tables/write/dialect.ts';
import { noteLocation } from '../catalog/lineage.ts';
import { type LoadedTable, schemaOf, specOf } from '../catalog/metadata.ts';
import { typeName } from '../catalog/types.ts';
import { labelOf, type TableNames } from '../options/address.ts';
import type { SinkOptions } from '../options/sink.ts';
import { FILE_COLUMN, hasRows, scanTable } from '../read/scan.ts';
import { PARTITION_NUMBER } from '../snapshot/data-files.ts';
import { needsExtension } from '../snapshot/partitions.ts';
import { currentManifests } from '../snapshot/snapshot.ts';
import { Lakehouse } from '../storage/lakehouse.ts';
import { propertyOf, stateOf, statesOf } from './bookmarks.ts';
import { type ColumnType, typePicker, widerType } from './column-types.ts';
import { Commit } from './commit.ts';
import { search } from './search.ts';
import { Stage } from './stage.ts';
import { described } from './table-shape.ts';

type Dataset = TableNames['dataset'];

const NAME_RULES = { ignoresCase: true };
const UNCHECKED_RIGHT = 'only a commit shows the right to make one';

function checkNames(names: readonly string[], of: 'table' | 'column'): void {
  // A catalog makes a table's path of its name, and a path is a pattern to DuckDB.
  const odd = names.find((name) =>
    of === 'table'
      ? /[\p{Cc}/\\*?[\]%#]/u.test(name)
      : name === '' ||
        /[\0\p{Surrogate}]/u.test(name) ||
        [FILE_COLUMN, PARTITION_NUMBER].some((own) => name.toLowerCase().startsWith(own)),
  );
  if (odd === undefined) return;
  throw new FaucetError('WRITE_FAILED', `cannot make an Iceberg ${of} named ${quoted(odd)}`, {
    hint:
      of === 'table'
        ? 'Its name becomes a folder, so leave out / \\ * ? [ ] % and #.'
        : 'Use the rename_field transform.',
  });
}

export function icebergDialect(
  given: SinkOptions,
  dataset: Dataset,
  context: ComponentContext,
): kit.TableDialect<ColumnType> {
  return {
    ...NAME_RULES,
    notNull: 'required',
    checkNames,
    async connect(access, doing, signal) {
      const purpose = { doing, failure: 'WRITE_FAILED', isProbe: access === 'probe' } as const;
      return tableSession(await Lakehouse.open(given, purpose, context, signal), given, dataset);
    },
  };
}

function tableSession(
  lakehouse: Lakehouse,
  given: SinkOptions,
  dataset: Dataset,
): kit.TableSession<ColumnType> {
  let reserved: LoadedTable | undefined;
  let stage: Stage | undefined;
  const describe = (table: LoadedTable | undefined): kit.Table<ColumnType> | undefined =>
    table && described(table.metadata, given.partition_spec);

  async function commit(state?: StateChange): Promise<void> {
    const { columns, rowCount, target } = stage!;
    const isIdle =
      rowCount === 0 && state === undefined && !target.replaces && columns === target.existing?.columns;
    // With no field there is no table to make, and so none to hold a state.
    if (columns === undefined || isIdle) return;
    const attempts = new Commit(lakehouse, given, stage!, state);
    noteLocation((await attempts.run()).metadata, given, dataset, lakehouse.context);
    dataset.storage.version = String(attempts.snapshotId);
  }

  return {
    about: () => lakehouse.about(),
    describe: async ({ name }) => describe(await lakehouse.load(name)),
    hasRows: async ({ name }) => hasRows(lakehouse, await lakehouse.load(name)),
    search: (target) => search(lakehouse, target),
    async scan({ name }, columns) {
      const table = await lakehouse.load(name);
      if (table === undefined)
        throw new FaucetError('NOT_FOUND', `the table ${labelOf(given)} does not exist`);
      return scanTable(lakehouse, table, { columns });
    },
    async checkRights({ name }) {
      const table = await lakehouse.load(name.name);
      const engine = await lakehouse.engine(table);
      await engine.loadIceberg();
      if (table === undefined) return `DuckDB has its extensions; ${UNCHECKED_RIGHT}`;
      await currentManifests(engine, table.metadata).catch(lakehouse.explain);
      return `its storage can be reached; ${UNCHECKED_RIGHT}`;
    },
    typePicker: () => typePicker(),
    widerType,
    async reserve() {
      reserved = await lakehouse.load();
      if (reserved !== undefined) noteLocation(reserved.metadata, given, dataset, lakehouse.context);
      return describe(reserved);
    },
    async loader(target) {
      // What the commit will need is tried now, before the rows are read.
      const engine = await lakehouse.engine(reserved);
      const partitions =
        reserved === undefined ? (given.partition_spec ?? []) : specOf(reserved.metadata).fields;
      if ((target.key.length > 0 && reserved !== undefined) || needsExtension({ fields: partitions }))
        await engine.loadIceberg();
      stage = await Stage.open(engine, target);
      return stage;
    },
    bookmarks: {
      // A killed run's commit may still be under way. If it lands, the next commit finds that the state has moved.
      read: async (key) => stateOf((await lakehouse.load())?.metadata, key).json,
      list: async (prefix) => statesOf((await lakehouse.load())?.metadata, prefix),
      async clear(key) {
        const updates = [{ action: 'remove-properties', removals: [propertyOf(key)] }];
        if ((await lakehouse.catalog.commit(given.table, { requirements: [], updates })) !== undefined)
          return;
        const problem = `${lakehouse.purpose.doing}: another writer changed the table`;
        throw new FaucetError('DESTINATION_CONFLICT', problem, { retryable: true });
      },
      async checkRights() {
        statesOf((await lakehouse.load())?.metadata, '');
        return 'they are properties of the table';
      },
    },
    commit,
    close: () => lakehouse.close(),
  };
}

/** For lineage. */
export function describeSink(
  given: SinkOptions,
  dataset: Dataset,
  context: ComponentContext,
  signal: AbortSignal,
): Promise<SinkDescription> {
  const purpose = {
    doing: writingTo({ label: labelOf(given) }),
    failure: 'READ_FAILED',
    isProbe: true,
  } as const;
  return during(Lakehouse.open(given, purpose, context, signal), async (lakehouse) => {
    const metadata = (await lakehouse.load())?.metadata;
    if (metadata !== undefined) noteLocation(metadata, given, dataset, context);
    const fields = metadata === undefined ? [] : schemaOf(metadata).fields;
    const columns = fields.map(({ name, type, doc }) => ({ name, type: typeName(type), description: doc }));
    const stored = metadata && described(metadata, undefined).columns;
    return {
      name: dataset.name,
      table: { columns, description: metadata?.properties?.comment },
      plan: storePlan({ ...given, column_mapping: 'auto_map' }, stored, NAME_RULES),
    };
  });
}
