import { grouped } from '@faucet/core';
import { timeText } from '../../src/model/wording.ts';
import type { Entry, Link, List } from '../../src/view/view.ts';
import type { Actions } from '../elements/actions.ts';
import { button, type Child, classes, html, multiline } from '../elements/dom.ts';
import { icon } from '../elements/icons.ts';
import { chip, mark } from '../elements/marks.ts';

const PAGE_LENGTH = 300;

function linkLine({ subject, caption, chips = [], mark: ending }: Link, actions: Actions): HTMLElement {
  return button(
    { class: 'link subject' },
    () => actions.select(subject),
    icon(caption.icon),
    html('span', 'words', html('span', 'title', caption.title), html('span', 'context', caption.context)),
    html('span', 'ending', ...chips.map(chip), ending && mark(ending)),
  );
}

function paragraph(kind: string, text: string | undefined): Child {
  return text !== undefined && html('p', kind, multiline(text));
}

function contentOf(entry: Entry, actions: Actions): Child[] {
  switch (entry.kind) {
    case 'note': {
      const { link, lines = [], quotes = [], error } = entry;
      return [
        link && linkLine(link, actions),
        ...lines.map((line) => html('p', link ? 'detail' : '', line)),
        ...quotes.map((quote) => paragraph('detail', quote)),
        paragraph(classes('detail error', !link && 'flush'), error),
      ];
    }
    case 'column':
      return [
        button(
          { class: 'link' },
          () => actions.select(entry.subject),
          html('span', 'words', html('span', 'title', entry.subject.column), ...entry.chips.map(chip)),
          html('span', 'type', entry.type),
        ),
        paragraph('detail flush', entry.description),
      ];
    case 'check':
      return [
        html(
          'div',
          'line',
          mark(entry.success ? { outcome: 'good', label: 'Passed' } : { outcome: 'bad', label: 'Failed' }),
          html('span', 'title', entry.assertion),
          html('span', 'context', entry.column),
        ),
      ];
    case 'run':
      return [
        html(
          'div',
          { class: 'line', title: `Run ${entry.id}` },
          mark(entry.mark),
          html('span', 'title', entry.mark.label),
          html('time', { class: 'context end', datetime: entry.at }, timeText(entry.at)),
        ),
        html('p', 'detail', entry.line),
        paragraph('detail error', entry.error),
      ];
    case 'sql':
      return [
        entry.job !== undefined && html('p', 'muted', entry.job),
        html('pre', { tabindex: 0 }, multiline(entry.sql)),
      ];
  }
}

/** A long list comes a page at a time. */
export function listSection({ title, total, entries }: List, actions: Actions): HTMLElement {
  const next = Math.min(total - entries.length, PAGE_LENGTH);
  const showMore = (): void => actions.setLength(title, entries.length + PAGE_LENGTH);
  return html(
    'section',
    { 'aria-label': title },
    html('h3', '', title, html('span', 'count', grouped(total))),
    html('ul', '', ...entries.map((entry) => html('li', { tabindex: -1 }, ...contentOf(entry, actions)))),
    next > 0 && button({ class: 'action' }, showMore, `Show ${grouped(next)} more`),
  );
}
