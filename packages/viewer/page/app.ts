import { visible } from '@faucet/graph';
import type { PageData } from '../src/page-data.ts';
import { Canvas } from './canvas/canvas.ts';
import { fill, html } from './elements/dom.ts';
import { header } from './header.ts';
import type { Actions } from './model/actions.ts';
import { type Address, addressIn, hashOf } from './model/address.ts';
import { Atlas, type Side } from './model/atlas.ts';
import { type Path, pathOf } from './model/path.ts';
import { type Choices, type Scene, sceneOf } from './model/scene.ts';
import { busiest, fitsWhole, includes, moreBeside, scopeOf, withBoxes } from './model/scope.ts';
import { boxOf, keyOf, type Subject } from './model/subject.ts';
import { Panel } from './panel/panel.ts';
import { ScopeNote } from './scope-note.ts';
import { SearchBox } from './search-box.ts';

const FIRST_DEPTH = 2;

/** Holds the page's state, keeps it in the URL, and has the parts show it. */
export class App implements Actions {
  readonly #atlas: Atlas;
  readonly #canvas: Canvas;
  readonly #panel: Panel;
  readonly #note: ScopeNote;
  readonly #search: SearchBox;
  readonly #opening: Address;
  /** The focus when none is chosen: a graph that is too large to draw always has one. */
  readonly #home: Subject | undefined;
  readonly #choices: Choices = { rows: new Map(), boxes: [] };
  #scene: Scene | undefined;
  #address: Address | undefined;
  #path: Path | undefined;

  constructor(data: PageData) {
    const atlas = new Atlas(data);
    this.#atlas = atlas;
    this.#canvas = new Canvas(atlas, this);
    this.#panel = new Panel(atlas, this);
    this.#note = new ScopeNote(atlas, this);
    this.#search = new SearchBox(atlas, (subject) => {
      this.select(subject);
      this.#canvas.takeKeyboard();
    });
    this.#home = fitsWhole(atlas) ? undefined : busiest(atlas);
    const focus = data.focus === undefined ? undefined : { dataset: data.focus };
    this.#opening = { focus, depth: data.depth ?? FIRST_DEPTH };
  }

  start(body: HTMLElement): void {
    fill(body, [
      header(this.#atlas.graph, this.#search.element),
      html('main', '', this.#note.element, this.#canvas.viewport, this.#canvas.footer),
      this.#panel.element,
    ]);
    addEventListener('hashchange', () => this.#followLink());
    addEventListener('keydown', (event) => this.#onKey(event));
    addEventListener('resize', () => this.#canvas.revealPath());
    this.#followLink();
  }

  select(selection: Subject | undefined): void {
    this.#go({ ...this.#address!, selection });
  }

  focusOn(subject: Subject | undefined): void {
    this.#goAround(subject && boxOf(subject), this.#address!.depth);
    if (document.activeElement === document.body || subject === undefined) this.#canvas.takeKeyboard();
  }

  setDepth(depth: number): void {
    this.#goAround(this.#address!.focus, depth);
  }

  setRows(dataset: string, count: number): void {
    this.#choices.rows.set(dataset, count);
    this.#draw({ dataset });
  }

  drawMore(subject: Subject, side: Side): void {
    const more = moreBeside(this.#atlas, this.#scene!.scope, subject, side);
    this.#choices.boxes = [...this.#choices.boxes, subject, ...more];
    this.#draw(subject);
  }

  /** A selection that is no longer drawn is dropped. */
  #goAround(focus: Subject | undefined, depth: number): void {
    const { selection } = this.#address!;
    const stays = selection !== undefined && includes(scopeOf(this.#atlas, focus, depth), selection);
    this.#go({ selection: stays ? selection : undefined, focus, depth });
  }

  #go(address: Address): void {
    const before = hashOf(this.#address!, this.#opening);
    this.#show(address);
    const hash = hashOf(this.#address!, this.#opening);
    if (hash !== before) history.pushState(null, '', hash);
  }

  #followLink(): void {
    const { selection, focus, depth } = addressIn(location.hash, this.#opening);
    const known = (subject?: Subject): Subject | undefined =>
      subject && this.#atlas.has(subject) ? subject : undefined;
    this.#show({ selection: known(selection), focus: known(focus), depth });
    if (known(selection) !== selection || known(focus) !== focus)
      this.#panel.warn('The link names something that is not in this graph.');
  }

  /** The focus follows a selection that lies outside its neighbourhood. */
  #show({ selection, focus: asked = this.#home, depth }: Address): void {
    const before = this.#address;
    const isKept = (focus?: Subject): boolean =>
      before?.depth === depth && (before.focus && keyOf(before.focus)) === (focus && keyOf(focus));
    const drawn = withBoxes(scopeOf(this.#atlas, asked, depth), isKept(asked) ? this.#choices.boxes : []);
    const focus = selection === undefined || includes(drawn, selection) ? asked : boxOf(selection);
    const isNewScope = !isKept(focus);
    if (isNewScope) this.#choices.boxes = [];
    this.#address = { selection, focus, depth };
    this.#path = selection && pathOf(this.#atlas, selection);
    // A column's path opens what the reader had closed.
    if (selection?.column !== undefined) {
      for (const { dataset } of [selection, ...this.#path!.wires]) {
        if (this.#choices.rows.get(dataset) === 0) this.#choices.rows.delete(dataset);
      }
    }
    this.#panel.show(selection, this.#path);
    this.#draw(selection ?? (isNewScope ? focus : before?.selection));
    if (isNewScope) this.#canvas.frame();
    this.#canvas.revealPath();
    document.title = selection ? `${visible(this.#atlas.captionOf(selection).title)} · Lineage` : 'Lineage';
  }

  #draw(anchor: Subject | undefined): void {
    const scene = sceneOf(this.#atlas, this.#address!, this.#path, this.#choices);
    this.#scene = scene;
    this.#note.show(scene);
    this.#canvas.draw(scene, anchor);
  }

  #onKey(event: KeyboardEvent): void {
    if (event.key === 'Escape' && this.#address!.selection !== undefined) this.select(undefined);
    if (event.key !== '/' || event.target === this.#search.input) return;
    event.preventDefault();
    this.#search.input.focus();
  }
}
