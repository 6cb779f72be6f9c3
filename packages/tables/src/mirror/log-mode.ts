import { FaucetError, type SourceMessage } from '@faucet/core';
import { bookmarkOf, stateOf } from './bookmark.ts';
import { copyOf, readersFor, sideBySide } from './copies.ts';
import type { CatalogTable, DatabaseLog, TableName } from './database.ts';
import { isFollowed } from './discovery.ts';
import { FollowedTables, type MirrorRun } from './followed-tables.ts';
import { GatheredChanges } from './gathered-changes.ts';
import { CommitPace } from './pace.ts';
import { streamId } from './patterns.ts';
import { PendingCopy } from './pending-copy.ts';

type Messages<Result = void> = AsyncGenerator<SourceMessage, Result>;

/** Changes between the checkpoints that are offered while a backlog is read. */
export const CHECKPOINT_CHANGES = 100_000;
/** A first copy commits once it has this many rows for each reader, or this many tables. */
const COMMIT_ROWS = 100_000;
const COMMIT_TABLES = 200;
const MOST_SPOILT_SNAPSHOTS = 100;
/** While it follows: how often the catalog is read for changes that the log does not announce. */
const CATALOG_MS = 2000;
/** While it follows: how often the tables that the log lacks are copied. */
const UNLOGGED_MS = 60_000;

/**
 * A mirror that reads the log. A first run, a resumed copy, a new table and DDL are all one case: take a
 * snapshot, read the log up to it for the other tables, copy, and only then offer a checkpoint.
 */
export class LogMirror {
  readonly #log: DatabaseLog;
  readonly #tables: FollowedTables;
  readonly #gathered: GatheredChanges;
  readonly #pace = new CommitPace();
  #origin = '';
  #position = '';
  /** Since the last checkpoint. */
  #changes = 0;
  #catalogDueAt = 0;
  #unloggedDueAt = 0;
  #hasReadLog = false;
  #spoiltSnapshots = 0;

  constructor(private readonly run: MirrorRun) {
    this.#log = run.database.log!;
    this.#tables = new FollowedTables(run, stateOf(run.options.bookmark).tables ?? {});
    this.#gathered = new GatheredChanges(this.#log, run.options, run.signal);
  }

