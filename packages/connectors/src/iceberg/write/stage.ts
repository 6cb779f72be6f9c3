import { join } from 'node:path';
import { type Batch, type Column, DecodedCells, findColumn, sourceField, TEXT } from '@faucet/core';
import { quoteText } from '@faucet/duckdb/quoting.ts';
import { conversion } from '@faucet/duckdb/types/pick.ts';
import { type DuckType, JSON_TYPE, VARCHAR } from '@faucet/duckdb/types/type.ts';
import { Appender } from '@faucet/duckdb/write/appender.ts';
import { encodeRows, type OnUnfit } from '@faucet/duckdb/write/encode.ts';
import type * as kit from '@faucet/tables/write/dialect.ts';
import type { Engine } from '../storage/engine.ts';
import { type ColumnType, spellingType } from './column-types.ts';
import { checkCells } from './row-checks.ts';

type Columns = kit.TableColumns<ColumnType>;

const FLUSH_BYTES = 16 * 1024 ** 2;
/** No column may have this name. */
const FIELDS = '\0fields';

/**
 * A load's rows until its commit, in the table `staged` of a DuckDB file on the local disk. The table's columns are
 * `c0`, `c1` and so on. With a key, `fields` has a 1 for each that a row gives and a 0 for each that it lacks, and is
 * NULL in a row that deletes its key.
 */
export class Stage implements kit.RowLoader<ColumnType> {
  /** Undefined while there is no table. */
  columns: Columns | undefined;
  rowCount = 0;
  rowsCollapsed: number | undefined;

  readonly #presence: ('always' | 'never' | 'sometimes')[] = [];
  #hasUpserts = false;
  #appender: Appender | undefined;
  #unflushedBytes = 0;

  private constructor(
    private readonly engine: Engine,
    readonly target: kit.LoadTarget<ColumnType>,
  ) {}

  static async open(engine: Engine, target: kit.LoadTarget<ColumnType>): Promise<Stage> {
    // The file is thrown away, so no time is spent on making it small.
    await engine.connection.run(`attach ${quoteText(join(engine.folder, 'stage.db'))} as stage; use stage;
      set checkpoint_threshold = '256MB'; set force_compression = 'uncompressed'`);
    const stage = new Stage(engine, target);
    if (target.existing !== undefined) await stage.create(target.existing.columns);
    return stage;
  }

  /** How often the rows that are not deletions give the column at this place. */
  presenceOf(place: number): 'always' | 'never' | 'sometimes' {
    return this.#presence[place] ?? 'never';
  }

  async create(columns: Columns): Promise<Columns> {
    const list = Array.from(columns.values(), ({ type }, at) => `c${at} ${type.staged.sql}`);
    await this.engine.connection.run(`create table staged (fields VARCHAR, ${list.join(', ')})`);
    this.columns = columns;
    return columns;
  }

  async alter(changes: readonly kit.ColumnChange<ColumnType>[], columns: Columns): Promise<Columns> {
    await this.finish();
    const names = [...columns.keys()];
    for (const { action, column } of changes.filter((change) => change.action !== 'relax')) {
      const [name, to] = [`c${names.indexOf(column.name)}`, column.type.staged];
      const from = this.columns!.get(column.name)?.type.staged;
      const how =
        action === 'add'
          ? `add ${name} ${to.sql}`
          : `alter ${name} type ${to.sql} using ${retyped(name, from!, to)}`;
      await this.engine.connection.run(`alter table staged ${how}`);
    }
    this.columns = columns;
    return columns;
  }

  encode(rows: kit.Rows, table: Columns): () => Promise<void> {
    const { key, invalidValues } = this.target;
    const columns = [...table.values()];
    const fields = key.length === 0 ? undefined : fieldsOf(rows, [...table.keys()]);
    const batch = fields === undefined ? rows.batch : withFields(rows.batch, fields, key);
    const targets = columns.map(({ name, type }) => ({
      name,
      type: spellingType(type, findColumn(batch, name)?.field.type ?? TEXT),
    }));
    const onUnfit: OnUnfit = (...given) => invalidValues.substitute(...given);
    const encoded = encodeRows(batch, [{ name: FIELDS, type: VARCHAR }, ...targets], onUnfit);
    for (const [at, column] of columns.entries()) {
      const isRequired = column.isRequired || column.type.isIdentifier === true;
      checkCells(batch, encoded, encoded.bounds[at + 1]!, { ...column, isRequired }, invalidValues);
    }
    return async () => {
      if (batch.rowCount === 0) return;
      for (const each of new Set(fields)) if (each !== null) this.#notePresence(each);
      this.#appender ??= await Appender.open(this.engine.connection, {
        catalog: 'stage',
        schema: 'main',
        name: 'staged',
      });
      await this.#appender.append(encoded);
      this.rowCount += batch.rowCount;
      this.#unflushedBytes += encoded.text.length;
      if (this.#unflushedBytes >= FLUSH_BYTES) await this.finish();
    };
  }

  async finish(): Promise<void> {
    await this.#appender?.close();
    this.#appender = undefined;
    this.#unflushedBytes = 0;
  }

  #notePresence(fields: string): void {
    for (let at = 0; at < fields.length; at++) {
      const here = fields[at] === '1' ? 'always' : 'never';
      this.#presence[at] = !this.#hasUpserts || this.presenceOf(at) === here ? here : 'sometimes';
    }
    this.#hasUpserts = true;
  }
}

function retyped(name: string, from: DuckType, to: DuckType): string {
  const isNested = from.kind === 'array' || from.kind === 'json';
  return conversion(name, from, isNested && to.name === 'VARCHAR' ? JSON_TYPE : to);
}

function fieldsOf({ batch, isDeletion }: kit.Rows, names: readonly string[]): (string | null)[] {
  const given = names.map((name) => findColumn(batch, name)?.cells);
  return Array.from({ length: batch.rowCount }, (_, row) => {
    if (isDeletion(row)) return null;
    let fields = '';
    for (const cells of given) fields += cells?.isAbsent(row) === false ? '1' : '0';
    return fields;
  });
}

/** A row that deletes keeps only its key, so no other value of it can be refused. */
function withFields(batch: Batch, fields: (string | null)[], key: readonly string[]): Batch {
  const hasDeletions = fields.includes(null);
  const columns = batch.columns.map(({ field, cells }): Column => {
    if (!hasDeletions || key.includes(field.name)) return { field, cells };
    const kept = fields.map((each, row) => (each === null ? undefined : cells.at(row)));
    return { field, cells: new DecodedCells(kept) };
  });
  return {
    ...batch,
    columns: [...columns, { field: sourceField(FIELDS, TEXT), cells: new DecodedCells(fields) }],
  };
}
