import {
  type Batch,
  builtIn,
  type Cell,
  counted,
  DecodedCells,
  type Field,
  MASK,
  messageOf,
  type PlannedRow,
  quoted,
  sourceBatch,
  takeRows,
  textOf,
} from '@faucet/core';
import type { ComparedColumn, StoredTable } from '@faucet/core/components/stored-table.ts';
import { MetadataStamp } from '../plan/metadata.ts';
import type { Access } from '../plan/settings.ts';
import { SensitiveFields } from '../privacy/sensitive-fields.ts';
import { isRowFault } from '../rejection/isolate.ts';
import { idAt, RowDigester, weightAt } from './digests.ts';
import { type ExpectedRows, expectedRows, type Observations } from './expected-rows.ts';
import { addWeight, DigestLedger } from './ledger.ts';
import type { Example, Findings, Subject } from './subject.ts';

const SUSPECTS_AT_ONCE = 100_000;
const MOST_EXAMPLES = 10;
const LONGEST_FORM = 48;
const KEYS_IN_DELETE = 1000;
/** Stands for the form of a value that its column cannot hold. */
const UNFIT = '\0unfit';

export interface VerifyAccess extends Access {
  readonly repairs?: boolean;
  /** Called for each batch that is read. */
  onBatch?(): void;
  /** Gives the rows that a target refused, from the dead letters that can be read. */
  visitRefusedRows?(row: PlannedRow, visit: (batch: Batch) => void): Promise<void>;
}

type Fate = 'stored' | 'deleted' | 'rejected';

/** Some rows of one side, with their digests. */
interface Page {
  readonly batch: Batch;
  readonly columns: readonly ComparedColumn[];
  readonly words: Int32Array;
  /** What a load would do with a row. A row of the target is stored. */
  fate(row: number): Fate;
}

/** By the index of the column. Unset where the row lacks the field. */
type Forms = (string | null | undefined)[];

/** The rows of both sides that have one key, or, with no key, that are alike. */
interface Match {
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

/**
 * Compares one table with its source. One read of each side gives digests, and finds the suspects. Only if there are
 * any, a second read compares those value by value.
 */
export class Comparison {
  readonly #seen: Observations = { unreadable: 0, clocked: new Set() };
  readonly #ledger = new DigestLedger();
  readonly #respelt = new Set<string>();
  readonly #indexes: ReadonlyMap<string, number>;
  #digester: RowDigester | undefined;
  #keyFields: Field[] = [];
  #hasBacklog = false;
  #otherFlow: string | undefined;

  constructor(
    private readonly subject: Subject,
    private readonly table: StoredTable,
    private readonly found: Findings,
    private readonly access: VerifyAccess,
  ) {
    this.#indexes = new Map(table.fields.map(({ name }, index) => [name, index]));
  }

