import { counted, grouped } from '@faucet/core';
import type { Job } from '@faucet/graph';
import { button, type Child, classes, html } from '../elements/dom.ts';
import { icon } from '../elements/icons.ts';
import { dotted, outcomeMark, tagText } from '../elements/wording.ts';
import { GAPS, jobMark, MAYBE_CLEAR, staleText, stateChips } from '../marks/marks.ts';
import type { Actions } from '../model/actions.ts';
import { type Atlas, SIDES } from '../model/atlas.ts';
import { type DatasetBox, FIRST_ROWS, type Scene } from '../model/scene.ts';
import { hiddenBeside } from '../model/scope.ts';
import { shortNames } from '../model/short-names.ts';
import { keyOf, type Subject } from '../model/subject.ts';

const LONGEST_COLUMN = 30;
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

  constructor(
    private readonly atlas: Atlas,
    private readonly scene: Scene,
    private readonly actions: Actions,
  ) {
    for (const box of scene.datasets) this.#addDataset(box);
    for (const job of scene.jobs) this.#addJob(job);
  }

  #add(subject: Subject, kind: string, label: string, children: Child[]): void {
    const key = keyOf(subject);
    const isFocus = this.scene.focus !== undefined && keyOf(this.scene.focus) === key;
    const names = classes('box', kind, this.scene.lit.has(key) && 'lit', isFocus && 'focus');
    this.elements.set(
      key,
      html('div', { class: names, role: 'group', 'aria-label': label }, ...children, ...this.#stubs(subject)),
    );
  }

  #stop(subject: Subject, kind: string, title: string, children: Child[]): HTMLElement {
    const { selection, lit } = this.scene;
    const key = keyOf(subject);
    const attributes = {
      class: classes(kind, lit.has(key) && 'lit'),
      tabindex: -1,
      title,
      'aria-current': selection !== undefined && keyOf(selection) === key,
    };
    const element = button(attributes, () => this.actions.select(subject), ...children);
    this.stops.set(key, { subject, element });
    return element;
  }

  #addJob(job: Job): void {
    const { id, evidence, producer } = job;
    const caption = this.atlas.boxCaptionOf({ job: id });
    const context = caption.hasNamesake ? caption.context : evidence === 'manual' ? 'manual' : producer;
    const gaps = this.atlas.gapsOf(job).filter(({ kind }) => kind !== 'no-lineage');
    const head = this.#stop({ job: id }, 'head', id, [
      icon(caption.icon),
      names(caption.title, context),
      gaps.length > 0 && outcomeMark('unknown', dotted(...gaps.map(({ kind }) => GAPS[kind]))),
      jobMark(this.atlas, job),
    ]);
    this.#add({ job: id }, classes('job', evidence === 'manual' && 'manual'), `Job ${id}`, [head]);
  }

  #addDataset(box: DatasetBox): void {
    const { id, columns, checks, tags } = box.dataset;
    const caption = this.atlas.boxCaptionOf({ dataset: id });
    const label = this.atlas.labelOf(id);
    const head = this.#stop({ dataset: id }, 'head', dotted(label, ...tags.map(tagText)), [
      html('span', 'tile', icon(caption.icon)),
      names(caption.title, caption.context),
      tags.length > 0 && html('span', 'tagged', icon('tag')),
      checks.some(({ success }) => !success) && outcomeMark('bad', 'A check failed'),
    ]);
    const stale = this.atlas.stale.get(id);
    const states = stateChips(this.atlas, id);
    this.#add({ dataset: id }, classes('dataset', stale && 'stale'), `Dataset ${label}`, [
      states.length > 0 &&
        html('span', { class: 'states', title: stale && staleText(this.atlas, stale) }, ...states),
      html('div', 'top', head, columns.length > 0 && this.#toggle(box)),
      box.rows.length > 0 && html('div', 'rows', ...this.#rows(box), this.#rest(box)),
    ]);
  }

  #toggle({ dataset: { id, columns }, rows }: DatasetBox): HTMLElement {
    const isOpen = rows.length > 0;
    const label = counted(columns.length, 'column');
    return button(
      { class: 'toggle', tabindex: -1, 'aria-expanded': isOpen, 'aria-label': label, title: label },
      () => this.actions.setRows(id, isOpen ? 0 : FIRST_ROWS),
      grouped(columns.length),
      icon('chevron'),
    );
  }

  #rows({ dataset: { id }, rows }: DatasetBox): HTMLElement[] {
    const short = shortNames(
      rows.map(({ name }) => name),
      LONGEST_COLUMN,
    );
    const untraced = this.atlas.untracedIn(id);
    return rows.map((column) => {
      const { name, type } = column;
      const subject = { dataset: id, column: name };
      const tags = this.atlas.tagsOf(id, column);
      const masking = this.atlas.maskingOf(subject);
      const doubt = dotted(untraced.has(name) && 'not traced', masking === 'unknown' && MAYBE_CLEAR);
      return this.#stop(subject, 'row', dotted(name, ...tags.map(tagText)), [
        html('span', 'name', short.get(name)),
        tags.length > 0 && icon('tag'),
        masking === 'masked' &&
          html('span', { class: 'lock', role: 'img', 'aria-label': 'masked', title: 'masked' }, icon('lock')),
        doubt !== '' && outcomeMark('unknown', doubt),
        html('span', 'type', type),
      ]);
    });
  }

  #rest({ dataset: { id, columns }, rows }: DatasetBox): Child {
    const count = columns.length - rows.length;
    const showMore = (): void => this.actions.setRows(id, rows.length + MORE_ROWS);
    return count > 0 && button({ class: 'row rest', tabindex: -1 }, showMore, counted(count, 'more column'));
  }

  /** Counts of the neighbours that are not drawn, on the side where they would be. */
  #stubs(subject: Subject): Child[] {
    return SIDES.map((side) => {
      const count = hiddenBeside(this.atlas, this.scene.scope, subject, side).length;
      const title = `${grouped(count)} more ${side === 'inputs' ? 'upstream' : 'downstream'}. Draw them`;
      const attributes = { class: `stub ${side}`, tabindex: -1, title, 'aria-label': title };
      return (
        count > 0 && button(attributes, () => this.actions.drawMore(subject, side), `+${grouped(count)}`)
      );
    });
  }
}

function names(title: string, context: string): HTMLElement {
  return html('span', 'names', html('span', 'title', title), html('span', 'context', context));
}
