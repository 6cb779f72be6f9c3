// A load of many tables, for an engine that is driven by plain statements: SQLite and MySQL.
import type { SqlName, StateChange } from '@faucet/core';
import { checkKeysArePresent } from '../write/column-mapping.ts';
import type { Rows } from '../write/dialect.ts';
import { type EncodedColumn, InvalidValues } from '../write/fit-values.ts';
import type { MirrorDialect, MirrorSession, MirrorTable, RowRules, Step } from '../write/mirror/dialect.ts';
import { checkHasNoDot, errorOfTable } from '../write/mirror/load.ts';
import type { MirrorSettings } from '../write/mirror/options.ts';
import { cannotConvert } from '../write/mirror/shape.ts';
import { missingSchema } from '../write/mirror/sink.ts';
import { Appender } from './appender.ts';
import { SqlBookmarks } from './bookmarks.ts';
import type {
  ColumnChange,
  ColumnType,
  Database,
  Session,
  Stored,
  Table,
  TableColumn,
  TableColumns,
} from './engine.ts';
import { quoteName, quoteTable } from './quoting.ts';
import { Journal } from './row-loader.ts';
import { type EncodedRows, encodeRows, RowStatements } from './row-statements.ts';
import { checkNames, dropIfEmpty, refusingViews, typeRules } from './table-session.ts';

/** What differs between engines in a mirror. */
export interface MirrorEngine
  extends Pick<MirrorSession<ColumnType>, 'isSameType' | 'widens'>,
    Pick<MirrorDialect<ColumnType>, 'exists' | 'checkMayCreate'> {
  /** Makes the database, where connecting does not. */
  create?(signal: AbortSignal): Promise<void>;
  /** They begin a load that checks no foreign key and runs none of their actions, as its tables change in turn. */
  readonly begin: readonly string[];
  /** Where `Session.alter` cannot: changes a column whose values are about to be deleted. */
  retype?(session: Session, table: SqlName, column: TableColumn, isKey: boolean): Promise<void>;
  /** The condition that a column holds exactly this value, whatever its collation. */
  holds(column: TableColumn, value: string): string;
  /** The table is quoted. */
  deleteOne(table: string, condition: string): string;
}

export function sqlMirror(
  database: Database,
  engine: MirrorEngine,
  settings: MirrorSettings,
): MirrorDialect<ColumnType> {
  const doing = `cannot write to ${settings.place}`;
  let isThere = false;
  return {
    ignoresCase: true,
    checkNames: (names) => checkNames(database, names),
    exists: engine.exists,
    checkMayCreate: engine.checkMayCreate,
    async begin(signal, { commitsState = false }) {
      if (!isThere && !(await engine.exists(signal))) {
        if (!settings.create_table) throw missingSchema(settings);
        await engine.create?.(signal);
      }
      isThere = true;
      const session = await database.connect('write', doing, signal);
      const load = new SqlLoad(session, database, engine, doing, commitsState);
      try {
        if (!session.dialect.ddlCommits) await load.begin();
        return load;
      } catch (thrown) {
        await load.abort();
        throw thrown;
      }
    },
  };
}

/** Something to do to a table's rows. With an `action`, its rows are the journal's next. */
interface Postponed {
  readonly table: SqlTable;
  readonly action?: Step['action'];
  readonly sql?: () => [string, Stored[]];
}

/**
 * Where a change to a table would commit the transaction, nothing is sent before the commit. The rows wait in a
 * journal, the tables are made and changed, and then one transaction takes all of the rows.
 */
class SqlLoad implements MirrorSession<ColumnType> {
  readonly typePicker: MirrorSession<ColumnType>['typePicker'];
  readonly widerType: MirrorSession<ColumnType>['widerType'];
  readonly isSameType: MirrorEngine['isSameType'];
  readonly widens: MirrorEngine['widens'];
  readonly journal: Journal | undefined;
  readonly postponed: Postponed[] = [];
  readonly #tables: SqlTable[] = [];

