// Turns each row of a plan into the tables that verify compares.
import { isDeepStrictEqual } from 'node:util';
import {
  asFaucetError,
  type Bookmark,
  FaucetError,
  Grid,
  isKeyed,
  type Plan,
  type PlannedRow,
  type ReadOptions,
  type Sink,
  type Source,
  type SourceMessage,
  type StateChange,
  type Stream,
} from '@faucet/core';
import { checkTable, type MirrorTable, tablesOf } from '../mirror/tables.ts';
import { hasTargetForEach, type Invocation, prepareInvocation } from '../plan/invocation.ts';
import { endOfRange } from '../plan/partition-bound.ts';
import type { Access } from '../plan/settings.ts';
import { withTableSettings } from '../plan/table-rows.ts';
import { RowStates } from '../state/row-states.ts';
import { readableState, type SavedState, stateKey } from '../state/state-format.ts';
import { sourceChanges, subjectOf } from '../state/subject.ts';
import { expectedRows, type Recipe } from './expected-rows.ts';
import { SharedSnapshot } from './shared-snapshot.ts';
import type { Backlog, Subject } from './subject.ts';

/** A table to compare. `open` throws if it cannot be. */
export interface Candidate {
  readonly row: PlannedRow;
  readonly sink: Sink;
  open(): Promise<Subject>;
}

const cannot = (why: string): FaucetError => new FaucetError('NOT_SUPPORTED', why);

const optionsOf = ({ transforms }: PlannedRow): unknown[] => transforms.map(({ options }) => options);

function recipeOf(row: PlannedRow, other: PlannedRow): Recipe {
  return { row, atAnotherTime: isDeepStrictEqual(optionsOf(row), optionsOf(other)) ? undefined : other };
}

/** The tables of one matrix row. */
export class RowSubjects {
  readonly #other: PlannedRow;
  #neighbours: Promise<Invocation[]> | undefined;
  #snapshot: SharedSnapshot | undefined;

  /** `whole` has every row of the config, under another clock. */
  constructor(
    private readonly whole: Plan,
    private readonly invocation: Invocation,
    private readonly access: Access,
  ) {
    this.#other = whole.rows.find(({ id }) => id === invocation.row.id) ?? invocation.row;
  }

