// What a sink asks of its table and its bookmarks outside a load.
import {
  type CommittedStates,
  counted,
  emptyBatch,
  type Field,
  isKeyed,
  type ProbeResult,
  probe,
} from '@faucet/core';
import { probeConnection } from '@faucet/core/components/probe-connection.ts';
import { USING_BOOKMARKS } from '@faucet/core/components/sink-bookmarks.ts';
import { ColumnMapper } from './column-mapping.ts';
import {
  type BookmarkTable,
  type ColumnType,
  during,
  type Intent,
  type Table,
  type TableDialect,
  type TableSettings,
  writingTo,
} from './dialect.ts';
import { spellTable } from './spelling.ts';
import { checkFieldsHaveColumns, checkTable } from './table-checks.ts';

export function hasRows(
  dialect: TableDialect,
  settings: TableSettings,
  signal: AbortSignal,
): Promise<boolean> {
  return during(dialect.connect('inspect', writingTo(settings), signal), async (session) =>
    session.hasRows(await spellTable(session, settings.table)),
  );
}

export function emptyAmong(
  dialect: TableDialect,
  settings: TableSettings,
  names: readonly string[],
  signal: AbortSignal,
): Promise<string[]> {
  return during(dialect.connect('inspect', writingTo(settings), signal), async (session) => {
    const empty: string[] = [];
    for (const name of names) if (!(await session.hasRows({ ...settings.table, name }))) empty.push(name);
    return empty;
  });
}

export function committedStates(load: () => Promise<TableDialect>): CommittedStates {
  const using = async <Result>(
    access: Parameters<TableDialect['connect']>[0],
    signal: AbortSignal,
    work: (table: BookmarkTable) => Promise<Result>,
  ): Promise<Result> =>
    during((await load()).connect(access, USING_BOOKMARKS, signal), ({ bookmarks }) => work(bookmarks));
  return {
    read: (key, signal) => using('inspect', signal, (table) => table.read(key)),
    list: (prefix, signal, wanted) => using('inspect', signal, (table) => table.list(prefix, wanted)),
    async clear(key, signal) {
      // A session that writes may create the database.
      if ((await using('inspect', signal, (table) => table.read(key))) !== undefined)
        await using('write', signal, (table) => table.clear(key));
    },
    probe: (signal) => probe('bookmarks', () => using('probe', signal, (table) => table.checkRights())),
  };
}

/** Runs each check in turn on one connection, up to the first that fails. */
export function probeInTurn<Session extends { about(): Promise<string>; close(): Promise<void> }>(
  open: () => Promise<Session>,
  checks: Readonly<Record<string, (session: Session) => Promise<string>>>,
): AsyncGenerator<ProbeResult> {
  return probeConnection(
    { name: 'connection', open, about: (session) => session.about(), close: (session) => session.close() },
    async function* (session) {
      for (const [name, check] of Object.entries(checks)) {
        const result = await probe(name, () => check(session));
        yield result;
        if (result.status !== 'ok') return;
      }
    },
  );
}

export function probeTable(
  dialect: TableDialect,
  settings: TableSettings,
  signal: AbortSignal,
  fields: readonly Field[],
  allowsDrift = false,
): AsyncIterable<ProbeResult> {
  const { label } = settings;
  let intent: Intent<ColumnType>;
  return probeInTurn(() => dialect.connect('probe', writingTo(settings), signal), {
    async table(session) {
      const name = await spellTable(session, settings.table);
      const existing = await session.describe(name);
      checkTable(existing, settings, dialect);
      const columns = checkColumns(existing, settings, dialect, fields, allowsDrift);
      intent = { name, existing, columns, ...actionsOf(settings) };
      if (existing === undefined) return `${label} will be created`;
      return `${label} ${columns.length === 0 ? 'exists' : `has the ${counted(columns.length, 'column')} needed`}`;
    },
    permissions: (session) => session.checkRights(intent),
  });
}

/** Throws unless a load could store these fields. Gives the columns that it would fill. */
export function checkColumns(
  table: Table | undefined,
  settings: TableSettings,
  dialect: TableDialect,
  fields: readonly Field[],
  allowsDrift: boolean,
): string[] {
  const { columns } = new ColumnMapper(settings, table?.columns, dialect).map(emptyBatch(fields));
  const names = fields.length === 0 ? [] : columns.map(({ field }) => field.name);
  if (table === undefined || table.isSchemaless) dialect.checkNames(names, 'column');
  else if (allowsDrift) return names.filter((name) => table.columns.has(name));
  else checkFieldsHaveColumns(names, table.columns, settings.label);
  return names;
}

export function actionsOf({
  write_mode,
  delete_marker,
}: TableSettings): Pick<Intent<never>, 'actions' | 'isKeyed'> {
  const byMode = {
    append: ['insert'],
    upsert: delete_marker === undefined ? ['insert', 'update'] : ['insert', 'update', 'delete'],
    delete: ['delete'],
    overwrite: ['insert', 'delete'],
  } satisfies Record<string, Intent<never>['actions']>;
  return { actions: byMode[write_mode], isKeyed: isKeyed(write_mode) };
}
