// What the events of a transaction do to the tables that are read.
import type { LogEvent, LogTransaction } from '@faucet/tables/mirror/database.ts';
import { streamId } from '@faucet/tables/mirror/patterns.ts';
import type { Row } from '@faucet/tables/sql/engine.ts';
import { Unreadable } from '../binlog/bytes.ts';
import type { BinlogEvent } from '../binlog/events.ts';
import { PARTIAL_IMAGE, type RowReader } from '../binlog/row-reader.ts';
import { differs, imagesIn, mayCascade, ROWS_FORMATS, tableIdOf } from '../binlog/rows.ts';
import type { QualifiedName, Statement } from '../binlog/statements.ts';
import { layoutOf, type StoredColumn, type TableMap, tableMapIn } from '../binlog/table-map.ts';
import type { MysqlTable } from './catalog.ts';
import type { Cascade } from './foreign-keys.ts';

export type MysqlEvent = LogEvent<MysqlTable, Row>;

/** How to read the rows that follow a table map. */
export interface Reading {
  readonly table: MysqlTable;
  readonly stored: readonly StoredColumn[];
  readonly read: RowReader;
}

/** The tables that are read, which a mirror and a change feed choose differently. */
export interface Selection {
  /** Undefined if its changes are not wanted. */
  named(name: QualifiedName): MysqlTable | undefined;
  all(): readonly MysqlTable[];
  /** The tables that a change to this one may cascade into. */
  childrenOf(name: QualifiedName): readonly (readonly [MysqlTable, Cascade])[];
  /** Throws Unreadable. */
  readingOf(table: MysqlTable, map: TableMap): Promise<Reading>;
  /** Whether DDL makes a table's rows so far of no use. If not, only DDL that takes rows away does. */
  readonly needsShapes: boolean;
  /** The log does not say what became of this table's rows. A change feed throws. */
  lose(table: MysqlTable, why: string): void;
}

interface Mapped {
  readonly map: TableMap;
  readonly table: MysqlTable | undefined;
  reading?: Reading;
}

/** Set on a statement that used a temporary table, which may have the name of a real one. */
const USES_TEMPORARY_TABLE = 4;
/** What a decoded cell takes in memory besides its bytes. */
const CELL_BYTES = 24;

/** One transaction's changes. It adds them to `events` as they come, since they may not fit in memory. */
export class TransactionChanges {
  readonly #maps = new Map<number, Mapped>();
  readonly #changed = new Set<MysqlTable>();
  readonly #lost = new Map<string, MysqlTable>();
  #hasDdl = false;

  constructor(
    private readonly selection: Selection,
    private readonly transaction: LogTransaction,
    private readonly add: (event: MysqlEvent) => void,
  ) {}

