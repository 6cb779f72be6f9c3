import type { Batch } from '@faucet/core';
import type { SchemaElement } from 'hyparquet';
import type { PageCodec } from '../codecs.ts';
import type { WriteSettings } from '../options.ts';
import { ColumnBuilder, type ColumnPlan } from './column-builder.ts';
import type { ChunkPart, FinishedChunk, LeafChunk } from './leaf-chunk.ts';

const PAGE_BYTES = 256 * 1024;

export interface FinishedGroup {
  readonly rows: number;
  readonly chunks: readonly FinishedChunk[];
}

/** The row group being made. It holds encoded bytes, never the rows. */
export class RowGroupBuilder {
  rows = 0;
  readonly #columns: readonly ColumnBuilder[];
  readonly #leaves: readonly LeafChunk[];

  constructor(
    readonly plans: readonly ColumnPlan[],
    onInvalid: WriteSettings['on_invalid_value'],
    private readonly codec: PageCodec,
  ) {
    this.#columns = plans.map((plan) => new ColumnBuilder(plan, onInvalid));
    this.#leaves = this.#columns.flatMap(({ shredder }) => shredder.leaves);
  }

  get schema(): SchemaElement[] {
    const root = { name: 'schema', num_children: this.#columns.length };
    return [root, ...this.#columns.flatMap(({ shredder }) => shredder.elements)];
  }

  get plainBytes(): number {
    return this.#leaves.reduce((sum, leaf) => sum + leaf.plainBytes, 0);
  }

  get storedBytes(): number {
    return this.#leaves.reduce((sum, leaf) => sum + leaf.storedBytes, 0);
  }

  /** Takes all the rows or, if it throws, none. Gives how many values `on_invalid_value` changed. */
  add(batch: Batch): number {
    const { adjusted } = this.#encode(batch);
    this.rows += batch.rowCount;
    this.closePages(PAGE_BYTES);
    return adjusted;
  }

  /** Throws what `add` would, and gives the bytes that it would add. */
  measure(batch: Batch): number {
    const before = this.plainBytes;
    const { undo } = this.#encode(batch);
    const bytes = this.plainBytes - before;
    undo();
    return bytes;
  }

  closePages(ofAtLeastBytes = 0): void {
    for (const leaf of this.#leaves) if (leaf.openBytes >= ofAtLeastBytes) leaf.closePage(this.codec);
  }

  /** Gives up its rows, as pages for each leaf. */
  takeParts(): ChunkPart[] {
    this.rows = 0;
    return this.#leaves.map((leaf) => leaf.takePart(this.codec));
  }

  /** Takes the rows that a builder with the same plans gave up. */
  addParts(parts: readonly ChunkPart[], rowCount: number): void {
    for (const [index, leaf] of this.#leaves.entries()) leaf.addPart(parts[index]!, this.codec);
    this.rows += rowCount;
  }

  /** Ends the row group, and starts the next. */
  finish(): FinishedGroup {
    const { rows } = this;
    this.rows = 0;
    return { rows, chunks: this.#leaves.map((leaf) => leaf.finish(this.codec)) };
  }

  #encode(batch: Batch): { adjusted: number; undo(): void } {
    const byName = new Map(batch.columns.map((column) => [column.field.name, column]));
    const undos = this.#leaves.map((leaf) => leaf.mark());
    const undo = (): void => {
      for (const each of undos) each();
    };
    try {
      const adjusted = this.#columns.reduce(
        (sum, each) => sum + each.add(batch, byName.get(each.plan.name)),
        0,
      );
      return { adjusted, undo };
    } catch (thrown) {
      undo();
      throw thrown;
    }
  }
}
