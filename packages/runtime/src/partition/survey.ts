import { FaucetError, Grid, type Partition, quoted } from '@faucet/core';
import { hasTargetForEach, type Invocation } from '../plan/invocation.ts';
import { endOfRange } from '../plan/partition-bound.ts';
import { retrying } from '../plan/retry.ts';
import type { StateSettings } from '../plan/settings.ts';
import { bookmarkOf, type Loaded, loadedOf, type Progress } from '../state/progress.ts';
import { RowState } from '../state/row-state.ts';

export interface SurveyedPartition {
  readonly whole: Partition;
  readonly progress: Progress;
  /** A partial one was the last when it was loaded, and the range has grown since. */
  readonly status: 'pending' | 'partial' | 'finished';
}

export interface Survey {
  readonly partitions: readonly SurveyedPartition[];
  readonly rowState: RowState;
}

/** A row's partitions as they stand now. It tries again as the row's policy allows. */
export function surveyPartitions(
  pipeline: string,
  template: Invocation,
  settings: StateSettings,
): Promise<Survey> {
  return retrying(template.row, settings, () => survey(pipeline, template, settings));
}

async function survey(pipeline: string, template: Invocation, access: StateSettings): Promise<Survey> {
  const { partition } = template.row;
  const grid = new Grid(partition!.options);
  const { kind } = grid.options;
  const rowState = await RowState.verified(pipeline, template, access);
  const prefix = `${rowState.keyFor()}::partition::`;
  // Keys go by where a partition starts, so they still hold when `from` moves by whole chunks.
  const byKey = new Map(
    grid.split(await endOfRange(grid, access)).map((each) => [prefix + grid.scale.nameOf(each.start), each]),
  );
  const loaded = await readLoaded(template, rowState, prefix, byKey, access);
  checkFit(template, byKey, loaded);
  const partitions = Array.from(byKey, ([key, whole]): SurveyedPartition => {
    const loadedTo = loaded.get(key)?.end;
    return {
      whole,
      progress: { key, rowState, bookmark: bookmarkOf(kind, whole), end: whole.end, loadedTo },
      status: loadedTo === undefined ? 'pending' : loadedTo < whole.end ? 'partial' : 'finished',
    };
  });
  return { partitions, rowState };
}

async function readLoaded(
  template: Invocation,
  rowState: RowState,
  prefix: string,
  partitions: ReadonlyMap<string, Partition>,
  settings: StateSettings,
): Promise<Map<string, Loaded>> {
  const loaded = new Map<string, Loaded>();
  for (const [key, pair] of settings.fullRefresh ? [] : rowState.pairs) {
    const current = key.startsWith(prefix) ? rowState.current(key, pair) : undefined;
    if (current === undefined) continue;
    loaded.set(key, loadedOf(key, current.state.bookmark ?? { value: null }));
    const partition = partitions.get(key);
    if (partition === undefined || !hasTargetForEach(template.row)) continue;
    // A finished partition does not run, so nothing else would see that its own file or table has gone.
    const ends = await template.row.partition!.bind(partition);
    const invocation = { ...template, sink: await ends.sink.create(settings.context) };
    if (settings.keepBookmark) await rowState.resave(key, invocation);
    // Only the store was read for this survey.
    else await rowState.check(key, { ...current, isMissingInSink: false }, invocation);
  }
  return loaded;
}

/** What was loaded in chunks of another size or from another start would be loaded again. */
function checkFit(
  { row }: Invocation,
  partitions: ReadonlyMap<string, Partition>,
  loaded: ReadonlyMap<string, Loaded>,
): void {
  const all = [...partitions.values()];
  const [first, last] = [all[0], all.at(-1)];
  if (first === undefined || last === undefined) return;
  for (const [key, { kind, start, end }] of loaded) {
    const same = partitions.get(key);
    const fits =
      same === undefined
        ? end <= first.start || start >= last.end
        : start === same.start && (end <= same.end || same === last);
    if (fits && kind === row.partition!.options.kind) continue;
    throw new FaucetError(
      'STATE_INVALID',
      `the partitions no longer line up with the one saved as ${quoted(key)}`,
      {
        hint: 'Put kind, from, chunk_size and timezone back. Or remove the loaded rows, and run faucet state reset.',
      },
    );
  }
}
