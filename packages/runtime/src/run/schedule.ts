import { FaucetError, type Plan, type PlannedRow, quoted } from '@faucet/core';
import { fanOut } from '../children/fan-out.ts';
import { type LinkedTask, ParentRecords } from '../children/parent-records.ts';
import { type EndedTask, receiptOf, recordChildren } from '../children/record-children.ts';
import { partitionTasks } from '../partition/tasks.ts';
import { Claims } from '../plan/destinations.ts';
import { hasTargetForEach, type Invocation } from '../plan/invocation.ts';
import type { RunSettings } from '../plan/settings.ts';
import { Share } from '../plan/shards.ts';
import type { RowResult } from './run-invocation.ts';

export interface Turn extends LinkedTask {
  /** Why it does not start at all. */
  readonly skip?: FaucetError;
}

interface Turns {
  readonly count: number;
  at(index: number): Promise<Turn>;
}

function listed(turns: readonly Turn[]): Turns {
  return { count: turns.length, at: async (index) => turns[index]! };
}

interface RowProgress {
  readonly template: Invocation;
  /** Its place in the plan. */
  readonly index: number;
  /** The rows that it depends on and that have not ended. */
  readonly awaited: Set<string>;
  readonly dependents: RowProgress[];
  /** Known once all that the row depends on has ended. */
  turns?: Turns;
  started: number;
  /** The turns that have started and not ended, with their places among the row's. */
  readonly running: Map<Turn, number>;
  /** In the order of the turns. */
  readonly ended: (EndedTask & { readonly result: RowResult })[];
  hasFailed: boolean;
}

/** Keeps the queue in the reverse of the plan's order. */
function enqueue(queue: RowProgress[], row: RowProgress): void {
  let at = 0;
  while (at < queue.length && queue[at]!.index > row.index) at++;
  queue.splice(at, 0, row);
}

/** Says which invocation may start next. Rows go in the order of the plan, and a row's in that of its partitions or its parent's records. */
export class Schedule {
  readonly #rows = new Map<string, RowProgress>();
  /** Rows that await nothing and have no turns yet, and rows with turns to start. In both, the plan's first is last. */
  readonly #ready: RowProgress[];
  readonly #startable: RowProgress[] = [];
  readonly #parentIds: ReadonlySet<string | undefined>;
  readonly #claims: Claims;
  readonly #share: Share;

