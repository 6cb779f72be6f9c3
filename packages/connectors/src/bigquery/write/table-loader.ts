import { ANY, ByteWriter, DecodedCells, FaucetError, type StateChange } from '@faucet/core';
import type * as kit from '@faucet/tables/write/dialect.ts';
import type { Spool } from '@faucet/tables/write/spool.ts';
import type { Table } from '../api/rest-types.ts';
import { type TableColumn, typeName } from '../types/columns.ts';
import { respelled } from '../types/load-json.ts';
import { NewColumn } from '../types/new-column.ts';
import { KeyedStage } from './keyed-stage.ts';
import type { LoadJobs, SettledShape } from './load.ts';
import { type Placement, RowEncoder } from './row-encoder.ts';

/** A column that the load adds has no `of`: its type is settled at the commit, when all of its values are known. */
export interface ColumnType extends kit.ColumnType {
  readonly of?: { readonly column: TableColumn; readonly table: Table };
}

type Columns = kit.TableColumns<ColumnType>;

/** Stands in for a column that a batch lacks. */
const ALL_ABSENT = new DecodedCells([]);

/** Checks rows and spools them. BigQuery is sent nothing before the commit, not even a change to a column. */
export class TableLoader implements kit.RowLoader<ColumnType> {
  rowsCollapsed: number | undefined;
  readonly #out = new ByteWriter();
  readonly #encoder: RowEncoder;
  readonly #keyed: KeyedStage | undefined;
  readonly #defaultFlags = new Map<string, string>();
  #columns: Columns;
  #added = new Map<string, NewColumn>();

  constructor(
    private readonly target: kit.LoadTarget<ColumnType>,
    private readonly jobs: LoadJobs,
    readonly spool: Spool,
  ) {
    this.#columns = target.existing?.columns ?? new Map();
    this.#encoder = new RowEncoder(target.invalidValues);
    this.#keyed = target.key.length > 0 ? new KeyedStage(target.key) : undefined;
  }

  create(columns: Columns): Promise<Columns> {
    return this.alter([], columns);
  }

  async alter(_changes: unknown, columns: Columns): Promise<Columns> {
    this.#columns = columns;
    return columns;
  }

  /** A refused batch leaves no trace in the types of the new columns. */
  encode({ batch, isDeletion }: kit.Rows, columns: Columns): () => Promise<void> {
    const added = new Map(Array.from(this.#added, ([name, column]) => [name, column.copy()]));
    const given = new Set(batch.columns.map(({ field }) => field.name));
    // A column that the batch lacks is placed too if it is REQUIRED, to name the first row without it, or has a default.
    const unfilled = [...columns.values()]
      .filter((column) => !given.has(column.name) && (column.isRequired || this.#flagsDefault(column)))
      .map(({ name }) => ({ field: { name, type: ANY, origins: [] }, cells: ALL_ABSENT }));
    const placements = [...batch.columns, ...unfilled].map((column): Placement => {
      const { name } = column.field;
      const [planned, isKey] = [columns.get(name)!, this.target.key.includes(name)];
      if (planned.type.of !== undefined) {
        const flagLacking = this.#flagsDefault(planned) ? (): string => this.#flagOf(name) : undefined;
        return { column, isKey, target: asPlanned(planned), flagLacking };
      }
      const newColumn = added.get(name) ?? new NewColumn(name);
      added.set(name, newColumn);
      return { column, isKey, newColumn, target: newColumn.declare(column, batch.rowCount) };
    });
    this.#out.drain();
    const keyed = this.#keyed?.rowsOf(batch.columns, batch.rowCount, isDeletion);
    this.#encoder.writeRows(this.#out, placements, batch.places, keyed);
    this.#added = added;
    return () => this.spool.append(this.#out.drain());
  }

  async commit(state: StateChange | undefined): Promise<void> {
    const shape = this.#settled();
    const { columns, added } = shape;
    if (columns.length === 0 && this.spool.parts.length > 0)
      throw new FaucetError(
        'WRITE_FAILED',
        'the records have no fields, and a BigQuery table needs a column',
      );
    const parts = this.spool.parts.map((part) =>
      added.length === 0 ? part : () => respelled(part(), added),
    );
    this.rowsCollapsed = await this.jobs.commit({ shape, parts, keyed: this.#keyed, state });
  }

  #settled(): SettledShape {
    const before = Array.from(this.target.existing?.columns.values() ?? [], asPlanned);
    const existing = before.map(({ name }) => asPlanned(this.#columns.get(name)!));
    const added = Array.from(this.#added.values(), (column) => column.settled());
    return {
      columns: [...existing, ...added],
      added,
      widened: existing.filter((column, index) => typeName(column) !== typeName(before[index]!)),
      relaxed: existing.filter((column, index) => column.mode !== before[index]!.mode),
      defaultFlags: this.#defaultFlags,
    };
  }

  /** The rows of an upsert or a delete already say which fields they have. */
  #flagsDefault({ hasDefault }: kit.TableColumn): boolean {
    return hasDefault && this.#keyed === undefined;
  }

  #flagOf(name: string): string {
    const flags = this.#defaultFlags;
    if (!flags.has(name)) flags.set(name, `_faucet_lacks_${flags.size}`);
    return flags.get(name)!;
  }
}

/** An old column, in the API's terms. */
export function asPlanned({ type, isRequired }: kit.TableColumn<ColumnType>): TableColumn {
  const { column } = type.of!;
  return column.mode === 'REQUIRED' && !isRequired ? { ...column, mode: 'NULLABLE' } : column;
}
