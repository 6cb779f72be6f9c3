import type { ByteWriter } from '@faucet/core';
import type * as kit from '@faucet/tables/write/dialect.ts';
import type { MirrorTable, RowRules, Step } from '@faucet/tables/write/mirror/dialect.ts';
import { cannotConvert } from '@faucet/tables/write/mirror/shape.ts';
import { Spool } from '@faucet/tables/write/spool.ts';
import type { Api } from '../../api/api.ts';
import { runJob } from '../../api/jobs.ts';
import { showTable } from '../../api/options.ts';
import { quoteName, quoteTable } from '../../api/sql-text.ts';
import { optionalColumn, type TableColumn, typeName } from '../../types/columns.ts';
import { WIDER_TYPES } from '../../types/fit-value.ts';
import { respelled } from '../../types/load-json.ts';
import { NewColumn } from '../../types/new-column.ts';
import type { Destination } from '../destination.ts';
import { described } from '../dialect.ts';
import { KeyedStage } from '../keyed-stage.ts';
import { LoadJobs } from '../load.ts';
import { type KeyedRows, type Placement, RowEncoder } from '../row-encoder.ts';
import { createTable, type StagingTable } from '../staging.ts';
import { everyPartition, insertSql, nameList, queryJob } from '../statements.ts';
import { asPlanned, type ColumnType } from '../table-loader.ts';

/** Of a staged row: it may be inserted, which an update may not. */
const INSERTS = '_faucet_inserts';
/** Of a row staged for a table with no key: it is an equal of a deleted row, and goes back in. */
const KEPT = '_faucet_kept';
const PRIMARY_KEY_TYPES = /^(BIGNUMERIC|BOOL|DATE|DATETIME|INT64|NUMERIC|STRING|TIMESTAMP)$/;
const MOST_KEY_COLUMNS = 16;

/** Rows that share a staging table. `equal` are the deletes of a table with no key. */
interface Part {
  readonly kind: 'insert' | 'keyed' | 'equal';
  readonly spool: Spool;
  readonly keyed: KeyedStage | undefined;
}

/** What the tables of one load share. */
export interface Shared {
  readonly api: Api;
  readonly signal: AbortSignal;
  readonly out: ByteWriter;
  readonly partBytes: number;
  newStaging(destination: Destination): StagingTable;
}

/** One table's statements in the commit. */
export interface TableCommit {
  readonly steps: readonly string[];
  readonly stagings: readonly StagingTable[];
  /** How many tables they change. */
  readonly mutations: number;
  /** To apply the same changes again afterwards would do no harm. */
  readonly isRepeatable: boolean;
}

export function widens({ of: from }: ColumnType, { of: to }: ColumnType): boolean {
  if (from === undefined || to === undefined || from.column.mode === 'REPEATED') return false;
  return WIDER_TYPES[from.column.type]?.includes(typeName(to.column)) ?? false;
}

/** Checks rows and spools them. BigQuery is sent nothing before the commit. */
export class BigQueryTable implements MirrorTable<ColumnType> {
  readonly existing: kit.Table<ColumnType> | undefined;
  /** In order. A text is a statement. */
  #parts: (Part | string)[] = [];
  #columns: kit.TableColumns<ColumnType>;
  /** The new columns whose fields declare no type. */
  #undeclared = new Map<string, NewColumn>();
  /** The columns that rows gave values for. The others get their defaults. */
  readonly #filled = new Set<string>();
  #key: readonly string[] = [];
  #isEmptied = false;

  constructor(
    private readonly shared: Shared,
    private readonly destination: Destination,
  ) {
    const found = described(destination.table);
    const key = destination.table?.tableConstraints?.primaryKey?.columns;
    // A merge needs no key, but queries trust one that is declared.
    this.existing = found && { ...found, uniqueKeys: key ? [key] : undefined };
    this.#columns = found?.columns ?? new Map();
  }

  create(
    columns: kit.TableColumns<ColumnType>,
    key: readonly string[],
  ): Promise<kit.TableColumns<ColumnType>> {
    this.#key = key;
    return this.alter([], columns);
  }

