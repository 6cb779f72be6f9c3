import type {
  Batch,
  CommitReport,
  LoadOptions,
  Savepoints,
  SinkWriter,
  StateChange,
  StoredField,
} from '@faucet/core';
import { ColumnMapper, checkKeysArePresent, columnsToStore, deletions } from './column-mapping.ts';
import {
  type ColumnChange,
  type ColumnType,
  type LoadTarget,
  type RowLoader,
  type Rows,
  type TableDialect,
  type TableSession,
  type TableSettings,
  writingTo,
} from './dialect.ts';
import { InvalidValues } from './fit-values.ts';
import { planSchema, type Schema } from './schema-plan.ts';
import { spellTable } from './spelling.ts';
import { checkCodesStayText, checkFieldsHaveColumns, checkTable } from './table-checks.ts';

/** One table's part in a load. The session, which has the transaction and commits it, belongs to the caller. */
export class TableWriter<Type extends ColumnType> {
  readonly savepoints: Savepoints | undefined;
  readonly #mapper: ColumnMapper;
  readonly #loaded = new Set<string>();
  /** Undefined until the table exists. */
  #schema: Schema<Type> | undefined;

  private constructor(
    private readonly dialect: TableDialect<Type>,
    private readonly session: TableSession<Type>,
    private readonly settings: TableSettings,
    private readonly target: LoadTarget<Type>,
    private readonly loader: RowLoader<Type>,
    private readonly evolve: LoadOptions['evolve'],
  ) {
    const columns = target.existing?.columns;
    this.#schema = columns && { columns, added: new Map() };
    this.#mapper = new ColumnMapper(settings, columns, dialect);
    this.savepoints = loader.savepoints && this.#restoring(loader.savepoints);
  }

  static async open<Type extends ColumnType>(
    dialect: TableDialect<Type>,
    session: TableSession<Type>,
    settings: TableSettings,
    options: LoadOptions,
  ): Promise<TableWriter<Type>> {
    const { commitsState, hasRejected, reloads } = options;
    const replaces = settings.write_mode === 'overwrite' || Boolean(options.replaces);
    const name = await spellTable(session, settings.table);
    const existing = await session.reserve(name, { replaces, commitsState });
    const key = checkTable(existing, settings, dialect);
    const evolve = existing === undefined || settings.write_mode === 'delete' ? undefined : options.evolve;
    const target: LoadTarget<Type> = {
      name,
      existing,
      key,
      replaces,
      commitsState,
      hasRejected,
      failsOnBadRow: options.failsOnBadRow,
      reloads,
      mayAlter: existing === undefined || Boolean(existing.isSchemaless) || evolve !== undefined,
      invalidValues: new InvalidValues(settings.on_invalid_value, key),
      afterReaders: (statement) => evolve?.afterReaders(statement) ?? statement,
    };
    return new TableWriter(dialect, session, settings, target, await session.loader(target), evolve);
  }

  unknownFields(names: readonly string[]): readonly string[] {
    const { write_mode, delete_marker } = this.settings;
    if (this.target.mayAlter || write_mode === 'delete' || this.#mapper.packedInto(names) !== undefined)
      return [];
    const columns = this.#mapper.spelling.ofAll(names);
    return names.filter(
      (name, at) => !this.#schema!.columns.has(columns[at]!) && name !== delete_marker?.field,
    );
  }

  async write(given: Batch): Promise<readonly StoredField[]> {
    const { settings } = this;
    const kept = columnsToStore(given, settings);
    const lacksKey = settings.key.some((name) => !kept.some(({ field }) => field.name === name));
    // With no rows, these fields are too few to make a table of.
    if (given.rowCount === 0 && (kept.length === 0 || lacksKey)) return [];
    checkKeysArePresent(given, settings.key);
    const { columns, packedInto } = this.#mapper.map(given, kept);
    const { invalidValues } = this.target;
    const { adjusted } = invalidValues;
    const isPacked = packedInto !== undefined;
    try {
      await this.#load({ batch: { ...given, columns }, isDeletion: deletions(given, settings), isPacked });
    } catch (thrown) {
      invalidValues.adjusted = adjusted;
      throw thrown;
    }
    this.#mapper.spelling.loaded(kept);
    return (isPacked ? kept : columns).map(({ field }) => ({ field, packedInto }));
  }

  /** Ends the writing, before the session commits. */
  async finish(): Promise<void> {
    await this.loader.finish?.(this.#loaded);
  }

  /** Once the session has committed. */
  get report(): CommitReport {
    return {
      valuesAdjusted: this.target.invalidValues.adjusted,
      rowsCollapsed: this.loader.rowsCollapsed,
      created: this.target.existing === undefined && this.#schema !== undefined,
    };
  }

  async #load(rows: Rows): Promise<void> {
    const { target, loader } = this;
    const names = rows.batch.columns.map(({ field }) => field.name);
    const before = this.#schema ?? { columns: new Map(), added: new Map() };
    const { schema, changes } = target.mayAlter
      ? await planSchema(before, rows, target.key, this.evolve, this.session)
      : { schema: before, changes: [] };
    const added = changes.filter(({ action }) => action === 'add').map(({ column }) => column.name);
    this.dialect.checkNames(added, 'column');
    checkFieldsHaveColumns(names, schema.columns, this.settings.label);
    checkCodesStayText(rows.batch, schema.columns);
    const send = loader.encode(rows, schema.columns);

    let { columns } = schema;
    if (this.#schema === undefined) columns = await loader.create(columns);
    else if (changes.length > 0) columns = await loader.alter(changes, columns);
    this.#schema = { ...schema, columns };
    for (const name of added) this.#mapper.spelling.add(name);
    for (const change of changes) this.#announce(change);

    await send();
    if (rows.batch.rowCount > 0 && this.settings.write_mode !== 'delete')
      for (const name of names) this.#loaded.add(name);
  }

  #announce({ action, column }: ColumnChange): void {
    const how = {
      add: 'added',
      retype: undefined,
      widen: `widened to ${column.type.sql}`,
      relax: `dropped ${this.dialect.notNull ?? 'NOT NULL'} from`,
    }[action];
    if (how !== undefined) this.evolve?.changed(column.name, how);
  }

  /** A rollback to a savepoint also takes back the changes to columns, and the values that were adjusted. */
  #restoring(savepoints: Savepoints): Savepoints {
    const { invalidValues } = this.target;
    let saved: [Schema<Type> | undefined, number];
    return {
      begin: () => {
        saved = [this.#schema, invalidValues.adjusted];
        return savepoints.begin();
      },
      confirm: () => savepoints.confirm(),
      undo: async () => {
        await savepoints.undo();
        [this.#schema, invalidValues.adjusted] = saved;
      },
    };
  }
}

/** A load of one table, in a session of its own. */
export async function openLoad(
  dialect: TableDialect,
  settings: TableSettings,
  signal: AbortSignal,
  options: LoadOptions = {},
): Promise<SinkWriter> {
  const session = await dialect.connect('write', writingTo(settings), signal);
  const writer = await TableWriter.open(dialect, session, settings, options).catch(
    async (thrown: unknown) => {
      await session.close();
      throw thrown;
    },
  );
  return {
    savepoints: writer.savepoints,
    unknownFields: (names) => writer.unknownFields(names),
    write: (batch) => writer.write(batch),
    get valuesAdjusted(): number | undefined {
      return writer.report.valuesAdjusted;
    },
    async commit(state?: StateChange): Promise<CommitReport> {
      await writer.finish();
      await session.commit(state);
      await session.close();
      return writer.report;
    },
    abort: () => session.close(),
  };
}
