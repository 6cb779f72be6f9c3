import {
  type Batch,
  ByteWriter,
  type Column,
  type Logger,
  presentColumns,
  type Savepoints,
  takeRows,
} from '@faucet/core';
import { checkKeysArePresent } from '@faucet/tables/write/column-mapping.ts';
import type * as kit from '@faucet/tables/write/dialect.ts';
import { removeRowsOfFiles } from '@faucet/tables/write/remove-files.ts';
import { binaryRows } from '../binary/cells.ts';
import { advanceSequences, describeColumns, type TableColumn, type TableColumns } from '../catalog/table.ts';
import { nameList, quoteName, quoteTable, type Session } from '../connection/session.ts';
import type { NewType } from '../types/new-types.ts';
import { RowEncoder } from './row-encoder.ts';
import { copySender, insertSender, type RowSender } from './row-senders.ts';
import { lockSameForms } from './same-forms.ts';
import { type MergeRules, STAGE, STAGE_EXTRAS, Staging } from './staging.ts';

export const REFERENCED_KEY = `
  select array(select attname::text from pg_catalog.pg_attribute where attrelid = confrelid and attnum = any(confkey)) as key
  from pg_catalog.pg_constraint where contype = 'f' and confrelid = $1::regclass and conrelid <> confrelid
  order by oid limit 1`;
const REFERENCED_KEY_HINT =
  'Other tables refer to this one by that column, so an overwrite needs it in every row.';

export interface LoaderSettings {
  readonly write_method: 'copy' | 'insert';
  readonly log: Logger;
}

/** Sends rows as COPY text: straight into the table or, to be merged by key, into a staging table. */
export class TableLoader implements kit.RowLoader<NewType> {
  readonly #out = new ByteWriter();
  readonly #encoder: RowEncoder;
  readonly #sender: RowSender;
  readonly #staging: Staging | undefined;
  /** The columns that have been loaded so far, and that an absent cell may be NULL in. Keeping them lets one COPY run on. */
  readonly #loaded = new Set<string>();
  #columns: TableColumns;
  #restore: (() => void) | undefined;
  /** Found at the first binary batch. All of a load's have the same fields. */
  #takesBinary: boolean | undefined;

  private constructor(
    private readonly session: Session,
    private readonly settings: LoaderSettings,
    private readonly target: kit.LoadTarget<NewType>,
    private readonly merge: MergeRules | undefined,
  ) {
    const into = merge === undefined ? quoteTable(target.name) : STAGE;
    this.#columns = (target.existing?.columns ?? new Map()) as TableColumns;
    this.#encoder = new RowEncoder(target.invalidValues);
    this.#sender = (settings.write_method === 'copy' ? copySender : insertSender)(session, into);
    this.#staging = merge && new Staging(session, merge);
  }

  static async open(
    session: Session,
    settings: LoaderSettings,
    target: kit.LoadTarget<NewType>,
  ): Promise<TableLoader> {
    const { name: table, key, replaces, existing } = target;
    let merge = key.length > 0 ? { table, key, replacesAll: false } : undefined;
    if (replaces && existing !== undefined) {
      // Readers go on, and see the old rows until the commit. TRUNCATE would block them, or show them none.
      await session.query(`lock table ${quoteTable(table)} in exclusive mode`);
      const [referenced] = await session.query<{ key: string[] }>(REFERENCED_KEY, [quoteTable(table)]);
      // Deleting every row would fail on a foreign key, or cascade into the other table.
      if (referenced !== undefined) merge = { table, key: merge?.key ?? referenced.key, replacesAll: true };
      else await session.query(`delete from ${quoteTable(table)}`);
    }
    if (target.reloads && existing !== undefined)
      await removeRowsOfFiles(target.reloads, existing, {
        table: quoteTable(table),
        quoteName,
        placeholder: (text, bound) => `$${bound.push(text)}`,
        hasRow: async (select, values) => (await session.query(select, [...values])).length > 0,
        run: (statement, values) => session.query(statement, [...values]),
      });
    return new TableLoader(session, settings, target, merge);
  }

  readonly savepoints: Savepoints = {
    begin: async (): Promise<void> => {
      await this.session.query('savepoint faucet_stretch');
      const [columns, restoreStaging] = [this.#columns, this.#staging?.mark()];
      this.#restore = () => {
        this.#columns = columns;
        restoreStaging?.();
      };
    },
    confirm: async (): Promise<void> => {
      await this.#settle(true);
      await this.session.query('release faucet_stretch');
    },
    undo: async (): Promise<void> => {
      // Its rows are about to be taken back, refused or not.
      await this.pause().catch(() => {});
      await this.session.query('rollback to faucet_stretch; release faucet_stretch');
      this.#restore?.();
      this.#out.drain();
    },
  };

  get rowsCollapsed(): number | undefined {
    return this.#staging?.rowsCollapsed;
  }

  /** Ends any COPY in progress, since a connection does one thing at a time. */
  pause(): Promise<void> {
    return this.#sender.finish();
  }

  async create(columns: kit.TableColumns): Promise<TableColumns> {
    const { name, key } = this.target;
    const parts = Array.from(columns.values(), (column) => `${quoteName(column.name)} ${column.type.sql}`);
    if (key.length > 0) parts.push(`primary key (${nameList(key)})`);
    await this.session.query(`create table ${quoteTable(name)} (${parts.join(', ')})`);
    return this.#describe();
  }