  async *read(): Messages {
    const { options, signal } = this.run;
    const stored = stateOf(options.bookmark).place;
    ({ origin: this.#origin, position: this.#position } = await this.#log.start(stored, signal));
    // The catalog is read after this, so it shows all DDL up to here.
    const end = await this.#log.end(signal);
    yield* this.#refresh();
    const isDone = (): boolean =>
      this.#canCommit &&
      (options.followUntil?.aborted ?? (this.#tables.due.size === 0 && this.#hasReached(end)));
    while (!isDone()) {
      if (this.#tables.due.size > 0) yield* this.#copyDue();
      else yield* this.#readLog(() => this.#tables.due.size > 0 || isDone());
    }
    yield* this.#checkpoint(true);
  }

  #hasReached(position: string): boolean {
    return this.#log.compare(this.#position, position) >= 0;
  }

  get #canCommit(): boolean {
    const gathered = this.#gathered;
    if (gathered.aheadTo !== undefined && this.#hasReached(gathered.aheadTo)) gathered.aheadTo = undefined;
    return gathered.aheadTo === undefined && !this.#tables.isOutOfStep;
  }

  async *#checkpoint(isDue: boolean): Messages {
    const startedAt = Date.now();
    yield* this.#gathered.flush();
    if (!this.#canCommit) return;
    const place = { position: this.#position, origin: this.#origin };
    const bookmark = bookmarkOf({ place, tables: Object.fromEntries(this.#tables.held) });
    yield { kind: 'checkpoint', bookmark, isDue };
    this.#changes = 0;
    this.#gathered.committed();
    this.#pace.asked(startedAt);
  }

  async *#refresh(): Messages {
    // What is gathered goes out under the fields that it was read with.
    yield* this.#gathered.flush();
    const startedAt = Date.now();
    await this.#tables.refresh();
    this.#catalogDueAt = Date.now() + Math.max(CATALOG_MS, 10 * (Date.now() - startedAt));
    if (Date.now() >= this.#unloggedDueAt) {
      this.#tables.expireUnlogged();
      this.#unloggedDueAt = Number.POSITIVE_INFINITY;
    }
    yield* this.#tables.announce();
  }

  /** Reads until `stops`, which is asked between transactions, and ends with a checkpoint if there can be one. */
  async *#readLog(stops: () => boolean, pending?: PendingCopy): Messages {
    const { current, due } = this.#tables;
    const gathered = this.#gathered;
    const follows = this.run.options.followUntil !== undefined && pending === undefined;
    const tableOf = (name: TableName): CatalogTable | undefined => {
      const id = streamId(name);
      const table = due.has(id) ? pending?.tableOf(id) : current.get(id);
      return table && isFollowed(table) ? table : undefined;
    };
    let isBetween = true;
    this.#hasReadLog = true;
    for await (const events of this.#log.read({ from: this.#position, tableOf }, this.run.signal)) {
      for (const event of events) {
        if (event.kind === 'position') {
          isBetween = true;
          if (!this.#hasReached(event.position)) this.#position = event.position;
          if (stops()) return yield* this.#checkpoint(true);
          if (this.#changes >= CHECKPOINT_CHANGES && this.#canCommit) yield* this.#checkpoint(false);
          else if (follows && this.#changes > 0 && this.#isCommitDue) yield* this.#checkpoint(true);
          continue;
        }
        isBetween = false;
        if (event.kind === 'ddl') {
          for (const id of event.recopy?.map(streamId) ?? []) if (current.has(id)) due.add(id);
          pending?.lose(event.recopy ?? []);
          yield* this.#refresh();
        } else if (due.size > 0 && due.has(streamId(event.table))) {
          if (event.kind !== 'truncate') gathered.count(event);
          pending?.keepIfLate(event);
        } else if (event.kind === 'truncate') {
          this.#changes++;
          gathered.drop(event.table);
          yield { kind: 'truncate', stream: streamId(event.table), startsCopy: false, standsAlone: false };
        } else {
          this.#changes++;
          gathered.add(event);
        }
      }
      if (gathered.isFull) yield* gathered.flush();
      if (follows && Date.now() >= this.#catalogDueAt) yield* this.#refresh();
      if (!isBetween) continue;
      if (stops()) return yield* this.#checkpoint(true);
      if (follows && this.#isCommitDue) yield* this.#checkpoint(true);
    }
  }

  get #isCommitDue(): boolean {
    return this.#pace.isDue(this.#changes > 0) && this.#canCommit;
  }

  /** It gives up, for the caller to try again, if the snapshot proves to be of no use. */
  async *#copyDue(): Messages {
    const { database, options, signal } = this.run;
    const { current, due, held } = this.#tables;
    const readers = readersFor(due.size, options);
    const wanted = [...due].map((id) => current.get(id)!);
    const snapshot = await database.snapshot(wanted, { inLog: true, readers }, signal);
    try {
      const tables = new Map(snapshot.tables.map((table) => [streamId(table), this.#tables.adopt(table)]));
      const pending = new PendingCopy(snapshot, tables);
      const isSpoilt = (): boolean =>
        pending.spoiler !== undefined || [...due].some((id) => held.has(id) && !tables.has(id));
      yield* this.#refresh();
      if (isSpoilt()) return;
      const needsLog = [...current].some(
        ([id, table]) => isFollowed(table) && (snapshot.lacks !== undefined || !due.has(id)),
      );
      const first = snapshot.replayFrom ?? snapshot.position!;
      // Skipping forgets the transactions that are prepared, and the commit of one would ask for another copy.
      if (!needsLog && !this.#hasReadLog && !this.#hasReached(first)) this.#position = first;
      for (const place of new Set([first, snapshot.position!])) {
        pending.isReplaying = place !== first;
        const stops = (): boolean => this.#hasReached(place) || isSpoilt();
        if (!stops()) yield* this.#readLog(stops, pending);
      }
      this.#spoiltSnapshots = pending.spoiler === undefined ? 0 : this.#spoiltSnapshots + 1;
      if (this.#spoiltSnapshots === MOST_SPOILT_SNAPSHOTS) throw neverStill(pending.spoiler!);
      if (!isSpoilt()) yield* this.#copy(pending, snapshot.readers ?? readers);
    } finally {
      await snapshot.close();
    }
  }

  async *#copy({ snapshot, tables, late }: PendingCopy, readers: number): Messages {
    const { options } = this.run;
    const { current, held, due } = this.#tables;
    // The tables that readers see come first, since nothing commits before they are done.
    const left = [...tables].filter(([id]) => due.has(id));
    left.sort(([first], [second]) => Number(held.has(second)) - Number(held.has(first)));
    const next = (): [string, CatalogTable] | undefined => left.shift();
    while (left.length > 0 && !(options.followUntil?.aborted && this.#canCommit)) {
      const started: [string, CatalogTable][] = [];
      const mayStandAlone = this.#canCommit;
      let rows = 0;
      const start = (): Messages | undefined => {
        const entry = rows < COMMIT_ROWS * readers && started.length < COMMIT_TABLES ? next() : undefined;
        if (entry === undefined) return undefined;
        started.push(entry);
        return copyOf(snapshot, entry[1], mayStandAlone && !late.has(entry[0]), options);
      };
      for await (const message of sideBySide(start, readers)) {
        if (message.kind === 'rows') rows += message.batch.rowCount;
        yield message;
      }
      for (const [id, table] of started) {
        // The next look at the catalog compares it with the table as it was copied.
        current.set(id, table);
        this.#tables.copied(table);
        yield* this.#gathered.send(table, late.get(id) ?? []);
      }
      yield* this.#checkpoint(true);
    }
    if (options.followUntil !== undefined && this.#unloggedDueAt === Number.POSITIVE_INFINITY)
      this.#unloggedDueAt = Date.now() + UNLOGGED_MS;
  }
}

function neverStill(id: string): FaucetError {
  return new FaucetError(
    'QUERY_FAILED',
    `cannot copy ${id}: as each of ${MOST_SPOILT_SNAPSHOTS} snapshots began, it had a change that cannot be applied to the copy`,
    { hint: 'Run again when it is less busy, or put it in exclude.', retryable: true },
  );
}
