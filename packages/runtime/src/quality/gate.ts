import { isDeepStrictEqual } from 'node:util';
import {
  type Assertion,
  type Batch,
  type Bookmark,
  FaucetError,
  KeySet,
  type Logger,
  type Quality,
  rowError,
  takeRows,
} from '@faucet/core';
import type { LaneLetters } from '../rejection/dead-letters.ts';
import { Advice, CAST_HINT } from './advice.ts';
import { type Check, labelOf, pathsOf } from './check.ts';
import { type Measure, type MeasuredCheck, measureOf } from './measures.ts';
import { type Finding, type RowTest, rowTestOf, uniqueTest } from './record-checks.ts';

interface RowCheck {
  readonly check: Check;
  readonly test: RowTest;
}

/** Lets through the rows that pass one invocation's checks, and keeps each check's verdict. */
export class QualityGate {
  readonly #keySets: KeySet[] = [];
  readonly #ofRows: RowCheck[] = [];
  readonly #ofBatches: MeasuredCheck[] = [];
  readonly #ofRun = new Map<MeasuredCheck, Measure>();
  readonly #advice: Advice;
  #failed = new Set<Check>();
  #atLastCommit = { failed: new Set<Check>(), keyCounts: [] as number[] };
  #progress: 'no rows' | 'some rows' | 'all rows' = 'no rows';
  #bookmarkInSink: Bookmark | undefined;

  private constructor(
    private readonly quality: Quality,
    private readonly deadLetters: LaneLetters | undefined,
    private readonly log: Logger,
    private readonly rowId: string,
  ) {
    this.#advice = new Advice(quality, log, rowId);
  }

  static async create(
    quality: Quality,
    deadLetters: LaneLetters | undefined,
    log: Logger,
    rowId: string,
  ): Promise<QualityGate> {
    const gate = new QualityGate(quality, deadLetters, log, rowId);
    for (const check of quality.record) gate.#ofRows.push({ check, test: await rowTestOf(check) });
    for (const check of quality.batch) {
      if (check.type === 'unique') {
        gate.#keySets.push(new KeySet());
        gate.#ofRows.push({ check, test: uniqueTest(check, gate.#keySets.at(-1)!) });
      } else if (check.on_failure === 'abort') gate.#ofRun.set(check, measureOf(check));
      else gate.#ofBatches.push(check);
    }
    return gate;
  }

  /** A later row may yet condemn all of them, so none may commit before the last. */
  get needsWholeRun(): boolean {
    return this.quality.batch.some(({ on_failure }) => on_failure === 'abort');
  }

