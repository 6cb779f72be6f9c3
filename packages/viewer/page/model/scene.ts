import { type Column, type Dataset, groupBy, type Job } from '@faucet/graph';
import type { Address } from './address.ts';
import type { Atlas } from './atlas.ts';
import type { Path } from './path.ts';
import { type Scope, scopeOf, withBoxes, withPath } from './scope.ts';
import { boxKeyOf, keyOf, type Subject } from './subject.ts';
import { routeKeyOf, type Wire, wiresOf } from './wires.ts';

/** So few datasets, with so few columns, are open from the start. */
const FEW = 12;
/** How many columns a dataset opens with. */
export const FIRST_ROWS = 40;

export interface DatasetBox {
  readonly dataset: Dataset;
  /** The columns that are drawn: none when it is closed. */
  readonly rows: readonly Column[];
}

/** All that the canvas draws, before it is laid out. */
export interface Scene extends Address {
  readonly scope: Scope;
  readonly datasets: readonly DatasetBox[];
  readonly jobs: readonly Job[];
  /** One for each job and dataset that are joined, whatever is selected. */
  readonly routes: readonly Wire[];
  readonly litWires: readonly Wire[];
  readonly unlitWires: readonly Wire[];
  /** The keys of the boxes and columns on the path. */
  readonly lit: ReadonlySet<string>;
  /** How many datasets on the path are not drawn. */
  readonly pathHidden: number;
}

/** What the reader chose to see, beyond what a link keeps. */
export interface Choices {
  /** How many columns of each dataset that they opened or closed. */
  readonly rows: Map<string, number>;
  /** The neighbours that they asked for. */
  boxes: readonly Subject[];
}

/** `chosen` is the reader's own choice, if any. Among many datasets, a path opens only its own columns. */
function rowsOf(
  dataset: Dataset,
  chosen: number | undefined,
  lit: readonly Subject[],
  isFew: boolean,
): Column[] {
  if (chosen === 0) return [];
  const { columns } = dataset;
  const litNames = new Set([...new Set(lit.flatMap(({ column }) => column ?? []))].slice(0, FIRST_ROWS));
  const count = chosen ?? (columns.length <= FEW && isFew ? FEW : 0);
  return columns.filter(({ name }, at) => litNames.has(name) || at < count);
}

export function sceneOf(atlas: Atlas, address: Address, path: Path | undefined, choices: Choices): Scene {
  const { selection, focus, depth } = address;
  const pathWires = path?.wires ?? [];
  const around = withBoxes(scopeOf(atlas, focus, depth), choices.boxes);
  const scope = selection?.column === undefined ? around : withPath(around, pathWires);
  const isDrawn = ({ job, dataset }: Wire): boolean => scope.jobs.has(job) && scope.datasets.has(dataset);
  const jobs = [...scope.jobs].map((id) => atlas.jobs.get(id)!);
  const routes = jobs.flatMap((job) => wiresOf(atlas, job)).filter(isDrawn);
  const litWires = pathWires.filter(isDrawn);
  const litRoutes = new Set(litWires.map(routeKeyOf));
  const lit: Subject[] = [
    ...(selection === undefined ? [] : [selection]),
    ...pathWires.filter(({ job }) => scope.jobs.has(job)).map(({ job }) => ({ job })),
    ...pathWires
      .filter(({ dataset }) => scope.datasets.has(dataset))
      .map(({ dataset, column }) => ({ dataset, column })),
  ];
  const litIn = groupBy(lit, ({ dataset }) => dataset);
  const isShortPath = selection?.column !== undefined && litIn.size <= FEW;
  const datasets = [...scope.datasets].map((id): DatasetBox => {
    const dataset = atlas.datasets.get(id)!;
    const isFew = scope.datasets.size <= FEW || (isShortPath && litIn.has(id));
    return {
      dataset,
      rows: rowsOf(dataset, choices.rows.get(id), litIn.get(id) ?? [], isFew),
    };
  });
  return {
    ...address,
    scope,
    datasets,
    jobs,
    routes,
    litWires,
    unlitWires: routes.filter((wire) => !litRoutes.has(routeKeyOf(wire))),
    lit: new Set([...lit.map(keyOf), ...lit.map(boxKeyOf)]),
    pathHidden: new Set(pathWires.map(({ dataset }) => dataset).filter((id) => !scope.datasets.has(id))).size,
  };
}
