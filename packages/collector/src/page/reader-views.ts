import type { Graph } from '@faucet/graph';
import type { Scope } from '../access/access.ts';
import type { LiveGraph } from '../graph/live-graph.ts';
import { Views } from './views.ts';

/** Views are shared for this many times as long as they took to make, so that open pages leave time for events. */
const SHARING_FACTOR = 5;
const LONGEST_SHARING_MS = 10_000;

const keyOf = ({ patterns }: Scope): string => JSON.stringify(patterns);

/** The views of the graph that each reader may see. */
export class ReaderViews {
  readonly #byGraph = new WeakMap<Graph, Views>();
  readonly #shared = new Map<string, Views>();

  constructor(private readonly live: Pick<LiveGraph, 'current'>) {}

  /** With every event that has been acknowledged. */
  async current(scope: Scope): Promise<Views> {
    const startedAt = performance.now();
    const { graph, skipped } = await this.live.current(scope);
    const known = this.#byGraph.get(graph);
    if (known?.skipped === skipped.count) return known;
    const views = new Views(graph, skipped.count);
    views.prepare();
    this.#byGraph.set(graph, views);
    const key = keyOf(scope);
    this.#shared.set(key, views);
    const sharingMs = Math.min(SHARING_FACTOR * (performance.now() - startedAt), LONGEST_SHARING_MS);
    // A timer that held the views would keep an old graph in memory.
    setTimeout(this.#endSharing(key, new WeakRef(views)), sharingMs).unref();
    return views;
  }

  /** Those last made for this scope, while they are shared. */
  async recent(scope: Scope): Promise<Views> {
    return this.#shared.get(keyOf(scope)) ?? this.current(scope);
  }

  #endSharing(key: string, views: WeakRef<Views>): () => void {
    return () => {
      if (this.#shared.get(key) === views.deref()) this.#shared.delete(key);
    };
  }
}
