import type { Found, View, ViewRequest } from '../../src/view/view.ts';

/** Where the page gets what it draws. */
export interface Source {
  /** The answer, and then the view again whenever it changes, until the signal ends that. */
  views(request: ViewRequest, signal: AbortSignal): AsyncIterable<View> | Iterable<View>;
  /** Undefined when there was no answer. */
  search(typed: string, signal: AbortSignal): Promise<Found | undefined>;
  /** For the header: whether the page is up to date. */
  readonly light?: HTMLElement;
  /** For above the graph: why it is not. */
  readonly notice?: HTMLElement;
}
