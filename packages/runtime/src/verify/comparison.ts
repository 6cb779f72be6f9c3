import { type Batch, MASK, messageOf, quoted, textOf } from '@faucet/core';
import { SensitiveFields } from '../privacy/sensitive-fields.ts';
import { idAt, weightAt } from './digests.ts';
import { addWeight, DigestLedger } from './ledger.ts';
import { repairRows } from './repair.ts';
import { type Fate, type Forms, type Match, type Page, rowsAmong, type Sides } from './sides.ts';
import type { Example } from './subject.ts';

const SUSPECTS_AT_ONCE = 100_000;
const MOST_EXAMPLES = 10;

/**
 * Compares one table with its source. One read of each side gives digests, and finds the suspects. Only if there are
 * any, a second read compares those value by value.
 */
export class Comparison {
  readonly #ledger = new DigestLedger();
  #hasBacklog = false;
  #otherFlow: string | undefined;

  constructor(private readonly sides: Sides) {}

  async digestSource(): Promise<void> {
    const { found, subject } = this.sides;
    for await (const page of this.sides.source(subject.readFirst))
      for (let row = 0; row < page.batch.rowCount; row++) {
        const fate = page.fate(row);
        if (fate === 'rejected') found.keptOut++;
        else this.#ledger.add(idAt(page.words, row), sourceWeight(page, row, fate));
        if (fate === 'stored') found.sourceRows++;
      }
    found.keptOut += this.sides.seen.unreadable;
  }

  /** Comes after the source, whose rows decide the columns. */
  async digestTarget(): Promise<void> {
    for await (const { batch, words } of this.sides.target()) {
      this.sides.found.targetRows += batch.rowCount;
      for (let row = 0; row < batch.rowCount; row++)
        this.#ledger.add(idAt(words, row), -weightAt(words, row));
    }
  }

  /** Judges the suspects, and repairs them if asked to. `beforeReading` is called only if there are any. */
  async settle(beforeReading: () => Promise<void>): Promise<void> {
    const { found } = this.sides;
    for (const suspects of this.#ledger.suspects(SUSPECTS_AT_ONCE)) {
      await beforeReading();
      const matches = await this.#examine(suspects);
      await this.#markDeadLetters(matches);
      this.#otherFlow = await this.sides.subject.otherFlow();
      const faults = this.#judge(matches);
      if (this.sides.access.repairs && faults.size > 0) await repairRows(this.sides, faults, this.#otherFlow);
    }
    if (!this.#hasBacklog && 2 * found.pending > Math.max(found.sourceRows, found.targetRows))
      found.unverified.add('most rows differ from one read to the next');
  }

  close(): void {
    this.#ledger.close();
  }

  /** Reads both sides again, and matches up the rows of these ids. */
  async #examine(suspects: ReadonlyMap<number, number>): Promise<Map<string, Match>> {
    const hasKey = this.sides.found.key.length > 0;
    const matches = new Map<string, Match>();
    const sums = new Map<number, number>();
    const matchOf = (page: Page, row: number, forms: Forms): Match => {
      const identity = this.sides.identity(forms);
      if (!matches.has(identity))
        matches.set(identity, {
          id: idAt(page.words, row),
          key: this.sides.keyAt(page, row),
          expectedCount: 0,
          storedCount: 0,
        });
      return matches.get(identity)!;
    };
    const backlog = await this.sides.subject.backlog?.();
    this.#hasBacklog = backlog !== undefined;
    try {
      for await (const page of this.sides.source())
        for (const row of rowsAmong(page, suspects)) {
          const forms = this.sides.formsAt(page, row);
          const [match, fate] = [matchOf(page, row, forms), page.fate(row)];
          match.isRejected = fate === 'rejected';
          if (fate === 'rejected') continue;
          addWeight(sums, idAt(page.words, row), sourceWeight(page, row, fate));
          // Of two rows with one key the later counts, and a field that it lacks keeps its value.
          match.expected = fate === 'deleted' ? undefined : Object.assign(match.expected ?? [], forms);
          match.expectedCount = fate === 'deleted' ? 0 : hasKey ? 1 : match.expectedCount + 1;
        }
      for await (const page of this.sides.target())
        for (const row of rowsAmong(page, suspects)) {
          const forms = this.sides.formsAt(page, row);
          const match = matchOf(page, row, forms);
          addWeight(sums, idAt(page.words, row), -weightAt(page.words, row));
          match.key = this.sides.keyAt(page, row);
          if (match.stored === undefined || this.#differing(match).length > 0) match.stored = forms;
          match.storedCount++;
        }
      if (backlog === undefined) {
        for (const match of matches.values()) match.isPending = sums.get(match.id) !== suspects.get(match.id);
      } else if ([...matches.values()].some((match) => !this.#agrees(match))) {
        for await (const batch of backlog.rows()) {
          if (batch.rowCount === 0) continue;
          const page = this.sides.pageOf({ batch, isRejected: false }, false);
          for (const row of rowsAmong(page, suspects)) {
            const match = matches.get(this.sides.identity(this.sides.formsAt(page, row)));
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
    const { table, found, subject, access } = this.sides;
    const visit = (batch: Batch): void => {
      const columns = table.place(batch).columns.filter(({ field }) => !found.leftOut.has(field.name));
      for (let row = 0; row < batch.rowCount; row++) {
        const stored = this.sides.formsAt({ columns }, row);
        const match = matches.get(this.sides.identity(stored));
        if (match?.expected && this.#differing({ ...match, stored }).length === 0) match.isDeadLetter = true;
      }
    };
    await access.visitRefusedRows?.(subject.row, visit).catch((thrown: unknown) => {
      // The letters only explain a difference, so the comparison goes on without them.
      access.signal.throwIfAborted();
      access.context.log.warn(`the dead letters cannot be read: ${messageOf(thrown)}`);
    });
  }

  #differing({ expected, stored }: Match): string[] {
    if (expected === undefined || stored === undefined) return [];
    return this.sides.table.fields.flatMap(({ name }, index) =>
      (expected[index] ?? null) === (stored[index] ?? null) || this.sides.found.leftOut.has(name) ? [] : name,
    );
  }

  #agrees(match: Match): boolean {
    return match.expectedCount === match.storedCount && this.#differing(match).length === 0;
  }

  /** Counts what is wrong, and gives those rows. */
  #judge(matches: ReadonlyMap<string, Match>): Map<string, Match> {
    const { found, subject, table } = this.sides;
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
        const isLacking = this.sides.formOf(match.expected!, name) === undefined && table.defaulted.has(name);
        if (isLacking)
          found.unverified.add(`${quoted(name)} has a value in rows whose source has no such field`);
        else if (this.sides.respelt.has(name))
          found.unverified.add(`the server may have respelt values of ${quoted(name)}`);
        return !isLacking && !this.sides.respelt.has(name);
      });
      if (columns.length > 0) note('different', 1, columns);
    }
    return faults;
  }
}

/** A deletion weighs differently from the row itself, so its key is a suspect whatever the target holds. */
function sourceWeight(page: Page, row: number, fate: Fate): number {
  return weightAt(page.words, row) + Number(fate === 'deleted');
}