  /** A check that the run ended too soon to judge has none. */
  get assertions(): Assertion[] {
    const isJudged = (check: Check): boolean =>
      this.#progress === 'all rows' ||
      (this.#progress === 'some rows' && !this.#ofRun.has(check as MeasuredCheck));
    return [...this.quality.record, ...this.quality.batch]
      .filter((check) => this.#failed.has(check) || isJudged(check))
      .map((check) => ({
        name: check.type,
        label: labelOf(check),
        column: columnOf(check),
        success: !this.#failed.has(check),
      }));
  }

  /** Forgets the rows since the last commit, which will come again, unless the sink shows that a commit in doubt took them. */
  beginAttempt(bookmarkInSink: Bookmark | undefined): void {
    const hasLanded =
      this.#progress === 'all rows' && !isDeepStrictEqual(bookmarkInSink, this.#bookmarkInSink);
    this.#bookmarkInSink = bookmarkInSink;
    if (hasLanded) return;
    if (this.#progress === 'all rows') this.#progress = 'some rows';
    this.#failed = new Set(this.#atLastCommit.failed);
    this.#forgetKeysAfter(this.#atLastCommit.keyCounts);
    for (const check of this.#ofRun.keys()) this.#ofRun.set(check, measureOf(check));
  }

  committed(): void {
    this.#atLastCommit = { failed: new Set(this.#failed), keyCounts: this.#keyCounts() };
  }

  /** What passes of the pieces that one batch of the source became. */
  screen(pieces: readonly Batch[], page: object): readonly Batch[] {
    for (const piece of pieces) this.#advice.see(piece);
    if (pieces.every(({ rowCount }) => rowCount === 0)) return [];
    this.#progress = 'some rows';
    const keyCounts = this.#keyCounts();
    const passed = pieces.map((piece) => this.#screenRows(piece, page));
    if (!this.#passesAsBatch(passed, page)) {
      this.#forgetKeysAfter(keyCounts);
      return [];
    }
    for (const measure of this.#ofRun.values()) for (const piece of passed) measure.add(piece);
    this.#judgeRun(false);
    return passed;
  }

  /** Call it after the last row, and before the last commit. */
  conclude(isCutShort: boolean): void {
    this.#advice.judgeMissedFields(isCutShort);
    if (!isCutShort) {
      this.#progress = 'all rows';
      this.#judgeRun(true);
    } else if (this.#ofRun.size > 0) {
      const labels = Array.from(this.#ofRun.keys(), labelOf).join(', ');
      this.log.warn(`only part of the rows was read, so there is no verdict from ${labels}`, {
        row: this.rowId,
      });
    }
  }

  #screenRows(batch: Batch, page: object): Batch {
    const tests = this.#ofRows.map(({ test }) => test(batch));
    const keyCounts = this.#keyCounts();
    const kept: number[] = [];
    for (let row = 0; row < batch.rowCount; row++) {
      let finding: Finding | undefined;
      let index = -1;
      while (finding === undefined && ++index < tests.length) finding = tests[index]!(row);
      if (finding === undefined) {
        kept.push(row);
        for (let set = 0; set < keyCounts.length; set++) keyCounts[set] = this.#keySets[set]!.size;
      } else {
        // A row that is turned away is no first occurrence.
        this.#forgetKeysAfter(keyCounts);
        this.#reject(this.#ofRows[index]!.check, finding, { batch, row }, page);
      }
    }
    return kept.length === batch.rowCount ? batch : takeRows(batch, kept);
  }

  #passesAsBatch(pieces: readonly Batch[], page: object): boolean {
    for (const check of this.#ofBatches) {
      const measure = measureOf(check);
      for (const piece of pieces) measure.add(piece);
      const problem = measure.problem(true);
      if (problem === undefined) continue;
      this.#failed.add(check);
      for (const batch of pieces)
        for (let row = 0; row < batch.rowCount; row++)
          this.#reject(check, { problem: `in its batch, ${problem}` }, { batch, row }, page);
      return false;
    }
    return true;
  }

  #reject(check: Check, finding: Finding, record: { batch: Batch; row: number }, page: object): void {
    this.#failed.add(check);
    const error = rowError('QUALITY_FAILED', {
      ...finding,
      places: record.batch.places,
      row: record.row,
      problem: `fails the check ${labelOf(check)}: ${finding.problem}`,
      hint: finding.needsCast ? CAST_HINT : undefined,
    });
    if (check.on_failure === 'abort') throw error;
    if (finding.needsCast) this.#advice.suggestCast(check);
    this.deadLetters!.add({ stage: 'check', reason: 'quality', error, record }, page);
  }

  #judgeRun(isComplete: boolean): void {
    const problems: string[] = [];
    for (const [check, measure] of this.#ofRun) {
      const problem = measure.problem(isComplete);
      if (problem === undefined) continue;
      this.#failed.add(check);
      problems.push(`the check ${labelOf(check)}: ${problem}`);
    }
    if (problems.length > 0)
      throw new FaucetError('QUALITY_FAILED', `the run fails ${problems.join('; and ')}`);
  }

  #keyCounts(): number[] {
    return this.#keySets.map(({ size }) => size);
  }

  #forgetKeysAfter(counts: readonly number[]): void {
    for (const [index, keys] of this.#keySets.entries()) keys.truncate(counts[index] ?? 0);
  }
}

function columnOf(check: Check): string | undefined {
  const paths = pathsOf(check);
  return paths.length === 1 ? paths[0]!.field : undefined;
}
