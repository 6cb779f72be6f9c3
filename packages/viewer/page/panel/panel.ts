import type { Details } from '../../src/view/view.ts';
import type { Actions } from '../elements/actions.ts';
import { fill, html } from '../elements/dom.ts';
import { listSection } from './list.ts';
import { overview } from './overview.ts';
import { selected } from './selected.ts';

const FOCUSABLE = 'button, [tabindex]';

export class Panel {
  readonly element = html('aside', { 'aria-label': 'Details' });
  readonly #warning = html('p', { class: 'warning', role: 'alert' });
  #sections = new Map<string, HTMLElement>();

  constructor(private readonly actions: Actions) {}

  /** For another subject. */
  show(details: Details): void {
    const hadKeyboard = this.element.contains(document.activeElement);
    this.#fill(details);
    this.element.scrollTop = 0;
    if (hadKeyboard) this.#heading.focus();
  }

  /** For news of the same subject. The reader keeps their place, and so does the keyboard. */
  update(details: Details): void {
    const { element } = this;
    const { scrollTop } = element;
    const active = document.activeElement;
    const [title] = [...this.#sections].find(([, section]) => section.contains(active)) ?? [];
    const stops = (): HTMLElement[] => {
      const part = title === undefined ? element : this.#sections.get(title);
      return [...(part?.querySelectorAll<HTMLElement>(FOCUSABLE) ?? [])];
    };
    // The first of a list's new entries takes the place of its button for more.
    const at = stops().indexOf(active as HTMLElement);
    const hadWarning = this.#warning.isConnected;
    this.#fill(details);
    if (hadWarning) element.prepend(this.#warning);
    element.scrollTop = scrollTop;
    if (at >= 0) (stops()[at] ?? this.#heading).focus({ preventScroll: true });
  }

  warn(text: string): void {
    fill(this.#warning, [text]);
    this.element.prepend(this.#warning);
  }

  get #heading(): HTMLElement {
    return this.element.querySelector('h2')!;
  }

  #fill(details: Details): void {
    this.#sections = new Map(details.lists.map((list) => [list.title, listSection(list, this.actions)]));
    const lists = [...this.#sections.values()];
    fill(
      this.element,
      'subject' in details ? selected(details, lists, this.actions) : overview(details, lists),
    );
  }
}
