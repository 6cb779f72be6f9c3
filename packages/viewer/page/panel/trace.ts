import { counted } from '@faucet/core';
import {
  type Direction,
  type Doubt,
  groupBy,
  type Place,
  placeKey,
  type Reach,
  type ReachedPlace,
  type Step,
} from '@faucet/graph';
import { type Child, html } from '../elements/dom.ts';
import { chip, dotted } from '../elements/wording.ts';
import { GAPS, MAYBE_CLEAR, maskingChips, stateChips } from '../marks/marks.ts';
import type { Atlas } from '../model/atlas.ts';
import type { Path } from '../model/path.ts';
import type { Subject } from '../model/subject.ts';
import { type Context, link, listSection } from './parts.ts';

const MOST_WAYS = 3;

const DOUBTS: Readonly<Record<Doubt, string>> = {
  'no-lineage': GAPS['no-lineage'],
  'unknown-inputs': GAPS['unknown-inputs'],
  'earlier-run': 'written by an earlier run, until an overwrite',
  'same-files': 'a pattern or a folder may have the same file',
  'same-table': 'two names may be one dataset',
  'side-effect': 'a trigger, a rule or a foreign table may move it',
};

/** Such as `via audience · transformation · from email`. */
function stepText(atlas: Atlas, step: Step, direction: Direction): string {
  const job = atlas.jobs.get(step.job)!;
  const use = step.subtypes.map((each) => each.toLowerCase().replace('_', ' ')).join(', ');
  const { column } = step.from;
  const gap = GAPS[step.incomplete ? 'incomplete' : 'no-lineage'];
  return dotted(
    `via ${job.name}${step.masked && step.kind === 'direct' ? ', which masks it' : ''}`,
    job.manual ? 'manual' : step.kind === 'possible' ? gap : use,
    column !== undefined && `${direction === 'upstream' ? 'into' : 'from'} ${column}`,
    step.description,
  );
}

/** `first` are a job's own inputs or outputs, which come before all that its trace finds. */
function traceSection(
  context: Context,
  { direction, places, steps }: Reach,
  chipsOf: (place: ReachedPlace) => Child[],
  first: readonly string[] = [],
): Child {
  const { atlas } = context;
  const isUp = direction === 'upstream';
  const stepsTo = groupBy(steps, ({ to }) => to && placeKey(to));
  const render = (place: string | ReachedPlace): Child[] => {
    if (typeof place === 'string')
      return [
        link(context, { dataset: place }, ...stateChips(atlas, place)),
        html('p', 'detail', `${isUp ? 'read' : 'written'} by this job`),
      ];
    const { dataset, column } = place;
    const ways = new Set(stepsTo.get(placeKey(place))!.map((step) => stepText(atlas, step, direction)));
    return [
      link(context, { dataset, column }, ...stateChips(atlas, dataset), ...chipsOf(place)),
      ...[...ways].slice(0, MOST_WAYS).map((way) => html('p', 'detail', way)),
      ways.size > MOST_WAYS && html('p', 'detail', `and ${counted(ways.size - MOST_WAYS, 'other way')}`),
    ];
  };
  return listSection(isUp ? 'Comes from' : 'Goes to', [...first, ...places], render);
}

/** The lists of a dataset or a job. */
export function reachSections(
  context: Context,
  { job }: Subject,
  { upstream, downstream }: Path['traces'],
): Child[] {
  const chipsOf = ({ kind }: ReachedPlace): Child[] => [kind !== 'direct' && chip(kind, kind)];
  const unseen = downstream.possibleReaders?.flatMap(({ id, outputs }) =>
    outputs.map((dataset) => ({ id, dataset })),
  );
  return [
    ...[upstream, downstream].map((reach) =>
      traceSection(
        context,
        reach,
        chipsOf,
        job === undefined ? [] : context.atlas.endsOf(job, reach.direction),
      ),
    ),
    listSection('May also go to', unseen ?? [], ({ id, dataset }) => [
      link(context, { dataset }, chip('possible')),
      html('p', 'detail', dotted(`via ${context.atlas.jobs.get(id)!.name}`, GAPS['unknown-inputs'])),
    ]),
  ];
}

/** The lists of a column. What is downstream is called masked only where `faucet lineage copies` has no doubt. */
export function columnSections(
  context: Context,
  start: Place,
  isTagged: boolean,
  { upstream, downstream }: Path['traces'],
): Child[] {
  const { atlas } = context;
  const copies = atlas.copiesOf(start).places;
  const doubted = new Set(copies.filter(({ exposure }) => exposure === 'unknown').map(placeKey));
  const isMasked = atlas.maskingOf(start) === 'masked';
  const isSensitive = isTagged && !isMasked;
  const ownChip = ({ kind, ...place }: ReachedPlace, otherwise: string = kind): Child =>
    (kind === 'direct' && maskingChips(atlas, place)[0]) || chip(otherwise, kind);
  const copyChip = (place: ReachedPlace): Child => {
    const isDoubted = [place, { dataset: place.dataset }].some((each) => doubted.has(placeKey(each)));
    if (isDoubted && (place.masked || (isSensitive && place.kind !== 'direct')))
      return chip(MAYBE_CLEAR, 'doubt');
    return place.masked ? chip('masked', 'masked') : ownChip(place);
  };
  const traced = new Set(downstream.places.map(placeKey));
  const others = copies.filter((place) => !traced.has(placeKey(place)));
  return [
    traceSection(context, upstream, (place) => [
      ownChip(place, isMasked && place.kind === 'direct' ? 'not masked' : place.kind),
    ]),
    traceSection(context, downstream, (place) => [copyChip(place)]),
    listSection('May also go to', others, ({ dataset, column, exposure, doubt, via }) => [
      link(
        context,
        { dataset, column },
        exposure === 'masked'
          ? chip('masked', 'masked')
          : isSensitive
            ? chip(MAYBE_CLEAR, 'doubt')
            : chip('possible'),
      ),
      html(
        'p',
        'detail',
        dotted(
          via?.job !== undefined && `via ${atlas.jobs.get(via.job)?.name ?? via.job}`,
          doubt && DOUBTS[doubt],
        ),
      ),
    ]),
  ];
}
