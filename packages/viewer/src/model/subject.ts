import type { Place } from '@faucet/graph';

/** What can be selected: a dataset, one of its columns, or a job. */
export type Subject =
  | (Place & { readonly job?: undefined })
  | { readonly job: string; readonly dataset?: undefined; readonly column?: undefined };

export type Side = 'inputs' | 'outputs';
export const SIDES: readonly Side[] = ['inputs', 'outputs'];

export function keyOf({ job, dataset, column }: Subject): string {
  return JSON.stringify([job, dataset, column]);
}

/** The dataset or job that it is drawn in. */
export function boxOf(subject: Subject): Subject {
  return subject.job === undefined ? { dataset: subject.dataset } : subject;
}

export function boxKeyOf(subject: Subject): string {
  return keyOf(boxOf(subject));
}

export function kindOf({ job, column }: Subject): 'dataset' | 'column' | 'job' {
  if (job !== undefined) return 'job';
  return column === undefined ? 'dataset' : 'column';
}
