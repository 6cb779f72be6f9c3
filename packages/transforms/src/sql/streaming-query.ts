import {
  type Batch,
  DecodedCells,
  FaucetError,
  findColumn,
  gather,
  type InputFacts,
  presentColumns,
  type RawCells,
  RowError,
  rowError,
  sliceRows,
  type Transform,
  type TransformInput,
  takeRows,
} from '@faucet/core';
import { VARCHAR } from '@faucet/duckdb/types/type.ts';
import { Appender } from '@faucet/duckdb/write/appender.ts';
import { encodeRows, type TargetColumn } from '@faucet/duckdb/write/encode.ts';
import { commonType } from '../columns/merge.ts';
import type { Route } from './analysis/route.ts';
import { Binder, type Binding } from './binding/binder.ts';
import { Misfit } from './binding/fit.ts';
import { trimQuotients } from './binding/quotients.ts';
import { resultOf } from './binding/result.ts';
import { type ColumnTyping, groupsOf, hasValue, joinerOf, type Piece } from './row-groups.ts';
import { wordsFor } from './tables/macros.ts';
import type { Session } from './tables/session.ts';
import { fromJsonText, type Slot } from './tables/slots.ts';

const STORED = 'faucet_records';
const MOST_PLANS = 1000;

/** How to run the query on rows of one group. */
interface Plan extends Binding {
  /** The fields that DuckDB gets. */
  readonly targets: readonly TargetColumn[];
  /** Makes an empty table for them. */
  readonly table: string;
}

/** A query that works row by row. DuckDB gets only the columns that it computes with, and the others stay as they are. */
export class StreamingQuery implements Transform {
  readonly slipLoses = 'values';
  readonly prefersLargeBatches = true;
  readonly multiplies: boolean;
  readonly inputs: readonly TransformInput[];
  readonly #binder: Binder;
  readonly #plans = new Map<string, Plan | Misfit>();
  /** The plan whose views are defined. */
  #current: Plan | undefined;
  /** Set while that plan's table is empty, or is being emptied. */
  #emptied: Promise<unknown> | undefined;

  constructor(
    private readonly session: Session,
    private readonly route: Route,
  ) {
    this.#binder = new Binder(session, route);
    this.multiplies = route.multiplies;
    this.inputs = session.inputs;
  }

  get isVolatile(): boolean {
    return this.session.analysis.isVolatile;
  }

  get expectedFields(): string[] {
    return this.#binder.expectedFields;
  }

  close(): Promise<void> {
    return this.session.close();
  }

  async apply(batch: Batch, input?: InputFacts): Promise<Batch> {
    const groups = groupsOf(batch, this.session.analysis.uses);
    if (batch.rowCount === 0) return this.#declare(batch, groups[0]!.typings, Boolean(input?.knowsFields));
    this.#binder.noteFields(presentColumns(batch).map(({ field }) => field.name));
    const pieces: (Piece & { readonly plan: Plan })[] = [];
    /** The record of each row of the pieces. Unset while they are the batch's, in order. */
    const records: number[] | undefined = groups.length > 1 || !this.route.keepsRows ? [] : undefined;
    let plan!: Plan;
    for (const { typings, rows } of groups) {
      plan = await this.#planForRows(batch, typings, rows?.[0] ?? 0);
      const needed = { ...batch, columns: plan.targets.flatMap(({ name }) => findColumn(batch, name) ?? []) };
      const types = plan.query.columns.map(({ type }) => type);
      let next = 0;
      for (const result of await this.#runOrBlame(plan, rows ? takeRows(needed, rows) : needed)) {
        pieces.push({ batch: result, types, plan });
        const numbers = result.columns.at(-1)!.cells as RawCells;
        for (let at = 0; records !== undefined && at < result.rowCount; at++) {
          const row = this.route.keepsRows ? next++ : integerAt(numbers, at);
          records.push(rows ? rows[row]! : row);
        }
      }
    }
    // With its columns, a batch that lost every row would pass for a declaration that all rows have them.
    if (pieces.length === 0) return { ...this.#assemble(batch, plan, [], []), columns: [] };
    return this.#assemble(batch, plan, pieces, records);
  }

  async #declare(batch: Batch, typings: readonly ColumnTyping[], knowsFields: boolean): Promise<Batch> {
    if (this.session.lacksFields) return { ...batch, columns: [], untracedBy: batch.untracedBy ?? 'sql' };
    const plan = await this.#planFor(batch, typings, knowsFields);
    if (!(plan instanceof Misfit)) return this.#assemble(batch, plan, [], undefined);
    if (knowsFields || plan.isCertain) throw plan;
    return { ...batch, columns: [] };
  }