  async candidates(): Promise<Candidate[]> {
    const { row, source, sink } = this.invocation;
    if (!source.hasTables) return [{ row, sink, open: () => this.#ofRow() }];
    if (sink.tables === undefined) throw cannot('its source has tables, and its sink takes only one');
    const tables = await tablesOf(this.invocation, this.access);
    this.#snapshot = new SharedSnapshot(
      source,
      tables.map(({ stream }) => stream),
      this.access.signal,
    );
    return tables.map((table) => ({
      row: table.invocation.row,
      sink: table.invocation.sink,
      open: () => this.#ofTable(table),
    }));
  }

  async closeSnapshot(): Promise<void> {
    await this.#snapshot?.close();
  }

  async #ofRow(): Promise<Subject> {
    const { row, source, sink } = this.invocation;
    if (row.parent !== undefined)
      throw cannot("it runs for each record of its parent, and no run's are kept");
    if (hasTargetForEach(row)) throw cannot('each of its partitions has a target of its own');
    if (sink.writeMode === 'delete') throw cannot('its rows are keys to delete');
    if (source.readsOnce || source.increments?.acknowledge)
      throw cannot('its source cannot be read again from the start');
    const recipe = recipeOf(row, this.#other);
    const isWindow = !isDeepStrictEqual(row.source.options, this.#other.source.options);
    const hasAllRows = sink.writeMode === 'overwrite' || (source.increments !== undefined && !isWindow);
    // A file that an incremental run has loaded may since have been taken away.
    const isLasting = sink.writeMode === 'overwrite' || source.dataset.sql !== undefined;
    return {
      ...recipe,
      sink,
      read: (options) => this.#readAll(options),
      backlog: async () =>
        source.increments && row.partition === undefined
          ? this.#pastCursor(recipe, await source.discover(this.access.signal), isKeyed(sink.writeMode))
          : undefined,
      unmovedState: () => this.#unmovedState(),
      keepsOldVersions: isKeyed(sink.writeMode),
      otherFlow: () => this.#otherFlow(sink),
      replacesRows: sink.writeMode === 'overwrite',
      keepsRows: hasAllRows && isLasting ? undefined : 'the target keeps the rows of earlier runs',
    };
  }

  async #ofTable(table: MirrorTable): Promise<Subject> {
    checkTable(table);
    const { signal } = this.access;
    const { stream, entry, target } = table;
    const { row, source, sink } = table.invocation;
    const own = entry === undefined ? undefined : this.#other.perTable?.get(entry);
    const recipe = recipeOf(row, withTableSettings(this.#other, own));
    const { writeMode } = this.invocation.sink;
    return {
      ...recipe,
      sink,
      key: writeMode === 'append' ? [] : target.key,
      read: (options) => source.read([stream], signal, options),
      readFirst: (options) => this.#snapshot!.read(stream, () => source.read([stream], signal, options)),
      backlog: () =>
        stream.table.incremental ? this.#pastCursor(recipe, [stream], true) : this.#inLog(table),
      unmovedState: () => this.#unmovedState(),
      keepsOldVersions: stream.table.incremental !== undefined || writeMode === 'upsert',
      otherFlow: () => this.#otherFlow(sink),
      replacesRows: !this.invocation.source.changeLog && stream.table.incremental === undefined,
      keepsRows: writeMode && `write_mode: ${writeMode} keeps the rows of earlier runs`,
    };
  }

  async *#readAll(options: ReadOptions): AsyncGenerator<SourceMessage> {
    const { signal } = this.access;
    for await (const source of this.#sources())
      yield* source.read(await source.discover(signal), signal, {
        ...options,
        fromStart: true,
        takesRepeats: true,
      });
  }

  async *#sources(): AsyncGenerator<Source> {
    const { row, source } = this.invocation;
    if (row.partition === undefined) return yield source;
    const grid = new Grid(row.partition.options);
    for (const each of grid.split(await endOfRange(grid, this.access)))
      yield (await row.partition.bind(each)).source.create(this.access.context);
  }

  #states(): Promise<RowStates | undefined> {
    return RowStates.of(this.whole.name, this.invocation, this.access.context, this.access.signal);
  }

  /** A bookmark that a run would refuse says nothing of what is on its way. */
  async #bookmark(): Promise<Bookmark | undefined> {
    return (await this.#states())?.bookmark().catch((thrown: unknown) => {
      if (asFaucetError(thrown).code !== 'STATE_INVALID') throw thrown;
      return undefined;
    });
  }

  /** The rows that the next run would read. */
  async #pastCursor(
    recipe: Recipe,
    streams: readonly Stream[],
    takesRepeats: boolean,
  ): Promise<Backlog | undefined> {
    const { access, invocation } = this;
    const bookmark = await this.#bookmark();
    if (bookmark === undefined) return undefined;
    async function* messages(): AsyncGenerator<SourceMessage> {
      const options = { bookmark, takesRepeats, reject: recipe.row.deadLetters && ((): void => {}) };
      for await (const message of invocation.source.read(streams, access.signal, options)) {
        if (message.kind === 'truncate') throw cannot('the next run copies it afresh');
        yield message;
      }
    }
    return {
      async *rows() {
        const seen = { unreadable: 0, clocked: new Set<string>() };
        for await (const { batch } of expectedRows(messages(), recipe, seen, access)) yield batch;
      },
    };
  }

  /** The rows that the log has changed since the bookmark. The log is held first, since a follower moves on. */
  async #inLog({ stream, key }: MirrorTable): Promise<Backlog | undefined> {
    const watch = await this.invocation.source.changeLog?.watch?.(stream, this.access.signal);
    if (watch === undefined) return undefined;
    const bookmark = await this.#bookmark().catch(async (thrown: unknown) => {
      await watch.close();
      throw thrown;
    });
    return {
      async *rows() {
        for await (const batch of watch.changedSince(bookmark)) yield key.of(batch);
      },
      close: () => watch.close(),
    };
  }

  async #unmovedState(): Promise<StateChange | undefined> {
    const key = (await this.#states())?.show()[0]?.key;
    const json = key && (await this.invocation.sink.states?.read(key, this.access.signal));
    return json ? { key: key!, json, previous: json } : undefined;
  }

  /** Another row of the config with this target, or another pipeline whose bookmark is stored for it. */
  async #otherFlow({ destination, states, statesTable }: Sink): Promise<string | undefined> {
    const { whole, invocation, access } = this;
    this.#neighbours ??= Promise.all(
      whole.rows
        .filter(({ id }) => id !== invocation.row.id)
        .map((row) => prepareInvocation(row, access.context, whole.name)),
    );
    const neighbour = (await this.#neighbours).find(
      ({ sink }) => destination && sink.destination?.id === destination.id,
    );
    if (neighbour !== undefined) return `the row ${neighbour.row.id}`;
    const saved = [...((await states?.list('', access.signal)) ?? [])].flatMap(([key, json]) => {
      const state = readableState(json);
      return state && statesTable !== undefined && loadsTable(state, statesTable) ? { key, state } : [];
    });
    for (const { key, state } of saved) {
      // The rest of a key may be a parent's value.
      const name = key.split(/::|@/, 2).join('::');
      const own = stateKey(whole.name, invocation.row.id);
      if (key !== own && !key.startsWith(`${own}@`) && !key.startsWith(`${own}::`)) return name;
      const isEmptiedSince = saved.some((each) => (each.state.emptied_at ?? '') >= state.updated_at);
      if (!isEmptiedSince && !state.is_reloaded && !(await this.#isOwn(key, state)))
        return `${name} with another source`;
    }
    return undefined;
  }

  /** For a state under this row's name, which another config may have too. */
  async #isOwn(key: string, { of }: SavedState): Promise<boolean> {
    const subject = subjectOf(this.invocation);
    if (
      of === undefined ||
      (of.source_host === subject.source_host && sourceChanges(of, subject).length === 0)
    )
      return true;
    return (await this.#states())?.show().some((entry) => entry.key === key) ?? false;
  }
}

/** A mirror's state lists its tables by the source's names. Names are folded, as a sink takes one that differs in case. */
function loadsTable({ table, tables }: SavedState, name: string): boolean {
  const wanted = name.toLowerCase();
  if (tables === undefined) return table?.toLowerCase() === wanted;
  return Object.entries(tables).some(
    ([id, { target }]) => (target ?? id.split('.').at(-1)!).toLowerCase() === wanted,
  );
}
