import { FaucetError, type Plan, type PlannedRow, quoted } from '@faucet/core';
import { fanOut } from '../children/fan-out.ts';
import { type LinkedTask, ParentRecords } from '../children/parent-records.ts';
import { recordChildren } from '../children/record-children.ts';
import { partitionTasks } from '../partition/tasks.ts';
import { Claims } from '../plan/destinations.ts';
import type { Invocation } from '../plan/invocation.ts';
import type { RunSettings } from '../plan/settings.ts';
import { Share } from '../plan/shards.ts';
import type { RowResult } from './run-invocation.ts';

export interface Turn extends LinkedTask {
  /** Why it does not start at all. */
  readonly skip?: FaucetError;
}

interface RowProgress {
  readonly template: Invocation;
  /** Its place in the plan. */
  readonly index: number;
  /** The rows that it depends on and that have not ended. */
  readonly awaited: Set<string>;
  readonly dependents: RowProgress[];
  /** Known once all that the row depends on has ended. */
  turns?: readonly Turn[];
  started: number;
  readonly results: Map<Turn, RowResult>;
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
      this.#rows.set(id, { template, ...links, started: 0, results: new Map() });
    }
    for (const progress of this.#rows.values())
      for (const id of progress.awaited) this.#rows.get(id)!.dependents.push(progress);
    this.#ready = [...this.#rows.values()].filter(({ awaited }) => awaited.size === 0).reverse();
    const rows = [...invocations.map(({ row }) => row), ...(plan.deferred ?? [])];
    this.#parentIds = new Set(rows.map(({ parent }) => parent?.rowId));
  }

  /** Nothing, when all that is left waits for a turn that has begun. */
  async next(): Promise<Turn | undefined> {
    // All that are ready claim their destinations before any of them starts.
    for (let ready = this.#ready.pop(); ready !== undefined; ready = this.#ready.pop()) {
      ready.turns = await this.#turnsOf(ready.template);
      if (ready.turns.length > 0) enqueue(this.#startable, ready);
      else this.#freeDependents(ready);
    }
    const progress = this.#startable.at(-1);
    if (progress === undefined) return undefined;
    if (progress.started === progress.turns!.length - 1) this.#startable.pop();
    return progress.turns![progress.started++];
  }

  /** Why this turn must fail before it writes. */
  async refusalOf({ invocation, refusal }: Turn): Promise<FaucetError | undefined> {
    const { parent, partition } = invocation.row;
    if (refusal !== undefined || (parent ?? partition) === undefined || this.settings.dryRun) return refusal;
    return this.#claims.conflictOf(invocation);
  }

  finish(turn: Turn, result: RowResult): void {
    const progress = this.#rows.get(turn.invocation.row.id)!;
    progress.results.set(turn, result);
    if (progress.results.size === progress.turns!.length) this.#freeDependents(progress);
  }

  /** Once every turn has ended: has each parent's state say which of its children are left. */
  async recordChildren(): Promise<void> {
    const ended = [...this.#rows.values()].flatMap(({ results }) => [...results]);
    await recordChildren(ended, this.settings);
  }

  results(): RowResult[] {
    return [...this.#rows.values()].flatMap(({ turns, results }) => turns!.map((turn) => results.get(turn)!));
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
    return [...this.#rows.get(id)!.results.values()].some(({ status }) => status !== 'committed');
  }

  async #turnsOf(invocation: Invocation): Promise<Turn[]> {
    const { row } = invocation;
    const parentId = row.parent?.rowId;
    const skippedFor = (id: string): Turn => ({
      invocation,
      skip: new FaucetError('CANCELLED', `it depends on row ${quoted(id)}, which did not succeed`),
    });
    const blocker = row.dependsOn.find((id) => id !== parentId && this.#hasFailed(id));
    if (blocker !== undefined) return [skippedFor(blocker)];
    if (row.partition !== undefined)
      return this.#claiming(await partitionTasks(this.plan.name, invocation, this.#share, this.settings));
    if (parentId === undefined) return [this.#withRecords({ invocation })];

    const parents = this.#rows.get(parentId)!.turns!.flatMap((turn) => turn.records ?? []);
    const fanned = await fanOut(this.plan.name, invocation, parents, this.settings);
    const tasks = this.#claiming(fanned.map((task) => this.#withRecords(task)));
    // Of a parent that is itself fanned out, the invocations that succeeded still have their children.
    if (this.#hasFailed(parentId)) return [...tasks, skippedFor(parentId)];
    if (tasks.length === 0) this.#tellOfNoRecords(row, parentId);
    return tasks;
  }

  #claiming(tasks: Turn[]): Turn[] {
    for (const task of tasks)
      if (task.refusal === undefined && !task.isFinished) this.#claims.add(task.invocation);
    return tasks;
  }

  #tellOfNoRecords({ id }: PlannedRow, parentId: string): void {
    this.settings.context.log.info(`nothing to do: row ${quoted(parentId)} stored no records`, { row: id });
  }
}
