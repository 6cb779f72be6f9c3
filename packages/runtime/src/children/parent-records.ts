import {
  asFaucetError,
  type Batch,
  builtIn,
  type Cell,
  extractedFrom,
  type FaucetError,
  findColumn,
  isIndirect,
  isList,
  isMap,
  type Origin,
  type PlannedRow,
  type RunObserver,
  stringifyJson,
  type Value,
  type ValueMap,
} from '@faucet/core';
import { storesBookmark } from '../plan/guarantee.ts';
import type { Invocation, Task } from '../plan/invocation.ts';
import type { RunSettings } from '../plan/settings.ts';
import type { LetterKey } from '../privacy/letter-key.ts';
import { DEFAULT_KEY_PATH } from '../privacy/parent-privacy.ts';
import { SensitiveFields } from '../privacy/sensitive-fields.ts';
import type { BookmarkKeeper, StateUpdate } from '../state/bookmark-keeper.ts';
import type { StatefulInvocation } from '../state/keeper-for.ts';
import type { PendingRecord } from '../state/state-format.ts';
import { ChildRows } from './child-rows.ts';
import { decodePending, encodePending, keyForPending } from './pending-values.ts';
import type { SharedLoads } from './shared-loads.ts';

export interface ParentRecord {
  /** By path. */
  readonly values: ValueMap;
  /** The child rows that have yet to succeed for it. */
  readonly rowsLeft: Set<string>;
  /** Set if a state remembers it. */
  readonly id?: string;
  /** An earlier run stored it, and may have run some of its children. */
  readonly isCarriedOver: boolean;
}

/** A task with its links to its parent and to its children. */
export interface LinkedTask extends Task<StatefulInvocation> {
  /** The parent's record that it runs for. */
  readonly record?: ParentRecord;
  /** Takes the records that it stores, if its row has children. */
  readonly records?: ParentRecords;
  /** Set if it may commit together with its siblings. */
  readonly sharedLoads?: SharedLoads;
}

/** What a row's children use of the records that one of its invocations stored, and nothing else of them. */
export class ParentRecords {
  /** Set when a value could not be taken, so that some records are missing here. */
  error: FaucetError | undefined;
  /** Set if the invocation's bookmark passes the records, so that its state must remember them. */
  keeper: BookmarkKeeper | undefined;
  readonly #paths: readonly string[];
  /** What the ids are made from. Records that a parent gives again for the same record of its own get the same ids. */
  readonly #seed: string | undefined;
  readonly #timesSeen = new Map<string, number>();
  readonly #sensitive: SensitiveFields;
  /** Set once a record has a value that the state may not hold in the clear. */
  #key: LetterKey | undefined;
  #carriedOver: ParentRecord[] = [];
  #written: ParentRecord[] = [];
  #hasCommitted = false;
  #hasSucceeded = false;

