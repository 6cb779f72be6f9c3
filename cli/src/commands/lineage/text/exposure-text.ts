import { counted } from '@faucet/core';
import { type Copy, type Doubt, type Exposure, isRestrictedId } from '@faucet/graph';
import { aligned, labelOf, ownersText, placeText, section, timeText } from './wording.ts';

const DOUBTS: Readonly<Record<Doubt, string>> = {
  'no-lineage': 'no column lineage',
  restricted: 'its way is through a restricted dataset',
  'unknown-inputs': "the job's inputs are not all known",
  'earlier-run': 'written unmasked by an earlier run, until an overwrite',
  'same-files': 'a pattern or a folder may have the same file',
  'same-table': 'two names may be one dataset (namespace_aliases joins them)',
  'side-effect': 'a trigger, a rule or a foreign table may move it',
};
const REMOVALS: Readonly<Record<string, string>> = {
  DROP: 'dropped',
  TRUNCATE: 'truncated',
  RENAME: 'renamed',
  OVERWRITE: 'overwritten',
};

function rowOf(place: Copy): string[] {
  const { via, behind, deadLetters } = place;
  const origin = via
    ? `from ${placeText(via.from)}${via.job === undefined ? '' : ` via ${via.job}`}`
    : behind
      ? `shown by ${placeText(behind)}`
      : isRestrictedId(place.dataset)
        ? 'its tags are restricted'
        : 'tagged here';
  return [placeText(place), ownersText(place.owners), `${origin}${deadLetters ? ' (dead letters)' : ''}`];
}

/** The places under their verdicts, for `tagged` and `copies`. */
export function exposureLines({ places, readers, removed, restricted }: Exposure): string[] {
  const rowsOf = (wanted: Copy['exposure'], doubt?: string): string[][] =>
    places.filter((place) => place.exposure === wanted && place.doubt === doubt).map(rowOf);
  const readerRows = readers.map(({ job, from, owners }) => [
    `job ${job}`,
    ownersText(owners),
    `reads ${placeText(from)}`,
  ]);
  return [
    ...section('In the clear', aligned(rowsOf('clear'))),
    ...Object.entries(DOUBTS).flatMap(([doubt, why]) =>
      section(
        `May be in the clear: ${why}`,
        aligned([...rowsOf('unknown', doubt), ...(doubt === 'no-lineage' ? readerRows : [])]),
      ),
    ),
    ...section('Masked', aligned(rowsOf('masked'))),
    ...section(
      'Gone',
      aligned(removed.map(({ dataset, by, at }) => [labelOf(dataset), `${REMOVALS[by]} at ${timeText(at)}`])),
    ),
    ...section(
      'Not known',
      restricted === undefined
        ? []
        : [`This key may not see ${counted(restricted, 'dataset')}, so there may be more.`],
    ),
  ];
}
