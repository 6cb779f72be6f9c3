const QUESTIONS_AT_ONCE = 4;

/** Takes the catalog questions of a mirror's tables a few at a time, since each opens a connection. */
export class CatalogQueue {
  /** A question has used up its time, so the rest wait for no answer. */
  hasTimedOut = false;
  readonly #lines: Promise<unknown>[] = [];
  #count = 0;

  add(ask: () => Promise<unknown>): Promise<unknown> {
    const line = this.#count++ % QUESTIONS_AT_ONCE;
    this.#lines[line] = Promise.allSettled([this.#lines[line]]).then(ask);
    return this.#lines[line];
  }
}
