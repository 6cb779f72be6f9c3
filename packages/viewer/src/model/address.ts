import type { Subject } from './subject.ts';

/** What a link to the page keeps. */
export interface Address {
  readonly selection?: Subject;
  /** A dataset or job. With none, the whole graph is drawn. */
  readonly focus?: Subject;
  readonly depth: number;
}

export function hashOf({ selection, focus, depth }: Address, opening: Address): string {
  const parts = {
    ...selection,
    focus: focus === undefined ? opening.focus && '' : focus.dataset,
    'focus-job': focus?.job,
    depth: focus && String(depth),
  };
  const given = Object.entries(parts).filter((part): part is [string, string] => part[1] !== undefined);
  return `#${new URLSearchParams(given)}`;
}

function subjectOf(job: string | null, dataset: string | null, column: string | null): Subject | undefined {
  if (job) return { job };
  return dataset ? { dataset, column: column ?? undefined } : undefined;
}

/** What the hash leaves out is as in `opening`. An empty focus asks for the whole graph. */
export function addressIn(hash: string, opening: Address): Address {
  const parts = new URLSearchParams(hash.slice(1));
  const depth = Number(parts.get('depth'));
  const hasFocus = parts.has('focus') || parts.has('focus-job');
  return {
    selection: subjectOf(parts.get('job'), parts.get('dataset'), parts.get('column')),
    focus: hasFocus ? subjectOf(parts.get('focus-job'), parts.get('focus'), null) : opening.focus,
    depth: Number.isSafeInteger(depth) && depth > 0 ? depth : opening.depth,
  };
}