  /** Set if the catalog must be read again, or some tables copied. */
  get ddl(): MysqlEvent | undefined {
    return this.#hasDdl || this.#lost.size > 0
      ? { kind: 'ddl', recopy: [...this.#lost.values()] }
      : undefined;
  }

  async map({ body }: BinlogEvent): Promise<void> {
    const map = tableMapIn(body);
    const mapped: Mapped = { map, table: this.selection.named(map) };
    this.#maps.set(map.id, mapped);
    if (mapped.table === undefined) return;
    try {
      mapped.reading = await this.selection.readingOf(mapped.table, map);
    } catch (thrown) {
      this.#loseFor(thrown, mapped.table);
    }
  }

  rows(event: BinlogEvent): void {
    const mapped = this.#maps.get(tableIdOf(event));
    if (mapped === undefined) return;
    if (mayCascade(event)) this.#checkCascades(event, mapped.map);
    if (mapped.reading === undefined || (this.#lost.size > 0 && this.#lost.has(streamId(mapped.map)))) return;
    try {
      this.#read(event, mapped.reading, mapped.table!.key);
    } catch (thrown) {
      this.#loseFor(thrown, mapped.table!);
    }
  }

  statement(statement: Statement, { flags }: BinlogEvent): void {
    const { selection } = this;
    switch (statement.kind) {
      case 'write':
        this.loseAll('a write was logged as a statement (binlog_format was not ROW in its session)');
        break;
      case 'rollback':
      case 'rollbackPart':
        // The log has such rows only where the transaction also did something that cannot be taken back.
        for (const table of this.#changed)
          this.#lose(table, 'the log has changes to it that were rolled back');
        break;
      case 'truncate':
        for (const table of statement.tables.flatMap((name) => selection.named(name) ?? [])) {
          if (flags & USES_TEMPORARY_TABLE)
            this.#lose(table, 'it, or a temporary table of its name, was emptied');
          else this.add({ kind: 'truncate', table, transaction: this.transaction });
        }
        break;
      case 'dropSchema':
        this.#alter(
          selection.all().filter(({ schema }) => schema.toLowerCase() === statement.schema.toLowerCase()),
        );
        break;
      case 'ddl':
        this.#alter(statement.tables, statement.losesRows);
    }
  }

  loseAll(why: string): void {
    for (const table of this.selection.all()) this.#lose(table, why);
  }

  #alter(names: readonly QualifiedName[], losesRows = false): void {
    const { selection } = this;
    this.#hasDdl = true;
    if (!selection.needsShapes && !losesRows) return;
    for (const name of names) {
      const table = selection.named(name);
      if (table !== undefined) this.#lose(table, 'a statement altered or replaced it');
      // Its earlier changes were judged by the columns and the foreign keys that it has now.
      for (const [child] of selection.needsShapes ? selection.childrenOf(name) : [])
        this.#lose(child, `a statement altered ${streamId(name)}, whose changes cascade into it`);
    }
  }

  #read(event: BinlogEvent, { table, stored, read }: Reading, key: readonly string[]): void {
    const { kind } = ROWS_FORMATS.get(event.type)!;
    const keyPlaces = key.map((name) => table.columns.findIndex((column) => column.name === name));
    this.#changed.add(table);
    for (const images of imagesIn(event, stored)) {
      const before = images.before && read(images.before);
      const after = images.after && read(images.after, images.before);
      if (after?.includes(undefined) || (before && keyPlaces.some((place) => before[place] === undefined)))
        throw PARTIAL_IMAGE;
      const movesKey =
        kind === 'update' && keyPlaces.some((place) => differs(images.before!, images.after!, place));
      const cells = (before?.length ?? 0) + (after?.length ?? 0);
      // An edited document is as large as the one before.
      const size = (images.before?.size ?? 0) * (images.after?.edited ? 2 : 1) + (images.after?.size ?? 0);
      const bytes = size + CELL_BYTES * cells;
      this.add({ kind, table, transaction: this.transaction, before, after, movesKey, bytes });
    }
  }

  #checkCascades(event: BinlogEvent, map: TableMap): void {
    const { kind } = ROWS_FORMATS.get(event.type)!;
    if (kind === 'insert') return;
    for (const [child, { onDelete, onUpdate }] of this.selection.childrenOf(map)) {
      try {
        const cascades =
          kind === 'delete'
            ? onDelete
            : onUpdate.length > 0 &&
              [...imagesIn(event, layoutOf(map).columns)].some(({ before, after }) =>
                onUpdate.some((place) => differs(before!, after!, place)),
              );
        if (cascades)
          this.#lose(
            child,
            `a change to ${streamId(map)} may have cascaded into it, which the log does not show`,
          );
      } catch (thrown) {
        this.#loseFor(thrown, child);
      }
    }
  }

  #loseFor(thrown: unknown, table: MysqlTable): void {
    if (!(thrown instanceof Unreadable)) throw thrown;
    this.#lose(table, thrown.why);
  }

  #lose(table: MysqlTable, why: string): void {
    if (!this.#lost.has(streamId(table))) this.selection.lose(table, why);
    this.#lost.set(streamId(table), table);
  }
}