  async alter(
    changes: readonly kit.ColumnChange<ColumnType>[],
    columns: kit.TableColumns<ColumnType>,
  ): Promise<kit.TableColumns<ColumnType>> {
    const key = this.existing?.uniqueKeys?.[0] ?? [];
    for (const { action, column, from } of changes) {
      const isFixed = from !== undefined && key.includes(column.name);
      if (isFixed || (action === 'retype' && !this.#isEmptied))
        throw cannotConvert(showTable(this.destination.id), column, isFixed);
    }
    this.#columns = columns;
    return columns;
  }

  async empty(): Promise<void> {
    await this.close();
    this.#isEmptied = true;
    this.#parts = [`delete from ${this.#target} where ${everyPartition(this.destination.table)}`];
  }

  async stamp(column: string, at: string): Promise<void> {
    const [name, all] = [quoteName(column), everyPartition(this.destination.table)];
    this.#parts.push(
      `update ${this.#target} set ${name} = timestamp '${at}' where ${name} is null and ${all}`,
    );
  }

  async apply(steps: readonly Step[], { key, invalidValues }: RowRules): Promise<void> {
    const { out } = this.shared;
    const encoder = new RowEncoder(invalidValues);
    const undeclared = new Map(Array.from(this.#undeclared, ([name, column]) => [name, column.copy()]));
    const encoded: [Part, Buffer][] = [];
    for (const { action, batch } of steps) {
      const part = await this.#partFor(action, key);
      const placements = batch.columns.map((column): Placement => {
        const { name } = column.field;
        this.#filled.add(name);
        const [planned, isKey] = [this.#columns.get(name)!, key.includes(name)];
        if (planned.type.of !== undefined) return { column, isKey, target: asPlanned(planned) };
        const newColumn = undeclared.get(name) ?? new NewColumn(name);
        undeclared.set(name, newColumn);
        return { column, isKey, newColumn, target: newColumn.declare(column, batch.rowCount) };
      });
      const rows = part.keyed?.rowsOf(batch.columns, batch.rowCount, () => action === 'delete');
      const flag = action === 'update' || action === 'delete' ? '' : `,"${INSERTS}":true`;
      const flagged: KeyedRows | undefined = rows && {
        ...rows,
        extrasOf: (row) => rows.extrasOf(row) + flag,
      };
      out.drain();
      encoder.writeRows(out, placements, batch.places, flagged);
      encoded.push([part, Buffer.from(out.drain())]);
    }
    this.#undeclared = undeclared;
    for (const [{ spool }, lines] of encoded) await spool.append(lines);
  }

  /** Loads the rows into staging tables. No reader sees any of that. */
  async stage(isAppending: boolean): Promise<TableCommit> {
    const { signal, newStaging } = this.shared;
    const columns = this.#settled();
    const loose = columns.filter(({ name }) => this.#columns.get(name)!.type.of === undefined);
    const [steps, stagings] = [[] as string[], [] as StagingTable[]];
    const kinds = new Set<Part['kind']>();
    for (const part of this.#parts) {
      if (typeof part === 'string') steps.push(part);
      if (typeof part === 'string' || part.spool.parts.length === 0) continue;
      const staging = newStaging(this.destination);
      const flag = { name: part.kind === 'equal' ? KEPT : INSERTS, type: 'BOOL' };
      const fields = [...(part.keyed?.stagedColumns(columns) ?? columns.map(optionalColumn)), flag];
      await staging.create(fields, 'query', signal);
      for (const media of part.spool.parts)
        await staging.load(fields, loose.length === 0 ? media : () => respelled(media(), loose), signal);
      steps.push(...this.#stepsFor(part, staging, columns));
      stagings.push(staging);
      kinds.add(part.kind);
    }
    const startsEmpty = this.#isEmptied || (this.existing === undefined && !isAppending);
    const isRepeatable = startsEmpty || [...kinds].every((kind) => kind === 'keyed');
    return { steps, stagings, mutations: kinds.has('equal') ? 2 : 1, isRepeatable };
  }

  /** Makes the table, or gives it the planned columns. A transaction can do neither. */
  async reshape(): Promise<void> {
    const { api, signal } = this.shared;
    const { id, location } = this.destination;
    const columns = this.#settled();
    if (this.existing === undefined) {
      if (columns.length === 0) return;
      const key = columns.filter(
        ({ name, type }) => this.#key.includes(name) && PRIMARY_KEY_TYPES.test(type),
      );
      const hasKey = key.length > 0 && key.length === this.#key.length && key.length <= MOST_KEY_COLUMNS;
      const tableConstraints = hasKey ? { primaryKey: { columns: [...this.#key] } } : undefined;
      await createTable(api, id, { schema: { fields: columns }, tableConstraints }, signal);
      return;
    }
    const shape = {
      columns,
      added: [] as TableColumn[],
      widened: [] as TableColumn[],
      relaxed: [] as TableColumn[],
    };
    for (const column of columns) {
      const [old, { type }] = [this.existing.columns.get(column.name), this.#columns.get(column.name)!];
      const isRetyped = old !== undefined && typeName(asPlanned(old)) !== typeName(column);
      if (isRetyped && widens(old.type, type)) shape.widened.push(column);
      else if (isRetyped || old === undefined) shape.added.push(column);
      else if (old.isRequired && column.mode !== 'REQUIRED') shape.relaxed.push(column);
      // BigQuery changes a type only to a wider one. These values are about to be deleted.
      const drop = `alter table ${quoteTable(id)} drop column ${quoteName(column.name)}`;
      if (isRetyped && !widens(old.type, type)) await runJob(api, queryJob({ sql: drop }, location), signal);
    }
    await new LoadJobs(api, this.destination, false, signal).reshape(shape);
  }

  async close(): Promise<void> {
    for (const part of this.#parts) if (typeof part !== 'string') await part.spool.close();
  }

  get #target(): string {
    return `${quoteTable(this.destination.id)} as faucet_table`;
  }

  #settled(): TableColumn[] {
    return Array.from(this.#columns.values(), (column) =>
      column.type.of === undefined
        ? (this.#undeclared.get(column.name) ?? new NewColumn(column.name)).settled()
        : asPlanned(column),
    );
  }

  /** With no key, all inserts go before all deletes. */
  async #partFor(action: Step['action'], key: readonly string[]): Promise<Part> {
    const kind = action === 'insert' ? action : key.length > 0 ? 'keyed' : 'equal';
    const open = (key.length > 0 ? this.#parts.slice(-1) : this.#parts).find(
      (part): part is Part => typeof part !== 'string' && part.kind === kind,
    );
    if (open !== undefined) return open;
    const spool = await Spool.open(this.shared.partBytes);
    const part = { kind, spool, keyed: kind === 'keyed' ? new KeyedStage(key) : undefined } as const;
    const deletes = this.#parts.findIndex((each) => typeof each !== 'string' && each.kind === 'equal');
    this.#parts.splice(deletes < 0 ? this.#parts.length : deletes, 0, part);
    return part;
  }

  #stepsFor(
    { kind, keyed }: Part,
    { id: stage }: StagingTable,
    all: readonly TableColumn[],
  ): readonly string[] {
    const { destination } = this;
    if (keyed !== undefined) return keyed.merging(destination, stage, all, INSERTS).steps;
    const columns = all.filter(({ name }) => this.#filled.has(name));
    const values = columns.map(({ name }) => `faucet_row.${quoteName(name)}`);
    const from = quoteTable(stage);
    if (kind === 'insert') return [insertSql(destination.id, { from, columns, values })];
    // No statement can tell equal rows apart, so all are deleted, and those that should stay are put back.
    const whole = (row: string): string =>
      `to_json_string(struct(${columns.map(({ name }) => `${row}.${quoteName(name)} as ${quoteName(name)}`)}))`;
    const deleted = `(select ${whole('faucet_row')} as whole, count(*) as copies from ${from} as faucet_row where ${KEPT} is null group by 1) as faucet_deleted`;
    const isEqual = `faucet_deleted.whole = ${whole('faucet_table')}`;
    const anyPartition = everyPartition(destination.table);
    return [
      `insert into ${from} (${nameList(all)}, ${KEPT})
select ${all.map(({ name }) => `faucet_table.${quoteName(name)}`)}, true from ${this.#target} join ${deleted} on ${isEqual}
where ${anyPartition} qualify row_number() over (partition by faucet_deleted.whole) > faucet_deleted.copies`,
      `delete from ${this.#target} where ${anyPartition} and exists (select 1 from ${deleted} where ${isEqual})`,
      `insert into ${quoteTable(destination.id)} (${nameList(all)}) select ${nameList(all)} from ${from} where ${KEPT}`,
    ];
  }
}
