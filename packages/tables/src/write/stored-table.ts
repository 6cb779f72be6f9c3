import {
  type Batch,
  type Column,
  dropRows,
  type Field,
  findColumn,
  isKeyed,
  RawCells,
  type RowPlaces,
  type Value,
  valueKey,
} from '@faucet/core';
import type { ComparedColumn, IdleConnection, StoredTable } from '@faucet/core/components/stored-table.ts';
import { Unfit } from '@faucet/core/fit/unfit.ts';
import { ColumnMapper, deletions } from './column-mapping.ts';
import { DELETED_AT } from './deleted-at.ts';
import {
  type ColumnType,
  during,
  type TableDialect,
  type TableSession,
  type TableSettings,
} from './dialect.ts';
import { InvalidValues } from './fit-values.ts';
import { openRepair } from './repair.ts';
import { spellTable } from './spelling.ts';
import { formOf, isSameType, mayBeRespelt } from './stored-forms.ts';

/** An idle session or else a new one. Closing it makes it idle again, if it can be used again. */
async function borrow(
  idle: IdleConnection[],
  connect: () => Promise<TableSession<ColumnType>>,
): Promise<TableSession<ColumnType>> {
  const kept = idle.pop() as TableSession<ColumnType> | undefined;
  // The server may have ended it while it was idle.
  const session =
    (kept &&
      (await kept.reuse!.begin().then(
        () => kept,
        () => kept.close(),
      ))) ||
    (await connect());
  const { reuse } = session;
  if (reuse === undefined) return session;
  return { ...session, close: async () => ((await reuse.end()) ? void idle.push(session) : session.close()) };
}

/** Undefined if the table does not exist. It keeps no transaction open between reads. */
export async function storedTable(
  dialect: TableDialect,
  settings: TableSettings & { readonly deletes?: 'hard' | 'soft' },
  signal: AbortSignal,
  idle: IdleConnection[],
): Promise<StoredTable | undefined> {
  const connect = (): Promise<TableSession<ColumnType>> =>
    borrow(idle, () => dialect.connect('inspect', 'cannot read the target', signal));
  const found = await during(connect(), async (session) => {
    const name = await spellTable(session, settings.table);
    const table = await session.describe(name);
    const columns = [...(table?.columns.values() ?? [])].filter(({ isGenerated }) => !isGenerated);
    if (table === undefined || columns.length === 0) return undefined;
    const { fields } = await session.scan(
      name,
      columns.map((column) => column.name),
    );
    const { store } = session.search({ name, columns, key: [], cursor: undefined });
    return { name, table, columns, fields, store, hasLocks: session.lockOutWriters !== undefined };
  });
  if (found === undefined) return undefined;
  const { name, table, columns, fields, store, hasLocks } = found;
  const mapper = new ColumnMapper(settings, table.columns, dialect);
  const key = isKeyed(settings.write_mode) ? mapper.spelling.ofAll(settings.key) : [];
  const invalid = new InvalidValues(settings.on_invalid_value, key);
  const types = new Map(fields.map((field: Field) => [field.name, field.type]));
  const isSoft = settings.deletes === 'soft' && table.columns.has(DELETED_AT);

  function compared({ field, cells }: Column, places: RowPlaces, isStored: boolean): ComparedColumn {
    const column = table.columns.get(field.name)!;
    const type = types.get(field.name)!;
    const isBlankNull =
      !isStored && field.type.kind === 'text' && type.kind !== 'text' && type.kind !== 'any';
    const formOfValue = (value: Value): string | null => {
      const isNull = value === null || (value === '' && isBlankNull);
      return isNull ? null : formOf(store(column, value, field.type), value, type);
    };
    return {
      field,
      cells,
      isVerbatim: cells instanceof RawCells && isSameType(field.type, type),
      mayBeRespelt: mayBeRespelt(field.type, type),
      form(row) {
        const value = cells.at(row) ?? null;
        const place = { places, row, column: field.name };
        let form: string | null;
        try {
          form = formOfValue(value);
        } catch (thrown) {
          // SQLite holds any value in any column.
          if (isStored && thrown instanceof Unfit) return `?${valueKey(value)}`;
          form = formOfValue(invalid.substitute(thrown, value, place));
        }
        const isRefused = column.isRequired || key.includes(field.name);
        if (form === null && isRefused && !isStored && !cells.isAbsent(row))
          throw invalid.refusal(new Unfit('it is null, and the column is NOT NULL'), value, place);
        return form;
      },
    };
  }

  return {
    fields,
    hasLocks,
    isAsNamed: name.name === settings.table.name && table.uniqueKeys !== undefined,
    defaulted: new Set(columns.flatMap((each) => (each.hasDefault || key.length > 0 ? each.name : []))),
    keys: [key, ...(table.uniqueKeys ?? [])].filter((each) => each.length > 0),
    columnOf: (field) => mapper.spelling.of(field),
    place(batch) {
      const mapped = mapper.map(batch).columns;
      return {
        columns: mapped.flatMap((each) =>
          types.has(each.field.name) ? compared(each, batch.places, false) : [],
        ),
        unplaced: mapped.map(({ field }) => field.name).filter((each) => !types.has(each)),
        isDeletion: deletions(batch, settings),
      };
    },
    async *read(wanted) {
      const session = await connect();
      try {
        const scan = await session.scan(name, isSoft ? [...wanted, DELETED_AT] : wanted);
        for await (const all of scan.batches()) {
          const batch = isSoft ? liveRows(all) : all;
          const given = batch.columns.slice(0, wanted.length);
          yield { batch, columns: given.map((each) => compared(each, batch.places, true)) };
        }
      } finally {
        await session.close();
      }
    },
    async repair(by) {
      await Promise.all(idle.splice(0).map((each) => each.close()));
      return openRepair(dialect, settings, { name, key: by, isSoft }, signal);
    },
  };
}

function liveRows(batch: Batch): Batch {
  const times = findColumn(batch, DELETED_AT)!.cells.values();
  return dropRows(batch, new Set(times.flatMap((time, row) => (time === null ? [] : row))));
}