  /** A query that fits where its inputs are null, and not these values, fails the row and not the run. */
  async #planForRows(batch: Batch, typings: readonly ColumnTyping[], row: number): Promise<Plan> {
    const plan = await this.#planFor(batch, typings, false);
    if (!(plan instanceof Misfit)) return plan;
    const nulls = typings.map((each) =>
      each !== 'carried' && each.reading ? { reading: each.reading } : each,
    );
    if ((await this.#planFor(batch, nulls, false)) instanceof Misfit) throw plan;
    throw rowError('TRANSFORM_FAILED', { places: batch.places, row, problem: plan.message, hint: plan.hint });
  }

  async #planFor(
    { columns, rowCount }: Batch,
    typings: readonly ColumnTyping[],
    isComplete: boolean,
  ): Promise<Plan | Misfit> {
    const spelt = typings.map((each, at) =>
      each === 'carried' ? each : [each.reading, each.type?.sql, columns[at]!.field.type.kind],
    );
    const key = JSON.stringify([columns.map(({ field }) => field.name), spelt, isComplete, rowCount > 0]);
    const known = this.#plans.get(key);
    if (known !== undefined) return known;
    // A table must have a column.
    const targets: TargetColumn[] = [];
    const slots = columns.map(({ field }, at): Slot => {
      const typing = typings[at]!;
      if (typing === 'carried') return { field, isCarried: true };
      const { type, reading } = typing;
      return { field, reading, sql: type && `c${targets.push({ name: field.name, type }) - 1}` };
    });
    if (targets.length === 0) targets.push({ name: '\0', type: VARCHAR });
    const table = `create or replace table ${STORED} (${targets.map(({ type }, at) => `c${at} ${type.sql}`)});`;
    this.#current = undefined;
    await this.session.connection.run(table);
    const records = { names: this.session.analysis.recordNames, stored: STORED, slots, isComplete };
    const plan = await this.#binder.bind(records, rowCount > 0).then(
      (binding) => ({ ...binding, targets, table }),
      (thrown: unknown) => (thrown instanceof Misfit ? thrown : Promise.reject(thrown)),
    );
    if (this.#plans.size > MOST_PLANS) this.#plans.clear();
    this.#plans.set(key, plan);
    return plan;
  }

  async #run(plan: Plan, rows: Batch): Promise<Batch[]> {
    const { connection } = this.session;
    const encoded = encodeRows(rows, plan.targets);
    await (plan === this.#current
      ? (this.#emptied ?? connection.run(plan.table))
      : connection.run(plan.table + plan.views));
    this.#current = plan;
    this.#emptied = undefined;
    const appender = await Appender.open(connection, { name: STORED });
    await appender.append(encoded).finally(() => appender.close());
    const results: Batch[] = [];
    for await (const result of plan.query.batches({ isSmall: true }))
      results.push(trimQuotients(result, plan.quotients));
    // DuckDB does this while the rows are written. The next batch hears of any fault.
    this.#emptied = connection.run(plan.table);
    this.#emptied.catch(() => {});
    return results;
  }

  /** DuckDB does not say which row it failed on, so this finds the first by halving. */
  async #runOrBlame(plan: Plan, rows: Batch): Promise<Batch[]> {
    const attempt = (start: number, end: number): Promise<Batch[] | FaucetError> =>
      this.#run(plan, sliceRows(rows, start, end)).catch((thrown: unknown) =>
        thrown instanceof FaucetError && !(thrown instanceof RowError) && thrown.code === 'VALUE_REJECTED'
          ? thrown
          : Promise.reject(thrown),
      );
    const results = await attempt(0, rows.rowCount);
    if (Array.isArray(results)) return results;
    let [start, end] = [0, rows.rowCount];
    while (end - start > 1) {
      const middle = (start + end) >> 1;
      if (Array.isArray(await attempt(start, middle))) start = middle;
      else end = middle;
    }
    const fault = rows.rowCount === 1 ? results : await attempt(start, end);
    if (Array.isArray(fault)) throw new FaucetError('TRANSFORM_FAILED', results.message, results);
    const words = wordsFor(fault);
    const hint = fault.kind === 'type_mismatch' ? 'To read such a value as null, use try_cast.' : words.hint;
    throw rowError('TRANSFORM_FAILED', { places: rows.places, row: start, ...words, hint });
  }

  #assemble(
    batch: Batch,
    plan: Plan,
    pieces: readonly (Piece & { readonly plan: Plan })[],
    records: number[] | undefined,
  ): Batch {
    const order = records && orderOf(records, batch.rowCount);
    const kept = order ? gather(records, order) : records;
    const isWhole =
      kept === undefined || (kept.length === batch.rowCount && kept.every((row, at) => row === at));
    const base = isWhole ? batch : takeRows(batch, kept);
    const joined = joinerOf(pieces);
    return resultOf(
      base,
      batch.columns.map(({ field }) => field),
      plan,
      ({ index, copyOf }, at) => {
        if (index === undefined) return findColumn(base, copyOf!.field.name)!;
        if (pieces.length === 0) return { cells: new DecodedCells([]) };
        const all = copyOf ? fromJsonText(joined(index) as RawCells) : joined(index);
        const filled = pieces.filter((piece) => hasValue(piece.batch.columns[index]!.cells as RawCells));
        const types = filled.map((piece) => piece.plan.outputs[at]!.type);
        return {
          cells: order ? all.take(order) : all,
          type: types.length > 0 ? types.reduce(commonType) : undefined,
        };
      },
    );
  }
}

function integerAt({ chunk: { bytes }, bounds }: RawCells, row: number): number {
  let number = 0;
  for (let at = bounds[2 * row]!; at < bounds[2 * row + 1]!; at++) number = 10 * number + (bytes[at]! & 0xf);
  return number;
}

/** The places of these rows in the order of their records, or undefined if they are in it. */
function orderOf(records: readonly number[], recordCount: number): Int32Array | undefined {
  if (records.every((record, at) => at === 0 || records[at - 1]! <= record)) return undefined;
  const starts = new Int32Array(recordCount + 1);
  for (const record of records) starts[record + 1]!++;
  for (let record = 1; record <= recordCount; record++) starts[record]! += starts[record - 1]!;
  const order = new Int32Array(records.length);
  for (let at = 0; at < records.length; at++) order[starts[records[at]!]!++] = at;
  return order;
}
