import type { Dataset } from '@faucet/graph';
import type { Child } from '../elements/dom.ts';
import { chip, tagChips } from '../elements/wording.ts';
import { maskingChips } from '../marks/marks.ts';
import type { Path } from '../model/path.ts';
import {
  type Context,
  checksSection,
  description,
  facts,
  gapsSection,
  jobsSection,
  ownerChips,
  sqlSection,
  staleNotice,
} from './parts.ts';
import { columnSections } from './trace.ts';

export function columnDetails(
  context: Context,
  dataset: Dataset,
  name: string,
  traces: Path['traces'],
): Child[] {
  const { atlas } = context;
  const column = dataset.columns.find((each) => each.name === name)!;
  const place = { dataset: dataset.id, column: name };
  const tags = atlas.tagsOf(dataset.id, column);
  const writers = column.writtenBy.flatMap((id) => atlas.jobs.get(id) ?? []);
  return [
    staleNotice(context, dataset.id),
    description(column.description),
    facts({
      Type: column.type,
      Values: maskingChips(atlas, place),
      Source: atlas.untracedIn(dataset.id).has(name) ? [chip('not traced', 'doubt')] : undefined,
      Tags: tagChips(tags),
      Owners: ownerChips(dataset.owners),
      'Owners downstream': traces.downstream.owners.map((owner) => chip(owner)),
    }),
    ...columnSections(context, place, tags.length > 0, traces),
    gapsSection(context, atlas.jobsWith('outputs', dataset.id), dataset.id),
    checksSection(dataset.checks.filter((check) => check.column === name)),
    sqlSection(writers),
    jobsSection(context, 'Written by', writers),
  ];
}
