import { didYouMean, FaucetError, quoted } from '@faucet/core';
import { unique } from '../model/collections.ts';
import type { Graph, Tag } from '../model/model.ts';
import { hintList, isRestricted, isRestrictedId, visible } from '../model/names.ts';
import { type Exposure, exposure, withColumnsBehind } from './exposure.ts';
import { type Place, Steps } from './steps.ts';

export interface Tagged extends Exposure {
  readonly tag: string;
}

/** Their tags are not known, so they may have any. */
function restrictedSources({ datasetEdges, earlierEdges = [] }: Graph): Place[] {
  const sources = [...datasetEdges, ...earlierEdges]
    .filter(({ from = '', to, kind }) => isRestrictedId(from) && !isRestrictedId(to) && kind !== 'unused')
    .map(({ from }) => from!);
  return unique(sources).map((dataset) => ({ dataset }));
}

function taggedPlaces(graph: Graph, typed: string): Place[] {
  const { datasets } = graph;
  const fits = ({ key, value }: Tag): boolean => [key, `${key}=${value}`, `${key}:${value}`].includes(typed);
  const places = datasets.flatMap(({ id, tags, columns }): Place[] => {
    const isWhole = tags.some(fits);
    if (isWhole && columns.length === 0) return [{ dataset: id }];
    return columns
      .filter((each) => isWhole || each.tags.some(fits))
      .map(({ name }) => ({ dataset: id, column: name }));
  });
  const unseen = restrictedSources(graph);
  if (places.length + unseen.length > 0) return [...places, ...unseen];
  const tags = datasets.flatMap((dataset) => [dataset, ...dataset.columns].flatMap((each) => each.tags));
  const known = unique(tags.map(({ key, value }) => `${key}=${value}`)).sort();
  const slip = didYouMean(typed, [...known, ...tags.map(({ key }) => key)]);
  const offer = known.length === 0 ? 'These events hold no tags.' : `The tags are${hintList(known)}`;
  const among = datasets.some(isRestricted) ? ', among those that this key may see' : '';
  throw new FaucetError('NOT_FOUND', `no column or dataset has the tag ${visible(quoted(typed))}${among}`, {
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
