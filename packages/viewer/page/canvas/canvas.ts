import { boxKeyOf, keyOf, type Subject } from '../../src/model/subject.ts';
import { FIRST_ROWS, type Scene } from '../../src/view/view.ts';
import type { Actions } from '../elements/actions.ts';
import { html } from '../elements/dom.ts';
import { iconButton } from '../elements/icons.ts';
import { Boxes } from './boxes.ts';
import { Camera } from './camera.ts';
import { legend } from './legend.ts';
import { ARROWS, nextStop } from './moves.ts';
import { Picture } from './picture.ts';

const PAN_STEP = 80;

/** The graph, with its pointer and keyboard handling. It is one stop for the Tab key. */
export class Canvas {
  readonly #world = html('div', 'world');
  readonly viewport = html(
    'div',
    { class: 'viewport', role: 'application', 'aria-label': 'Lineage graph', tabindex: -1 },
    this.#world,
  );
  readonly #camera = new Camera(this.viewport, this.#world);
  readonly footer = html(
    'div',
    'canvas-footer',
    legend(),
    html(
      'div',
      'zoom',
      iconButton('minus', 'Zoom out', () => this.#camera.zoomBy(-1)),
      iconButton('plus', 'Zoom in', () => this.#camera.zoomBy(1)),
      iconButton('fit', 'Fit to the window', () => this.#fit()),
    ),
  );
  #picture: Picture | undefined;
  /** Where the keyboard is, or comes back to. */
  #cursor: Subject | undefined;
  /** Where `frame` left the camera. */
  #framedAt: string | undefined;

  constructor(private readonly actions: Actions) {
    this.viewport.addEventListener('keydown', (event) => this.#onKey(event));
    this.viewport.addEventListener('click', ({ target }) => {
      if (target === this.viewport) actions.select(undefined);
    });
    this.viewport.addEventListener('focusin', () => {
      const isByKeyboard = this.viewport.querySelector(':focus-visible') !== null;
      if (isByKeyboard && this.#cursor) this.#camera.reveal(this.#picture!.rectOf(this.#cursor)!);
    });
  }

  /** Keeps `anchor` where it was on the screen, while the rest is laid out anew around it. */
  draw(scene: Scene, anchor: Subject | undefined): void {
    const hadKeyboard = this.viewport.contains(document.activeElement);
    const before = anchor && this.#picture?.rectOf(anchor);
    const picture = new Picture(this.#world, scene, new Boxes(scene, this.actions));
    this.#picture = picture;
    this.#world.classList.toggle('has-selection', scene.selection !== undefined);
    const after = anchor && picture.rectOf(anchor);
    if (before && after) this.#camera.panBy({ x: before.x - after.x, y: before.y - after.y });
    const [first] = picture.boxes.stops.values();
    const cursor = [anchor, this.#cursor, scene.focus, first?.subject].find(
      (each) => each && picture.rectOf(each),
    );
    this.#cursor = undefined;
    if (cursor !== undefined) this.#moveCursor(cursor, hadKeyboard);
  }

  /** For a graph that has changed. The camera takes in what is new, unless the reader has moved it. */
  update(scene: Scene): void {
    const isFramed = this.#framedAt === this.#camera.position || this.#cursor === undefined;
    this.draw(scene, this.#cursor);
    if (isFramed) this.frame();
  }

  /** For a new part of the graph. Where not all of it fits, the newest failure comes before the first box. */
  frame(): void {
    const picture = this.#picture!;
    const bounds = picture.bounds('all');
    const { selection, focus, newestFailure } = picture.scene;
    const heart = selection ?? focus ?? newestFailure ?? this.#cursor;
    if (bounds !== undefined) this.#camera.frame(bounds, picture.rectOf(heart!)!);
    this.#framedAt = this.#camera.position;
  }

  revealPath(): void {
    const picture = this.#picture!;
    const { selection } = picture.scene;
    if (selection !== undefined)
      this.#camera.revealAround(picture.bounds('lit')!, picture.rectOf(selection)!);
  }

  takeKeyboard(): void {
    if (this.#cursor !== undefined) this.#elementOf(this.#cursor).focus({ preventScroll: true });
  }

  #elementOf(subject: Subject): HTMLElement {
    const { stops } = this.#picture!.boxes;
    return (stops.get(keyOf(subject)) ?? stops.get(boxKeyOf(subject))!).element;
  }

  #moveCursor(subject: Subject, withKeyboard: boolean): void {
    if (this.#cursor !== undefined) this.#elementOf(this.#cursor).tabIndex = -1;
    this.#cursor = subject;
    this.#elementOf(subject).tabIndex = 0;
    if (withKeyboard) this.takeKeyboard();
  }

  #fit(): void {
    const bounds = this.#picture!.bounds('all');
    if (bounds !== undefined) this.#camera.fit(bounds);
  }

  #toggle({ dataset }: Subject): void {
    const box = this.#picture!.scene.datasets.find((each) => each.id === dataset);
    if (box !== undefined) this.actions.setRows(box.id, box.rows.length === 0 ? FIRST_ROWS : 0);
  }

  #onKey(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey || this.#cursor === undefined) return;
    const command = this.#commandFor(event, this.#cursor);
    if (command === undefined) return;
    event.preventDefault();
    command();
  }

  #commandFor({ key, shiftKey }: KeyboardEvent, cursor: Subject): (() => void) | undefined {
    const arrow = ARROWS.get(key);
    if (arrow && shiftKey)
      return () => this.#camera.panBy({ x: -arrow.x * PAN_STEP, y: -arrow.y * PAN_STEP });
    if (arrow) return () => this.#moveCursor(nextStop(this.#picture!, cursor, arrow) ?? cursor, true);
    const commands: Record<string, () => void> = {
      ' ': () => this.#toggle(cursor),
      f: () => this.actions.focusOn(cursor),
      '+': () => this.#camera.zoomBy(1),
      '=': () => this.#camera.zoomBy(1),
      '-': () => this.#camera.zoomBy(-1),
      '0': () => this.#fit(),
    };
    return commands[key];
  }
}