  private constructor(
    private readonly invocation: Invocation,
    private readonly children: readonly PlannedRow[],
    readonly childRows: ChildRows,
  ) {
    this.#paths = [
      ...new Set(children.flatMap(({ parent }) => [...parent!.paths, parent!.keyPath ?? DEFAULT_KEY_PATH])),
    ];
    this.#sensitive = SensitiveFields.of(invocation.row);
    this.#seed = storesBookmark(invocation)
      ? builtIn('crypto').randomUUID()
      : invocation.pending && `${invocation.row.id} ${invocation.pending.id}`;
  }

  /** Undefined for a row with no children. */
  static of(
    invocation: Invocation,
    templates: readonly Invocation[],
    deferred: readonly PlannedRow[],
  ): ParentRecords | undefined {
    const rows = [...templates.map(({ row }) => row), ...deferred];
    const children = rows.filter(({ parent }) => parent?.rowId === invocation.row.id);
    if (children.length === 0) return undefined;
    return new ParentRecords(invocation, children, new ChildRows(invocation, templates, deferred));
  }

  /** They count once they are committed and the run has succeeded. */
  get records(): readonly ParentRecord[] {
    return this.#hasSucceeded ? [...this.#carriedOver, ...this.#written] : [];
  }

  /** Whether this path of its records may hold a masked or tagged value: its own, or one that its parent gave it. */
  isSensitive(path: string): boolean {
    return this.#sensitive.mayHave(path) || Boolean(this.invocation.parentPrivacy?.storesValues);
  }

  readonly observer: RunObserver = () => ({
    written: (batch): void => {
      try {
        this.#take(batch);
      } catch (thrown) {
        this.error ??= asFaucetError(thrown);
      }
    },
    needsEveryBatch: (): boolean => true,
    committed: (): void => {
      this.#hasCommitted = true;
    },
    rolledBack: (): void => {
      if (this.#hasCommitted) return;
      this.#written = [];
      this.#timesSeen.clear();
    },
    ended: ({ status }): void => {
      this.#hasSucceeded = status === 'committed';
    },
  });

  /** Takes up what earlier runs left undone. It throws if a child lacks the rows of records that the bookmark has passed. */
  async resume(keeper: BookmarkKeeper, settings: RunSettings): Promise<void> {
    if (storesBookmark(this.invocation)) {
      this.keeper = keeper;
      await this.childRows.resume(keeper.state, settings);
    }
    const rowIds = this.children.map(({ id }) => id);
    this.#carriedOver = (settings.dropPending ? [] : (keeper.state?.pending ?? [])).map((pending) => {
      const { values, key } = decodePending(pending.values, this.invocation.row);
      this.#key ??= key;
      const rowsLeft = new Set(pending.rows.filter((row) => rowIds.includes(row)));
      return { id: pending.id, values, rowsLeft, isCarriedOver: true };
    });
  }

  /** What the invocation's state must say of its children, now. */
  stateUpdate(): StateUpdate {
    if (this.error !== undefined) throw this.error;
    if (this.#seed === undefined) return {};
    const pending = [...this.#carriedOver, ...this.#written]
      .filter(({ rowsLeft }) => rowsLeft.size > 0)
      .map(
        ({ id, values, rowsLeft }): PendingRecord => ({
          id: id!,
          values: encodePending(values, this.#key),
          rows: [...rowsLeft],
        }),
      );
    return { pending: pending.length > 0 ? pending : undefined, children: this.childRows.saved };
  }

  /** A value that a step has masked needs no key. One with no origin may be a value of this row's own parent. */
  #isSensitiveAndClear(batch: Batch, path: string): boolean {
    const [name, ...keys] = findColumn(batch, path) === undefined ? path.split('.') : [path];
    const column = findColumn(batch, name!);
    if (column === undefined) return false;
    const origins = extractedFrom(column.field.origins, keys);
    if (origins.length === 0 && this.invocation.parentPrivacy?.storesValues) return true;
    const isMasked = batch.untracedBy === undefined && origins.every(({ masked }) => masked);
    if (isMasked) return false;
    // Only its origins say where a query has put a value.
    if (batch.untracedBy === 'sql') return this.#sensitive.mayHave(path);
    const fromSensitive = (origin: Origin): boolean =>
      !origin.masked && !isIndirect(origin) && this.#sensitive.has([origin.column, ...origin.path].join('.'));
    return this.#sensitive.has(path) || origins.some(fromSensitive);
  }

  #take(batch: Batch): void {
    if (this.#seed !== undefined && this.#key === undefined && batch.rowCount > 0) {
      const path = this.#paths.find((each) => this.#isSensitiveAndClear(batch, each));
      if (path !== undefined) this.#key = keyForPending(this.invocation.row, path);
    }
    const readers = this.#paths.map((path) => [path, readerOf(batch, path)] as const);
    for (let row = 0; row < batch.rowCount; row++) {
      const values = new Map<string, Value>();
      for (const [path, read] of readers) {
        const cell = read(row);
        if (cell !== undefined) values.set(path, cell);
      }
      this.#written.push({
        values,
        rowsLeft: new Set(this.children.map(({ id }) => id)),
        id: this.#idOf(values),
        isCarriedOver: this.keeper === undefined && Boolean(this.invocation.pending?.isCarriedOver),
      });
    }
  }

  #idOf(values: ValueMap): string | undefined {
    if (this.#seed === undefined) return undefined;
    const json = stringifyJson(values);
    const times = (this.#timesSeen.get(json) ?? 0) + 1;
    this.#timesSeen.set(json, times);
    return builtIn('crypto').hash('sha256', `${this.#seed} ${times} ${json}`, 'base64url').slice(0, 16);
  }
}

/** A field whose name holds the dots wins over a nested one. */
function readerOf(batch: Batch, path: string): (row: number) => Cell {
  const whole = findColumn(batch, path);
  if (whole !== undefined) return (row) => whole.cells.at(row);
  const [name, ...steps] = path.split('.');
  const column = findColumn(batch, name!);
  return (row) => steps.reduce(memberOf, column?.cells.at(row));
}

function memberOf(cell: Cell, step: string): Cell {
  if (isList(cell)) return /^\d+$/.test(step) ? cell[Number(step)] : undefined;
  return isMap(cell) ? cell.get(step) : undefined;
}
