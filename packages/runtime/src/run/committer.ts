import { isDeepStrictEqual } from 'node:util';
import {
  asFaucetError,
  type Batch,
  type Bookmark,
  type Checkpoint,
  type CommitReport,
  counted,
  FaucetError,
  type Load,
  metadataNames,
  NO_LOAD,
  type ReadOptions,
  type ReloadedFiles,
  type RowCounts,
  type StateChange,
  sliceRows,
} from '@faucet/core';
import { storesBookmark } from '../plan/guarantee.ts';
import { isFannedOut } from '../plan/invocation.ts';
import type { DeadLetters } from '../rejection/dead-letters.ts';
import type { DriftGuard } from '../rejection/drift.ts';
import type { BookmarkKeeper } from '../state/bookmark-keeper.ts';
import { hasReceipt } from '../state/receipts.ts';
import type { ActiveRun } from './active-run.ts';
import type { Lane } from './lane.ts';
import { LaneWriter } from './lane-writer.ts';
import type { Mirror } from './mirror.ts';
import { checkMayEndWithNoRows, checkMayReplace } from './replacement.ts';

/** How often a log with no changes for us has its position saved. Each save is itself a change, if the two ends share a server. */
const IDLE_COMMIT_MS = 10_000;

/** Puts the rows of all lanes into one load, and commits that with one checkpoint. It lasts through a run's attempts. */
export class Committer {
  /** The last rows have committed. */
  isDone = false;
  /** The attempts that have failed since the last commit. */
  failures = 0;
  countsAtCommit: RowCounts;
  /** By the source, since the last commit. */
  valuesAdjusted = 0;
  #load: Load | undefined;
  /** The writer that was used last, and the only one that may have a savepoint open. */
  #current: LaneWriter | undefined;
  /** The rows of the write under way that the sink's options leave out. */
  readonly #leftOut = new Set<number>();
  /** Unset once rows have come that it does not cover. */
  #checkpoint: Pick<Checkpoint, 'bookmark'> | undefined;
  #rowsLeft = Infinity;
  #rowsRead = 0;
  /** When the first row since the last commit came. */
  #waitingSince: number | undefined;
  #committedAt = -Infinity;
  /** Their old rows go with the load, so it lasts until all their new ones are in it. */
  #reloads: ReloadedFiles | undefined;

  constructor(
    private readonly run: ActiveRun,
    private readonly fixedLanes: readonly Lane[],
    readonly keeper: BookmarkKeeper | undefined,
    readonly deadLetters: DeadLetters | undefined,
    private readonly drift: DriftGuard | undefined,
    readonly mirror: Mirror | undefined,
  ) {
    this.countsAtCommit = { ...run.counts };
  }

  get lanes(): readonly Lane[] {
    return this.mirror?.lanes ?? this.fixedLanes;
  }

