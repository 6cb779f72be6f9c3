import { button, type Child, fill, html } from '../elements/dom.ts';
import { icon, iconButton } from '../elements/icons.ts';
import type { Actions } from '../model/actions.ts';
import type { Atlas } from '../model/atlas.ts';
import type { Path } from '../model/path.ts';
import { kindOf, type Subject } from '../model/subject.ts';
import { columnDetails } from './column.ts';
import { datasetDetails } from './dataset.ts';
import { jobDetails } from './job.ts';
import { overview } from './overview.ts';
import type { Context } from './parts.ts';

export class Panel {
  readonly element = html('aside', { 'aria-label': 'Details' });
  readonly #context: Context;

  constructor(atlas: Atlas, actions: Actions) {
    this.#context = { atlas, actions };
  }

  show(selection: Subject | undefined, path: Path | undefined): void {
    const hadKeyboard = this.element.contains(document.activeElement);
    const title = selection ? this.#context.atlas.captionOf(selection).title : 'Overview';
    const heading = html('h2', { tabindex: -1 }, title);
    fill(
      this.element,
      selection && path
        ? [this.#toolbar(selection), heading, this.#whereabouts(selection), ...this.#details(selection, path)]
        : [heading, ...overview(this.#context)],
    );
    this.element.scrollTop = 0;
    if (hadKeyboard) heading.focus();
  }

  warn(text: string): void {
    this.element.prepend(html('p', { class: 'warning', role: 'alert' }, text));
  }

  #toolbar(selection: Subject): HTMLElement {
    const { atlas, actions } = this.#context;
    return html(
      'div',
      'toolbar',
      html('span', 'kind', icon(atlas.captionOf(selection).icon), kindOf(selection)),
      button({ class: 'action' }, () => actions.focusOn(selection), icon('focus'), 'Focus here'),
      iconButton('cross', 'Clear the selection', () => actions.select(undefined)),
    );
  }

  #whereabouts({ job, dataset, column }: Subject): HTMLElement {
    const { atlas, actions } = this.#context;
    if (job !== undefined) return html('p', 'whereabouts', job);
    const label = atlas.labelOf(dataset);
    if (column === undefined) return html('p', 'whereabouts', label);
    return html(
      'p',
      'whereabouts',
      button({}, () => actions.select({ dataset }), label),
    );
  }

  #details({ job, dataset, column }: Subject, { traces }: Path): Child[] {
    const context = this.#context;
    if (job !== undefined) return jobDetails(context, context.atlas.jobs.get(job)!, traces);
    const found = context.atlas.datasets.get(dataset)!;
    return column === undefined
      ? datasetDetails(context, found, traces)
      : columnDetails(context, found, column, traces);
  }
}
