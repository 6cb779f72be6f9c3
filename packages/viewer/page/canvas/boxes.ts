import { counted, grouped } from '@faucet/core';
import { keyOf, SIDES, type Subject } from '../../src/model/subject.ts';
import { dotted } from '../../src/model/wording.ts';
import {
  type Box,
  type DatasetBox,
  FIRST_ROWS,
  type JobBox,
  type Row,
  type Scene,
} from '../../src/view/view.ts';
import type { Actions } from '../elements/actions.ts';
import { button, type Child, classes, html } from '../elements/dom.ts';
import { icon } from '../elements/icons.ts';
import { chip, mark } from '../elements/marks.ts';

const MORE_ROWS = 500;

/** A button that the arrow keys reach. */
export interface Stop {
  readonly subject: Subject;
  readonly element: HTMLElement;
}

/** The elements of a scene's datasets and jobs. */
export class Boxes {
  readonly elements = new Map<string, HTMLElement>();
  readonly stops = new Map<string, Stop>();
  readonly lit: ReadonlySet<string>;

  constructor(
    private readonly scene: Scene,
    private readonly actions: Actions,
  ) {
    this.lit = new Set(scene.lit);
    for (const box of scene.datasets) this.#addDataset(box);
    for (const box of scene.jobs) this.#addJob(box);
  }

  #add(subject: Subject, box: Box, kind: string, children: Child[]): void {
    const key = keyOf(subject);
    const isFocus = this.scene.focus !== undefined && keyOf(this.scene.focus) === key;
    const attributes = {
      class: classes(
        'box',
        kind,
        box.isRestricted && 'restricted',
        this.lit.has(key) && 'lit',
        isFocus && 'focus',
      ),
      role: 'group',
      'aria-label': `${subject.job === undefined ? 'Dataset' : 'Job'} ${box.label}`,
    };
    this.elements.set(key, html('div', attributes, ...children, ...this.#stubs(subject, box)));
  }

  #stop(subject: Subject, kind: string, title: string, children: Child[]): HTMLElement {
    const { selection } = this.scene;
    const key = keyOf(subject);
    const attributes = {
      class: classes(kind, this.lit.has(key) && 'lit'),
      tabindex: -1,
      title,
      'aria-current': selection !== undefined && keyOf(selection) === key,
    };
    const element = button(attributes, () => this.actions.select(subject), ...children);
    this.stops.set(key, { subject, element });
    return element;
  }

  #addJob(box: JobBox): void {
    const subject = { job: box.id };
    const head = this.#stop(subject, 'head', box.label, [icon(box.icon), names(box), ...box.marks.map(mark)]);
    const hasFailed = box.marks.some(({ outcome }) => outcome === 'bad');
    this.#add(subject, box, classes('job', box.isManual && 'manual', hasFailed && 'failed'), [head]);
  }

  #addDataset(box: DatasetBox): void {
    const { id, tags, stale, states, rows } = box;
    const head = this.#stop({ dataset: id }, 'head', dotted(box.label, ...tags), [
      html('span', 'tile', icon(box.icon)),
      names(box),
      tags.length > 0 && html('span', 'tagged', icon('tag')),
      ...box.marks.map(mark),
    ]);
    this.#add({ dataset: id }, box, classes('dataset', stale !== undefined && 'stale'), [
      states.length > 0 && html('span', { class: 'states', title: stale }, ...states.map(chip)),
      html('div', 'top', head, box.columnCount > 0 && this.#toggle(box)),
      rows.length > 0 && html('div', 'rows', ...rows.map((row) => this.#row(id, row)), this.#rest(box)),
    ]);
  }

  #toggle({ id, columnCount, rows }: DatasetBox): HTMLElement {
    const isOpen = rows.length > 0;
    const label = counted(columnCount, 'column');
    return button(
      { class: 'toggle', tabindex: -1, 'aria-expanded': isOpen, 'aria-label': label, title: label },
      () => this.actions.setRows(id, isOpen ? 0 : FIRST_ROWS),
      grouped(columnCount),
      icon('chevron'),
    );
  }

  #row(dataset: string, { name, shortName, type, tags, isMasked, doubt }: Row): HTMLElement {
    return this.#stop({ dataset, column: name }, 'row', dotted(name, ...tags), [
      html('span', 'name', shortName),
      tags.length > 0 && icon('tag'),
      isMasked &&
        html('span', { class: 'lock', role: 'img', 'aria-label': 'masked', title: 'masked' }, icon('lock')),
      doubt && mark(doubt),
      html('span', 'type', type),
    ]);
  }

  #rest({ id, columnCount, rows }: DatasetBox): Child {
    const count = columnCount - rows.length;
    const showMore = (): void => this.actions.setRows(id, rows.length + MORE_ROWS);
    return count > 0 && button({ class: 'row rest', tabindex: -1 }, showMore, counted(count, 'more column'));
  }

  /** Counts of the neighbours that are not drawn, on the side where they would be. */
  #stubs(subject: Subject, { hidden }: Box): Child[] {
    return SIDES.map((side) => {
      const count = hidden[side];
      const title = `${grouped(count)} more ${side === 'inputs' ? 'upstream' : 'downstream'}. Draw them`;
      const attributes = { class: `stub ${side}`, tabindex: -1, title, 'aria-label': title };
      return (
        count > 0 && button(attributes, () => this.actions.drawMore(subject, side), `+${grouped(count)}`)
      );
    });
  }
}

function names({ title, context }: Box): HTMLElement {
  return html('span', 'names', html('span', 'title', title), html('span', 'context', context));
}
