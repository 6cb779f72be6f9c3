import { type Direction, placeKey, type Reach, type Step } from '@faucet/graph';
import type { Atlas } from './atlas.ts';
import type { Subject } from './subject.ts';
import { strongest, type Wire, type WireKind, wiresOf } from './wires.ts';

/** What a selection lights. */
export interface Path {
  /** The very answers of `faucet lineage upstream` and `downstream`; for a job, of its inputs and outputs. */
  readonly traces: Readonly<Record<Direction, Reach>>;
  /** The nearest first. */
  readonly wires: readonly Wire[];
}

function wiresOfTrace(atlas: Atlas, start: Subject, { direction, places, steps }: Reach): [Wire, number][] {
  const reached = new Map(places.map((place) => [placeKey(place), place]));
  const [near, far] =
    direction === 'downstream' ? (['inputs', 'outputs'] as const) : (['outputs', 'inputs'] as const);
  const kindOf = ({ job, from, kind, masked }: Step): WireKind => {
    if (atlas.jobs.get(job)!.evidence === 'manual') return 'manual';
    // Once a column's path has widened to a whole dataset, the rest is no surer than that step was.
    if (start.column !== undefined && from.column === undefined) return reached.get(placeKey(from))!.kind;
    return kind === 'direct' && masked ? 'masked' : kind;
  };
  return steps.flatMap((step) => {
    const { job, from, to } = step;
    const kind = kindOf(step);
    const depth = reached.get(placeKey(from))?.depth ?? 0;
    const ends: [Wire, number][] = [[{ ...from, job, side: near, kind }, depth]];
    return to === undefined ? ends : [...ends, [{ ...to, job, side: far, kind }, depth]];
  });
}

export function pathOf(atlas: Atlas, selection: Subject): Path {
  const traces = {
    upstream: atlas.trace(selection, 'upstream'),
    downstream: atlas.trace(selection, 'downstream'),
  };
  const own = selection.job === undefined ? [] : wiresOf(atlas, atlas.jobs.get(selection.job)!);
  const byDepth = Object.values(traces)
    .flatMap((each) => wiresOfTrace(atlas, selection, each))
    .sort((a, b) => a[1] - b[1]);
  return { traces, wires: strongest([...own, ...byDepth.map(([wire]) => wire)]) };
}
