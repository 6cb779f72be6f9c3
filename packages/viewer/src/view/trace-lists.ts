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
import type { Atlas } from '../model/atlas.ts';
import { type Chip, GAPS, MASKED, MAYBE_CLEAR, maskingChips, stateChips } from '../model/marks.ts';
import type { Path } from '../model/path.ts';
import type { Subject } from '../model/subject.ts';
import { dotted } from '../model/wording.ts';
import { type Context, link, list, note } from './lists.ts';
import type { Entry, List } from './view.ts';

const POSSIBLE: Chip = { text: 'possible' };
const MOST_WAYS = 3;

const DOUBTS: Readonly<Record<Doubt, string>> = {
  'no-lineage': GAPS['no-lineage'],
  restricted: 'its way is through a restricted dataset',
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
function traceList(
  context: Context,
  { direction, places, steps }: Reach,
  chipsOf: (place: ReachedPlace) => Chip[],
  first: readonly string[] = [],
): List {
  const { atlas } = context;
  const isUp = direction === 'upstream';
  const stepsTo = groupBy(steps, ({ to }) => to && placeKey(to));
  const entryOf = (place: string | ReachedPlace): Entry => {
    if (typeof place === 'string')
      return note(
        link(atlas, { dataset: place }, stateChips(atlas, place)),
        `${isUp ? 'read' : 'written'} by this job`,
      );
    const { dataset, column } = place;
    const ways = new Set(stepsTo.get(placeKey(place))!.map((step) => stepText(atlas, step, direction)));
    return note(
      link(atlas, { dataset, column }, [...stateChips(atlas, dataset), ...chipsOf(place)]),
      ...[...ways].slice(0, MOST_WAYS),
      ways.size > MOST_WAYS && `and ${counted(ways.size - MOST_WAYS, 'other way')}`,
    );
  };
  return list(context, isUp ? 'Comes from' : 'Goes to', [...first, ...places], entryOf);
}

/** The lists of a dataset or a job. */
export function reachLists(
  context: Context,
  { job }: Subject,
  { upstream, downstream }: Path['traces'],
): List[] {
  const { atlas } = context;
  const chipsOf = ({ kind }: ReachedPlace): Chip[] => (kind === 'direct' ? [] : [{ text: kind, kind }]);
  const unseen = downstream.possibleReaders?.flatMap(({ id, outputs }) =>
    outputs.map((dataset) => ({ id, dataset })),
  );
  return [
    ...[upstream, downstream].map((reach) =>
      traceList(context, reach, chipsOf, job === undefined ? [] : atlas.endsOf(job, reach.direction)),
    ),
    list(context, 'May also go to', unseen ?? [], ({ id, dataset }) =>
      note(
        link(atlas, { dataset }, [POSSIBLE]),
        dotted(`via ${atlas.jobs.get(id)!.name}`, GAPS['unknown-inputs']),
      ),
    ),
  ];
}

/** The lists of a column. What is downstream is called masked only where `faucet lineage copies` has no doubt. */
export function columnLists(
  context: Context,
  start: Place,
  isTagged: boolean,
  { upstream, downstream }: Path['traces'],
): List[] {
  const { atlas } = context;
  const copies = atlas.copiesOf(start).places;
  const doubted = new Set(copies.filter(({ exposure }) => exposure === 'unknown').map(placeKey));
  const isMasked = atlas.maskingOf(start) === 'masked';
  const isSensitive = isTagged && !isMasked;
  const ownChip = ({ kind, ...place }: ReachedPlace, text: string = kind): Chip =>
    (kind === 'direct' && maskingChips(atlas, place)[0]) || { text, kind };
  const copyChip = (place: ReachedPlace): Chip => {
    const isDoubted = [place, { dataset: place.dataset }].some((each) => doubted.has(placeKey(each)));
    if (isDoubted && (place.masked || (isSensitive && place.kind !== 'direct'))) return MAYBE_CLEAR;
    return place.masked ? MASKED : ownChip(place);
  };
  const traced = new Set(downstream.places.map(placeKey));
  const others = copies.filter((place) => !traced.has(placeKey(place)));
  return [
    traceList(context, upstream, (place) => [
      ownChip(place, isMasked && place.kind === 'direct' ? 'not masked' : place.kind),
    ]),
    traceList(context, downstream, (place) => [copyChip(place)]),
    list(context, 'May also go to', others, ({ dataset, column, exposure, doubt, via }) =>
      note(
        link(atlas, { dataset, column }, [
          exposure === 'masked' ? MASKED : isSensitive ? MAYBE_CLEAR : POSSIBLE,
        ]),
        dotted(
          via?.job !== undefined && `via ${atlas.jobs.get(via.job)?.name ?? via.job}`,
          doubt && DOUBTS[doubt],
        ),
      ),
    ),
  ];
}
