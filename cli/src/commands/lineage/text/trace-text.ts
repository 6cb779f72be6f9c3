import { counted } from '@faucet/core';
import { groupBy, isRestrictedId, type Place, placeKey, type Step, type Trace } from '@faucet/graph';
import { aligned, firstLine, labelOf, ownersText, placeText, section } from './wording.ts';

/** A deeper branch goes on as a tree of its own, or the indentation alone would grow with the square. */
const MOST_LEVELS = 16;

function marksOf(step: Step, { direction }: Trace, job: Trace['jobs'][number]): string[] {
  const subtypes = step.subtypes.map((each) => each.toLowerCase().replace('_', ' ')).join(', ');
  const isRestricted = [step.from, step.to].some((place) => place && isRestrictedId(place.dataset));
  const unknown = isRestricted ? 'restricted' : `${step.incomplete ? 'incomplete' : 'no'} column lineage`;
  const uses = {
    direct: subtypes,
    indirect: `indirect${step.wholeDataset ? ', on all rows' : ''}${subtypes && `: ${subtypes}`}`,
    possible: `${direction === 'downstream' ? 'may be affected' : 'may be a source'}: ${unknown}`,
  };
  return [
    uses[step.kind],
    step.masked && 'masked',
    step.description,
    job.manual && `manual, confirmed ${job.manual.confirmed}`,
    job.evidence === 'static' && 'static',
    job.evidence === 'attempt' && 'never completed',
  ].filter((mark): mark is string => Boolean(mark));
}

/** Each place is opened once, under the step that reaches it soonest. */
function treeLines(trace: Trace): string[] {
  const jobs = new Map(trace.jobs.map((job) => [job.id, job]));
  const stepsFrom = groupBy(trace.steps, ({ from }) => placeKey(from));
  const stepsTo = groupBy(trace.steps, ({ to }) => to && placeKey(to));
  const roots = [trace.start];
  const opened = new Set<string>();
  const lines: string[] = [];

  function addBranches(place: Place, indent: string, level: number): void {
    opened.add(placeKey(place));
    const steps = stepsFrom.get(placeKey(place)) ?? [];
    for (const [at, step] of steps.entries()) {
      const [branch, stem] = at === steps.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
      const marks = marksOf(step, trace, jobs.get(step.job)!);
      const key = step.to && placeKey(step.to);
      const leadsOn = key !== undefined && stepsFrom.has(key);
      const opens = leadsOn && !opened.has(key) && stepsTo.get(key)![0] === step;
      if (leadsOn && (!opens || level === MOST_LEVELS))
        marks.push(opened.has(key) ? 'see above' : 'see below');
      const reached = step.to === undefined ? `job ${step.job}` : `${placeText(step.to)}  via ${step.job}`;
      lines.push(`${indent}${branch}${reached}${marks.length === 0 ? '' : `  (${marks.join('; ')})`}`);
      if (!opens) continue;
      if (level === MOST_LEVELS) roots.push(step.to!);
      else addBranches(step.to!, indent + stem, level + 1);
    }
  }

  for (const root of roots) {
    if (lines.length > 0) lines.push('');
    lines.push(placeText(root));
    addBranches(root, '', 1);
  }
  return lines;
}

function ownerLines({ places, jobs, owners }: Trace): string[] {
  const owned = [
    ...places.flatMap((place) => place.owners.map(({ name }) => ({ name, what: labelOf(place.dataset) }))),
    ...jobs.flatMap((job) => job.owners.map(({ name }) => ({ name, what: `job ${job.id}` }))),
  ];
  const byOwner = groupBy(owned, ({ name }) => name);
  return aligned(
    owners.map((name) => [name, [...new Set(byOwner.get(name)!.map(({ what }) => what))].join(', ')]),
  );
}

function gapLines({ jobs, possibleReaders = [] }: Trace): string[] {
  const readers = possibleReaders.map(({ id, outputs, owners }) => [
    outputs.map(labelOf).join(', '),
    ownersText(owners),
    `via ${id}`,
  ]);
  const gaps = [...jobs, ...possibleReaders.filter(({ id }) => !jobs.some((job) => job.id === id))].flatMap(
    ({ id, gaps = [] }) => gaps.map((gap) => [`job ${id}`, firstLine(gap)]),
  );
  return [
    ...section("May be affected: the job's inputs are not all known", aligned(readers)),
    ...section('Not traced', aligned(gaps)),
  ];
}

export function traceLines(trace: Trace): string[] {
  const { direction, start, places, jobs, truncated } = trace;
  if (jobs.length === 0 && !truncated)
    return [`Nothing is known to be ${direction} of ${placeText(start)}.`, ...gapLines(trace)];
  const columns = places.filter(({ column }) => column !== undefined).length;
  const counts = [
    counted(new Set(places.map(({ dataset }) => dataset)).size, 'dataset'),
    ...(start.column === undefined ? [] : [counted(columns, 'column')]),
    counted(jobs.length, 'job'),
  ];
  return [
    ...treeLines(trace),
    '',
    `${counts.join(', ')} ${direction}${truncated ? '; there is more beyond --depth' : ''}.`,
    ...gapLines(trace),
    ...section('Owners', ownerLines(trace)),
  ];
}
