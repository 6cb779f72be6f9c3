import {
  type Batch,
  DecodedCells,
  emptyBatch,
  FaucetError,
  type InputFacts,
  mergeInfluences,
  type Naming,
  presentColumns,
  type RawCells,
  type Transform,
  type TransformInput,
} from '@faucet/core';
import { fold } from './analysis/names.ts';
import { copiedColumns } from './analysis/route.ts';
import { Binder, type Binding } from './binding/binder.ts';
import { Misfit } from './binding/fit.ts';
import { trimPadding } from './binding/places.ts';
import { trimQuotients } from './binding/quotients.ts';
import { resultOf } from './binding/result.ts';
import { KeptTable } from './tables/kept-table.ts';
import { wordsFor } from './tables/macros.ts';
import type { Session } from './tables/session.ts';
import { fromJsonText } from './tables/slots.ts';

const STORED = 'faucet_records';

/** A query that runs once, on all the rows. */
export class WholeRunQuery implements Transform {
  readonly slipLoses = 'values';
  readonly prefersLargeBatches = true;
  readonly multiplies = true;
  readonly inputs: readonly TransformInput[];
  readonly #binder: Binder;
  #table!: KeptTable;
  /** What the batches so far have said besides their rows. */
  #outline = emptyBatch([]);
  #hasRows = false;

  constructor(private readonly session: Session) {
    this.#binder = new Binder(session);
    this.inputs = session.inputs;
    this.rewind();
  }

  get isVolatile(): boolean {
    return this.session.analysis.isVolatile;
  }

  get expectedFields(): string[] {
    return this.#binder.expectedFields;
  }

  async apply(batch: Batch, input?: InputFacts): Promise<Batch> {
    await this.#table.add(batch);
    const { influences, untracedBy, namings } = this.#outline;
    this.#outline = {
      ...this.#outline,
      influences: mergeInfluences(influences, batch.influences),
      untracedBy: untracedBy ?? batch.untracedBy ?? (this.session.lacksFields ? 'sql' : undefined),
      namings: mergeNamings(namings, batch.namings),
    };
    this.#hasRows ||= batch.rowCount > 0;
    if (batch.rowCount > 0) this.#binder.noteFields(presentColumns(batch).map(({ field }) => field.name));
    if (this.#hasRows || this.session.lacksFields) return this.#outline;
    const knowsFields = Boolean(input?.knowsFields);
    try {
      return this.#result(await this.#bind(knowsFields), emptyBatch([]));
    } catch (thrown) {
      if (knowsFields || !(thrown instanceof Misfit) || thrown.isCertain) throw thrown;
      return this.#outline;
    }
  }

  async *finish(): AsyncGenerator<Batch> {
    const binding = await this.#bind(false);
    yield this.#result(binding, emptyBatch([]));
    try {
      for await (const rows of binding.query.batches())
        yield this.#result(binding, trimPadding(trimQuotients(rows, binding.quotients), binding.padded));
    } catch (thrown) {
      if (!(thrown instanceof FaucetError) || thrown.code !== 'VALUE_REJECTED') throw thrown;
      const { problem, detail, hint } = wordsFor(thrown);
      throw new FaucetError('TRANSFORM_FAILED', problem, {
        detail,
        hint:
          hint ??
          'A query that needs the whole run cannot set one row aside. Use try_cast, or keep such rows out with a where.',
      });
    }
    await this.session.connection.run(`drop table ${STORED}`);
  }

  rewind(): void {
    const { uses, wholeRoute } = this.session.analysis;
    const isCopied = (name: string): boolean =>
      wholeRoute !== undefined && copiedColumns(wholeRoute, [fold(name)]).size > 0;
    this.#table = new KeptTable(this.session.connection, STORED, uses, isCopied);
    this.#hasRows = false;
  }

  close(): Promise<void> {
    return this.session.close();
  }

  async #bind(isComplete: boolean): Promise<Binding> {
    await this.#table.flush();
    const { slots } = this.#table;
    return this.#binder.bind(
      { names: this.session.analysis.recordNames, stored: STORED, slots, isComplete },
      this.#hasRows,
    );
  }

  #result(binding: Binding, { columns, rowCount, places }: Batch): Batch {
    const fields = binding.records.slots.map(({ field }) => field);
    return resultOf({ ...this.#outline, rowCount, places }, fields, binding, ({ index, copyOf }) => {
      const cells = columns[index!]?.cells;
      if (cells === undefined) return { cells: new DecodedCells([]) };
      return { cells: copyOf ? fromJsonText(cells as RawCells) : cells };
    });
  }
}

/** Each step's namings of two batches as one. A field that was part of an object in any record counts as one in all. */
function mergeNamings(known: readonly Naming[] = [], added: readonly Naming[] = []): Naming[] | undefined {
  if (known.length + added.length === 0) return undefined;
  return Array.from({ length: Math.max(known.length, added.length) }, (_, step): Naming => {
    const [one = {}, other = {}] = [known[step], added[step]];
    const fields = [...(one.fields ?? []), ...(other.fields ?? [])]
      .sort((a, b) => a.from.length - b.from.length)
      .map(
        ({ from, column: { field } }) =>
          [field.name, { from, column: { field, cells: new DecodedCells([]) } }] as const,
      );
    return {
      fields: [...new Map(fields).values()],
      renames: new Map([...(one.renames ?? []), ...(other.renames ?? [])]),
      lookalikes: new Map([...(one.lookalikes ?? []), ...(other.lookalikes ?? [])]),
      innerKeys: new Map([...(one.innerKeys ?? []), ...(other.innerKeys ?? [])]),
    };
  });
}