  async alter(changes: readonly kit.ColumnChange<NewType>[]): Promise<TableColumns> {
    await this.pause();
    this.#takesBinary = undefined;
    const sql = `alter table ${quoteTable(this.target.name)} ${changes.map(clauseFor).join(', ')}`;
    await this.target.afterReaders(this.session.query(sql));
    return this.#describe();
  }

  /** The rows are encoded only as they are sent, by the types that the catalog then gives. A savepoint undoes both. */
  encode({ batch: given, isDeletion, isPacked }: kit.Rows): () => Promise<void> {
    if (this.merge?.replacesAll) checkKeysArePresent(given, this.merge.key, REFERENCED_KEY_HINT);
    return async () => {
      if (given.rowCount === 0) return;
      const fit = (column: Column): Column =>
        this.#encoder.fitRecords(column, this.#columns.get(column.field.name)!.type, given.places);
      const batch = isPacked ? { ...given, columns: given.columns.map(fit) } : given;
      if (this.#staging !== undefined) await this.#stage(batch, this.#staging, isDeletion);
      else for (const alike of this.#groupByDefaults(batch)) await this.#append(alike);
    };
  }

  async finish(loaded: ReadonlySet<string>): Promise<void> {
    const { session, target } = this;
    await this.#settle(false);
    if (this.merge?.replacesAll) await this.#staging!.deleteTheRest(target.hasRejected?.() ?? false);
    const counted = [...this.#columns.values()]
      .filter(({ name, type, hasDefault }) => hasDefault && type.kind === 'integer' && loaded.has(name))
      .map(({ name }) => name);
    if (counted.length > 0) await advanceSequences(session, target.name, counted, this.settings.log);
  }

  async #describe(): Promise<TableColumns> {
    this.#columns = (await describeColumns(this.session, this.target.name))!;
    return this.#columns;
  }

  async #settle(moreMayFollow: boolean): Promise<void> {
    await this.pause();
    await this.#staging?.merge(this.#columns, moreMayFollow);
  }

  /** An absent cell gets its column's default, which a load gives only to a column that it leaves out. */
  #groupByDefaults(batch: Batch): Batch[] {
    const defaulted = batch.columns.filter(
      ({ field, cells }) => this.#columns.get(field.name)!.hasDefault && cells.hasAbsent(),
    );
    const groups = new Map<string, number[]>();
    for (let row = 0; row < batch.rowCount && defaulted.length > 0; row++) {
      let pattern = '';
      for (let index = 0; index < defaulted.length; index++)
        if (defaulted[index]!.cells.isAbsent(row)) pattern += `${index} `;
      if (!groups.has(pattern)) groups.set(pattern, []);
      groups.get(pattern)!.push(row);
    }
    return groups.size > 1 ? Array.from(groups.values(), (rows) => takeRows(batch, rows)) : [batch];
  }

  async #append(batch: Batch): Promise<void> {
    if (await this.#appendBinary(batch)) return;
    const targets = this.#targetsOf(batch);
    if (targets.length > 0) return this.#load(batch, targets, []);
    await this.#sender.finish();
    await this.session.query(
      `insert into ${quoteTable(this.target.name)} select from generate_series(1, $1)`,
      [batch.rowCount],
    );
  }

  /** False if the rows must go as text. */
  async #appendBinary(batch: Batch): Promise<boolean> {
    const rows = this.settings.write_method === 'copy' ? binaryRows(batch) : undefined;
    if (rows === undefined) return false;
    const fields = batch.columns.map(({ field }) => field);
    if (this.#takesBinary === undefined) {
      await this.pause();
      this.#takesBinary = await lockSameForms(this.session, quoteTable(this.target.name), fields);
    }
    const names = fields.map(({ name }) => name);
    if (this.#takesBinary) await this.#sender.load(names, rows, batch.places, true);
    return this.#takesBinary;
  }

  async #stage(batch: Batch, staging: Staging, isDeletion: (row: number) => boolean): Promise<void> {
    const targets = this.#targetsOf(batch);
    const change = staging.changeFor(targets);
    if (change !== undefined) await this.#sender.finish().then(() => this.session.query(change));
    await this.#load(batch, targets, STAGE_EXTRAS, staging.rows.extrasFor(batch, isDeletion));
  }

  #targetsOf(batch: Batch): TableColumn[] {
    const present = new Set(presentColumns(batch).map(({ field }) => field.name));
    const targets = [...this.#columns.values()].filter(
      ({ name }) => present.has(name) || this.#loaded.has(name),
    );
    for (const { name, hasDefault } of targets)
      if (!hasDefault || this.#staging !== undefined) this.#loaded.add(name);
    return targets;
  }

  async #load(
    batch: Batch,
    targets: readonly TableColumn[],
    extras: readonly string[],
    writeExtras?: (out: ByteWriter, row: number) => void,
  ): Promise<void> {
    const byName = new Map<string, Column>(batch.columns.map((column) => [column.field.name, column]));
    this.#encoder.writeRows(
      this.#out,
      targets.map(({ name, type }) => ({ column: byName.get(name), type })),
      batch.places,
      writeExtras,
    );
    await this.#sender.load([...targets.map(({ name }) => name), ...extras], this.#out.drain(), batch.places);
  }
}

export function clauseFor({ action, column: { name, type }, from }: kit.ColumnChange<NewType>): string {
  const column = quoteName(name);
  const old = from?.hasOnlyNulls ? 'null' : type.sql === 'jsonb' ? `to_jsonb(${column})` : column;
  return {
    add: `add column ${column} ${type.sql}`,
    retype: `alter column ${column} type ${type.sql} using ${old}`,
    widen: `alter column ${column} type ${type.sql}`,
    relax: `alter column ${column} drop not null`,
  }[action];
}
