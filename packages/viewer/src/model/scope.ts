import type { Atlas } from './atlas.ts';
import { SIDES, type Side, type Subject } from './subject.ts';
import type { Wire } from './wires.ts';

/** Past these a picture is neither readable nor quick to lay out. */
const WHOLE_GRAPH = { boxes: 160, wires: 400 };
const NEIGHBOURHOOD_BOXES = 80;
const PATH_BOXES = 80;
const MORE_NEIGHBOURS = 100;

/** The part of the graph that is drawn. */
export interface Scope {
  readonly datasets: ReadonlySet<string>;
  readonly jobs: ReadonlySet<string>;
}

export function sizeOf({ datasets, jobs }: Scope): number {
  return datasets.size + jobs.size;
}

export function includes({ datasets, jobs }: Scope, { job, dataset }: Subject): boolean {
  return job === undefined ? datasets.has(dataset) : jobs.has(job);
}

export function fitsWhole({ graph: { datasets, jobs } }: Atlas): boolean {
  const wires = jobs.reduce((sum, { inputs, outputs }) => sum + inputs.length + outputs.length, 0);
  return datasets.length + jobs.length <= WHOLE_GRAPH.boxes && wires <= WHOLE_GRAPH.wires;
}

/** The dataset that most jobs read or write; with no datasets, the first job. */
export function busiest(atlas: Atlas): Subject {
  const counts = atlas.graph.datasets.map(
    ({ id }) => atlas.jobsWith('inputs', id).length + atlas.jobsWith('outputs', id).length,
  );
  const dataset = atlas.graph.datasets[counts.indexOf(counts.reduce((a, b) => Math.max(a, b), 0))];
  return dataset === undefined ? { job: atlas.graph.jobs[0]!.id } : { dataset: dataset.id };
}

/** The boxes one way from the focus, the nearest first. Each job comes just before its own datasets. */
function* outwards(atlas: Atlas, focus: Subject, far: Side, depth: number): Generator<Subject> {
  const near = far === 'inputs' ? 'outputs' : 'inputs';
  const jobsAt = (dataset: string): string[] => atlas.jobsWith(near, dataset).map(({ id }) => id);
  const levels = new Map(
    (focus.job === undefined ? jobsAt(focus.dataset) : [focus.job]).map((job) => [job, 1]),
  );
  for (const [job, level] of levels) {
    if (level > depth) return;
    yield { job };
    for (const dataset of atlas.jobs.get(job)![far]) {
      yield { dataset };
      for (const next of jobsAt(dataset)) if (!levels.has(next)) levels.set(next, level + 1);
    }
  }
}

/** The two directions take turns, so that a crowd on one side leaves room for the other. */
export function scopeOf(atlas: Atlas, focus: Subject | undefined, depth: number): Scope {
  if (focus === undefined)
    return { datasets: new Set(atlas.datasets.keys()), jobs: new Set(atlas.jobs.keys()) };
  const scope = { datasets: new Set<string>(), jobs: new Set<string>() };
  const add = ({ job, dataset }: Subject): unknown =>
    job === undefined ? scope.datasets.add(dataset) : scope.jobs.add(job);
  add(focus);
  const walks = SIDES.map((side) => outwards(atlas, focus, side, depth));
  while (walks.length > 0 && sizeOf(scope) < NEIGHBOURHOOD_BOXES) {
    const walk = walks.shift()!;
    const next = walk.next();
    if (next.done) continue;
    add(next.value);
    walks.push(walk);
  }
  return scope;
}

/** The neighbours on one side of a dataset or job that are not drawn. */
export function hiddenBeside(atlas: Atlas, scope: Scope, subject: Subject, side: Side): Subject[] {
  const neighbours: Subject[] =
    subject.job === undefined
      ? atlas
          .jobsWith(side === 'inputs' ? 'outputs' : 'inputs', subject.dataset)
          .map(({ id }) => ({ job: id }))
      : atlas.jobs.get(subject.job)![side].map((dataset) => ({ dataset }));
  return neighbours.filter((each) => !includes(scope, each));
}

/** The next of those to draw. A job brings its first dataset beyond, so that it leads somewhere. */
export function moreBeside(atlas: Atlas, scope: Scope, subject: Subject, side: Side): Subject[] {
  return hiddenBeside(atlas, scope, subject, side)
    .slice(0, MORE_NEIGHBOURS)
    .flatMap((each) =>
      each.job === undefined ? [each] : [each, ...hiddenBeside(atlas, scope, each, side).slice(0, 1)],
    );
}

export function withBoxes({ datasets, jobs }: Scope, boxes: readonly Subject[]): Scope {
  return {
    datasets: new Set([...datasets, ...boxes.flatMap(({ dataset }) => dataset ?? [])]),
    jobs: new Set([...jobs, ...boxes.flatMap(({ job }) => job ?? [])]),
  };
}

/** With as much more of a path as can be drawn, the nearest first. */
export function withPath(scope: Scope, wires: readonly Wire[]): Scope {
  const wider = { datasets: new Set(scope.datasets), jobs: new Set(scope.jobs) };
  for (const { job, dataset } of wires) {
    if (sizeOf(wider) >= sizeOf(scope) + PATH_BOXES) break;
    wider.jobs.add(job);
    wider.datasets.add(dataset);
  }
  return wider;
}
