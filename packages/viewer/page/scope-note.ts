import { counted, grouped } from '@faucet/core';
import type { Scene } from '../src/view/view.ts';
import type { Actions } from './elements/actions.ts';
import { button, fill, html, setAttributes } from './elements/dom.ts';
import { icon, iconButton } from './elements/icons.ts';

/** Says where the focus is and what is hidden, and widens or narrows what is drawn. */
export class ScopeNote {
  readonly #title = html('strong', '');
  readonly #hidden = html('span', { class: 'hidden-count', role: 'status' });
  readonly #depth = html('span', '');
  readonly #nearer = iconButton('minus', 'Draw fewer steps', () => this.#step(this.#nearer, -1));
  readonly #further = iconButton('plus', 'Draw more steps', () => this.#step(this.#further, 1));
  readonly #all = button({ class: 'action' }, () => this.actions.focusOn(undefined), 'Show all');
  readonly element = html(
    'section',
    { class: 'scope', 'aria-label': 'Focus' },
    icon('focus'),
    this.#title,
    this.#hidden,
    html('span', 'stepper', this.#nearer, this.#depth, this.#further),
    this.#all,
  );
  #steps = 0;

  constructor(private readonly actions: Actions) {}

  show({ note, depth }: Scene): void {
    this.element.hidden = note === undefined;
    if (note === undefined) return;
    const { title, hidden, pathHidden, canGrow, canShowAll } = note;
    fill(this.#title, [title]);
    fill(this.#hidden, [
      `${counted(hidden.datasets, 'dataset')} and ${counted(hidden.jobs, 'job')} hidden`,
      pathHidden > 0 && `; the lit path reaches ${grouped(pathHidden)} of those datasets`,
    ]);
    fill(this.#depth, [counted(depth, 'step')]);
    this.#steps = depth;
    this.#all.hidden = !canShowAll;
    // Not `disabled`, which would drop the keyboard's focus.
    setAttributes(this.#nearer, { 'aria-disabled': depth <= 1 });
    setAttributes(this.#further, { 'aria-disabled': !canGrow });
  }

  #step(pressed: HTMLElement, change: number): void {
    if (pressed.ariaDisabled !== 'true') this.actions.setDepth(this.#steps + change);
  }
}
