import { boxOf, kindOf } from '../../src/model/subject.ts';
import type { Selected } from '../../src/view/view.ts';
import type { Actions } from '../elements/actions.ts';
import { button, type Child, html, multiline } from '../elements/dom.ts';
import { icon, iconButton } from '../elements/icons.ts';
import { chip } from '../elements/marks.ts';

function factList(facts: Selected['facts']): HTMLElement {
  const given = Object.entries(facts).flatMap(([name, value = '']) => {
    const parts =
      typeof value === 'string'
        ? [value]
        : value.map((each) => (typeof each === 'string' ? html('span', '', each) : chip(each)));
    return value.length === 0 ? [] : [html('dt', '', name), html('dd', '', ...parts)];
  });
  return html('dl', 'facts', ...given);
}

function staleNotice({ text, cause }: NonNullable<Selected['stale']>, actions: Actions): HTMLElement {
  const reason = cause === undefined ? text : button({ class: 'cause' }, () => actions.select(cause), text);
  return html('p', 'notice', html('strong', '', 'Stale: '), reason);
}

/** What the panel shows of a job, a dataset or a column. */
export function selected(
  { subject, caption, label, stale, description, facts }: Selected,
  lists: readonly Child[],
  actions: Actions,
): Child[] {
  return [
    html(
      'div',
      'toolbar',
      html('span', 'kind', icon(caption.icon), kindOf(subject)),
      button({ class: 'action' }, () => actions.focusOn(subject), icon('focus'), 'Focus here'),
      iconButton('cross', 'Clear the selection', () => actions.select(undefined)),
    ),
    html('h2', { tabindex: -1 }, caption.title),
    html(
      'p',
      'whereabouts',
      subject.column === undefined ? label : button({}, () => actions.select(boxOf(subject)), label),
    ),
    stale && staleNotice(stale, actions),
    description !== undefined && html('p', 'description', multiline(description)),
    factList(facts),
    ...lists,
  ];
}
