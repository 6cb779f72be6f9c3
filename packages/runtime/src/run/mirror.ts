import { FaucetError, type Field, quoted, type ReadOptions, type TableMessage } from '@faucet/core';
import { clearColumns } from '../mirror/masks.ts';
import { guardDeletedRows } from '../mirror/soft-deletes.ts';
import {
  checkTable,
  type MirrorTable,
  ofTable,
  type TableStream,
  TargetClaims,
  tableOf,
  tablesOf,
} from '../mirror/tables.ts';
import type { DeadLetters } from '../rejection/dead-letters.ts';
import type { LoadedTable, SavedState } from '../state/state-format.ts';
import type { ActiveRun } from './active-run.ts';
import type { Committer } from './committer.ts';
import { TableLane } from './table-lane.ts';

/** A connection may hold a lock for each table that it has asked about. */
const TARGETS_IN_QUESTION = 250;

/** The tables of a run whose source has `tables`: their lanes, their copies, and what their targets hold. */
export class Mirror {
  /** The targets were found empty, so a source with no rows takes nothing from them. */
  mayBeEmpty = false;
  readonly #known = new Map<string, TableLane>();
  /** Those of this attempt. */
  #lanes = new Map<string, TableLane>();
  #claims = new TargetClaims();
  /** The tables whose targets had rows when the attempt began, as far as the state tells. */
  #filled = new Set<string>();
  /** A copy under a change log replaces rows that readers see, so no copy may commit before the others. */
  #copiesTogether = false;

  constructor(
    private readonly run: ActiveRun,
    private readonly deadLetters: DeadLetters | undefined,
  ) {}