  constructor(
    private readonly plan: Plan,
    private readonly invocations: readonly Invocation[],
    private readonly settings: RunSettings,
  ) {
    this.#claims = new Claims(invocations);
    this.#share = new Share(plan.rows, settings.shard);
    for (const template of invocations) {
      const { id, parent, partition, dependsOn } = template.row;
      if (parent === undefined && partition === undefined) this.#claims.add(template);
      if (!this.#share.hasRow(template.row)) continue;
      const links = { index: this.#rows.size, awaited: new Set(dependsOn), dependents: [] };
      this.#rows.set(id, { template, ...links, started: 0, running: new Map(), ended: [], hasFailed: false });
    }
    for (const progress of this.#rows.values())
      for (const id of progress.awaited) this.#rows.get(id)!.dependents.push(progress);
    this.#ready = [...this.#rows.values()].filter(({ awaited }) => awaited.size === 0).reverse();
    const rows = [...invocations.map(({ row }) => row), ...(plan.deferred ?? [])];
    this.#parentIds = new Set(rows.map(({ parent }) => parent?.rowId));
  }

  /** Nothing, when all that is left waits for a turn that has begun, or the next row has no place. */
  async next(hasPlace: (rowId: string) => boolean): Promise<Turn | undefined> {
    // All that are ready claim their destinations before any of them starts.
    for (let ready = this.#ready.pop(); ready !== undefined; ready = this.#ready.pop()) {
      ready.turns = await this.#turnsOf(ready.template);
      if (ready.turns.count > 0) enqueue(this.#startable, ready);
      else this.#freeDependents(ready);
    }
    const progress = this.#startable.at(-1);
    if (progress === undefined || !hasPlace(progress.template.row.id)) return undefined;
    const index = progress.started;
    const turn = await progress.turns!.at(index);
    if (++progress.started === progress.turns!.count) this.#startable.pop();
    progress.running.set(turn, index);
    return turn;
  }

  /** Why this turn must fail before it writes. */
  async refusalOf({ invocation, refusal }: Turn): Promise<FaucetError | undefined> {
    const { parent, partition } = invocation.row;
    if (refusal !== undefined || (parent ?? partition) === undefined || this.settings.dryRun) return refusal;
    return this.#claims.conflictOf(invocation);
  }

  finish(turn: Turn, result: RowResult): void {
    const progress = this.#rows.get(turn.invocation.row.id)!;
    const { template, running, ended } = progress;
    ended[running.get(turn)!] = {
      // A child's own row has all its options, filled in for its record.
      result: result.row.parent ? { ...result, row: template.row } : result,
      record: turn.record,
      records: turn.records,
      receipt: receiptOf(turn),
    };
    running.delete(turn);
    progress.hasFailed ||= result.status !== 'committed';
    if (running.size === 0 && progress.started === progress.turns!.count) this.#freeDependents(progress);
  }

  /** Once every turn has ended: has each parent's state say which of its children are left. */
  async recordChildren(): Promise<void> {
    const ended = [...this.#rows.values()].flatMap((progress) => progress.ended);
    await recordChildren(ended, this.settings);
  }

  results(): RowResult[] {
    return [...this.#rows.values()].flatMap(({ ended }) => ended.map(({ result }) => result));
  }

  #freeDependents({ template, dependents }: RowProgress): void {
    for (const dependent of dependents) {
      dependent.awaited.delete(template.row.id);
      if (dependent.awaited.size === 0) enqueue(this.#ready, dependent);
    }
  }

  #withRecords(turn: Turn): Turn {
    if (!this.#parentIds.has(turn.invocation.row.id)) return turn;
    const records = ParentRecords.of(turn.invocation, this.invocations, this.plan.deferred ?? []);
    return { ...turn, records };
  }

  #hasFailed(id: string): boolean {
    return this.#rows.get(id)!.hasFailed;
  }

  async #turnsOf(invocation: Invocation): Promise<Turns> {
    const { row } = invocation;
    const parentId = row.parent?.rowId;
    const skippedFor = (id: string): Turn => ({
      invocation,
      skip: new FaucetError('CANCELLED', `it depends on row ${quoted(id)}, which did not succeed`),
    });
    const blocker = row.dependsOn.find((id) => id !== parentId && this.#hasFailed(id));
    if (blocker !== undefined) return listed([skippedFor(blocker)]);
    if (row.partition !== undefined) {
      const tasks = await partitionTasks(this.plan.name, invocation, this.#share, this.settings);
      for (const task of tasks) this.#claim(task);
      return listed(tasks);
    }
    if (parentId === undefined) return listed([this.#withRecords({ invocation })]);

    const parents = this.#rows.get(parentId)!.ended.flatMap(({ records }) => records ?? []);
    const tasks = await fanOut(this.plan.name, invocation, parents, this.settings);
    // One claim stands for all children that append to one target.
    const claimsOnce = !(
      hasTargetForEach(row) ||
      invocation.sink.destination?.replaces ||
      invocation.replacesTarget
    );
    for (let index = 0; index < tasks.count && !this.settings.signal.aborted; index++)
      if (this.#claim(await tasks.at(index, 'sink')) && claimsOnce) break;
    // Of a parent that is itself fanned out, the invocations that succeeded still have their children.
    const count = tasks.count + Number(this.#hasFailed(parentId));
    if (count === 0) this.#tellOfNoRecords(row, parentId);
    return {
      count,
      at: async (index) =>
        index < tasks.count ? this.#withRecords(await tasks.at(index)) : skippedFor(parentId),
    };
  }

  /** Gives false for a task that will not write. */
  #claim({ invocation, refusal, isFinished }: Turn): boolean {
    if (refusal !== undefined || isFinished) return false;
    this.#claims.add(invocation);
    return true;
  }

  #tellOfNoRecords({ id }: PlannedRow, parentId: string): void {
    this.settings.context.log.info(`nothing to do: row ${quoted(parentId)} stored no records`, { row: id });
  }
}
