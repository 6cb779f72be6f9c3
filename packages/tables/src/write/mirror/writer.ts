import {
  type Batch,
  type Column,
  type CommitReport,
  type ErrorCode,
  emptyBatch,
  FaucetError,
  type Field,
  Operation,
  quoted,
  type StoredField,
  type StreamWriter,
  sourceField,
  type TargetTable,
  type Truncation,
} from '@faucet/core';
import { ColumnMapper } from '../column-mapping.ts';
import { DELETED_AT, DELETED_AT_TYPE } from '../deleted-at.ts';
import { type ColumnType, writingTo } from '../dialect.ts';
import { InvalidValues } from '../fit-values.ts';
import type { MirrorDialect, MirrorSession, MirrorTable, RowRules, Step } from './dialect.ts';
import { checkHasKeyIfNeeded, KEY_HINT, type MirrorSettings, mergingMode } from './options.ts';
import { planShape, type Shape, type ShapeRules } from './shape.ts';
import { insertSteps, keyedSteps, keylessSteps } from './steps.ts';

const DELETED_AT_COLUMNS = emptyBatch([sourceField(DELETED_AT, DELETED_AT_TYPE)]).columns;

/** What the writers of one load share. */
export interface MirrorLoad<Type> {
  readonly dialect: MirrorDialect<Type>;
  readonly session: MirrorSession<Type>;
  readonly settings: MirrorSettings;
  /** A full refresh: each table is emptied first, whatever the write mode. */
  readonly replaces: boolean;
  /** The time of its soft deletes. */
  readonly at: string;
}

type Plan<Type extends ColumnType> = Awaited<ReturnType<typeof planShape<Type>>>;

/** Decides what a stream's copies, truncations and changes do to its table. */
export class MirrorWriter<Type extends ColumnType> implements StreamWriter {
  readonly #label: string;
  readonly #mode: 'append' | 'upsert' | undefined;
  readonly #isSoft: boolean;
  readonly #mapper: ColumnMapper;
  readonly #rules: RowRules;
  /** Undefined until the table exists. */
  #shape: Shape<Type> | undefined;
  #hasKey: boolean;
  #isUntouched = true;
  /** It has no row but those of the copy under way, which therefore need not go in by key. */
  #isFilling = false;
  /** There are dead letters, so a row that the server refuses need not fail the load. */
  #mayReject = false;

  constructor(
    private readonly load: MirrorLoad<Type>,
    private readonly table: MirrorTable<Type>,
    private readonly target: TargetTable,
  ) {
    const { settings, dialect } = load;
    const { existing } = table;
    this.#label = settings.labelOf(target.name);
    this.#mode = mergingMode(settings);
    this.#isSoft = settings.deletes === 'soft';
    const mapping = {
      ...settings,
      write_mode: 'append',
      key: target.key,
      column_mapping: 'auto_map',
    } as const;
    this.#mapper = new ColumnMapper(mapping, existing?.columns, dialect);
    const key = this.#mode === 'append' ? [] : this.#mapper.spelling.ofAll(target.key);
    this.#rules = { key, invalidValues: new InvalidValues(settings.on_invalid_value, key) };
    this.#shape = existing && { columns: existing.columns, fresh: new Map() };
    const isKey = (names: readonly string[]): boolean =>
      names.length === key.length && key.every((name) => names.includes(name));
    this.#hasKey = key.length === 0 || (existing?.uniqueKeys?.some(isKey) ?? true);

    if (existing?.unloadable) throw this.#refusal(existing.unloadable.problem, existing.unloadable.hint);
    if (existing === undefined && !settings.create_table)
      throw this.#refusal('it does not exist', 'Create it, or leave create_table at true.', 'NOT_FOUND');
    if (existing === undefined) dialect.checkNames([target.name], 'table');
    checkHasKeyIfNeeded(settings, target);
  }

  get report(): CommitReport {
    return {
      valuesAdjusted: this.#rules.invalidValues.adjusted,
      created: this.table.existing === undefined && this.#shape !== undefined,
    };
  }

