import { counted, grouped } from '@faucet/core';
import { button, fill, html, setAttributes } from './elements/dom.ts';
import { icon, iconButton } from './elements/icons.ts';
import type { Actions } from './model/actions.ts';
import type { Atlas } from './model/atlas.ts';
import type { Scene } from './model/scene.ts';
import { fitsWhole, scopeOf, sizeOf } from './model/scope.ts';

/** Says where the focus is and what is hidden, and widens or narrows what is drawn. */
export class ScopeNote {
  readonly #title = html('strong', '');
  readonly #hidden = html('span', { class: 'hidden-count', role: 'status' });
  readonly #depth = html('span', '');
  readonly #nearer = iconButton('minus', 'Draw fewer steps', () => this.#step(this.#nearer, -1));
  readonly #further = iconButton('plus', 'Draw more steps', () => this.#step(this.#further, 1));
  readonly element: HTMLElement;
  #steps = 0;

  constructor(
    private readonly atlas: Atlas,
    private readonly actions: Actions,
  ) {
    this.element = html(
      'section',
      { class: 'scope', 'aria-label': 'Focus' },
      icon('focus'),
      this.#title,
      this.#hidden,
      html('span', 'stepper', this.#nearer, this.#depth, this.#further),
      fitsWhole(atlas) && button({ class: 'action' }, () => actions.focusOn(undefined), 'Show all'),
    );
  }

  show({ focus, depth, scope, pathHidden }: Scene): void {
    this.element.hidden = focus === undefined;
    if (focus === undefined) return;
    const { atlas } = this;
    const datasets = counted(atlas.datasets.size - scope.datasets.size, 'dataset');
    const jobs = counted(atlas.jobs.size - scope.jobs.size, 'job');
    fill(this.#title, [atlas.boxCaptionOf(focus).title]);
    fill(this.#hidden, [
      `${datasets} and ${jobs} hidden`,
      pathHidden > 0 && `; the lit path reaches ${grouped(pathHidden)} of those datasets`,
    ]);
    fill(this.#depth, [counted(depth, 'step')]);
    this.#steps = depth;
    const canGrow = sizeOf(scopeOf(atlas, focus, depth + 1)) > sizeOf(scopeOf(atlas, focus, depth));
    // Not `disabled`, which would drop the keyboard's focus.
    setAttributes(this.#nearer, { 'aria-disabled': depth <= 1 });
    setAttributes(this.#further, { 'aria-disabled': !canGrow });
  }

  #step(pressed: HTMLElement, change: number): void {
    if (pressed.ariaDisabled !== 'true') this.actions.setDepth(this.#steps + change);
  }
}