  async digestSource(): Promise<void> {
    const { found, subject } = this;
    for await (const page of this.#source(subject.readFirst))
      for (let row = 0; row < page.batch.rowCount; row++) {
        const fate = page.fate(row);
        if (fate === 'rejected') found.keptOut++;
        else this.#ledger.add(idAt(page.words, row), sourceWeight(page, row, fate));
        if (fate === 'stored') found.sourceRows++;
      }
    found.keptOut += this.#seen.unreadable;
  }

  /** Comes after the source, whose rows decide the columns. */
  async digestTarget(): Promise<void> {
    for await (const { batch, words } of this.#target()) {
      this.found.targetRows += batch.rowCount;
      for (let row = 0; row < batch.rowCount; row++)
        this.#ledger.add(idAt(words, row), -weightAt(words, row));
    }
  }

  /** Judges the suspects, and repairs them if asked to. `beforeReading` is called only if there are any. */
  async settle(beforeReading: () => Promise<void>): Promise<void> {
    const { found } = this;
    for (const suspects of this.#ledger.suspects(SUSPECTS_AT_ONCE)) {
      await beforeReading();
      const matches = await this.#examine(suspects);
      await this.#markDeadLetters(matches);
      this.#otherFlow = await this.subject.otherFlow();
      const faults = this.#judge(matches);
      if (this.access.repairs && faults.size > 0) await this.#repair(faults);
    }
    if (!this.#hasBacklog && 2 * found.pending > Math.max(found.sourceRows, found.targetRows))
      found.unverified.add('most rows differ from one read to the next');
  }

  close(): void {
    this.#ledger.close();
  }

  async *#source(read: Subject['read'] = this.subject.read): AsyncGenerator<Page> {
    const { subject, access } = this;
    const reject = subject.row.deadLetters && ((): void => void this.#seen.unreadable++);
    for await (const rows of expectedRows(read({ reject }), subject, this.#seen, access)) {
      access.onBatch?.();
      if (rows.batch.rowCount > 0) yield this.#pageOf(rows);
    }
  }

  #pageOf({ batch, isRejected }: ExpectedRows, isWhole = true): Page {
    const { table, found, subject } = this;
    const placed = table.place(batch);
    const clocked = Array.from(this.#seen.clocked, (name) => table.columnOf(name));
    const columns = placed.columns.filter(({ field: { name }, mayBeRespelt }) => {
      if (mayBeRespelt) this.#respelt.add(name);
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

  async *#target(): AsyncGenerator<Page> {
    const { table, found } = this;
    const digester = this.#digesterFor(table.fields.map((field) => ({ field })));
    const given = [...digester.columns.keys()].filter((name) => !found.leftOut.has(name));
    const names = given.length > 0 ? given : found.key.length > 0 ? found.key : [table.fields[0]!.name];
    if (given.length > 0)
      for (const { name } of table.fields) if (!given.includes(name)) found.leftOut.add(name);
    for await (const { batch, columns } of table.read(names)) {
      this.access.onBatch?.();
      this.#keyFields = found.key.map((name) => columns.find(({ field }) => field.name === name)!.field);
      yield { batch, columns, words: digester.of(columns, batch.rowCount).words, fate: () => 'stored' };
    }
  }

  /** Reads both sides again, and matches up the rows of these ids. */
  async #examine(suspects: ReadonlyMap<number, number>): Promise<Map<string, Match>> {
    const hasKey = this.found.key.length > 0;
    const matches = new Map<string, Match>();
    const sums = new Map<number, number>();
    const matchOf = (page: Page, row: number, forms: Forms): Match => {
      const identity = this.#identity(forms);
      if (!matches.has(identity))
        matches.set(identity, {
          id: idAt(page.words, row),
          key: this.#keyAt(page, row),
          expectedCount: 0,
          storedCount: 0,
        });
      return matches.get(identity)!;
    };
    const backlog = await this.subject.backlog?.();
    this.#hasBacklog = backlog !== undefined;
    try {
      for await (const page of this.#source())
        for (const row of rowsAmong(page, suspects)) {
          const forms = this.#formsAt(page, row);
          const [match, fate] = [matchOf(page, row, forms), page.fate(row)];
          match.isRejected = fate === 'rejected';
          if (fate === 'rejected') continue;
          addWeight(sums, idAt(page.words, row), sourceWeight(page, row, fate));
          // Of two rows with one key the later counts, and a field that it lacks keeps its value.
          match.expected = fate === 'deleted' ? undefined : Object.assign(match.expected ?? [], forms);
          match.expectedCount = fate === 'deleted' ? 0 : hasKey ? 1 : match.expectedCount + 1;
        }
      for await (const page of this.#target())
        for (const row of rowsAmong(page, suspects)) {
          const forms = this.#formsAt(page, row);
          const match = matchOf(page, row, forms);
          addWeight(sums, idAt(page.words, row), -weightAt(page.words, row));
          match.key = this.#keyAt(page, row);
          if (match.stored === undefined || this.#differing(match).length > 0) match.stored = forms;
          match.storedCount++;
        }
      if (backlog === undefined) {
        for (const match of matches.values()) match.isPending = sums.get(match.id) !== suspects.get(match.id);
      } else if ([...matches.values()].some((match) => !this.#agrees(match))) {
        for await (const batch of backlog.rows()) {
          if (batch.rowCount === 0) continue;
          const page = this.#pageOf({ batch, isRejected: false }, false);
          for (const row of rowsAmong(page, suspects)) {
            const match = matches.get(this.#identity(this.#formsAt(page, row)));
            if (match !== undefined) match.isPending = true;
          }
        }
      }
    } finally {
      await backlog?.close?.();
    }
    return matches;
  }

  /** Marks the rows that a dead letter holds with the values that the source has now. */
  async #markDeadLetters(matches: ReadonlyMap<string, Match>): Promise<void> {
    const { table, found, subject, access } = this;
    const visit = (batch: Batch): void => {
      const columns = table.place(batch).columns.filter(({ field }) => !found.leftOut.has(field.name));
      for (let row = 0; row < batch.rowCount; row++) {
        const stored = this.#formsAt({ columns }, row);
        const match = matches.get(this.#identity(stored));
        if (match?.expected && this.#differing({ ...match, stored }).length === 0) match.isDeadLetter = true;
      }
    };
    await access.visitRefusedRows?.(subject.row, visit).catch((thrown: unknown) => {
      // The letters only explain a difference, so the comparison goes on without them.
      access.signal.throwIfAborted();
      access.context.log.warn(`the dead letters cannot be read: ${messageOf(thrown)}`);
    });
  }

  #formsAt({ columns }: Pick<Page, 'columns'>, row: number): Forms {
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

  #keyAt({ columns }: Page, row: number): Cell[] {
    return this.found.key.map((name) => columns.find(({ field }) => field.name === name)?.cells.at(row));
  }

  #identity(forms: Forms): string {
    const { key } = this.found;
    const names = key.length > 0 ? key : [...this.#indexes.keys()];
    return JSON.stringify(names.map((name) => forms[this.#indexes.get(name)!] ?? null));
  }

  #differing({ expected, stored }: Match): string[] {
    if (expected === undefined || stored === undefined) return [];
    return this.table.fields.flatMap(({ name }, index) =>
      (expected[index] ?? null) === (stored[index] ?? null) || this.found.leftOut.has(name) ? [] : name,
    );
  }

  #agrees(match: Match): boolean {
    return match.expectedCount === match.storedCount && this.#differing(match).length === 0;
  }

  /** Counts what is wrong, and gives those rows. */
  #judge(matches: ReadonlyMap<string, Match>): Map<string, Match> {
    const { found, subject, table } = this;
    const sensitive = SensitiveFields.of(subject.row);
    const faults = new Map<string, Match>();
    for (const [identity, match] of matches) {
      if (this.#agrees(match) || (match.isRejected && match.expectedCount === 0 && subject.keepsOldVersions))
        continue;
      if (match.isPending) {
        found.pending++;
        continue;
      }
      const note = (kind: Example['kind'], count: number, columns?: string[]): void => {
        found[kind] += count;
        faults.set(identity, match);
        const isDeadLetter = kind === 'extra' ? undefined : match.isDeadLetter;
        if (isDeadLetter) found.deadLetters += count;
        if (found.examples.filter((each) => each.kind === kind).length === MOST_EXAMPLES) return;
        const shown = found.key.map((name, part) => {
          const value = match.key[part] ?? null;
          return [name, sensitive.mayHave(name) ? MASK : value === null ? null : textOf(value)];
        });
        found.examples.push({ kind, key: Object.fromEntries(shown), columns, isDeadLetter });
      };
      const surplus = match.storedCount - match.expectedCount;
      if (surplus < 0) note('missing', -surplus);
      if (surplus > 0 && this.#otherFlow === undefined) note('extra', surplus);
      else if (surplus > 0)
        found.unverified.add(`rows that the source lacks may be those of ${this.#otherFlow}`);
      const columns = this.#differing(match).filter((name) => {
        const isLacking =
          match.expected![this.#indexes.get(name)!] === undefined && table.defaulted.has(name);
        if (isLacking)
          found.unverified.add(`${quoted(name)} has a value in rows whose source has no such field`);
        else if (this.#respelt.has(name))
          found.unverified.add(`the server may have respelt values of ${quoted(name)}`);
        return !isLacking && !this.#respelt.has(name);
      });
      if (columns.length > 0) note('different', 1, columns);
    }
    return faults;
  }

  /** The source is read once the target's writers are held off, so the target cannot have a newer row than it. */
  async #repair(faults: Map<string, Match>): Promise<void> {
    const { found, subject, table } = this;
    const refuse = (why: string): void => void found.unrepaired.add(why);
    if (found.key.length === 0)
      return refuse('the table has no key; faucet run --full-refresh copies it again');
    if (this.#otherFlow !== undefined && [...faults.values()].some(({ storedCount }) => storedCount > 0)) {
      refuse(`${this.#otherFlow} also writes to it, and its rows may be the newer ones`);
      for (const [identity, { storedCount }] of faults) if (storedCount > 0) faults.delete(identity);
    }
    for (const [identity, { storedCount }] of faults) {
      if (storedCount < 2) continue;
      refuse('a key is there more than once; faucet run --full-refresh copies the table again');
      faults.delete(identity);
    }
    if (faults.size === 0) return;
    const state = table.hasLocks ? undefined : await subject.unmovedState();
    if (!table.hasLocks && state === undefined)
      return refuse(
        'the target has neither locks nor a bookmark to keep a run out; faucet run loads it again',
      );
    const ids = new Map(Array.from(faults.values(), ({ id }) => [id, 0]));
    const [written, gone] = [new Set<string>(), new Set(faults.keys())];
    const metadata = new MetadataStamp(subject.row, await subject.row.source.create(this.access.context));
    const repair = await table.repair(found.key);
    try {
      let hasRows = false;
      for await (const page of this.#source()) {
        hasRows = true;
        const rows = rowsAmong(page, ids).filter((row) => {
          const [identity, fate] = [this.#identity(this.#formsAt(page, row)), page.fate(row)];
          if (!faults.has(identity) || (fate === 'rejected' && !subject.keepsOldVersions)) return false;
          if (fate === 'deleted') gone.add(identity);
          else gone.delete(identity);
          if (fate === 'stored') written.add(identity);
          else if (fate === 'deleted') written.delete(identity);
          return fate === 'stored';
        });
        if (rows.length > 0)
          await repair.upsert(metadata.apply(withNulls(takeRows(page.batch, rows), table)));
      }
      const isEmptied = !hasRows && !subject.sink.allowsEmpty && subject.row.table === undefined;
      const why =
        subject.keepsRows ?? (isEmptied ? 'the source is empty, and allow_empty is not set' : undefined);
      const deleted = Array.from(gone, (identity) => faults.get(identity)!).filter(
        (each) => each.storedCount > 0,
      );
      if (why !== undefined && deleted.length > 0)
        refuse(`${counted(deleted.splice(0).length, 'row')} not deleted: ${why}`);
      for (let start = 0; start < deleted.length; start += KEYS_IN_DELETE)
        await repair.delete(this.#keysOf(deleted.slice(start, start + KEYS_IN_DELETE)));
      if (written.size + deleted.length > 0) await repair.commit(state);
      found.written += written.size;
      found.deleted += deleted.length;
      found.repaired += written.size + deleted.length;
    } finally {
      await repair.close();
    }
  }

  #keysOf(matches: readonly Match[]): Batch {
    const columns = this.#keyFields.map((field, part) => ({
      field,
      cells: new DecodedCells(matches.map(({ key }) => key[part])),
    }));
    return sourceBatch(columns, { numbers: matches.map((_, index) => index + 1) });
  }
}

/** A deletion weighs differently from the row itself, so its key is a suspect whatever the target holds. */
function sourceWeight(page: Page, row: number, fate: Fate): number {
  return weightAt(page.words, row) + Number(fate === 'deleted');
}

function rowsAmong({ batch, words }: Page, ids: ReadonlyMap<number, unknown>): number[] {
  const rows: number[] = [];
  for (let row = 0; row < batch.rowCount; row++) if (ids.has(idAt(words, row))) rows.push(row);
  return rows;
}

/** An upsert would keep the wrong value of a field that its row lacks. */
function withNulls(batch: Batch, table: StoredTable): Batch {
  const columns = batch.columns.map(({ field, cells }) =>
    cells.hasAbsent() && !table.defaulted.has(table.columnOf(field.name))
      ? { field, cells: new DecodedCells(cells.values().map((cell) => cell ?? null)) }
      : { field, cells },
  );
  return { ...batch, columns };
}
