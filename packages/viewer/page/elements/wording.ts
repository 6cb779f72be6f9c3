import type { Run, Tag } from '@faucet/graph';
import { html } from './dom.ts';
import { icon } from './icons.ts';

const OUTCOME_ICONS = {
  good: 'check',
  bad: 'cross',
  pending: 'clock',
  stale: 'alert',
  unknown: 'question',
} as const;
type Outcome = keyof typeof OUTCOME_ICONS;

export const RUN_STATES: Record<Run['state'], { outcome: Outcome; name: string }> = {
  COMPLETE: { outcome: 'good', name: 'Completed' },
  FAIL: { outcome: 'bad', name: 'Failed' },
  ABORT: { outcome: 'bad', name: 'Aborted' },
  RUNNING: { outcome: 'pending', name: 'Not finished' },
};

export function outcomeMark(outcome: Outcome, label: string): HTMLElement {
  return html(
    'span',
    { class: `mark ${outcome}`, role: 'img', 'aria-label': label, title: label },
    icon(OUTCOME_ICONS[outcome]),
  );
}

export function runMark({ state }: Run): HTMLElement {
  return outcomeMark(RUN_STATES[state].outcome, RUN_STATES[state].name);
}

export function tagText({ key, value }: Tag): string {
  return value === '' ? key : `${key}: ${value}`;
}

export function chip(text: string, kind = ''): HTMLElement {
  return html('span', `chip ${kind}`, text);
}

export function tagChips(tags: readonly Tag[]): HTMLElement[] {
  return tags.map((tag) => html('span', 'chip tag', icon('tag'), tagText(tag)));
}

/** Never an age: the file is read long after it is written. */
export function timeText(time: string): string {
  return `${time.slice(0, 19).replace('T', ' ')} UTC`;
}

/** Those parts that there are, in one line. */
export function dotted(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}
