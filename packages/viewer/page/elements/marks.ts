import type { Chip, Mark } from '../../src/model/marks.ts';
import { classes, html } from './dom.ts';
import { icon } from './icons.ts';

const OUTCOME_ICONS = {
  good: 'check',
  bad: 'cross',
  pending: 'clock',
  stale: 'alert',
  unknown: 'question',
} as const;

export function mark({ outcome, label }: Mark): HTMLElement {
  return html(
    'span',
    { class: `mark ${outcome}`, role: 'img', 'aria-label': label, title: label },
    icon(OUTCOME_ICONS[outcome]),
  );
}

export function chip({ text, kind }: Chip): HTMLElement {
  return html('span', classes('chip', kind), kind === 'tag' && icon('tag'), text);
}
