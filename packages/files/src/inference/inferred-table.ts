import { ANY, type Batch, type Column, checkColumnCount, DecodedCells, sourceField } from '@faucet/core';
import type { InferredFields } from '../bytes/ranges.ts';
import { UNNAMED_TEXT, untypedCellsOf } from '../bytes/untyped-cells.ts';
import { ColumnProfile, type ProfileFacts } from './column-profile.ts';
import { typedCells } from './typed-cells.ts';

/** What a worker thread saw in its range. */
export interface Findings {
  readonly profiles: readonly (readonly [string, ProfileFacts])[];
  readonly named: readonly string[];
}

/** The columns of a run's files. It is shown every batch, and then gives each one its types. */
export class InferredTable {
  readonly #profiles = new Map<string, ColumnProfile>();
  readonly #named = new Set<string>();
  #types: InferredFields | undefined;
  #typed: ((batch: Batch) => Batch) | undefined;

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

  get findings(): Findings {
    return {
      profiles: Array.from(this.#profiles, ([name, { facts }]) => [name, facts]),
      named: [...this.#named],
    };
  }

  merge({ profiles, named }: Findings): void {
    for (const [name, facts] of profiles) {
      if (!this.#profiles.has(name)) this.#profiles.set(name, new ColumnProfile(ANY));
      this.#profiles.get(name)!.merge(facts);
    }
    for (const name of named) this.#named.add(name);
    checkColumnCount(this.#profiles.size);
  }

  /** Ask once it has seen every batch. */
  get types(): InferredFields {
    this.#types ??= {
      fields: [...this.#profiles]
        .filter(([name, { isEmpty }]) => !isEmpty || this.#named.has(name))
        .map(([name, { type }]) => sourceField(name, type)),
      surveyed: [...this.#profiles.keys()],
    };
    return this.#types;
  }

  typed(batch: Batch): Batch {
    this.#typed ??= withInferredTypes(this.types);
    return this.#typed(batch);
  }
}

/** Every batch gets every column, so that a sink knows from the first rows those that only later ones have. */
export function withInferredTypes({ fields, surveyed }: InferredFields): (batch: Batch) => Batch {
  const isSurveyed = new Set(surveyed);
  return (batch) => {
    const given = new Map(batch.columns.map((column) => [column.field.name, column]));
    const absent = new DecodedCells(new Array(batch.rowCount).fill(undefined));
    const columns = fields.map((field): Column => {
      const column = given.get(field.name);
      if (column === undefined || batch.rowCount === 0) return { field, cells: absent };
      const cells = untypedCellsOf(column);
      return cells === undefined ? column : { field, cells: typedCells(cells, field.type.kind) };
    });
    const declared = batch.columns.filter(({ field }) => !isSurveyed.has(field.name));
    return { ...batch, columns: [...columns, ...declared] };
  };
}
