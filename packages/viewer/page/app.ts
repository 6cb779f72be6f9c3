import { counted } from '@faucet/core';
import { visible } from '@faucet/graph';
import { type Address, addressIn, hashOf } from '../src/model/address.ts';
import { boxOf, keyOf, type Side, type Subject } from '../src/model/subject.ts';
import type { View, ViewRequest } from '../src/view/view.ts';
import { Canvas } from './canvas/canvas.ts';
import type { Actions } from './elements/actions.ts';
import { fill, html } from './elements/dom.ts';
import { header } from './elements/header.ts';
import { Panel } from './panel/panel.ts';
import { ScopeNote } from './scope-note.ts';
import { SearchBox } from './search-box.ts';
import type { Source } from './sources/source.ts';

const isSame = (a?: Subject, b?: Subject): boolean => (a && keyOf(a)) === (b && keyOf(b));
const isSameScope = (a: Address, b: Address): boolean => a.depth === b.depth && isSame(a.focus, b.focus);
const differ = (a: object, b: object): boolean => JSON.stringify(a) !== JSON.stringify(b);

/** Asks its source for what the reader wants to see, keeps that in the URL, and has the parts show it. */
export class App implements Actions {
  readonly #canvas = new Canvas(this);
  readonly #panel = new Panel(this);
  readonly #note = new ScopeNote(this);
  readonly #totals = html('span', 'muted');
  readonly #search: SearchBox;
  readonly #parts: readonly HTMLElement[];
  /** The latest, which may not be answered yet. */
  #request: ViewRequest;
  #asking: AbortController | undefined;
  #view: View | undefined;

  constructor(
    private readonly source: Source,
    private readonly opening: Address,
  ) {
    this.#request = { ...opening, more: [], rows: [], lengths: [] };
    this.#search = new SearchBox(source, (selection) =>
      this.#go({ ...this.#request, selection }, 'select', () => this.#canvas.takeKeyboard()),
    );
    this.#parts = [
      header(this.#search.element, this.#totals, source.light),
      html('main', '', source.notice, this.#note.element, this.#canvas.viewport, this.#canvas.footer),
      this.#panel.element,
    ];
  }

  start(): void {
    addEventListener('hashchange', () => this.#followLink());
    addEventListener('keydown', (event) => this.#isShown && this.#onKey(event));
    addEventListener('resize', () => this.#isShown && this.#canvas.revealPath());
    this.#followLink();
  }

  select(selection: Subject | undefined): void {
    this.#go({ ...this.#request, selection }, 'select');
  }

  focusOn(subject: Subject | undefined): void {
    this.#go({ ...this.#request, focus: subject && boxOf(subject) }, 'focus', () => {
      if (document.activeElement === document.body || subject === undefined) this.#canvas.takeKeyboard();
    });
  }

  setDepth(depth: number): void {
    this.#go({ ...this.#request, depth }, 'focus');
  }

  setRows(dataset: string, count: number): void {
    this.#adjust({ rows: [...new Map(this.#request.rows).set(dataset, count)] }, { dataset });
  }

  drawMore(subject: Subject, side: Side): void {
    this.#adjust({ more: [...this.#request.more, { subject, side }] }, subject);
  }

  setLength(list: string, count: number): void {
    this.#adjust({ lengths: [...new Map(this.#request.lengths).set(list, count)] });
  }

  /** Not before the first view, nor while a source asks for a key. */
  get #isShown(): boolean {
    return this.#panel.element.isConnected;
  }

  #adjust(change: Partial<ViewRequest>, anchor?: Subject): void {
    void this.#ask({ ...this.#request, ...change }, (view, before) => this.#update(view, before, anchor));
  }

  #go(address: Address, move: ViewRequest['move'], then?: () => void): void {
    void this.#ask(this.#requestFor(address, move), (view, before) => {
      this.#show(view, before);
      const hash = hashOf(view.request, this.opening);
      if (hash !== hashOf(before.request, this.opening)) history.pushState(null, '', hash);
      then?.();
    });
  }

  #followLink(): void {
    const request = this.#requestFor(addressIn(location.hash, this.opening), 'select');
    void this.#ask(request, (view, before) => this.#show(view, before));
  }

  #requestFor(address: Address, move: ViewRequest['move']): ViewRequest {
    const { selection, focus, depth } = address;
    const last = this.#request;
    const more = isSameScope(address, last) ? last.more : [];
    const lengths = isSame(selection, last.selection) ? last.lengths : [];
    return { selection, focus, depth, move, more, rows: last.rows, lengths };
  }

  /** `onAnswer` shows the first view. Any later one is news of the graph, until something else is asked. */
  async #ask(request: ViewRequest, onAnswer: (view: View, before: View) => void): Promise<void> {
    this.#asking?.abort();
    this.#asking = new AbortController();
    const { signal } = this.#asking;
    this.#request = request;
    let isAnswer = true;
    for await (const view of this.source.views(request, signal)) {
      if (signal.aborted) return;
      const before = this.#isShown ? this.#view : undefined;
      this.#view = view;
      this.#request = view.request;
      if (before === undefined) {
        fill(document.body, this.#parts);
        this.#show(view, undefined);
      } else if (isAnswer) onAnswer(view, before);
      else this.#update(view, before, undefined);
      isAnswer = false;
      const { totals, details, namesUnknown } = view;
      fill(this.#totals, [`${counted(totals.datasets, 'dataset')} · ${counted(totals.jobs, 'job')}`]);
      document.title = 'subject' in details ? `${visible(details.caption.title)} · Lineage` : 'Lineage';
      if (namesUnknown) this.#panel.warn('The link names something that is not in this graph.');
    }
  }

  /** Another address. */
  #show({ scene, details }: View, before: View | undefined): void {
    const isNewScope = before === undefined || !isSameScope(scene, before.scene);
    this.#panel.show(details);
    this.#note.show(scene);
    this.#canvas.draw(scene, scene.selection ?? (isNewScope ? scene.focus : before.scene.selection));
    if (isNewScope) this.#canvas.frame();
    this.#canvas.revealPath();
  }

  /** More or newer of the same address. What has not changed is left alone. */
  #update(view: View, before: View, anchor: Subject | undefined): void {
    const { scene, details } = view;
    if (!isSameScope(scene, before.scene) || !isSame(scene.selection, before.scene.selection)) {
      this.#show(view, before);
      history.replaceState(null, '', hashOf(scene, this.opening));
      return;
    }
    if (differ(details, before.details)) this.#panel.update(details);
    this.#note.show(scene);
    if (anchor !== undefined) this.#canvas.draw(scene, anchor);
    else if (differ({ ...scene, note: undefined }, { ...before.scene, note: undefined }))
      this.#canvas.update(scene);
  }

  #onKey(event: KeyboardEvent): void {
    if (event.key === 'Escape' && this.#request.selection !== undefined) this.select(undefined);
    if (event.key !== '/' || event.target === this.#search.input) return;
    event.preventDefault();
    this.#search.input.focus();
  }
}
