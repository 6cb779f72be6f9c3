import { groupBy, type Job, type Place, placeKey } from '@faucet/graph';
import type { Atlas } from './atlas.ts';
import { SIDES, type Side } from './subject.ts';

/** The strongest first. */
export const WIRE_KINDS = ['direct', 'masked', 'indirect', 'manual', 'possible'] as const;
export type WireKind = (typeof WIRE_KINDS)[number];

/** Half an edge: between a job and a dataset or column that it reads or writes. */
export interface Wire extends Place {
  readonly job: string;
  readonly side: Side;
  readonly kind: WireKind;
}

/** The same for all wires between one job and one dataset, on one side. */
export function routeKeyOf({ job, side, dataset }: Wire): string {
  return JSON.stringify([job, side, dataset]);
}

/** Of wires with the same ends, the strongest: a value is masked only if it is on every one. */
export function strongest(wires: readonly Wire[]): Wire[] {
  const groups = groupBy(wires, (wire) => `${wire.side}${wire.job.length}:${wire.job}${placeKey(wire)}`);
  return [...groups.values()].map((group) =>
    group.reduce((a, b) => (WIRE_KINDS.indexOf(b.kind) < WIRE_KINDS.indexOf(a.kind) ? b : a)),
  );
}

/** One wire for each dataset that a job reads or writes. */
export function wiresOf(atlas: Atlas, job: Job): Wire[] {
  const edges = atlas.edgesByJob.get(job.id)?.filter(({ kind }) => kind !== 'unused') ?? [];
  return SIDES.flatMap((side) => {
    const edgesAt = groupBy(edges, (edge) => (side === 'inputs' ? edge.from : edge.to));
    const kindAt = (dataset: string): WireKind => {
      if (job.evidence === 'manual') return 'manual';
      const carrying = edgesAt.get(dataset)?.filter(({ kind }) => kind !== 'indirect');
      if (carrying?.length === 0) return 'indirect';
      return carrying?.every(({ masked }) => masked) ? 'masked' : 'direct';
    };
    return job[side].map((dataset) => ({ job: job.id, side, dataset, kind: kindAt(dataset) }));
  });
}
