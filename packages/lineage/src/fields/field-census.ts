import {
  type Batch,
  type Column,
  emptyBatch,
  type Field,
  type FieldType,
  KnownRecordFields,
  mergeOrigins,
  type Origin,
  recordsOf,
  type ValueKind,
} from '@faucet/core';
import { TypeSample } from './type-sample.ts';

export interface CountedField extends Field {
  /** The kind of its sampled values. */
  readonly sampled: ValueKind | undefined;
}

interface Entry {
  readonly type: FieldType;
  readonly sample: TypeSample;
  origins: readonly Origin[];
  /** As the last batch gave them. Batches repeat these, and comparing is cheaper than merging. */
  latestOrigins: readonly Origin[];
}

/** Every field that passed one point of a run, in the order first seen, with its type and origins. */
export class FieldCensus {
  readonly #entries = new Map<string, Entry>();
  #rowsToSample: number;
  /** The last batch's fields, if another batch with the very same could teach nothing. */
  #settled: readonly Field[] | undefined;
  readonly #known = new KnownRecordFields(({ name, origins }) => {
    const entry = this.#entries.get(name);
    return entry?.sample.isKnown === true && sameOrigins(entry.latestOrigins, origins);
  });

  constructor(sampleSize: number) {
    this.#rowsToSample = sampleSize;
  }

  static of(fields: readonly Field[]): FieldCensus {
    const census = new FieldCensus(0);
    census.add(emptyBatch(fields).columns, 0);
    return census;
  }

  get isEmpty(): boolean {
    return this.#entries.size === 0;
  }

  has(name: string): boolean {
    return this.#entries.has(name);
  }

  fields(): CountedField[] {
    return Array.from(this.#entries, ([name, { sample, type, origins }]) => ({
      name,
      type,
      origins,
      sampled: sample.type,
    }));
  }

  /** Adds a batch of JSON records by the columns of its new fields alone. False, with nothing added, if it takes all. */
  addRecords(batch: Batch): boolean {
    const unknown = this.#rowsToSample === 0 ? this.#known.unknownIn(batch) : undefined;
    if (unknown?.size === 0) return true;
    const columns = unknown && recordsOf(batch)!.columnsAmong(unknown);
    if (columns !== undefined) this.add(columns, batch.rowCount);
    return columns !== undefined;
  }

  /** `counts` decides on a column that would bring a new field or new origins. */
  add(columns: readonly Column[], rowCount: number, counts: (column: Column) => boolean = () => true): void {
    if (this.#isSettled(columns)) return;
    const sampled = Math.min(this.#rowsToSample, rowCount);
    this.#rowsToSample -= sampled;
    let settledCount = 0;
    for (const column of columns) {
      const { field, cells } = column;
      let entry = this.#entries.get(field.name);
      if (entry === undefined || !sameOrigins(entry.latestOrigins, field.origins)) {
        if (!counts(column)) continue;
        entry ??= { type: field.type, sample: new TypeSample(), origins: [], latestOrigins: [] };
        entry.origins = mergeOrigins(entry.origins, field.origins);
        entry.latestOrigins = field.origins;
        this.#entries.set(field.name, entry);
      }
      entry.sample.declare(field.type);
      entry.sample.addFirst(cells, sampled);
      entry.sample.addLate(cells, rowCount);
      if (entry.sample.isKnown) settledCount++;
    }
    const isSettled = this.#rowsToSample === 0 && settledCount === columns.length;
    this.#settled = isSettled ? columns.map(({ field }) => field) : undefined;
  }

  #isSettled(columns: readonly Column[]): boolean {
    const settled = this.#settled;
    return settled !== undefined && columns.every(({ field }, index) => field === settled[index]);
  }
}

function sameOrigins(a: readonly Origin[], b: readonly Origin[]): boolean {
  return a === b || (a.length === b.length && a.every((origin, index) => sameOrigin(origin, b[index]!)));
}

function sameOrigin(a: Origin, b: Origin): boolean {
  const samePath = a.path.length === b.path.length && a.path.every((key, index) => key === b.path[index]);
  const sameColumn = a.column === b.column && a.dataset?.path === b.dataset?.path;
  return samePath && sameColumn && a.kind === b.kind && a.masked === b.masked;
}