  /** The sink wants no more rows. Part of a batch may not have been written, so no bookmark covers just what was. */
  get isCutShort(): boolean {
    return Boolean(this.#current?.isFull) || this.#rowsLeft <= 0;
  }

  get acknowledges(): boolean {
    const { dryRun, isPreview, limit } = this.run.settings;
    return !dryRun && !isPreview && limit === undefined;
  }

  /** Set where the rows that carry a file's name are all that this pipeline made of it, and only that. */
  get replaceFiles(): ReadOptions['replaceFiles'] {
    const { invocation, settings } = this.run;
    const { row, sink } = invocation;
    const columns = metadataNames(row.metadataColumns);
    // Only the run tells this pipeline's rows from those of another's file of the same name.
    const [fileColumn, runColumn] = [columns.get('file'), columns.get('run_id')];
    // A replay would bring back rows of the old version. Children and partitions may each take part of one file.
    const isUnsafe = this.deadLetters !== undefined || isFannedOut(row) || settings.limit !== undefined;
    if (!fileColumn || !runColumn || !sink.canReloadFiles || isUnsafe) return undefined;
    return (names) => {
      this.#reloads = { names, fileColumn, runColumn };
      settings.context.log.info(`replacing the rows of ${counted(names.length, 'changed file')}`, {
        row: row.id,
      });
    };
  }

  beginAttempt(): void {
    const { settings, invocation, counts } = this.run;
    this.#rowsLeft =
      Math.min(settings.limit ?? Infinity, invocation.sink.rowLimit ?? Infinity) - counts.written;
    const bookmarkInSink = this.keeper?.commitsInSink ? this.keeper.bookmark : undefined;
    for (const { quality } of this.lanes) quality?.beginAttempt(bookmarkInSink);
  }

  noteRead(rowCount: number): void {
    this.#checkpoint = undefined;
    this.#rowsRead += rowCount;
    if (rowCount > 0) this.#waitingSince ??= performance.now();
  }

  async write(lane: Lane, batch: Batch, page: object): Promise<void> {
    const wanted = sliceRows(batch, 0, this.#rowsLeft);
    this.#rowsLeft -= wanted.rowCount;
    if (wanted.rowCount === 0) return;
    if (this.#load === undefined && !this.mirror) await checkMayReplace(this.run);
    await (await this.#writerOf(lane)).write(wanted, page);
  }

  /** For what may not fall inside a savepoint. */
  async settledWriterOf(lane: Lane): Promise<LaneWriter> {
    await this.#current?.settle();
    return this.#writerOf(lane);
  }

  /** Commits here, if a commit is due. */
  async checkpoint(checkpoint: Checkpoint): Promise<void> {
    this.#checkpoint = checkpoint;
    if (!this.#isDue(checkpoint)) return;
    // A commit waits for a rare field that a step needs, unless the source may never end.
    const unmatched = this.#unmatchedField();
    const { increments, changeLog } = this.run.invocation.source;
    if (unmatched && (increments?.checkpointMs !== undefined || changeLog)) throw unmatched;
    if (unmatched) return;
    await this.#current?.settle();
    await this.#commit(false);
  }

  /** The last commit, after the source has ended or the sink is full. */
  async finish(): Promise<void> {
    const { run, lanes } = this;
    const unmatched = this.#unmatchedField();
    if (unmatched) throw unmatched;
    await this.#current?.settle();
    for (const { quality, run: own } of lanes) {
      run.failedTable = own.invocation.row.table;
      quality?.conclude(this.isCutShort);
    }
    run.failedTable = undefined;
    if (!this.isCutShort) this.#checkpoint = run.invocation.progress ?? this.#checkpoint;
    if (this.mirror) this.mirror.checkWhole();
    else if (run.counts.written === 0 && (await checkMayEndWithNoRows(run))) this.#load ??= NO_LOAD;
    for (const lane of lanes) {
      if (!lane.hasRows && !this.mirror) await (await this.#writerOf(lane)).declare(lane.declared);
      for (const warning of lane.chain.missedFields()) lane.run.warn(warning);
    }
    await this.#commit(true);
  }

  /** The rows so far are durable. */
  committed(report: CommitReport, isLast: boolean): void {
    const { run } = this;
    const { counts } = run;
    run.valuesAdjusted += this.valuesAdjusted + (report.valuesAdjusted ?? 0);
    run.rowsCollapsed += report.rowsCollapsed ?? 0;
    run.created ||= report.created;
    for (const lane of this.lanes) lane.committed();
    counts.committed = counts.written;
    this.#committedAt = performance.now();
    this.countsAtCommit = { ...counts };
    this.failures = 0;
    this.isDone = isLast;
    this.#forgetLoad();
    run.listener.committed();
  }

  async abort(): Promise<void> {
    await this.#load?.abort();
    this.#forgetLoad();
    for (const lane of this.lanes) lane.rolledBack();
    this.run.listener.rolledBack();
  }

  #forgetLoad(): void {
    this.#load = this.#current = this.#checkpoint = this.#waitingSince = this.#reloads = undefined;
    this.#rowsRead = this.valuesAdjusted = 0;
    this.#leftOut.clear();
  }

  #unmatchedField(): FaucetError | undefined {
    return this.lanes.map(({ chain }) => chain.unmatchedField()).find(Boolean);
  }

  #isDue(checkpoint: Checkpoint): boolean {
    const { invocation, settings, records } = this.run;
    const { source, sink, replacesTarget } = invocation;
    const { checkpointRows = Infinity, checkpointMs = Infinity } = source.increments ?? {};
    const sinceCommit = performance.now() - this.#committedAt;
    if (settings.followUntil && sinceCommit < (sink.tables?.leastCommitMs ?? 0)) return false;
    const isAskedFor =
      checkpoint.isDue &&
      (this.#load !== undefined ||
        this.#rowsRead > 0 ||
        (sinceCommit >= IDLE_COMMIT_MS && !isDeepStrictEqual(checkpoint.bookmark, this.keeper?.bookmark)));
    // The source is answering, so the faults before do not count towards the next wait.
    if (checkpoint.isDue && !isAskedFor) this.failures = 0;
    if (
      !isAskedFor &&
      this.#rowsRead < checkpointRows &&
      performance.now() - (this.#waitingSince ?? Infinity) < checkpointMs
    )
      return false;
    const isOneLoad =
      this.#reloads ||
      sink.commitsOnce ||
      sink.destination?.replaces ||
      replacesTarget ||
      settings.limit !== undefined;
    return (
      !isOneLoad &&
      records === undefined &&
      !this.lanes.some(
        ({ quality, chain }) => quality?.needsWholeRun || (chain.needsWholeRun && !this.mirror),
      )
    );
  }

  /** Not before there is something to write: a load may lock its target, and the source may be slow to answer. */
  async #begin(): Promise<Load> {
    const { invocation, settings, meter, counts } = this.run;
    this.#load ??= settings.dryRun
      ? NO_LOAD
      : await meter.open(() =>
          invocation.sink.begin(settings.signal, {
            ...this.drift?.loadOptions,
            commitsState: this.keeper?.commitsInSink,
            replaces: invocation.replacesTarget,
            reloads: this.#reloads,
            leaveOut: (row) => void this.#leftOut.add(row),
            hasRejected: () => counts.rejected > 0,
            failsOnBadRow: invocation.row.deadLetters === undefined,
            resilience: invocation.row.resilience,
          }),
        );
    return this.#load;
  }

  async #writerOf(lane: Lane): Promise<LaneWriter> {
    // Undoing one lane's savepoint would also undo what another had written since.
    if (lane.writer !== this.#current) await this.#current?.settle();
    if (lane.writer === undefined) {
      const load = await this.#begin();
      const writer = await this.run.meter.open(() => load.writer(lane.stream, lane.target));
      lane.writer = new LaneWriter(lane.run, writer, lane.deadLetters, this.drift, this.#leftOut);
    }
    this.#current = lane.writer;
    return lane.writer;
  }

  /** Dead letters, then rows, then the state store, then the source: a crash between any two loses nothing. */
  async #commit(isLast: boolean): Promise<void> {
    const { run, keeper, deadLetters } = this;
    const { invocation, settings } = run;
    const load = await this.#begin();
    settings.signal.throwIfAborted();
    await deadLetters?.commit();
    const readsAllAgain =
      Boolean(settings.fullRefresh || storesBookmark(invocation)) && keeper?.bookmark === undefined;
    await deadLetters?.rowsCommitting(readsAllAgain);
    const bookmark = settings.limit === undefined ? this.#checkpoint?.bookmark : undefined;
    const change = this.#stateChange(bookmark);
    const report = await run.meter.commit(() => load.commit(keeper?.commitsInSink ? change : undefined));
    this.committed(report, isLast);

    if (change !== undefined) await keeper!.advance(change);
    await deadLetters?.rowsCommitted();
    if (bookmark !== undefined && this.acknowledges) await this.#acknowledge(bookmark);
    const { changeLog } = invocation.source;
    if (changeLog) await run.meter.lag((signal) => changeLog.lag(keeper?.bookmark, signal), isLast);
  }

  /** The state that commits with the rows. Undefined if it stays as it is. */
  #stateChange(bookmark: Bookmark | undefined): StateChange | undefined {
    const { invocation, settings, counts, records } = this.run;
    const { keeper } = this;
    if (keeper === undefined || settings.limit !== undefined || this.isCutShort) return undefined;
    const ofChildren = records?.stateUpdate() ?? { pending: undefined, children: undefined };
    if (hasReceipt(invocation)) return keeper.changeTo({ pending: ofChildren.pending });
    if (bookmark === undefined && !keeper.isOutdated && !ofChildren.pending && !keeper.state?.pending)
      return undefined;
    const update = {
      ...ofChildren,
      ...(bookmark && { bookmark, tables: this.mirror?.loaded }),
      ...(counts.written > 0 && { has_rows: true }),
    };
    return keeper.changeTo(update, invocation.replacesTarget);
  }

  /** A saved bookmark outranks the source's own record, so only without one does a failure here matter. */
  async #acknowledge(bookmark: Bookmark): Promise<void> {
    try {
      await this.run.invocation.source.increments?.acknowledge?.(bookmark);
    } catch (thrown) {
      const { code, message } = asFaucetError(thrown);
      const problem = `the rows are committed, but the source could not be told: ${message}`;
      if (!this.keeper?.isDurable)
        throw new FaucetError(code, problem, { hint: 'The next run reads them again.', cause: thrown });
      this.run.warn(problem);
    }
  }
}
