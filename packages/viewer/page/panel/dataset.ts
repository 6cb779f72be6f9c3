import { type Column, type Dataset, runHistory } from '@faucet/graph';
import { button, type Child, html, multiline } from '../elements/dom.ts';
import { chip, tagChips, timeText } from '../elements/wording.ts';
import { maskingChips, REMOVALS } from '../marks/marks.ts';
import type { Path } from '../model/path.ts';
import {
  type Context,
  checksSection,
  description,
  facts,
  gapsSection,
  jobsSection,
  listSection,
  ownerChips,
  runsSection,
  sqlSection,
  staleNotice,
} from './parts.ts';
import { reachSections } from './trace.ts';

function schemaLine(
  { atlas, actions }: Context,
  dataset: string,
  column: Column,
  isUntraced: boolean,
): Child[] {
  const place = { dataset, column: column.name };
  return [
    button(
      { class: 'link' },
      () => actions.select(place),
      html(
        'span',
        'words',
        html('span', 'title', column.name),
        ...tagChips(atlas.tagsOf(dataset, column)),
        ...maskingChips(atlas, place),
        isUntraced && chip('not traced', 'doubt'),
      ),
      html('span', 'type', column.type),
    ),
    column.description !== undefined && html('p', 'detail flush', multiline(column.description)),
  ];
}

export function datasetDetails(context: Context, dataset: Dataset, traces: Path['traces']): Child[] {
  const { atlas } = context;
  const { id, lastWrittenAt, lastReadAt, removed } = dataset;
  const untraced = atlas.untracedIn(id);
  const writers = atlas.jobsWith('outputs', id);
  return [
    staleNotice(context, id),
    description(dataset.description),
    facts({
      Owners: ownerChips(dataset.owners),
      Tags: tagChips(dataset.tags),
      'Also named': dataset.aliases.map(({ namespace, name }) => html('span', '', `${namespace} ${name}`)),
      'Last written': lastWrittenAt && timeText(lastWrittenAt),
      'Last read': lastReadAt && timeText(lastReadAt),
      Gone: removed && `${REMOVALS[removed.by]} at ${timeText(removed.at)}`,
      'Owners downstream': traces.downstream.owners.map((owner) => chip(owner)),
    }),
    listSection('Schema', dataset.columns, (column) =>
      schemaLine(context, id, column, untraced.has(column.name)),
    ),
    ...reachSections(context, { dataset: id }, traces),
    gapsSection(context, writers, id),
    checksSection(dataset.checks),
    runsSection(context, runHistory(atlas.graph, dataset).runs, id),
    sqlSection(writers),
    jobsSection(context, 'Written by', writers),
    jobsSection(context, 'Read by', atlas.jobsWith('inputs', id)),
  ];
}
