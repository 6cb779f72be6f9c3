import { createHash } from 'node:crypto';
import { type Graph, staleness } from '@faucet/graph';
import { type Found, type View, Viewer, type ViewRequest } from '@faucet/viewer';

/** A dataset becomes overdue with no event to say so. The page shows it at most this late. */
const JUDGED_FOR_MS = 5000;
/** For each graph. Every open page asks for its view again and again. */
const MOST_DIGESTS = 500;

export interface ViewReply {
  readonly digest: string;
  /** Absent when the page has it already. */
  readonly view?: View;
}

const digestOf = (data: object): string =>
  createHash('sha256').update(JSON.stringify(data)).digest('base64url');

/** The page's answers from one graph, as time passes. */
export class Views {
  #viewer: Viewer | undefined;
  #judgedAt = 0;
  /** Of each view, by that of its request. */
  readonly #digests = new Map<string, string>();

  constructor(
    private readonly graph: Graph,
    readonly skipped: number,
  ) {}

  /** A digest depends on the view alone, so it means the same to every replica, and tells a reader nothing more. */
  view(request: ViewRequest, known: string | undefined): ViewReply {
    const viewer = this.#current();
    const key = digestOf(request);
    if (known !== undefined && this.#digests.get(key) === known) return { digest: known };
    const view = viewer.view(request);
    const digest = digestOf(view);
    if (this.#digests.size >= MOST_DIGESTS) this.#digests.clear();
    this.#digests.set(key, digest);
    return digest === known ? { digest } : { digest, view };
  }

  /** Does now what the first answer would wait for. */
  prepare(): void {
    this.#current();
  }

  search(typed: string): Found {
    return this.#current().search(typed);
  }

  #current(): Viewer {
    const { graph, skipped } = this;
    const now = Date.now();
    const kept = this.#viewer;
    if (kept !== undefined && Math.abs(now - this.#judgedAt) < JUDGED_FOR_MS) return kept;
    const judged = staleness(graph, { now });
    this.#judgedAt = now;
    // Time changes nothing else, and only adds to this list.
    if (kept?.data.staleness.overdue.length === judged.overdue.length) return kept;
    this.#digests.clear();
    this.#viewer = new Viewer({ graph, staleness: judged, skipped, labels: [] });
    return this.#viewer;
  }
}
