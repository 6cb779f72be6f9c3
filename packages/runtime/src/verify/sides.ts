import { type Batch, builtIn, type Cell, type Field, type PlannedRow, quoted } from '@faucet/core';
import type { ComparedColumn, StoredTable } from '@faucet/core/components/stored-table.ts';
import type { Access } from '../plan/settings.ts';
import { isRowFault } from '../rejection/isolate.ts';
import { idAt, RowDigester } from './digests.ts';
import { type ExpectedRows, expectedRows, type Observations } from './expected-rows.ts';
import type { Findings, Subject } from './subject.ts';

const LONGEST_FORM = 48;
/** Stands for the form of a value that its column cannot hold. */
const UNFIT = '\0unfit';

export interface VerifyAccess extends Access {
  readonly repairs?: boolean;
  /** The user says that no other writer has rows in the target. */
  readonly deletesExtra?: boolean;
  /** Called for each batch that is read. */
  onBatch?(): void;
  /** Gives the rows that a target refused, from the dead letters that can be read. */
  visitRefusedRows?(row: PlannedRow, visit: (batch: Batch) => void): Promise<void>;
}

export type Fate = 'stored' | 'deleted' | 'rejected';

/** Some rows of one side, with their digests. */
export interface Page {
  readonly batch: Batch;
  readonly columns: readonly ComparedColumn[];
  readonly words: Int32Array;
  /** What a load would do with a row. A row of the target is stored. */
  fate(row: number): Fate;
}

/** By the index of the column. Unset where the row lacks the field. */
export type Forms = (string | null | undefined)[];

/** The rows of both sides that have one key, or, with no key, that are alike. */
export interface Match {
  readonly id: number;
  key: Cell[];
  expected?: Forms;
  expectedCount: number;
  stored?: Forms;
  storedCount: number;
  isRejected?: boolean;
  isPending?: boolean;
  isDeadLetter?: true;
}

/** Reads a table and its source, as often as asked, in a form in which their rows can be compared. */
export class Sides {
  readonly seen: Observations = { unreadable: 0, clocked: new Set() };
  /** The columns whose server may store another spelling. */
  readonly respelt = new Set<string>();
  /** Set once the target has been read. */
  keyFields: Field[] = [];
  readonly #indexes: ReadonlyMap<string, number>;
  #digester: RowDigester | undefined;

  constructor(
    readonly subject: Subject,
    readonly table: StoredTable,
    readonly found: Findings,
    readonly access: VerifyAccess,
  ) {
    this.#indexes = new Map(table.fields.map(({ name }, index) => [name, index]));
  }

  async *source(read: Subject['read'] = this.subject.read): AsyncGenerator<Page> {
    const { subject, access } = this;
    const reject = subject.row.deadLetters && ((): void => void this.seen.unreadable++);
    for await (const rows of expectedRows(read({ reject }), subject, this.seen, access)) {
      access.onBatch?.();
      if (rows.batch.rowCount > 0) yield this.pageOf(rows);
    }
  }

  pageOf({ batch, isRejected }: ExpectedRows, isWhole = true): Page {
    const { table, found, subject } = this;
    const placed = table.place(batch);
    const clocked = Array.from(this.seen.clocked, (name) => table.columnOf(name));
    const columns = placed.columns.filter(({ field: { name }, mayBeRespelt }) => {
      if (mayBeRespelt) this.respelt.add(name);
      const isLeftOut = clocked.includes(name) || name.startsWith('_faucet_');
      if (isLeftOut) found.leftOut.add(name);
      return !isLeftOut;
    });
    for (const name of isRejected || !isWhole ? [] : placed.unplaced) {
      if (['ignore', 'warn'].includes(subject.row.drift?.on_drift ?? '')) found.leftOut.add(name);
      else found.unverified.add(`the target has no column ${quoted(name)}`);
    }
    const { words, unfit } = this.#digesterFor(columns).of(columns, batch.rowCount);
    const rejectsUnfit = subject.row.deadLetters !== undefined;
    for (const row of unfit) words[4 * row + 2]!++;
    const fate: Page['fate'] = (row) => {
      if (isRejected) return 'rejected';
      if (placed.isDeletion(row)) return 'deleted';
      return rejectsUnfit && unfit.has(row) ? 'rejected' : 'stored';
    };
    return { batch, columns, words, fate };
  }

  /** The first rows decide the key: the first of the table's that they have. */
  #digesterFor(columns: readonly Pick<ComparedColumn, 'field'>[]): RowDigester {
    if (this.#digester !== undefined) return this.#digester;
    const { table, subject } = this;
    const keys = subject.key ? [subject.key.map((name) => table.columnOf(name))] : table.keys;
    const isGiven = (name: string): boolean => columns.some(({ field }) => field.name === name);
    this.found.key = keys.find((key) => key.every(isGiven)) ?? [];
    this.#digester = new RowDigester(this.found.key);
    return this.#digester;
  }

  async *target(): AsyncGenerator<Page> {
    const { table, found } = this;
    const digester = this.#digesterFor(table.fields.map((field) => ({ field })));
    const given = [...digester.columns.keys()].filter((name) => !found.leftOut.has(name));
    const names = given.length > 0 ? given : found.key.length > 0 ? found.key : [table.fields[0]!.name];
    if (given.length > 0)
      for (const { name } of table.fields) if (!given.includes(name)) found.leftOut.add(name);
    for await (const { batch, columns } of table.read(names)) {
      this.access.onBatch?.();
      this.keyFields = found.key.map((name) => columns.find(({ field }) => field.name === name)!.field);
      yield { batch, columns, words: digester.of(columns, batch.rowCount).words, fate: () => 'stored' };
    }
  }

  formsAt({ columns }: Pick<Page, 'columns'>, row: number): Forms {
    const forms: Forms = [];
    for (const column of columns) {
      if (column.cells.isAbsent(row)) continue;
      let form: string | null = UNFIT;
      try {
        form = column.form(row);
      } catch (thrown) {
        if (!isRowFault(thrown)) throw thrown;
      }
      if (form !== null && form.length > LONGEST_FORM)
        form = builtIn('crypto').hash('sha256', form, 'base64');
      forms[this.#indexes.get(column.field.name)!] = form;
    }
    return forms;
  }

  keyAt({ columns }: Page, row: number): Cell[] {
    return this.found.key.map((name) => columns.find(({ field }) => field.name === name)?.cells.at(row));
  }

  identity(forms: Forms): string {
    const { key } = this.found;
    const names = key.length > 0 ? key : [...this.#indexes.keys()];
    return JSON.stringify(names.map((name) => forms[this.#indexes.get(name)!] ?? null));
  }

  formOf(forms: Forms, column: string): Forms[number] {
    return forms[this.#indexes.get(column)!];
  }
}

export function rowsAmong({ batch, words }: Page, ids: ReadonlyMap<number, unknown>): number[] {
  const rows: number[] = [];
  for (let row = 0; row < batch.rowCount; row++) if (ids.has(idAt(words, row))) rows.push(row);
  return rows;
}
