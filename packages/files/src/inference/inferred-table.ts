import {
  type Batch,
  type Column,
  checkColumnCount,
  DecodedCells,
  type Field,
  sourceField,
} from '@faucet/core';
import { UNNAMED_TEXT, untypedCellsOf } from '../bytes/untyped-cells.ts';
import { ColumnProfile } from './column-profile.ts';
import { typedCells } from './typed-cells.ts';

/** The columns of a run's files. It is shown every batch, and then gives each one its types. */
export class InferredTable {
  readonly #profiles = new Map<string, ColumnProfile>();
  readonly #named = new Set<string>();
  #fields: Field[] | undefined;

  add({ columns, rowCount }: Batch): void {
    for (const column of columns) {
      const { name, type } = column.field;
      const cells = untypedCellsOf(column);
      if (cells === undefined && (rowCount > 0 || type.native !== undefined)) continue;
      if (!this.#profiles.has(name)) this.#profiles.set(name, new ColumnProfile(type));
      if (type !== UNNAMED_TEXT) this.#named.add(name);
      if (cells !== undefined) this.#profiles.get(name)!.add(cells);
    }
    checkColumnCount(this.#profiles.size);
  }

  /** Every batch gets every column, so that a sink knows from the first rows those that only later ones have. */
  typed(batch: Batch): Batch {
    this.#fields ??= [...this.#profiles]
      .filter(([name, { isEmpty }]) => !isEmpty || this.#named.has(name))
      .map(([name, { type }]) => sourceField(name, type));
    const given = new Map(batch.columns.map((column) => [column.field.name, column]));
    const absent = new DecodedCells(new Array(batch.rowCount).fill(undefined));
    const columns = this.#fields.map((field): Column => {
      const column = given.get(field.name);
      if (column === undefined || batch.rowCount === 0) return { field, cells: absent };
      const cells = untypedCellsOf(column);
      return cells === undefined ? column : { field, cells: typedCells(cells, field.type.kind) };
    });
    const declared = batch.columns.filter(({ field }) => !this.#profiles.has(field.name));
    return { ...batch, columns: [...columns, ...declared] };
  }
}