  async truncate(declared: Batch, { startsCopy, standsAlone }: Truncation): Promise<void> {
    const { table, load } = this;
    if (!startsCopy) this.#checkTakesChanges();
    const isNew = this.#shape === undefined;
    const clears = !isNew && (this.#mode === undefined || load.replaces);
    const empties = clears && !this.#isSoft;
    const columns = this.#columnsOf(declared);
    if (this.#shape !== undefined && clears) this.#shape = { ...this.#shape, fresh: new Map() };
    const follows = empties ? 'exactly' : clears ? 'converting' : 'widening';
    let plan = await this.#plan(columns, follows, true);

    // An append that committed alone would be doubled by a second try. A change to a table that is in use may need
    // locks that another connection of this load holds.
    const staysAsItIs =
      this.#hasKey && plan.changes.length === 0 && columns.every(({ field }) => field.type.kind !== 'any');
    if (standsAlone && this.#isUntouched && this.#mode !== 'append' && (isNew || (empties && staysAsItIs)))
      await table.standAlone?.();
    this.#isUntouched = false;

    const mendsKey = !this.#hasKey && empties && load.settings.create_table && table.rekey !== undefined;
    if (!mendsKey) this.#checkKey();
    if (empties) await table.empty();
    await this.#reshape(plan, empties);
    if (mendsKey) {
      this.#shape = { ...this.#shape!, columns: await table.rekey!(this.#rules.key) };
      this.#hasKey = true;
      // A column of the old key may be one that the source has lost.
      plan = await this.#plan(columns, follows, true);
      await this.#reshape(plan, true);
    }
    if (clears && this.#isSoft) await table.stamp(DELETED_AT, load.at);
    this.#isFilling = startsCopy && (isNew || empties);
  }

  async takesBinary(fields: readonly Field[]): Promise<boolean> {
    const stored = this.#columnsOf(emptyBatch(fields)).map(({ field }) => field);
    const insertsAll = this.#isFilling && stored.length === fields.length;
    return insertsAll && ((await this.table.takesBinary?.(stored)) ?? false);
  }

  async copied(): Promise<void> {
    this.#isFilling = false;
    await this.table.copied?.();
  }

  async write(given: Batch, reject?: unknown): Promise<readonly StoredField[]> {
    const { operations } = given;
    const { table, target } = this;
    this.#mayReject ||= reject !== undefined;
    if (operations !== undefined) this.#checkTakesChanges();
    if (this.#shape === undefined && (operations !== undefined || target.mustExist))
      throw this.#loss('it is gone, with its rows');
    if (this.#isUntouched && target.mustHaveRows && (await table.isEmptied?.()))
      throw this.#loss('it has been emptied');
    if (this.#isUntouched && this.load.replaces && operations === undefined) {
      const declared = emptyBatch(given.columns.map(({ field }) => field));
      await this.truncate(declared, { startsCopy: true, standsAlone: false });
      this.#isFilling = false;
    }
    this.#isUntouched = false;
    this.#checkKey();

    const batch = { ...given, columns: this.#columnsOf(given) };
    // A batch of deletes may have only the key.
    const hasAllColumns = operations === undefined || hasAny(operations, Operation.insert);
    await this.#reshape(await this.#plan(batch.columns, 'widening', hasAllColumns), false);
    const { invalidValues } = this.#rules;
    const { adjusted } = invalidValues;
    // A delete that became a dead letter would leave its row in the table.
    const undoes = this.#mayReject && !hasAny(operations ?? [], Operation.delete);
    const apply = (undoes && table.applyOrUndo) || table.apply;
    try {
      if (batch.rowCount > 0) await apply.call(table, this.#stepsOf(batch), this.#rules);
    } catch (thrown) {
      invalidValues.adjusted = adjusted;
      throw thrown;
    }
    return batch.columns.map(({ field }) => ({ field }));
  }

  #stepsOf(batch: Batch): Step[] {
    const { key } = this.#rules;
    const { operations } = batch;
    if (operations === undefined && (this.#isFilling || key.length === 0)) return insertSteps(batch);
    if (key.length === 0) {
      if (hasAny(operations!, Operation.update))
        throw this.#refusal('an update cannot find its row, as the table has no key', KEY_HINT);
      return keylessSteps(batch);
    }
    if (!this.#isSoft) return keyedSteps(batch, key, undefined);
    const given = new Set([DELETED_AT, ...batch.columns.map(({ field }) => field.name)]);
    const lacking = [...this.#shape!.columns.values()]
      .filter(({ name, hasDefault, isGenerated }) => !given.has(name) && !hasDefault && !isGenerated)
      .map(({ name }) => name);
    return keyedSteps(batch, key, { at: this.load.at, lacking });
  }

  /** Under the names of the table's columns. */
  #columnsOf(batch: Batch): Column[] {
    const { columns } = this.#mapper.map(batch, batch.columns);
    if (this.#isSoft && columns.some(({ field }) => field.name.toLowerCase() === DELETED_AT))
      throw this.#refusal(
        `its source has a column ${quoted(DELETED_AT)}, which deletes: soft needs for itself`,
        'Use the rename_field or drop transform under per_table.',
      );
    return columns;
  }

  /** The types of a table that faucet only adds to, or may not create, are the user's choice. */
  #plan(columns: readonly Column[], follows: ShapeRules['follows'], hasAll: boolean): Promise<Plan<Type>> {
    const { session, settings } = this.load;
    const isMirror = this.#mode === undefined;
    return planShape(
      this.#shape ?? { columns: new Map(), fresh: new Map() },
      this.#isSoft ? [...columns, ...DELETED_AT_COLUMNS] : columns,
      {
        key: this.#rules.key,
        follows: isMirror && settings.create_table ? follows : undefined,
        relaxes: isMirror && hasAll,
      },
      session,
    );
  }

  async #reshape({ shape, changes }: Plan<Type>, isEmpty: boolean): Promise<void> {
    const { key } = this.#rules;
    const added = changes.filter(({ action }) => action === 'add').map(({ column }) => column.name);
    this.load.dialect.checkNames(added, 'column');
    let { columns } = shape;
    const unfilled = key.find((name) => columns.get(name)?.isGenerated ?? true);
    if (unfilled !== undefined)
      throw this.#refusal(
        `no field fills ${quoted(unfilled)}, which is in its key`,
        KEY_HINT,
        'UNKNOWN_FIELD',
      );
    if (this.#shape === undefined) columns = await this.table.create(columns, key);
    else if (changes.length > 0) columns = await this.table.alter(changes, columns, isEmpty);
    this.#shape = { ...shape, columns };
    for (const name of added) this.#mapper.spelling.add(name);
  }

  #checkKey(): void {
    if (this.#hasKey) return;
    throw this.#refusal(
      `it has no primary key or unique index on (${this.#rules.key.join(', ')}), the key of its source`,
      'Add one on exactly those columns, or drop the table so that it is made again.',
      'WRITE_FAILED',
    );
  }

  #checkTakesChanges(): void {
    if (this.#mode !== undefined)
      throw this.#refusal(`write_mode: ${this.#mode} cannot follow a change log`, 'Leave write_mode unset.');
  }

  /** The next attempt finds the table empty, and copies it. */
  #loss(problem: string): FaucetError {
    return new FaucetError('NOT_FOUND', `${writingTo({ label: this.#label })}: ${problem}`, {
      hint: 'Copy it again with faucet run --full-refresh.',
      retryable: true,
    });
  }

  #refusal(problem: string, hint: string, code: ErrorCode = 'NOT_SUPPORTED'): FaucetError {
    return new FaucetError(code, `${writingTo({ label: this.#label })}: ${problem}`, { hint });
  }
}

function hasAny(operations: ArrayLike<number>, wanted: number): boolean {
  return Array.prototype.includes.call(operations, wanted);
}
