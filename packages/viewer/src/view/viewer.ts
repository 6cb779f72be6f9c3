import { Atlas } from '../model/atlas.ts';
import { tagChips } from '../model/marks.ts';
import type { PageData } from '../model/page-data.ts';
import { type Path, pathOf } from '../model/path.ts';
import { busiest, fitsWhole, includes, moreBeside, type Scope, scopeOf, withBoxes } from '../model/scope.ts';
import { search, searchEntries } from '../model/search.ts';
import { boxOf, keyOf, type Subject } from '../model/subject.ts';
import { link } from './lists.ts';
import { overview } from './overview.ts';
import { sceneOf } from './scene.ts';
import { selected } from './selected.ts';
import type { Found, View, ViewRequest } from './view.ts';

const MOST_RESULTS = 30;

/** Answers a page from one graph. It runs in the browser for a file, and in the server for a live page. */
export class Viewer {
  readonly #atlas: Atlas;
  /** The focus when none is chosen: a graph that is too large to draw always has one. */
  readonly #home: Subject | undefined;
  /** Opening columns and lengthening lists ask for the same path again. */
  #lastPath: { readonly key: string; readonly path: Path } | undefined;

  constructor(readonly data: PageData) {
    this.#atlas = new Atlas(data);
    this.#home = fitsWhole(this.#atlas) ? undefined : busiest(this.#atlas);
  }

  view(asked: ViewRequest): View {
    const atlas = this.#atlas;
    const { request: placed, around } = this.#placed(asked);
    const { selection } = placed;
    const path = selection && this.#pathOf(selection);
    // A column's path opens what the reader had closed.
    const opens = asked.move !== undefined && selection?.column !== undefined;
    const opened = new Set(opens ? [selection, ...path!.wires].map(({ dataset }) => dataset) : []);
    const request = { ...placed, rows: placed.rows.filter(([id, count]) => count > 0 || !opened.has(id)) };
    const context = { atlas, lengths: new Map(request.lengths) };
    const details = selection ? selected(context, selection, path!) : overview(context);
    return {
      request,
      namesUnknown: [asked.selection, asked.focus].some((each) => each !== undefined && !atlas.has(each)),
      totals: { datasets: atlas.datasets.size, jobs: atlas.jobs.size },
      scene: sceneOf(atlas, request, around, path),
      details: { ...details, lists: details.lists.filter(({ total }) => total > 0) },
    };
  }

  search(typed: string): Found {
    const found = search(searchEntries(this.#atlas), typed);
    const links = found
      .slice(0, MOST_RESULTS)
      .map(({ subject, tags }) => link(this.#atlas, subject, tagChips(tags)));
    return { total: found.length, links };
  }

  /** The focus follows a selection that lies outside its neighbourhood, unless the reader has just moved the focus. */
  #placed({ move, ...asked }: ViewRequest): { request: ViewRequest; around: Scope } {
    const atlas = this.#atlas;
    const known = (subject?: Subject): Subject | undefined =>
      subject && atlas.has(subject) ? subject : undefined;
    const selection = known(asked.selection);
    const focus = known(asked.focus && boxOf(asked.focus)) ?? this.#home;
    const more = asked.more.filter(({ subject }) => atlas.has(subject));
    const around = more.reduce(
      (scope, { subject, side }) => withBoxes(scope, [subject, ...moreBeside(atlas, scope, subject, side)]),
      scopeOf(atlas, focus, asked.depth),
    );
    if (selection === undefined || includes(around, selection))
      return { request: { ...asked, selection, focus, more }, around };
    if (move === 'focus') return { request: { ...asked, selection: undefined, focus, more }, around };
    return this.#placed({ ...asked, focus: boxOf(selection), more: [] });
  }

  #pathOf(selection: Subject): Path {
    const key = keyOf(selection);
    if (this.#lastPath?.key !== key) this.#lastPath = { key, path: pathOf(this.#atlas, selection) };
    return this.#lastPath.path;
  }
}
