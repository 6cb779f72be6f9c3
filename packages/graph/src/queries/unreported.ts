// The ways that values may go which no run reports.

import { addTo, groupBy, keyOf, unique } from '../model/collections.ts';
import type { Dataset, Graph, Job } from '../model/model.ts';
import { fitsPattern } from '../model/names.ts';
import { splitNames } from './split-names.ts';

export interface UnreportedRoute {
  /** Absent between two names of one thing. */
  readonly job?: string;
  readonly from: string;
  readonly to: string;
  readonly kind: 'renamed' | 'unknown';
  readonly doubt: 'same-files' | 'same-table' | 'side-effect';
}

const partsOf = (pattern: string): string[] => pattern.split(/\*\*\/|\*+/);

/** Elsewhere a slash in a name marks no folder. */
const hasFolders = ({ namespace }: Dataset): boolean => !/^(https?|sqlite|kafka):/.test(namespace);

/** Whether a pattern may match a file of another dataset, which is a file, a folder or a pattern too. */
function overlaps(pattern: string): (name: string) => boolean {
  const parts = partsOf(pattern);
  const folder = partsOf(pattern.replace(/\/[^/]*$/, ''));
  const [start, end] = [parts[0]!, parts.at(-1)!];
  const depthOf = (path: string): number => path.split('/').length;
  return (name) => {
    if (fitsPattern(name, parts)) return true;
    if (!name.includes('*')) return folder.length > 1 && !/\.[^/]*$/.test(name) && fitsPattern(name, folder);
    const others = partsOf(name);
    const [otherStart, otherEnd] = [others[0]!, others.at(-1)!];
    return (
      pattern.includes('/') &&
      otherStart.startsWith(start) &&
      (otherEnd.endsWith(end) || end.endsWith(otherEnd)) &&
      (depthOf(name) === depthOf(pattern) || `${name} ${pattern}`.includes('**'))
    );
  };
}

/** Jobs that name `out`, `out/*.csv` and `out/monday.csv` name three datasets, and share a file. */
function sameFiles(datasets: readonly Dataset[]): UnreportedRoute[] {
  const pairs = datasets
    .filter(({ name }) => name.includes('*'))
    .flatMap((series) => {
      const fits = overlaps(series.name);
      return datasets
        .filter((each) => each !== series && each.namespace === series.namespace && fits(each.name))
        .map((each) => [series, each] as const);
    });
  const stored = datasets.filter(hasFolders);
  const byPath = groupBy(stored, ({ namespace, name }) => keyOf(namespace, name.replace(/\/$/, '')));
  for (const file of stored) {
    const steps = file.name.split('/');
    for (const path of unique(steps.map((_, depth) => steps.slice(0, depth).join('/'))))
      for (const folder of byPath.get(keyOf(file.namespace, path)) ?? [])
        if (folder !== file) pairs.push([folder, file]);
  }
  return pairs.flatMap(([a, b]) => bothWays(a.id, b.id, { kind: 'renamed', doubt: 'same-files' }));
}

function bothWays(a: string, b: string, route: Omit<UnreportedRoute, 'from' | 'to'>): UnreportedRoute[] {
  return [
    { ...route, from: a, to: b },
    { ...route, from: b, to: a },
  ];
}

/** Each route goes to or from one of the job's inputs, by which any of its tables reaches any other. */
function sideEffects(
  { id: job, inputs: [hub, ...inputs], mayExchangeWith }: Job,
  tables: readonly Dataset[],
): UnreportedRoute[] {
  if (mayExchangeWith === undefined || hub === undefined) return [];
  const fitting = mayExchangeWith.flatMap((pattern) => {
    const parts = partsOf(pattern.name);
    return tables
      .filter((table) =>
        [table, ...table.aliases].some(
          ({ namespace, name }) => namespace === (pattern.namespace ?? namespace) && fitsPattern(name, parts),
        ),
      )
      .map(({ id }) => id);
  });
  return unique([hub, ...inputs, ...fitting]).flatMap((id) =>
    bothWays(hub, id, { job, kind: 'unknown', doubt: 'side-effect' }),
  );
}

/** The routes from each dataset. */
export function unreportedRoutes({
  datasets,
  jobs,
  datasetEdges,
}: Graph): (from: string) => UnreportedRoute[] {
  const views = new Set(jobs.flatMap(({ storesNothing, outputs }) => (storesNothing ? outputs : [])));
  const tables = datasets.filter(({ id }) => !views.has(id));
  const routes = groupBy(
    [...sameFiles(datasets), ...jobs.flatMap((job) => sideEffects(job, tables))],
    ({ from }) => from,
  );
  const namesakes = new Map<string, string[][]>();
  for (const group of splitNames(datasets)) for (const id of group) addTo(namesakes, id, group);
  const written = new Set(jobs.flatMap(({ isView, outputs }) => (isView ? [] : outputs)));
  const feeds = new Set(
    datasetEdges.filter(({ to }) => namesakes.has(to)).map(({ from, to }) => keyOf(from, to)),
  );
  // A table that a job fills has its own sources, and one that fills its namesake is not that table.
  const sameTable = (from: string): UnreportedRoute[] =>
    (namesakes.get(from) ?? [])
      .flat()
      .filter((to) => to !== from && !written.has(to) && !feeds.has(keyOf(to, from)))
      .map((to) => ({ from, to, kind: 'renamed', doubt: 'same-table' }));
  return (from) => [...(routes.get(from) ?? []), ...sameTable(from)];
}
