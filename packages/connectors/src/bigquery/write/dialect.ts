// The table kit's operations, on BigQuery.
import {
  counted,
  FaucetError,
  type Field,
  type ProbeResult,
  probe,
  quoted,
  type SqlName,
} from '@faucet/core';
import { USING_BOOKMARKS } from '@faucet/core/components/sink-bookmarks.ts';
import type * as kit from '@faucet/tables/write/dialect.ts';
import { writingTo } from '@faucet/tables/write/dialect.ts';
import { actionsOf, checkColumns } from '@faucet/tables/write/inspect.ts';
import { Spool } from '@faucet/tables/write/spool.ts';
import { checkTable } from '@faucet/tables/write/table-checks.ts';
import { Api, dryRun, findTable, lackingPermission, withProbedCredentials } from '../api/api.ts';
import { showTable, type TableId } from '../api/options.ts';
import type { Table } from '../api/rest-types.ts';
import { quoteTable } from '../api/sql-text.ts';
import { fieldOf, type TableColumn, tableColumn } from '../types/columns.ts';
import { widenedFor } from '../types/fit-value.ts';
import { Bookmarks, bookmarkTable } from './bookmarks.ts';
import { type Destination, fetchDataset, findDestination, type WriteSettings } from './destination.ts';
import { LoadJobs } from './load.ts';
import { hasRows, scan, search } from './search.ts';
import { checkMayTagStaging } from './staging.ts';
import { type ColumnType, TableLoader } from './table-loader.ts';

const UPDATE_DATA = 'bigquery.tables.updateData';
const GET_DATA = 'bigquery.tables.getData';
const PLAIN_NAME = /^[A-Za-z_]\w{0,299}$/;
const RESERVED_PREFIX =
  /^(_TABLE_|_FILE_|_PARTITION|_ROW_TIMESTAMP|__ROOT__|_COLIDENTIFIER|_CHANGE_(SEQUENCE_NUMBER|TYPE|TIMESTAMP))/i;

const settledAtCommit: kit.TypePicker<ColumnType> = async () => ({
  type: { sql: '', kind: 'any' },
  next: settledAtCommit,
});

export function bigQueryDialect(settings: WriteSettings): kit.TableDialect<ColumnType> {
  return {
    ignoresCase: true,
    refusesRespelling: true,
    notNull: 'REQUIRED',
    // The config's check has seen the table's name.
    checkNames: (names, of) => checkColumnNames(of === 'column' ? names : []),
    async connect(access, doing, signal) {
      const connection = access === 'probe' ? { ...settings, max_retries: 0 } : settings;
      const code = doing === USING_BOOKMARKS ? 'QUERY_FAILED' : 'WRITE_FAILED';
      return tableSession(await Api.connect(connection, { doing, code }, signal), settings, signal);
    },
  };
}

function tableSession(api: Api, settings: WriteSettings, signal: AbortSignal): kit.TableSession<ColumnType> {
  const idOf = ({ name }: SqlName): TableId => ({ ...settings.id, tableId: name });
  const reserved = new Map<string, Destination>();
  const loaders: TableLoader[] = [];
  return {
    bookmarks: bookmarkTable(api, settings, signal),
    about: async () => `using ${await api.signIn(signal)}`,
    describe: async (name) => described(await findTable(api, idOf(name), signal)),
    hasRows: (name) => hasRows(api, idOf(name), signal),
    search: (target) => search(api, idOf(target.name), target, signal),
    scan: (name, columns) => scan(api, idOf(name), columns, signal),
    checkRights: (intent) => checkPermissions(api, reserved.get(intent.name.name)!, intent, signal),
    typePicker: () => settledAtCommit,
    widerType,
    async reserve(name) {
      const destination = await findDestination(api, { ...settings, id: idOf(name) }, signal);
      reserved.set(name.name, destination);
      return described(destination.table);
    },
    async loader(target) {
      const { name, key, replaces, commitsState } = target;
      const destination = reserved.get(name.name)!;
      if (commitsState) await new Bookmarks(api, destination).checkMayCommit(signal);
      if (replaces || commitsState || key.length > 0) await checkMayTagStaging(api, destination, signal);
      const jobs = new LoadJobs(api, destination, replaces, signal);
      loaders.push(new TableLoader(target, jobs, await Spool.open(settings.max_bytes_per_job)));
      return loaders.at(-1)!;
    },
    /** Each table commits by itself, and the state goes with the last. */
    async commit(state) {
      for (const loader of loaders) await loader.commit(loader === loaders.at(-1) ? state : undefined);
    },
    async close() {
      for (const { spool } of loaders) await spool.close();
    },
  };
}

export function widerType({ of }: ColumnType, given: kit.FieldValues): ColumnType | undefined {
  const wider = of && widenedFor(given, of.column, of.table);
  return wider && typeOf(wider, of!.table);
}

export function typeOf(column: TableColumn, table: Table): ColumnType {
  return { sql: column.type, kind: fieldOf(column).type.kind, of: { column, table } };
}

