import { type Batch, checkColumnCount, columnsToDeclare } from '@faucet/core';
import type { PageCodec } from '../codecs.ts';
import { parseTypeName } from '../column-type.ts';
import type { WriteSettings } from '../options.ts';
import type { ColumnPlan } from './column-builder.ts';
import { type Draft, draftOf, settledType, widened } from './draft.ts';
import { RowGroupBuilder } from './row-group.ts';

/** The first rows of a load, held until they have decided its columns. */
export class Sample {
  readonly batches: Batch[] = [];
  #drafts: ReadonlyMap<string, Draft> = new Map();
  #rows = 0;
  #bytes = 0;

  constructor(
    private readonly settings: WriteSettings,
    private readonly codec: PageCodec,
  ) {}

  get isComplete(): boolean {
    return this.#rows >= this.settings.schema.sample_size || this.#bytes >= this.settings.row_group_bytes;
  }

  /** Takes all the rows or, if it throws, none. The columns will hold whatever it has taken. */
  add(batch: Batch): void {
    const drafts = new Map(this.#drafts);
    for (const { field, cells } of columnsToDeclare(batch)) {
      let draft = this.#chosen(field.name) ?? drafts.get(field.name) ?? draftOf(field.type);
      for (let row = 0; row < batch.rowCount && draft.is !== 'settled'; row++)
        draft = widened(draft, cells.at(row) ?? null);
      drafts.set(field.name, draft);
    }
    checkColumnCount(drafts.size);
    const trial = new RowGroupBuilder(this.#plansOf(drafts), this.settings.on_invalid_value, this.codec);
    this.#bytes += trial.measure(batch);
    this.#rows += batch.rowCount;
    this.#drafts = drafts;
    this.batches.push(batch);
  }

  /** The fields in the order first seen, then the other columns of `column_types`. */
  get plans(): ColumnPlan[] {
    const drafts = new Map(this.#drafts);
    for (const name of this.settings.column_types?.keys() ?? []) drafts.set(name, this.#chosen(name)!);
    return this.#plansOf(drafts);
  }

  #chosen(name: string): Draft | undefined {
    const typed = this.settings.column_types?.get(name);
    return typed === undefined ? undefined : { is: 'settled', type: parseTypeName(typed)! };
  }

  #plansOf(drafts: ReadonlyMap<string, Draft>): ColumnPlan[] {
    return Array.from(drafts, ([name, draft]) => ({
      name,
      type: settledType(draft),
      isChosen: this.settings.column_types?.has(name) ?? false,
    }));
  }
}
