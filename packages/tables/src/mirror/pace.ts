const LEAST_GAP_MS = 100;
const MOST_GAP_MS = 400;
const QUIET_GAP_MS = 1000;

/** Decides when a reader that follows a log asks for a commit. */
export class CommitPace {
  #lastAt = Date.now();
  #gapMs = LEAST_GAP_MS;

  /** It also asks when nothing has changed, since the server keeps its log from the stored position on. */
  isDue(hasChanges: boolean): boolean {
    return Date.now() - this.#lastAt >= (hasChanges ? this.#gapMs : QUIET_GAP_MS);
  }

  /** A slow commit widens the gap, so that a backlog goes in larger loads. */
  asked(startedAt: number): void {
    this.#lastAt = Date.now();
    this.#gapMs = Math.min(MOST_GAP_MS, Math.max(LEAST_GAP_MS, this.#lastAt - startedAt));
  }
}
