import {
  type Bookmark,
  type CommittedStates,
  type ComponentContext,
  Grid,
  type LogLag,
  type PlannedRow,
} from '@faucet/core';
import type { Invocation } from '../plan/invocation.ts';
import { endOfRange } from '../plan/partition-bound.ts';
import type { Access } from '../plan/settings.ts';
import { publicBookmark } from '../privacy/bookmark.ts';
import { hasSensitiveKey } from '../privacy/parent-privacy.ts';
import { hiddenKey } from './hidden-keys.ts';
import { keepsState } from './keeper-for.ts';
import { RowState } from './row-state.ts';
import type { SavedState } from './state-format.ts';
import type { StatePair } from './state-pair.ts';

export interface StateEntry extends SavedState {
  readonly key: string;
  /** Which of the two the next run will go by. */
  readonly heldBy: 'store' | 'sink';
}

/** For the commands: the states of one matrix row, and of its partitions or its invocations for each parent record. */
export class RowStates {
  private constructor(
    private readonly template: Invocation,
    private readonly state: RowState,
    private readonly access: Access,
    private readonly hidesKeys: boolean,
  ) {}

  /** Undefined for a row with no state. A child's parent is looked for among `rows`. */
  static async of(
    pipeline: string,
    template: Invocation,
    context: ComponentContext,
    signal: AbortSignal,
    rows: readonly PlannedRow[] = [],
  ): Promise<RowStates | undefined> {
    if (template.row.state === undefined && !keepsState(template)) return undefined;
    const access = { context, signal };
    const parent = rows.find(({ id }) => id === template.row.parent?.rowId);
    const hidesKeys = parent !== undefined && hasSensitiveKey(template.row, parent);
    return new RowStates(template, await RowState.read(pipeline, template, access), access, hidesKeys);
  }

  /** Undefined for a source with no change log. */
  async lag(): Promise<LogLag | undefined> {
    return this.template.source.changeLog?.lag(this.#entries()[0]?.bookmark ?? undefined, this.access.signal);
  }

  /** Removes what faucet made on the source's server, and names each thing. */
  async release(): Promise<readonly string[]> {
    return (await this.template.source.changeLog?.release(this.access.signal)) ?? [];
  }

  /** The source keeps a place of its own, which a reset leaves. */
  get sourceKeepsPlace(): boolean {
    const { increments, changeLog } = this.template.source;
    return increments?.acknowledge !== undefined && changeLog === undefined;
  }

  /** With no value of a masked or tagged field in a key or a bookmark. */
  show(): StateEntry[] {
    return this.#entries().map((entry) => ({
      ...entry,
      key: this.#shownKey(entry.key),
      bookmark: entry.bookmark && publicBookmark(entry.bookmark, this.template),
    }));
  }

  /** A clear key that no run has moved yet is shown as it will be. */
  #shownKey(key: string): string {
    return this.hidesKeys ? hiddenKey(this.state.keyFor(), key) : key;
  }

  #entries(): StateEntry[] {
    return this.#pairs().flatMap(([key, pair]) => {
      const current = this.state.current(key, pair);
      return current === undefined ? [] : [{ key, heldBy: current.heldBy, ...current.state }];
    });
  }

  /** What the next run of a row with one invocation goes on from. It throws if that run would be refused. */
  async bookmark(): Promise<Bookmark | undefined> {
    await this.state.verify();
    return this.#entries()[0]?.bookmark ?? undefined;
  }

  /** Gives the keys that it cleared. A key that a run holds is refused. */
  async reset(): Promise<string[]> {
    const cleared = new Set<string>();
    for (const [key, { inSink }] of this.#pairs()) {
      await this.state.clear(key, inSink === undefined ? undefined : this.template.sink.states);
      cleared.add(key);
    }
    for await (const committed of statesOfEachPartition(this.template, this.access)) {
      for (const key of (await committed.list(`${this.state.keyFor()}::`, this.access.signal)).keys()) {
        await this.state.clear(key, committed);
        cleared.add(key);
      }
    }
    return Array.from(cleared, (key) => this.#shownKey(key));
  }

  #pairs(): [string, StatePair][] {
    return [...this.state.pairs].sort(([a], [b]) => (a < b ? -1 : 1));
  }
}

/** A sink that is named after its partition may keep each one's state in a schema or a database of its own. */
async function* statesOfEachPartition(
  { row, sink }: Invocation,
  access: Access,
): AsyncGenerator<CommittedStates> {
  if (!row.partition?.tokens.sink.length || sink.states === undefined) return;
  const grid = new Grid(row.partition.options);
  for (const partition of grid.split(await endOfRange(grid, access)))
    yield (await (await row.partition.bind(partition)).sink.create(access.context)).states!;
}
