// The writes and the emptyings of each dataset, once its names are joined.

import type { DatasetRegistry } from '../history/dataset-registry.ts';
import type { JobHistory } from '../history/job-history.ts';
import { hasSameEdges, type Period, type Way } from '../history/write-log.ts';
import { addTo, compareText } from '../model/collections.ts';
import { Memo } from '../model/memo.ts';
import type { Dataset, EarlierEdge, Transfer } from '../model/model.ts';
import { timeText } from '../model/time.ts';
import { namespacesIn, transferKey, transfersOf } from '../model/transfers.ts';
import { changeOf, empties, writesRows } from '../sources/lifecycle.ts';
import { previousNameOf } from '../sources/normalize.ts';
import type { Statement } from '../sources/statement.ts';
import { edgesOf } from './edges.ts';
import type { JobWithEdges } from './jobs.ts';

export type Fate = Pick<Dataset, 'removed' | 'emptiedAt'>;

type Times = Pick<Period, 'first' | 'last'>;

interface Emptying extends Times {
  /** Absent when it put other rows in their place. */
  readonly by?: NonNullable<Dataset['removed']>['by'];
}

export interface Fates {
  readonly ofDataset: ReadonlyMap<string, Fate>;
  /** Only the first and the last of like emptyings are known, so this may be later than the true one. */
  nextEmptying(dataset: string, after: number): number;
}

export function fatesOf(ways: readonly Way[], { records, idOf }: DatasetRegistry): Fates {
  const emptyings = new Map<string, Emptying[]>();
  const viewDefinitions = new Map<string, Times[]>();
  const lastWrites = new Map<string, number>();
  for (const { id, removal } of records)
    if (removal) addTo(emptyings, id!, { first: removal.time, last: removal.time, by: removal.by });
  for (const { statement, wrote, completed, isView } of ways) {
    for (let at = 0; at < statement.outputs.length; at++) {
      const output = statement.outputs[at]!;
      if (isView) addTo(viewDefinitions, idOf(output), wrote[at]!);
      if (completed === undefined || output.lifecycle === undefined) continue;
      const { first, last } = completed;
      const by = writesRows(output, statement.inputs) ? undefined : (changeOf(output) as Emptying['by']);
      if (empties(output)) addTo(emptyings, idOf(output), { first, last, by });
      const previous = previousNameOf(output);
      if (previous !== undefined && idOf(previous) !== idOf(output))
        addTo(emptyings, idOf(previous), { first, last, by: 'RENAME' });
    }
  }
  for (const { statement, wrote } of emptyings.size === 0 ? [] : ways) {
    for (let at = 0; at < wrote.length; at++) {
      const [id, last] = [idOf(statement.outputs[at]!), wrote[at]?.last];
      if (last !== undefined) lastWrites.set(id, Math.max(last, lastWrites.get(id) ?? last));
    }
  }
  const ofDataset = new Map<string, Fate>();
  for (const [id, own] of emptyings) {
    const { last, by } = own.reduce((a, b) => (b.last > a.last || (b.last === a.last && !b.by) ? b : a));
    const at = timeText(last)!;
    const isGone = by !== undefined && last > (lastWrites.get(id) ?? Number.NEGATIVE_INFINITY);
    ofDataset.set(id, { emptiedAt: at, removed: isGone ? { by, at } : undefined });
  }
  return {
    ofDataset,
    nextEmptying: (dataset, after) =>
      [...(emptyings.get(dataset) ?? []), ...(viewDefinitions.get(dataset) ?? [])]
        .flatMap(({ first, last }) => [first, last])
        .reduce((next, time) => (time > after ? Math.min(next, time) : next), Infinity),
  };
}

interface PastTransfer {
  readonly key: string;
  readonly transfer: Transfer;
  /** Which of the statement's outputs it goes to. */
  readonly output: number;
}

interface EarlierWay extends Pick<Way, 'statement' | 'wrote'> {
  readonly past: readonly PastTransfer[];
}

const NONE: readonly never[] = [];

function earlierWaysOf(
  { job, definition }: JobWithEdges,
  ways: readonly Way[],
  registry: DatasetRegistry,
): readonly EarlierWay[] {
  const { idOf } = registry;
  const transfersIn = (statement: Statement): Transfer[] => {
    const edges = edgesOf(job.id, statement, idOf);
    const jobs = [{ id: job.id, inputs: edges.inputs, outputsWithUnknownInputs: edges.withUnknownInputs }];
    return transfersOf({ ...edges, jobs }, (id) => namespacesIn(registry.identityOf(id)));
  };
  const others = ways.filter(
    ({ statement, wrote }) => wrote.some(Boolean) && !hasSameEdges(statement, definition),
  );
  if (others.length === 0) return NONE;
  const today = new Set(transfersIn(definition).map(transferKey));
  return others
    .map(({ statement, wrote }) => {
      const outputs = new Map(statement.outputs.map((output, at) => [idOf(output), at]));
      const past = transfersIn(statement)
        .map((transfer) => ({ key: transferKey(transfer), transfer, output: outputs.get(transfer.to)! }))
        .filter(({ key }) => !today.has(key));
      return { statement, wrote, past };
    })
    .filter(({ past }) => past.length > 0);
}

/** The transfers of all runs, but for those that their job's edges of today hold. */
export class EarlierEdges {
  /** A job is another object once any of its runs has changed. */
  readonly #ways = new WeakMap<JobWithEdges, readonly EarlierWay[]>();
  readonly #edges = new Memo<object, EarlierEdge[]>();

  of(
    jobs: readonly JobWithEdges[],
    { nextEmptying }: Fates,
    registry: DatasetRegistry,
    waysOf: (history: JobHistory) => readonly Way[],
  ): EarlierEdge[] {
    const { idOf } = registry;
    const earlier: EarlierWay[] = [];
    for (const job of jobs) {
      let ways = this.#ways.get(job);
      if (ways === undefined) {
        ways = earlierWaysOf(job, job.definition.histories.flatMap(waysOf), registry);
        this.#ways.set(job, ways);
      }
      for (const way of ways) earlier.push(way);
    }
    const inputs: unknown[] = [];
    for (const { past, statement, wrote } of earlier) {
      inputs.push(past);
      for (const [at, period] of wrote.entries())
        inputs.push(
          period?.first,
          period?.last,
          period && nextEmptying(idOf(statement.outputs[at]!), period.last),
        );
    }
    return this.#edges.get(this, inputs, () => {
      const found = new Map<string, Times & { transfer: Transfer }>();
      for (const { past, wrote } of earlier) {
        for (const { key, transfer, output } of past) {
          const period = wrote[output];
          if (period === undefined) continue;
          const { first, last } = found.get(key) ?? period;
          found.set(key, {
            transfer,
            first: Math.min(first, period.first),
            last: Math.max(last, period.last),
          });
        }
      }
      return [...found]
        .sort(([a], [b]) => compareText(a, b))
        .map(([, { transfer, first, last }]) => ({
          ...transfer,
          firstAt: timeText(first)!,
          lastAt: timeText(last)!,
          emptiedAt: timeText(nextEmptying(transfer.to, last)),
        }));
    });
  }
}
