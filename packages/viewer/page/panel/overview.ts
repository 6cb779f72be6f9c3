import { counted, grouped } from '@faucet/core';
import { type Child, html } from '../elements/dom.ts';
import { dotted, tagChips, timeText } from '../elements/wording.ts';
import { staleText } from '../marks/marks.ts';
import { type Context, failuresSection, gapsSection, link, listSection } from './parts.ts';

const KEYS = [
  [['/'], 'Search'],
  [['←', '↑', '↓', '→'], 'Move in the graph; with Shift, pan'],
  [['Enter'], 'Select, and light the path'],
  [['Space'], 'Open or close columns'],
  [['F'], 'Focus here'],
  [['+', '−', '0'], 'Zoom in, out, to fit'],
  [['Esc'], 'Clear the selection'],
] as const;

function figure(count: number, noun: string): HTMLElement {
  return html('div', '', html('strong', '', grouped(count)), count === 1 ? noun : `${noun}s`);
}

/** What `faucet status` says, and what it cannot judge. */
function statusSections(context: Context): Child[] {
  const { atlas } = context;
  const { failures, stale, unknown } = atlas.data.staleness;
  return [
    failuresSection(context, failures, true),
    listSection('Stale', stale, (each) => [
      link(context, { dataset: each.dataset }),
      html('p', 'detail', dotted(staleText(atlas, each), ...each.owners.map(({ name }) => name))),
    ]),
    listSection('Not judged', unknown, ({ dataset }) => [
      link(context, { dataset }),
      html('p', 'detail', 'It has a freshness limit, but no run that writes it is known.'),
    ]),
  ];
}

/** What the panel shows while nothing is selected. */
export function overview(context: Context): Child[] {
  const { datasets, jobs } = context.atlas.graph;
  const columnCount = datasets.reduce((sum, { columns }) => sum + columns.length, 0);
  const {
    judgedAt,
    skipped,
    staleness: { withoutLimit },
  } = context.atlas.data;
  const unsound = datasets.filter(({ checks }) => checks.some(({ success }) => !success));
  const tagged = datasets
    .flatMap(({ id, tags, columns }) => [
      { dataset: id, column: undefined, tags },
      ...columns.map((column) => ({ dataset: id, column: column.name, tags: column.tags })),
    ])
    .filter(({ tags }) => tags.length > 0);
  const keys = KEYS.flatMap(([caps, meaning]) => [
    html('dt', '', ...caps.map((cap) => html('kbd', '', cap))),
    html('dd', '', meaning),
  ]);
  return [
    html(
      'p',
      'description muted',
      datasets.length + jobs.length === 0
        ? 'The events name no dataset and no job.'
        : 'Select anything to see where it comes from and everywhere it goes.',
    ),
    html(
      'div',
      'figures',
      figure(datasets.length, 'dataset'),
      figure(jobs.length, 'job'),
      figure(columnCount, 'column'),
    ),
    html(
      'p',
      'detail judged',
      `As of ${timeText(judgedAt)}.`,
      withoutLimit > 0 && ` No freshness limit is set for ${counted(withoutLimit, 'dataset')}.`,
    ),
    skipped > 0 &&
      html('p', 'notice', `${counted(skipped, 'event')} could not be read, so something may be missing.`),
    ...statusSections(context),
    listSection('Failed checks', unsound, ({ id }) => [link(context, { dataset: id })]),
    listSection('Tagged', tagged, ({ dataset, column, tags }) => [
      link(context, { dataset, column }, ...tagChips(tags)),
    ]),
    gapsSection(context, jobs),
    html('section', 'key-help', html('h3', '', 'Keys'), html('dl', 'facts keys', ...keys)),
  ];
}
