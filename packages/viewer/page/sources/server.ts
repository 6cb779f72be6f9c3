import { timeText } from '../../src/model/wording.ts';
import type { Found, View, ViewRequest } from '../../src/view/view.ts';
import { fill, html } from '../elements/dom.ts';
import { withStorage } from '../elements/storage.ts';
import { askForKey } from './key-form.ts';
import type { Source } from './source.ts';

const KEY_ITEM = 'faucet-lineage-key';
const POLL_MS = 1500;
/** A page waits this many times as long as its last answer took, so that open pages leave the server time for events. */
const REST_FACTOR = 5;
const LONGEST_REST_MS = 10_000;
const TIMEOUT_MS = 20_000;
const TYPING_MS = 120;

/** The status is 0 when no whole answer came. */
interface Reply<Body> {
  readonly status: number;
  readonly body?: Body;
}

/** It has no view when the digest is the one that the page sent. */
interface ViewReply {
  readonly digest: string;
  readonly view?: View;
}

function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Nobody reads a hidden tab, so it asks for nothing. */
async function untilVisible(): Promise<void> {
  if (document.hidden)
    await new Promise((resolve) => document.addEventListener('visibilitychange', resolve, { once: true }));
}

/** The server that sent the page. Each request carries the key, so a revoked one is noticed at the next. */
export class ServerSource implements Source {
  readonly light = html('span', { class: 'light', role: 'status' });
  readonly notice = html('p', { class: 'offline', role: 'alert', hidden: true });
  #key = withStorage(() => sessionStorage.getItem(KEY_ITEM)) ?? undefined;
  /** Only a key that worked is stored. */
  #keyHasWorked = this.#key !== undefined;
  #answeredAt: Date | undefined;
  #trouble: string | undefined;

  async *views(first: ViewRequest, signal: AbortSignal): AsyncGenerator<View> {
    let request = first;
    let digest: string | undefined;
    while (!signal.aborted) {
      const askedAt = performance.now();
      const { status, body } = await this.#post<ViewReply>('view', { request, digest }, signal);
      const rest = Math.min(REST_FACTOR * (performance.now() - askedAt), LONGEST_REST_MS);
      if (signal.aborted) return;
      if (status === 401 || status === 403) {
        await this.#replaceKey(status);
        digest = undefined;
        continue;
      }
      if (body === undefined) this.#showTrouble(status);
      else this.#showLive();
      digest = body?.digest ?? digest;
      if (body?.view !== undefined) {
        request = body.view.request;
        yield body.view;
      }
      await sleep(Math.max(POLL_MS, rest));
      await untilVisible();
    }
  }

  async search(typed: string, signal: AbortSignal): Promise<Found | undefined> {
    await sleep(TYPING_MS);
    return (await this.#post<Found>('search', { typed }, signal)).body;
  }

  /** The path is relative, so that a proxy may serve the page under any path of its own. */
  async #post<Body>(route: string, body: object, signal: AbortSignal): Promise<Reply<Body>> {
    try {
      const response = await fetch(`api/v1/page/${route}`, {
        method: 'POST',
        headers: {
          'content-type': 'application/json',
          ...(this.#key && { authorization: `Bearer ${this.#key}` }),
        },
        body: JSON.stringify(body),
        signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
      });
      return { status: response.status, body: response.ok ? await response.json() : undefined };
    } catch {
      return { status: 0 };
    }
  }

  async #replaceKey(status: 401 | 403): Promise<void> {
    const fault = this.#keyFault(status);
    this.#key = undefined;
    this.#keyHasWorked = false;
    withStorage(() => sessionStorage.removeItem(KEY_ITEM));
    this.#key = await askForKey(fault);
  }

  #keyFault(status: 401 | 403): string | undefined {
    if (this.#key === undefined) return undefined;
    if (status === 403) return 'That key may not read. A writer’s key only sends events.';
    return this.#keyHasWorked ? 'Your key has been revoked.' : 'That key is wrong, or has been revoked.';
  }

  #showLive(): void {
    const key = this.#key;
    if (key !== undefined && !this.#keyHasWorked) withStorage(() => sessionStorage.setItem(KEY_ITEM, key));
    this.#keyHasWorked = key !== undefined;
    if (this.#answeredAt === undefined || this.#trouble !== undefined) this.#setTrouble(undefined);
    this.#answeredAt = new Date();
  }

  #showTrouble(status: number): void {
    const cause = status === 0 ? 'The connection to the server is lost.' : `The server answers ${status}.`;
    const age =
      this.#answeredAt && ` This is how things stood at ${timeText(this.#answeredAt.toISOString())}.`;
    const trouble = `${cause}${age ?? ''} Trying again.`;
    if (trouble !== this.#trouble) this.#setTrouble(trouble);
    // Before the first view, and under the form for a key, the notice has no place on the page yet.
    if (!this.notice.isConnected)
      fill(document.body, [html('p', { class: 'waiting', role: 'alert' }, `${cause} Trying again.`)]);
  }

  #setTrouble(trouble: string | undefined): void {
    this.#trouble = trouble;
    this.notice.hidden = trouble === undefined;
    fill(this.notice, [trouble]);
    this.light.classList.toggle('off', trouble !== undefined);
    fill(this.light, [trouble === undefined ? 'Live' : 'Offline']);
  }
}
