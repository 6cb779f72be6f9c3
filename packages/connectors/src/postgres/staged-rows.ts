import { Ascii, type Batch, type ByteWriter } from '@faucet/core';
import { quoteName } from './session.ts';
import type { TableColumn } from './table.ts';

export const STAGE = 'pg_temp.faucet_staged_rows';
/** After the fields: a row's place in the load, and which fields it has. */
export const STAGE_EXTRAS = ['faucet_order', 'faucet_shape'];
/** The shape of a row that deletes. The others count from 1. */
export const DELETION = 0;

/** Which fields a row has, and whether the columns that it lacks go back to their defaults. */
export interface Shape {
  readonly names: readonly string[];
  readonly resets: boolean;
}

/** The condition that the rows called t and s have one key. */
export function sameKey(key: readonly string[]): string {
  return key.map((name) => `t.${quoteName(name)} = s.${quoteName(name)}`).join(' and ');
}

/** What is in the temporary table that rows are copied into before they are merged. */
export class StagedRows {
  count = 0;
  hasDeletions = false;
  /** Its columns and their types. Undefined until it exists. */
  types: ReadonlyMap<string, string> | undefined;
  /** By their JSON. Rows are merged shape by shape, since a field that a row lacks keeps its old value. */
  #shapeIds = new Map<string, number>();

  /** With `resets`, a column that a row lacks goes back to its default instead. */
  constructor(private readonly resets: boolean) {}

  /** Each is at its id less one. */
  get shapes(): Shape[] {
    return Array.from(this.#shapeIds.keys(), (shape): Shape => JSON.parse(shape));
  }

  /** The statement that makes it able to hold these columns, if one is needed. The caller runs it. */
  changeFor(columns: readonly TableColumn[]): string | undefined {
    const known = this.types;
    const changed = columns.filter(({ name, type }) => known?.get(name) !== type.native!.name);
    if (known !== undefined && changed.length === 0) return undefined;
    this.types = new Map([
      ...(known ?? []),
      ...changed.map(({ name, type }): [string, string] => [name, type.native!.name]),
    ]);
    const changes = changed.map(({ name, type }) => {
      const [column, typeName] = [quoteName(name), type.native!.name];
      if (!known?.has(name)) return `add ${column} ${typeName}`;
      return `alter ${column} type ${typeName} using ${type.kind === 'json' ? `to_jsonb(${column})` : `${column}::${typeName}`}`;
    });
    const create = `create temp table ${STAGE} (faucet_order bigint, faucet_shape integer) on commit drop;`;
    return `${known ? '' : create} alter table ${STAGE} ${changes.join(', ')}`;
  }

  /** Gives the writer of the cells that end each row of the batch. */
  extrasFor(batch: Batch, isDeletion: (row: number) => boolean): (out: ByteWriter, row: number) => void {
    const first = this.count;
    this.count += batch.rowCount;
    const isSparse = batch.columns.some(({ cells }) => cells.hasAbsent());
    let shape: number | undefined;
    return (out, row) => {
      writeNumberCell(out, first + row);
      if (isDeletion(row)) {
        this.hasDeletions = true;
        writeNumberCell(out, DELETION);
      } else {
        if (shape === undefined || isSparse) shape = this.#shapeOf(batch, row);
        writeNumberCell(out, shape);
      }
    };
  }

  idOf(names: string[], resets: boolean): number {
    const shape = JSON.stringify({ names: names.sort(), resets } satisfies Shape);
    if (!this.#shapeIds.has(shape)) this.#shapeIds.set(shape, this.#shapeIds.size + 1);
    return this.#shapeIds.get(shape)!;
  }

  #shapeOf(batch: Batch, row: number): number {
    const names = batch.columns.filter(({ cells }) => !cells.isAbsent(row)).map(({ field }) => field.name);
    return this.idOf(names, this.resets);
  }

  forget(): void {
    this.#shapeIds = new Map();
    this.hasDeletions = false;
    this.count = 0;
  }
}

function writeNumberCell(out: ByteWriter, number: number): void {
  const digits = String(number);
  out.byte(Ascii.Tab);
  for (let index = 0; index < digits.length; index++) out.byte(digits.charCodeAt(index));
}