export function described(table: Table | undefined): kit.Table<ColumnType> | undefined {
  if (table === undefined) return undefined;
  const columns = (table.schema?.fields ?? []).map(tableColumn).map((column) => ({
    name: column.name,
    type: typeOf(column, table),
    hasDefault: column.defaultValueExpression !== undefined,
    isGenerated: false,
    isRequired: column.mode === 'REQUIRED',
  }));
  return {
    columns: new Map(columns.map((column) => [column.name, column])),
    isSchemaless: columns.length === 0,
  };
}

export function checkColumnNames(names: readonly string[]): void {
  const odd = names.filter((name) => !PLAIN_NAME.test(name));
  if (odd.length > 0) {
    throw new FaucetError('WRITE_FAILED', `cannot make a BigQuery column of ${odd.map(quoted).join(', ')}`, {
      hint: 'A name has up to 300 of A-Z, a-z, 0-9 and _, and starts with no digit. Use the keys_case or rename_field transform.',
    });
  }
  const reserved = names.filter((name) => RESERVED_PREFIX.test(name));
  if (reserved.length > 0) {
    const message = `BigQuery reserves column names that start like ${reserved.map(quoted).join(', ')}`;
    throw new FaucetError('WRITE_FAILED', message, { hint: 'Use the rename_field transform.' });
  }
}

/** The kit's checks, with a line each for the credentials, the dataset and the columns. */
export function probeTable(
  settings: WriteSettings,
  signal: AbortSignal,
  fields: readonly Field[],
  allowsDrift = false,
): AsyncIterable<ProbeResult> {
  const { id, table: name } = settings;
  const dialect = bigQueryDialect(settings);
  const purpose = { doing: writingTo(settings), code: 'WRITE_FAILED' } as const;
  return withProbedCredentials(settings, purpose, signal, async function* (api) {
    const dataset = await probe('dataset', async () => {
      const { location } = await fetchDataset(api, id, signal);
      return `${id.datasetId} exists${location === undefined ? '' : `, in ${location}`}`;
    });
    // An account may have rights on its table alone.
    yield dataset.code === 'PERMISSION_DENIED' ? { ...dataset, status: 'warn' } : dataset;
    if (dataset.status === 'fail' && dataset.code !== 'PERMISSION_DENIED') return;

    const session = tableSession(api, settings, signal);
    let existing: kit.Table<ColumnType> | undefined;
    const table = await probe('table', async () => {
      existing = await session.reserve(name, {});
      checkTable(existing, settings, dialect);
      return `${showTable(id)} ${existing === undefined ? 'will be created' : 'exists'}`;
    });
    yield table;
    if (table.status !== 'ok') return;
    const intent = { name, existing, columns: [], ...actionsOf(settings) };
    if (fields.length > 0)
      yield await probe('columns', async () => {
        const columns = checkColumns(existing, settings, dialect, fields, allowsDrift);
        // A drift policy may relax a column.
        if (!allowsDrift) checkRequiredAreFilled({ ...intent, columns });
        return `${counted(columns.length, 'field')} can be stored`;
      });
    yield await probe('permissions', () => session.checkRights(intent));
  });
}

function checkRequiredAreFilled({ existing, columns, actions }: kit.Intent<ColumnType>): void {
  const unfilled = [...(existing?.columns.values() ?? [])].filter(
    ({ name, isRequired, hasDefault }) => isRequired && !hasDefault && !columns.includes(name),
  );
  if (unfilled.length === 0 || !actions.includes('insert')) return;
  const message = `no field fills the REQUIRED ${unfilled.map(({ name }) => quoted(name)).join(', ')}`;
  throw new FaucetError('VALUE_REJECTED', message, { hint: 'Add the field, or relax the column.' });
}

async function checkPermissions(
  api: Api,
  destination: Destination,
  { actions }: kit.Intent<ColumnType>,
  signal: AbortSignal,
): Promise<string> {
  const { id, table } = destination;
  const isStaged = actions.some((action) => action !== 'insert');
  const created =
    table === undefined ? id : isStaged ? { ...id, tableId: '_faucet_staging_probe' } : undefined;
  const query = created === undefined ? 'select 1' : `create table ${quoteTable(created)} (probe int64)`;
  await dryRun(api, { query, useLegacySql: false }, signal);
  if (table === undefined) return `the account may run jobs, and create tables in ${id.datasetId}`;
  const needed = isStaged ? [UPDATE_DATA, GET_DATA] : [UPDATE_DATA];
  if (isStaged) await checkMayTagStaging(api, destination, signal);
  const lacking = await lackingPermission(api, id, needed, signal);
  if (lacking === undefined) return `the account may run jobs, and load ${showTable(id)}`;
  throw new FaucetError('PERMISSION_DENIED', `the account lacks ${lacking} on ${showTable(id)}`, {
    hint: 'Grant it BigQuery Data Editor on the dataset.',
  });
}
