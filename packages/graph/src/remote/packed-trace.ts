// A trace as a server sends it. Its steps repeat the names of its places and jobs, which would be most of its JSON.

import type { Place, Step } from '../queries/steps.ts';
import type { Answers } from '../questions/questions.ts';

type Trace = Answers['trace'];

/** Places are counted from the start, which is 0, and jobs from the first. */
type PackedStep = readonly [
  from: number,
  to: number | null,
  job: number,
  kind: Step['kind'],
  subtypes: Step['subtypes'],
  wholeDataset: boolean,
  masked: boolean,
  rest?: Pick<Step, 'description' | 'incomplete'>,
];

export interface PackedTrace extends Omit<Trace, 'steps'> {
  readonly steps: readonly PackedStep[];
}

export function packTrace(trace: Trace): PackedTrace {
  const places = new Map<string | undefined, Map<string, number>>();
  for (const [at, { dataset, column }] of [trace.start, ...trace.places].entries())
    (places.get(column) ?? places.set(column, new Map()).get(column)!).set(dataset, at);
  const placeOf = ({ dataset, column }: Place): number => places.get(column)!.get(dataset)!;
  const jobs = new Map<string, number>();
  for (const { id } of trace.jobs) jobs.set(id, jobs.size);
  const steps = trace.steps.map((step): PackedStep => {
    const { from, to, job, kind, subtypes, wholeDataset, masked, description, incomplete } = step;
    const packed = [
      placeOf(from),
      to ? placeOf(to) : null,
      jobs.get(job)!,
      kind,
      subtypes,
      wholeDataset,
      masked,
    ] as const;
    return description === undefined && !incomplete ? packed : [...packed, { description, incomplete }];
  });
  return { ...trace, steps };
}

export function unpackTrace(packed: PackedTrace): Trace {
  const places = [packed.start, ...packed.places].map(({ dataset, column }): Place => ({ dataset, column }));
  const steps = packed.steps.map(
    ([from, to, job, kind, subtypes, wholeDataset, masked, rest]): Step => ({
      from: places[from]!,
      to: to === null ? undefined : places[to],
      job: packed.jobs[job]!.id,
      kind,
      subtypes,
      wholeDataset,
      masked,
      ...rest,
    }),
  );
  return { ...packed, steps };
}
