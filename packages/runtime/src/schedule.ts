import { FaucetError, type Plan, type PlannedRow, quoted, type RunObserver } from '@faucet/core';
import { Claims } from './destination-conflicts.ts';
import { fanOut } from './fan-out.ts';
import type { Invocation, Task } from './invocations.ts';
import { ParentRecords } from './parent-records.ts';
import { partitionTasks } from './partition/tasks.ts';
import type { RowResult } from './run-invocation.ts';
import type { RunSettings } from './settings.ts';
import { Share } from './shards.ts';

export interface Turn extends Task {
  /** Why it does not start at all. */
  readonly skip?: FaucetError;
}

interface RowProgress {
  readonly template: Invocation;
  /** Known once all that the row depends on has ended. */
  turns?: readonly Turn[];
  started: number;
  readonly results: Map<Turn, RowResult>;
  /** Kept for the rows that have it as their parent. */
  readonly records?: ParentRecords;
}

/** Says which invocation may start next. Rows go in the order of the plan, and a row's in that of its partitions or its parent's records. */
export class Schedule {
  readonly #rows = new Map<string, RowProgress>();
  readonly #claims: Claims;
  readonly #share: Share;

  constructor(
    private readonly plan: Plan,
    invocations: readonly Invocation[],
    private readonly settings: RunSettings,
  ) {
    this.#claims = new Claims(invocations);
    this.#share = new Share(plan.rows, settings.shard);
    for (const template of invocations) {
      const { id, parent, partition } = template.row;
      if (parent === undefined && partition === undefined) this.#claims.add(template);
      if (!this.#share.hasRow(template.row)) continue;
      const children = plan.rows.flatMap((row) => (row.parent?.rowId === id ? [row.parent] : []));
      const records = children.length > 0 ? new ParentRecords(children) : undefined;
      this.#rows.set(id, { template, started: 0, results: new Map(), records });
    }
  }

  /** Keeps what children need of each run. */
  readonly observer: RunObserver = ({ row }) =>
    this.#rows.get(row.id)!.records?.listener() ?? { ended: () => {} };

  /** Nothing, when all that is left waits for a turn that has begun. */
  async next(): Promise<Turn | undefined> {
    // All that are ready claim their destinations before any of them starts.
    for (let ready = this.#ready(); ready !== undefined; ready = this.#ready())
      ready.turns = await this.#turnsOf(ready.template);
    const progress = [...this.#rows.values()].find(({ turns = [], started }) => started < turns.length);
    return progress?.turns?.[progress.started++];
  }

  /** Why this turn must fail before it writes. */
  async refusalOf({ invocation, refusal }: Turn): Promise<FaucetError | undefined> {
    const { parent, partition } = invocation.row;
    if (refusal !== undefined || (parent ?? partition) === undefined || this.settings.dryRun) return refusal;
    return this.#claims.conflictOf(invocation);
  }

  finish(turn: Turn, result: RowResult): void {
    this.#rows.get(turn.invocation.row.id)!.results.set(turn, result);
  }

  results(): RowResult[] {
    return [...this.#rows.values()].flatMap(({ turns, results }) => turns!.map((turn) => results.get(turn)!));
  }

  #ready(): RowProgress | undefined {
    const hasEnded = (id: string): boolean => {
      const { turns, results } = this.#rows.get(id)!;
      return results.size === turns?.length;
    };
    return [...this.#rows.values()].find(
      ({ turns, template }) => turns === undefined && template.row.dependsOn.every(hasEnded),
    );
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
    if (parentId === undefined) return [{ invocation }];

    const tasks = this.#claiming(await fanOut(invocation, this.#rows.get(parentId)!.records!, this.settings));
    // Of a parent that is itself fanned out, the invocations that succeeded still have their children.
    if (this.#hasFailed(parentId)) return [...tasks, skippedFor(parentId)];
    if (tasks.length === 0) this.#tellOfNoRecords(row, parentId);
    return tasks;
  }

  #claiming(tasks: Task[]): Task[] {
    for (const task of tasks)
      if (task.refusal === undefined && !task.isFinished) this.#claims.add(task.invocation);
    return tasks;
  }

  #tellOfNoRecords({ id }: PlannedRow, parentId: string): void {
    this.settings.context.log.info(`nothing to do: row ${quoted(parentId)} stored no records`, { row: id });
  }
}