  get lanes(): TableLane[] {
    return [...this.#lanes.values()];
  }

  laneOf(id: string): TableLane {
    return this.#lanes.get(id)!;
  }

  /** Before each attempt: finds the tables, and those that must be copied although the state has them. */
  async prepare(state: SavedState | undefined, last: SavedState | undefined): Promise<ReadOptions> {
    const { invocation, settings } = this.run;
    const tables = await tablesOf(invocation, settings);
    for (const table of tables) checkTable(table);
    this.#lanes = new Map();
    this.#claims = new TargetClaims();
    for (const table of tables) await this.#admit(table);

    const lastHeld = new Map(Object.entries(last?.tables ?? {}));
    await guardDeletedRows(invocation, tables, lastHeld, (some) => this.#emptyAmong(some), settings);
    await this.#checkTargets(new Map(Object.entries(state?.tables ?? {})));
    return {
      copiesAtOnce: invocation.sink.tables!.copiesAtOnce,
      copyAgain: new Set(this.lanes.flatMap(({ loaded, stream }) => (loaded ? [] : stream.id))),
      needsWholeRows: (id) =>
        this.#lanes.get(id)?.needsWholeRows ??
        (invocation.row.transforms.length > 0 || Boolean(invocation.row.quality ?? this.deadLetters)),
    };
  }

  /** What a commit now would leave in each table. */
  get loaded(): SavedState['tables'] {
    const { keepsDeleted } = this.run.invocation.sink.tables!;
    return Object.fromEntries(
      this.lanes.flatMap(({ stream, table, loaded, writer }) => {
        if (loaded === undefined) return [];
        const soft = keepsDeleted ? { clear: clearColumns(table) } : undefined;
        const target = stream.id.split('.').at(-1) === table.target.name ? undefined : table.target.name;
        return [
          [stream.id, { ...loaded, has_rows: loaded.has_rows || Boolean(writer?.hasRows), soft, target }],
        ];
      }),
    );
  }

  async take(message: TableMessage, committer: Committer): Promise<void> {
    if (message.kind === 'stream') return this.#redescribe(message.stream as TableStream);
    const lane = this.laneOf(message.stream);
    committer.noteRead(0);
    if (message.kind === 'truncate' && (message.startsCopy || lane.loaded))
      lane.loaded = { recipe: lane.table.recipe, has_rows: false };
    const writer = await committer.settledWriterOf(lane);
    if (message.kind === 'truncate') {
      writer.hasRows = false;
      const standsAlone = message.standsAlone && !this.#copiesTogether;
      await writer.writer.truncate?.(lane.declared, { startsCopy: message.startsCopy, standsAlone });
      if (message.startsCopy) lane.copyFrom = { ...lane.run.counts };
      return;
    }
    await this.#checkCopy(lane);
    await writer.writer.copied?.();
  }

  /** Takes a table's columns as the source now declares them. */
  async declare(id: string, fields: readonly Field[]): Promise<void> {
    const { stream } = this.laneOf(id).table;
    const shape = (each: readonly Field[]): string =>
      JSON.stringify(each.map(({ name, type }) => [name, type]));
    if (shape(fields) !== shape(stream.table.fields))
      await this.#redescribe({ ...stream, table: { ...stream.table, fields } });
  }

  /** Before the last commit: throws if the run would leave a table short, or empty all of them unasked. */
  checkWhole(): void {
    const { invocation, settings, counts } = this.run;
    const short = this.lanes.find(({ loaded }) => loaded === undefined);
    if (short !== undefined && settings.followUntil?.aborted)
      this.run.warn(`stopped before ${short.stream.id} was copied; the next run goes on from here`);
    else if (short !== undefined && settings.limit === undefined)
      throw new FaucetError(
        'READ_FAILED',
        `the table ${quoted(short.stream.id)} needs a copy, and the source sent none`,
        {
          hint: 'If it was dropped during the run, run again. Otherwise run with --full-refresh.',
        },
      );
    const { source, sink } = invocation;
    const replacesAll = !source.changeLog && this.lanes.every(({ copyFrom }) => copyFrom !== undefined);
    if (
      counts.read === 0 &&
      replacesAll &&
      !(this.mayBeEmpty || sink.allowsEmpty || settings.dryRun || settings.shard)
    )
      throw new FaucetError(
        'SOURCE_EMPTY',
        'every table of the source is empty, so the run would empty the target',
        {
          hint: 'The target is as it was. If that is meant, set allow_empty: true on the sink.',
        },
      );
  }

  /** Whether a run that was refused as empty may go ahead. It asks once the load has let go of the tables. */
  async hasNothingToLose(): Promise<boolean> {
    const { settings, invocation } = this.run;
    for (const { run } of this.lanes) {
      const { sink } = run.invocation;
      const replaces =
        invocation.replacesTarget ||
        (invocation.row.sinkOfTable ? sink.destination?.replaces : !invocation.sink.writeMode);
      if (replaces && (await sink.hasRows?.(settings.signal))) return false;
    }
    this.mayBeEmpty = true;
    return true;
  }

  rewind(): void {
    for (const lane of this.#known.values()) lane.rewind();
  }

  /** Leaves `loaded` unset on each lane whose target cannot be built on. */
  async #checkTargets(held: ReadonlyMap<string, LoadedTable>): Promise<void> {
    const { invocation, settings } = this.run;
    const { row, source, sink } = invocation;
    for (const lane of this.lanes)
      lane.loaded =
        source.changeLog || lane.table.stream.table.incremental ? held.get(lane.stream.id) : undefined;
    const filled = sink.isDrained ? [] : this.lanes.filter(({ loaded }) => loaded?.has_rows);
    const empty = await this.#emptyAmong(filled.map(({ table }) => table));
    const unheld = source.changeLog ? this.lanes.filter(({ loaded }) => loaded === undefined) : [];
    this.#copiesTogether = (await this.#emptyAmong(unheld.map(({ table }) => table))).size < unheld.length;
    this.#filled = new Set(filled.flatMap(({ stream, target }) => (empty.has(target.name) ? [] : stream.id)));
    for (const lane of this.lanes) {
      const { recipe, stream, target } = lane.table;
      const isLost = empty.has(target.name);
      if (lane.loaded === undefined || (lane.loaded.recipe === recipe && !isLost)) continue;
      if (settings.keepBookmark) {
        lane.loaded = { recipe, has_rows: lane.loaded.has_rows && !isLost };
        continue;
      }
      if (!isLost && sink.writeMode === 'append')
        throw new FaucetError(
          'STATE_INVALID',
          `the config of table ${quoted(stream.id)} has changed, and a new copy would be added to its rows`,
          {
            hint: 'Nothing was changed. Run with --full-refresh, or once with --keep-bookmark.',
          },
        );
      const why =
        lane.loaded.recipe === recipe
          ? 'its target is gone or empty'
          : 'its config or the rows of a lookup have changed';
      settings.context.log.info(`copying ${stream.id} again: ${why}`, { row: row.id });
      lane.loaded = undefined;
    }
  }

  /** The names of the targets that are missing or have no rows. */
  async #emptyAmong(tables: readonly MirrorTable[]): Promise<Set<string>> {
    const empty = new Set<string>();
    for (let start = 0; start < tables.length; start += TARGETS_IN_QUESTION) {
      const names = tables.slice(start, start + TARGETS_IN_QUESTION).map(({ target }) => target.name);
      const { sink } = tables[start]!.invocation;
      for (const name of (await sink.emptyAmong?.(names, this.run.settings.signal)) ?? []) empty.add(name);
    }
    return empty;
  }

  /** A copy may commit before the run ends, so all that could condemn it is judged here. */
  async #checkCopy(lane: TableLane): Promise<void> {
    const { counts } = lane.run;
    const { written, rejected } = lane.copyFrom!;
    this.run.failedTable = lane.stream.id;
    const unmatched = lane.chain.unmatchedField();
    if (unmatched) throw unmatched;
    if (this.run.invocation.row.sinkOfTable) {
      lane.quality?.conclude(false);
      await this.deadLetters?.commit();
    }
    // One bad row in a small new table must not hold up the log of all the others.
    const hasRowsToLose =
      !this.run.invocation.source.changeLog ||
      this.run.settings.fullRefresh ||
      this.#filled.has(lane.stream.id);
    if (counts.written === written && counts.rejected > rejected && hasRowsToLose)
      throw new FaucetError(
        'TOO_MANY_REJECTED',
        'every row was rejected, so the run would empty its target',
        {
          hint: 'The target is as it was. The dead letters give the reasons.',
        },
      );
    this.run.failedTable = undefined;
  }

  async #redescribe(stream: TableStream): Promise<void> {
    const { invocation, settings } = this.run;
    const lane = this.#lanes.get(stream.id);
    const table = await tableOf(invocation, stream, lane?.table.entry, settings);
    checkTable(table);
    // A load has one writer for a table, and that has the old key.
    if (lane?.writer && JSON.stringify(lane.target.key) !== JSON.stringify(table.target.key))
      throw ofTable(
        stream.id,
        new FaucetError('SCHEMA_DRIFT', 'its key changed during the run', {
          retryable: true,
          hint: 'Run again.',
        }),
      );
    await this.#admit(table);
  }

  async #admit(table: MirrorTable): Promise<void> {
    const { id } = table.stream;
    this.#claims.add(table);
    const known = this.#known.get(id);
    known?.become(table);
    const lane = known ?? (await TableLane.of(table, this.run, this.deadLetters));
    this.#known.set(id, lane);
    this.#lanes.set(id, lane);
    if (known) return;
    for (const { status, message } of table.stream.table.lacks) if (status === 'warn') lane.run.warn(message);
  }
}
