/** Events a second, for each key. A batch is taken whole, and what it overdraws is waited out afterwards. */
export class RateLimit {
  /** When each key will have its whole allowance again. */
  readonly #restoredAt = new Map<string | undefined, number>();

  constructor(readonly perSecond: number) {}

  /** Counts one event, or gives the seconds to wait. */
  admit(key: string | undefined): number {
    const owed = (this.#restoredAt.get(key) ?? 0) - performance.now() + 1000 / this.perSecond;
    if (owed > 1000) return Math.ceil(owed / 1000 - 1);
    this.count(key, 1);
    return 0;
  }

  count(key: string | undefined, events: number): void {
    const from = Math.max(this.#restoredAt.get(key) ?? 0, performance.now());
    this.#restoredAt.set(key, from + (events * 1000) / this.perSecond);
  }
}
