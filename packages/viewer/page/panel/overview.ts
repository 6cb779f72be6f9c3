import { counted, grouped } from '@faucet/core';
import { timeText } from '../../src/model/wording.ts';
import type { Overview } from '../../src/view/view.ts';
import { type Child, html } from '../elements/dom.ts';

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

/** What the panel shows while nothing is selected. */
export function overview(
  { datasets, jobs, columns, judgedAt, withoutLimit, skipped }: Overview,
  lists: readonly Child[],
): Child[] {
  const keys = KEYS.flatMap(([caps, meaning]) => [
    html('dt', '', ...caps.map((cap) => html('kbd', '', cap))),
    html('dd', '', meaning),
  ]);
  return [
    html('h2', { tabindex: -1 }, 'Overview'),
    html(
      'p',
      'description muted',
      datasets + jobs === 0
        ? 'The events name no dataset and no job.'
        : 'Select anything to see where it comes from and everywhere it goes.',
    ),
    html('div', 'figures', figure(datasets, 'dataset'), figure(jobs, 'job'), figure(columns, 'column')),
    html(
      'p',
      'detail judged',
      judgedAt !== undefined && `As of ${timeText(judgedAt)}. `,
      withoutLimit > 0 && `No freshness limit is set for ${counted(withoutLimit, 'dataset')}.`,
    ),
    skipped > 0 &&
      html('p', 'notice', `${counted(skipped, 'event')} could not be read, so something may be missing.`),
    ...lists,
    html('section', 'key-help', html('h3', '', 'Keys'), html('dl', 'facts keys', ...keys)),
  ];
}