  constructor(
    readonly session: Session,
    private readonly database: Database,
    readonly engine: MirrorEngine,
    readonly doing: string,
    private readonly commitsState: boolean,
  ) {
    ({ typePicker: this.typePicker, widerType: this.widerType } = typeRules(session.dialect));
    ({ isSameType: this.isSameType, widens: this.widens } = engine);
    this.journal = session.dialect.ddlCommits ? new Journal() : undefined;
  }

  async begin(): Promise<void> {
    for (const sql of this.engine.begin) await this.session.run(sql);
  }

  async table({ name, label }: { name: string; label: string }): Promise<SqlTable> {
    if (this.database.tableOf(name).schema !== undefined) checkHasNoDot(name);
    this.#tables.push(
      new SqlTable(this, { name }, label, refusingViews(await this.session.describe({ name }))),
    );
    return this.#tables.at(-1)!;
  }

  async commit(state: StateChange | undefined): Promise<void> {
    const bookmarks = new SqlBookmarks(this.session, this.database, undefined);
    if (this.journal !== undefined) {
      if (this.commitsState) await bookmarks.ensure();
      for (const table of this.#tables) await table.reshape();
      await this.begin();
    }
    if (state !== undefined) await bookmarks.save(state);
    const journalled = this.journal?.changes();
    for (const [at, { table, action, sql }] of this.postponed.entries()) {
      const rows = action && (await journalled!.next()).value;
      if (at >= table.emptiedAt) await (sql ? table.run(...sql()) : table.replay(action!, rows));
    }
    await this.session.commit();
    this.#tables.length = 0;
    await this.abort();
  }

  async abort(): Promise<void> {
    await this.session.close();
    await this.journal?.close();
    for (const { name, hasCreated } of this.#tables.splice(0))
      if (hasCreated && this.journal !== undefined)
        await dropIfEmpty(this.database, name, this.doing).catch(() => {});
  }
}

class SqlTable implements MirrorTable<ColumnType> {
  hasCreated = false;
  /** What was postponed before this place would be deleted again, and may not suit the table's last types. */
  emptiedAt = -1;
  readonly #quoted: string;
  readonly #appender: Appender;
  #columns: TableColumns;
  /** As the database has them now. */
  #shaped: TableColumns | undefined;
  #rules: RowRules | undefined;
  #key: readonly string[] = [];

  constructor(
    private readonly load: SqlLoad,
    readonly name: SqlName,
    private readonly label: string,
    readonly existing: Table | undefined,
  ) {
    this.#quoted = quoteTable(name);
    this.#appender = new Appender(load.session, this.#quoted);
    this.#shaped = existing?.columns;
    this.#columns = existing?.columns ?? new Map();
  }

  create(columns: TableColumns, key: readonly string[]): Promise<TableColumns> {
    this.#key = key;
    return this.alter([], columns);
  }

  async alter(changes: readonly ColumnChange[], columns: TableColumns): Promise<TableColumns> {
    const converted = changes.find(
      ({ action, column }) =>
        action === 'retype' && this.emptiedAt < 0 && this.existing?.columns.has(column.name),
    );
    if (converted !== undefined) throw cannotConvert(this.label, converted.column);
    this.#columns = columns;
    if (this.load.journal === undefined) await this.reshape();
    return columns;
  }

  /** Gives the table the columns that have been planned for it. */
  async reshape(): Promise<void> {
    const { session, engine } = this.load;
    const [before, columns] = [this.#shaped, this.#columns];
    if (columns.size === 0) return;
    await this.#naming(async () => {
      if (before === undefined) {
        await session.create(this.name, columns, this.#key);
        this.hasCreated = true;
        return;
      }
      const changes: ColumnChange[] = [];
      for (const column of columns.values()) {
        const old = before.get(column.name);
        if (old === undefined) changes.push({ action: 'add', column });
        else if (old.type !== column.type && !engine.isSameType(old.type, column.type)) {
          const isWider = this.emptiedAt < 0 || engine.widens(old.type, column.type);
          const isKey = this.existing?.uniqueKeys?.flat().includes(column.name) ?? false;
          if (isWider || engine.retype === undefined) changes.push({ action: 'widen', column });
          else await engine.retype(session, this.name, column, isKey);
        }
        if (old?.isRequired && !column.isRequired) changes.push({ action: 'relax', column });
      }
      if (changes.length > 0) await session.alter(this.name, changes);
    });
    this.#shaped = columns;
  }

  empty(): Promise<void> {
    this.emptiedAt = this.load.postponed.length;
    return this.#inTurn(() => [`delete from ${this.#quoted}`, []]);
  }

  stamp(column: string, at: string): Promise<void> {
    return this.#inTurn(() => {
      const [name, bound] = [quoteName(column), [] as Stored[]];
      const stored = this.#columns.get(column)!.type.store(at, { kind: 'timestamptz' });
      const value = this.load.session.dialect.placeholder(stored, bound);
      return [`update ${this.#quoted} set ${name} = ${value} where ${name} is null`, bound];
    });
  }

  async apply(steps: readonly Step[], rules: RowRules): Promise<void> {
    const { journal, postponed } = this.load;
    this.#rules = rules;
    for (const { batch } of steps) checkKeysArePresent(batch, rules.key);
    const sends = steps.map(({ action, batch }) =>
      this.#encode(action, { batch, isDeletion: () => false }, rules.invalidValues),
    );
    for (const [at, { action, batch }] of steps.entries()) {
      if (journal === undefined) await sends[at]!();
      else {
        await journal.append({ batch, isDeletion: () => false });
        postponed.push({ table: this, action });
      }
    }
  }

  replay(action: Step['action'], rows: Rows): Promise<void> {
    const { key, invalidValues } = this.#rules!;
    // The adjusted values were counted the first time.
    return this.#encode(action, rows, new InvalidValues(invalidValues.policy, key))();
  }

  run(sql: string, bound: Stored[]): Promise<void> {
    return this.#naming(() => this.load.session.run(sql, bound));
  }

  async #inTurn(sql: () => [string, Stored[]]): Promise<void> {
    if (this.load.journal === undefined) await this.run(...sql());
    else this.load.postponed.push({ table: this, sql });
  }

  #encode(action: Step['action'], rows: Rows, invalid: InvalidValues): () => Promise<void> {
    const inBulk = action === 'insert' ? this.#appender.encode(rows, this.#columns, invalid) : undefined;
    if (inBulk !== undefined) return () => this.#naming(() => inBulk().then(() => this.#appender.settle()));
    const encoded = encodeRows(rows, this.#columns, invalid);
    return () => this.#send(action, encoded);
  }

  #send(action: Step['action'], rows: EncodedRows): Promise<void> {
    const { key } = this.#rules!;
    const statements = new RowStatements(this.load.session, this.#quoted, action === 'insert' ? [] : key);
    return this.#naming(async () => {
      if (action === 'update') await statements.updateEach(rows);
      else if (action !== 'delete') await statements.apply(rows, this.#columns);
      else if (key.length > 0)
        await statements.apply({ ...rows, deletes: rows.deletes.map(() => true) }, this.#columns);
      else for (const row of rows.deletes.keys()) await this.#deleteEqual(rows.columns, row);
    });
  }

  async #deleteEqual(columns: readonly EncodedColumn<Stored>[], row: number): Promise<void> {
    const { session, engine } = this.load;
    const bound: Stored[] = [];
    const conditions = columns.map(({ column, values }) =>
      engine.holds(column as TableColumn, session.dialect.placeholder(values[row] ?? null, bound)),
    );
    await session.run(engine.deleteOne(this.#quoted, conditions.join(' and ')), bound);
  }

  async #naming(work: () => Promise<unknown>): Promise<void> {
    try {
      await work();
    } catch (thrown) {
      throw errorOfTable(thrown, this.load.doing, this.label);
    }
  }
}
