import { didYouMean, FaucetError, quoted } from '@faucet/core';
import { unique } from '../model/collections.ts';
import type { Graph, Tag } from '../model/model.ts';
import { hintList, visible } from '../model/names.ts';
import { type Exposure, exposure, withColumnsBehind } from './exposure.ts';
import { type Place, Steps } from './steps.ts';

export interface Tagged extends Exposure {
  readonly tag: string;
}

function taggedPlaces({ datasets }: Graph, typed: string): Place[] {
  const fits = ({ key, value }: Tag): boolean => [key, `${key}=${value}`, `${key}:${value}`].includes(typed);
  const places = datasets.flatMap(({ id, tags, columns }): Place[] => {
    const isWhole = tags.some(fits);
    if (isWhole && columns.length === 0) return [{ dataset: id }];
    return columns
      .filter((each) => isWhole || each.tags.some(fits))
      .map(({ name }) => ({ dataset: id, column: name }));
  });
  if (places.length > 0) return places;
  const tags = datasets.flatMap((dataset) => [dataset, ...dataset.columns].flatMap((each) => each.tags));
  const known = unique(tags.map(({ key, value }) => `${key}=${value}`)).sort();
  const slip = didYouMean(typed, [...known, ...tags.map(({ key }) => key)]);
  const offer = known.length === 0 ? 'These events hold no tags.' : `The tags are${hintList(known)}`;
  throw new FaucetError('NOT_FOUND', `no column or dataset has the tag ${visible(quoted(typed))}`, {
    hint: slip === undefined ? offer : visible(slip),
  });
}

/** Every place that the values of the columns with a tag reach. The tag is `key` or `key=value`. */
export function tagged(graph: Graph, tag: string): Tagged {
  const up = new Steps(graph, 'upstream');
  // A tag says what a column holds, so only masks on every way in make it less than clear.
  const starts = withColumnsBehind(graph, taggedPlaces(graph, tag)).map((place) => {
    const sources = up.from(place).filter(({ kind }) => kind !== 'indirect');
    return { ...place, isMasked: sources.length > 0 && sources.every(({ masked }) => masked) };
  });
  return { tag, ...exposure(graph, starts) };
}
